"""What the page, the terminal and notebooks are given to draw."""

import pickle
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from asv_bench.benchmarks.data import vocabulary
from pybpe import Error, Tokenizer, training
from pybpe.corpus.documents import Corpus
from pybpe.explorer import simulator, terminal
from pybpe.explorer.labels import label
from pybpe.explorer.playground import Player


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


@given(st.lists(st.text("ab_é", min_size=1, max_size=7), min_size=1, max_size=6))
def test_each_state_follows_from_the_last_as_in_training(words):
    run = simulator.record(" ".join(words))
    states, counts = run["states"], [word["count"] for word in run["words"]]
    for before, after in zip(states, states[1:], strict=False):
        merge = before["merge"]
        assert before["pairs"][0] == {name: merge[name] for name in ("left", "right", "count")}
        for split, sites, expected in zip(before["splits"], before["sites"], after["splits"], strict=True):
            split = list(split)
            for at in reversed(sites):
                assert split[at : at + 2] == [merge["left"], merge["right"]]
                split[at : at + 2] = [merge["merged"]]
            assert split == expected
        assert after["length"] == sum(n * len(ids) for n, ids in zip(counts, after["splits"], strict=True))
    trace = training.trace(" ".join(words), model="char-bpe", end_of_word="_")
    labels = [run["tokens"][state["merge"]["merged"]]["label"] for state in states[:-1]]
    assert labels == [merge.token.decode() for merge in trace]


def test_a_large_corpus_shows_its_commonest_words():
    run = simulator.record(" ".join(f"w{n}" for n in range(500)) + " the the", steps=3)
    assert (run["word_count"], len(run["words"]), len(run["states"])) == (501, simulator.SHOWN_WORDS, 4)
    assert run["words"][0] == {"label": "the", "count": 2}


@pytest.mark.parametrize(
    ("corpus", "cause"),
    [("", "no words"), ("a 0", "no words"), ("a" * 5000, "too long"), (f"a {10**17}", "add up")],
    ids=["empty", "zero", "long", "many"],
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


def test_a_long_word_is_not_traced(gpt2):
    word = Player("gpt2", gpt2).trace("ab" * 5000, 0)
    assert word["states"] == []
    assert "up to 400 bytes" in word["note"]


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
