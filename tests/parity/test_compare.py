"""The comparison itself: it fails broken encoders, and excuses a fault only where that shows."""

import functools

import numpy
import pytest

from .__main__ import compare_texts
from .compare import compare
from .faults import ABSORBED_CHARACTER, SHIFT_BY_MODEL, SHIFT_BY_NORMALIZER, SPECIAL_FROM_TEXT
from .references import load, reference
from .texts import HARD_TEXTS

# A text that needs each excuse, so that no excuse can hide an error next to it.
EXCUSED = [
    ("t5.json", "a </s> b", SPECIAL_FROM_TEXT),
    ("t5.json", "a <unk>犬 b", SPECIAL_FROM_TEXT),
    ("t5.json", "\x01one two", SHIFT_BY_NORMALIZER),
    ("smollm2.json", "a \x04!? b", SHIFT_BY_MODEL),
    ("bert-uncased.json", "cafe\u0301 au lait", ABSORBED_CHARACTER),
    ("modernbert.json", "cafe\u0301 au lait", ABSORBED_CHARACTER),
]
WITH_OFFSETS = ["bert-uncased.json", "roberta.json", "t5.json", "smollm2.json", "modernbert.json"]
TEXTS = [text for text in HARD_TEXTS if len(text) < 200] + [text for _, text, _ in EXCUSED]


@functools.cache
def both(name):
    return load(name), reference(name)


class Result(numpy.ndarray):
    """Ids that can carry offsets."""


class Broken:
    """A tokenizer with one error. `changed` tells whether the error has touched any result."""

    def __init__(self, tok, ids=None, offsets=None, decoded=None, **forced):
        self.tok, self.forced, self.changed = tok, forced, False
        self.errors = {"ids": ids, "offsets": offsets, "decoded": decoded}

    def _spoil(self, part, right):
        wrong = self.errors[part](right) if self.errors[part] else right
        self.changed |= wrong != right
        return wrong

    def encode(self, text, **options):
        tokens = self.tok.encode(text, **options | self.forced)
        self.changed |= tokens != self.tok.encode(text, **options)
        result = numpy.array(self._spoil("ids", tokens.tolist()), "uint32").view(Result)
        if options.get("offsets"):
            result.offsets = numpy.array(
                self._spoil("offsets", numpy.asarray(tokens.offsets).tolist()), "int64"
            )
        return result

    def decode(self, ids):
        return self._spoil("decoded", self.tok.decode(ids))


def assert_always_caught(name, match_special=False, **error):
    """Every text that the error touches must fail, and only those."""
    tok, owner = both(name)
    touched = 0
    for text in TEXTS:
        broken = Broken(tok, **error)
        verdict = compare(broken, owner, text, match_special)
        assert bool(verdict.difference) == broken.changed, ascii(text)
        touched += broken.changed
    assert touched


ERRORS = {
    "no ids": {"ids": lambda ids: []},
    "first id dropped": {"ids": lambda ids: ids[1:]},
    "middle id dropped": {"ids": lambda ids: ids[: len(ids) // 2] + ids[len(ids) // 2 + 1 :]},
    "last id dropped": {"ids": lambda ids: ids[:-1]},
    "id repeated": {"ids": lambda ids: ids[:2] + ids[1:]},
    "ids swapped": {"ids": lambda ids: ids[:1] + ids[1:3][::-1] + ids[3:]},
    "decoded text stripped": {"decoded": lambda text: text.replace(" ", "", 1)},
    "decoded text in upper case": {"decoded": str.upper},
}


@pytest.mark.parametrize("error", ERRORS)
@pytest.mark.parametrize("name", [*WITH_OFFSETS, "p50k_base.tiktoken", "mistral-v1.model"])
def test_wrong_ids_or_decoded_text_fail(name, error):
    assert_always_caught(name, **ERRORS[error])


@pytest.mark.parametrize("name", ["roberta.json", "p50k_base.tiktoken", "mistral-v1.model"])
def test_a_wrong_number_of_replacement_characters_fails(name):
    assert_always_caught(name, decoded=lambda text: text.replace("\ufffd", "\ufffd\ufffd"))


@pytest.mark.parametrize("name", [*WITH_OFFSETS, "p50k_base.tiktoken"])
def test_ignoring_allowed_special_fails(name):
    assert_always_caught(name, match_special=True, allowed_special=())
    assert_always_caught(name, match_special=False, allowed_special="all")


@pytest.mark.parametrize("name", ["bert-uncased.json", "roberta.json", "t5.json"])
def test_leaving_out_the_post_processors_tokens_fails(name):
    assert_always_caught(name, add_special_tokens=False)


@pytest.mark.parametrize("name", WITH_OFFSETS)
def test_wrong_offsets_fail(name):
    assert_always_caught(name, offsets=lambda spans: [[start + 1, end + 1] for start, end in spans])
    assert_always_caught(name, offsets=lambda spans: [[0, 0] for _ in spans])
    assert_always_caught(name, offsets=lambda spans: [*spans, [0, 0]])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        *((name, text) for name, text, _ in EXCUSED),
        ("roberta.json", "x\u0301 y"),  # in these three the mark is a token of its own
        ("modernbert.json", "x\u0301 y"),
        ("t5.json", "x\u0301 y"),
    ],
)
def test_no_single_offset_can_move(name, text):
    """Except back to where the reference has it."""
    tok, owner = both(name)
    right, theirs = tok.encode(text, offsets=True).offsets.tolist(), owner.answer(text).offsets
    for index, (start, end) in enumerate(right):
        for span in {(start - 1, end), (start + 1, end), (start, end - 1), (start, end + 1)} - {
            theirs[index]
        }:
            moved = [*right[:index], list(span), *right[index + 1 :]]
            assert compare(Broken(tok, offsets=lambda _, moved=moved: moved), owner, text).difference, moved


@pytest.mark.parametrize(("name", "text", "fault"), EXCUSED)
def test_each_fault_is_excused_by_name(name, text, fault):
    assert compare(*both(name), text) == (None, {fault})
    assert compare(*both(name), "one two") == (None, set())


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("bert-uncased.json", {ABSORBED_CHARACTER: 4}),
        ("roberta.json", {}),
        ("t5.json", {ABSORBED_CHARACTER: 2, SPECIAL_FROM_TEXT: 2, SHIFT_BY_NORMALIZER: 1}),
        ("smollm2.json", {SHIFT_BY_MODEL: 2}),
        ("modernbert.json", {ABSORBED_CHARACTER: 3}),
    ],
)
def test_few_hard_texts_are_excused(name, counts):
    assert compare_texts(*both(name), HARD_TEXTS, False, {}) == ([], counts)


@pytest.mark.parametrize(
    "error",
    [ERRORS["last id dropped"], ERRORS["decoded text in upper case"], {"offsets": lambda spans: spans[::-1]}],
)
def test_kept_checksums_spare_the_reference_and_hide_no_change(error, monkeypatch):
    (tok, owner), texts, passed = both("t5.json"), ["one two", "a </s> b"], {}
    first = compare_texts(tok, owner, texts, False, passed)
    assert compare_texts(Broken(tok, **error), owner, texts, False, passed) == (texts, {})
    monkeypatch.delattr(type(owner), "answer")
    assert compare_texts(tok, owner, texts, False, passed) == first == ([], {SPECIAL_FROM_TEXT: 1})
