import json
import sys
from xml.etree import ElementTree

import pytest

from asv_bench.benchmarks.data import documents, vocabulary
from pybpe import Error, Tokenizer, analyze
from pybpe.training import TrainingWarning


def measure(tok, text):
    (found,) = analyze(tok, texts=text).measures
    return found


def test_measures_of_a_byte_level_tokenizer(gpt2):
    found = measure(gpt2, ["the cat, the hat", " 大"])  # the| cat|,| the| hat and two fragments
    assert (found.documents, found.bytes, found.words, found.tokens) == (2, 20, 5, 7)
    assert (found.fertility, found.unit, found.bytes_per_token) == (7 / 5, "word", 20 / 7)
    assert (found.unknown_rate, found.byte_fallback_rate, found.fragment_rate) == (0, 0, 2 / 7)
    assert (found.vocabulary_used, found.round_trips) == (7 / 50257, True)


def test_unknowns_fallback_and_lost_text(players):
    bert = measure(players["bert-uncased.json"], ["the 🦩", "The", "cat"])
    assert (bert.tokens, bert.unknown_rate, bert.round_trips, bert.changed_documents) == (4, 1 / 4, False, 2)
    mistral = measure(players["mistral-v1.model"], "the🦩")
    assert (mistral.byte_fallback_rate, mistral.unknown_rate, mistral.round_trips) == (4 / 5, 0, True)


@pytest.mark.parametrize(
    ("text", "words", "unit"),
    [
        ("it's\xa0a  well-known\nfact.", 4, "word"),
        ("我用Python写。", 5, "character"),
        ("한국어 문장", 2, "word"),
        ("ภาษาไทย", 7, "character"),
    ],
)
def test_words(gpt2, text, words, unit):
    found = measure(gpt2, text)
    assert (found.words, found.unit) == (words, unit)


def test_an_empty_text_has_no_ratios(gpt2, tmp_path):
    analysis = analyze(gpt2, texts="")
    assert (analysis.measures[0].fertility, analysis.measures[0].bytes_per_token) == (None, None)
    assert json.loads(analysis.to_json())["measures"][0]["tokens"] == 0
    analysis.save(tmp_path / "plots.svg")


def test_a_long_file_measures_as_it_would_whole(players, tmp_path):
    text = " ".join(" ".join(documents("english", 1_500_000) + documents("cjk", 100_000)).split())
    (tmp_path / "long.txt").write_bytes(text.encode())
    tokenizers = {
        **players,
        "words": Tokenizer.train(text, vocab_size=5000, model="char-bpe", end_of_word="_"),
    }
    in_parts = analyze(tokenizers, {"text": tmp_path / "long.txt"})
    assert in_parts == analyze(tokenizers, texts=iter([text]))
    assert [row.round_trips for row in in_parts.measures] == [True, True, False, True]


def test_overlap_compares_bytes_not_spellings(players):
    small = Tokenizer.train(" ab" * 9, vocab_size=259, special_tokens=["<s>"])
    large = Tokenizer.train(" ab" * 9 + " cd", vocab_size=260)
    (pair,) = analyze([small, large], texts="a").overlaps
    assert (pair.shared, pair.share_of_first, pair.jaccard) == (258, 1, 258 / 260)
    assert all(pair.shared > 10_000 for pair in analyze(players, texts="a").overlaps)


def test_sizes_equal_separate_runs_that_never_saw_the_held_out_text():
    lines = [line[:60] for text in documents("english", 200_000) for line in text.split("\n") if line]
    held_out, rest = lines[9::10], [line for number, line in enumerate(lines, 1) if number % 10]
    sizes = analyze(texts=lines, sizes=[1000, 256, 400], dim=64).sizes
    assert [(size.vocab_size, size.embedding_parameters) for size in sizes] == [
        (size, size * 64) for size in (256, 400, 1000)
    ]
    for size in sizes:
        separate = Tokenizer.train(rest, vocab_size=size.vocab_size)
        assert size.held_out_tokens == sum(separate.count_batch(held_out))


