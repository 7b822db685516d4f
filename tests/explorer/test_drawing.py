"""What the page, the terminal and notebooks are given to draw."""

import pickle
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from asv_bench.benchmarks.data import documents, vocabulary
from pybpe import Error, Tokenizer, training
from pybpe._corpus.documents import Corpus
from pybpe._display.labels import MARK_FOLLOWS, label
from pybpe._explorer import simulator, terminal
from pybpe._explorer.playground import Player


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        ("low 5, newer 6", {"low": 5, "newer": 6}),
        ("low\t5\r\n\r\nlow, 2\nlow 1\n", {"low": 6, "low,": 2}),
        ("low 5\rnewer 6\r", {"low": 5, "newer": 6}),
        ("born in 1999", None),
        ("low 5, newer", None),
        ("low 1,000", None),
    ],
)
def test_counts_are_told_from_text(text, counts):
    assert simulator.read_counts(text) == counts


def split_after(run, done, ids):
    """As the page finds it, by undoing the later merges."""
    split = []
    for id in ids:
        rule = run["tokens"][id]["rule"]
        merge = None if rule is None or rule < done else run["states"][rule]["merge"]
        split += split_after(run, done, [merge["left"], merge["right"]]) if merge else [id]
    return split


@given(st.lists(st.text("ab_é", min_size=1, max_size=40), min_size=1, max_size=6), st.integers(1, 40))
def test_each_state_is_the_trainers(words, steps):
    run = simulator.record(" ".join(words), steps)
    trace = training.trace(" ".join(words), model="char-bpe", end_of_word="_")
    for done, state in enumerate(run["states"]):
        drawn = [id for row in run["rows"] for id in split_after(run, done, row["ids"])]
        assert drawn == [id for word in trace.words() for id in word.ids]
        assert state["length"] == sum(word.frequency * len(word.ids) for word in trace.words())
        assert state["vocabulary"] == trace.tokenizer().vocab_size - 1  # less the unknown token
        if shown := state["merge"]:
            merge = next(trace)
            assert (shown["left"], shown["right"], shown["count"]) == (*merge.ids, merge.frequency)
            assert state["pairs"][0].items() <= shown.items()


@pytest.mark.parametrize("corpus", ["english", "cjk"])
def test_a_large_corpus_shows_its_commonest_words_and_a_place_for_every_merge(corpus):
    run = simulator.record("\n".join(documents(corpus, 50_000)), steps=400)
    counts = [row["count"] for row in run["rows"]]
    assert not run["is_whole"] and len(counts) <= 150 and counts == sorted(counts, reverse=True)
    assert any(state["example"] for state in run["states"])
    for done, state in enumerate(run["states"][:-1], 1):
        ids = [id for row in ([state["example"]] if state["example"] else run["rows"]) for id in row["ids"]]
        assert state["merge"]["merged"] in split_after(run, done, ids)


def test_the_recording_stops_before_a_token_too_long_to_draw():
    run = simulator.record("a" * 5000)
    assert max(token["length"] for token in run["tokens"].values()) == 512
    assert run["states"][-1]["pairs"]


@pytest.mark.parametrize(
    ("corpus", "cause"),
    [("", "no words"), ("a 0", "no words"), (f"a {10**17}", "add up")],
    ids=["empty", "zero", "many"],
)
def test_a_corpus_that_cannot_be_drawn(corpus, cause):
    with pytest.raises(Error, match=cause):
        simulator.record(corpus)


@pytest.mark.parametrize(
    "name", ["gpt2.json", "roberta.json", "cl100k_base.tiktoken", "mistral-v1.model", "deepseek.json"]
)
def test_every_token_can_be_picked_and_its_merges_end_in_it(name):
    player = Player(name, Tokenizer.from_file(vocabulary(name)))
    text = "Hello,  wide world!\n\tGröße 大きさ 1234567 🦩 it's"
    tokens = player.encode(text)["tokens"]
    for token in tokens:
        word = player.trace(text, token["position"])
        labels = [token["label"] for token in tokens[word["first"] : word["last"] + 1]]
        assert word["states"][-1]["symbols"] == labels
        assert len(word["label"]) < 15


@pytest.mark.parametrize("name", ["gpt2.json", "mistral-v1.model"])
@pytest.mark.parametrize(
    "text", ["我们在图书馆看饕餮的书，" * 15, "สวัสดี" * 30, "ab" * 250], ids=["zh", "th", "ab"]
)
def test_a_long_word_is_traced_around_each_token(players, name, text):
    player = Player(name, players[name])
    tokens = player.encode(text)["tokens"]
    for token in tokens[:40] + tokens[-5:]:
        word = player.trace(text, token["position"])
        part = tokens[word["first"] : word["last"] + 1]
        assert token in part and len(part) < 30
        assert word["states"][-1]["symbols"] == [token["label"] for token in part]


def test_the_playground_tells_an_end_of_word_mark_from_the_text():
    player = Player("words", Tokenizer.train("a_ a_", vocab_size=5, model="char-bpe", end_of_word="_"))
    assert player.trace("a_", 0)["states"][0]["symbols"] == ["a", "_", MARK_FOLLOWS + "_"]
    assert player.trace("a_" * 50, 0)["states"]


def test_trace_at_a_position_keeps_one_word(gpt2):
    assert gpt2.trace("a wide world", at=3) == [s for s in gpt2.trace("a wide world") if s.word == b" wide"]
    assert gpt2.trace("a", at=1) == []


@given(st.binary() | st.text().map(str.encode))
def test_labels_hold_nothing_that_acts(spelling):
    assert label(spelling).isprintable()
    assert bool(label(spelling)) == bool(spelling)


def test_show(run):
    show = ["encode", "-t", vocabulary("gpt2.json"), "--show"]
    assert run(*show, stdin="Hello 大\n\x1bx").stdout == "Hello│ ‹e5a4›│‹a7›│\\n\n\\x1b│x\n"
    first, second = terminal.COLOURS[:2]
    assert run(*show, stdin="Hi you", FORCE_COLOR="1").stdout == f"{first}Hi\x1b[0m{second} you\x1b[0m\n"
    assert "Choose one of --show" in run(*show, "--json", status=2).stderr


def test_show_keeps_hostile_text_from_the_terminal(gpt2, hostile):
    for tok in (gpt2, gpt2.with_tokens([hostile])):
        shown = "".join(terminal.show(tok, Corpus(hostile), coloured=False))
        assert shown.removesuffix("\n").isprintable()


def test_show_ends_a_line_with_each_document_but_not_at_a_cut(gpt2, tmp_path):
    (tmp_path / "long.txt").write_text("a" + " word" * 300_000)
    shown = "".join(terminal.show(gpt2, Corpus("one", tmp_path / "long.txt"), coloured=False))
    assert shown.split("\n") == ["one", "a" + "│ word" * 300_000, ""]


def test_tokens_draw_however_they_were_made_and_let_their_tokenizer_go(gpt2):
    references = sys.getrefcount(gpt2)
    made = [
        gpt2.encode("Hello"),
        gpt2.encode("Hello there", offsets=True)[:1],
        gpt2.encode("Hello" * 50_000),
        gpt2.encode_batch(["a", "Hello"])[1],
    ]
    assert all("Hello<small>15496</small>" in tokens._repr_html_() for tokens in made)
    assert "48,000 more tokens" in made[2]._repr_html_()
    assert pickle.loads(pickle.dumps(made[0]))._repr_html_() is None
    del made
    assert sys.getrefcount(gpt2) == references