@pytest.mark.parametrize("text", ["some words " * 3000, "空白のない文" * 3000], ids=["spaced", "unspaced"])
def test_one_document_has_a_tenth_held_out_and_may_run_out_of_pairs(text):
    with pytest.warns(TrainingWarning, match="no pairs left"):
        (size,) = analyze(texts=text, sizes=[40_000, 50_000]).sizes
    assert size.vocab_size < 400
    assert size.held_out_bytes == pytest.approx(len(text.encode()) / 10, rel=0.1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"texts": "a"}, "nothing to compare"),
        ({"sizes": [300]}, "nothing to measure"),
        ({"texts": "a", "sizes": [100]}, "at least 256"),
        ({"texts": "a", "sizes": "8k"}, "must be an integer"),
        ({"texts": "a", "sizes": [300], "dim": 0}, "dim must"),
        ({"texts": "a b", "sizes": [300]}, "too few"),
        ({"texts": "a", "tokenizers": "gpt2"}, "must be a Tokenizer"),
        ({"files": "missing.txt", "sizes": [300]}, "missing.txt"),
    ],
)
def test_mistakes(arguments, cause):
    with pytest.raises(Error, match=cause):
        analyze(**arguments)


def test_hostile_names_stay_text(gpt2, hostile, tmp_path):
    analysis = analyze({hostile: gpt2, "_$\\b$<a>": gpt2}, texts={hostile: "a"})
    assert str(analysis).replace("\n", "").isprintable()
    assert json.loads(analysis.to_json())["measures"][0]["text"] == hostile
    analysis.save(tmp_path / "report.HTML")
    report = (tmp_path / "report.HTML").read_text(encoding="utf-8")
    for html in (report, analysis._repr_html_()):
        assert "&lt;/script&gt;" in html
        assert not any(raw in html for raw in ("<script", "<img/", "\x1b", "\u202e"))
    analysis.save(tmp_path / "plots.svg")
    assert "_$\\b$<a>" in ElementTree.parse(tmp_path / "plots.svg").getroot().itertext()


def test_columns_line_up_under_wide_characters(gpt2):
    rows = str(analyze({"t": gpt2}, texts={"日本語": "a", "abcdef": "a"})).split("\n")
    assert rows[-2].replace("日本語", "abcdef") == rows[-1]


def test_plots_name_their_extra(gpt2, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ImportError, match=r"\[plot\]"):
        analyze(gpt2, texts="a").save(tmp_path / "plots.png")
    assert list(tmp_path.iterdir()) == []


def test_the_command(run, tmp_path):
    (tmp_path / "en").mkdir()
    (tmp_path / "en" / "a.txt").write_text("the cat")
    (tmp_path / "en" / "b.jsonl").write_text('{"text": "sat"}\nbroken\n')
    analyze = ["analyze", "-t", vocabulary("gpt2.json"), "--skip-bad"]

    def rows(*arguments, **more):
        done = run(*analyze, "--json", *arguments, **more)
        return [(row["text"], row["tokens"]) for row in json.loads(done.stdout)["measures"]]

    assert rows("en", "English=en/a.txt", "English=-", stdin="dog") == [("en", 3), ("English", 3)]
    assert rows("en", "--each-file") == [("en/a.txt", 2), ("en/b.jsonl", 1)]
    done = run(*analyze, "en")
    assert done.stdout.split("\n")[3].split()[:4] == ["en", "gpt2.json", "3", "1.00/word"]
    assert done.stderr.endswith("as JSON Lines (field 'text')\npybpe: skipped 1 bad record\n")
    assert "also an input" in run(*analyze, "en", "-o", "en/a.txt", status=1).stderr
    (tmp_path / "mine.json").write_bytes(vocabulary("gpt2.json").read_bytes())
    assert "also an input" in run("analyze", "-t", "mine.json", "en", "-o", "mine.json", status=1).stderr
    assert "suffix must be" in run(*analyze, "en", "-o", "report.docx", status=1).stderr
    assert "whole numbers" in run(*analyze, "en", "--sizes", "big", status=2).stderr


def test_the_command_plots_sizes(run, tmp_path):
    run("analyze", "--sizes", "300,1k", "-o", "sizes.png", stdin="\n".join(documents("english", 100_000)))
    assert (tmp_path / "sizes.png").read_bytes().startswith(b"\x89PNG")


def test_a_field_leaves_text_files_as_text(run, tmp_path):
    (tmp_path / "a.txt").write_text("the cat")
    (tmp_path / "b.jsonl").write_text('{"content": "sat"}')
    (tmp_path / "dump").write_text('{"content": "sat"}')
    analyze = ["analyze", "-t", vocabulary("gpt2.json"), "--json", "--field", "content"]
    done = run(*analyze, "a.txt", "b.jsonl", "--separator", ",")
    assert [row["tokens"] for row in json.loads(done.stdout)["measures"]] == [2, 1]
    assert "a.txt as text" in done.stderr
    assert "pass --input-format jsonl" in run(*analyze, "dump", "b.jsonl", status=1).stderr
