"""Compares a tokenizer with its reference on a text, allowing only the faults of faults.py."""

from typing import NamedTuple

from .faults import ABSORBED_CHARACTER


class Verdict(NamedTuple):
    difference: str | None = None
    excuses: frozenset = frozenset()  # the faults of the reference that the text showed


def compare(tok, reference, text, match_special=False, offsets=True):
    allowed = "all" if match_special else ()
    expected = reference.answer(text, match_special)
    ids = tok.encode(text, allowed_special=allowed).tolist()
    if ids != expected.ids:
        return Verdict(f"ids {ids} != {expected.ids}")
    if (decoded := tok.decode(ids)) != (wanted := reference.decode(ids)):
        return Verdict(f"decoded {decoded!a} != {wanted!a}")
    if expected.offsets is None:
        return Verdict(excuses=expected.faults)
    placed = tok.encode(text, allowed_special=allowed, offsets=True)
    if placed.tolist() != ids:
        return Verdict(f"ids with offsets {placed.tolist()} != {ids}")
    spans = [tuple(span) for span in placed.offsets.tolist()]
    if spans == expected.offsets or not offsets:
        return Verdict(excuses=expected.faults)
    if len(spans) == len(ids) and all(
        span == expected.offsets[index]
        or reference.mended.covers_absorbed(text, span, expected.offsets, index)
        for index, span in enumerate(spans)
    ):
        return Verdict(excuses=expected.faults | {ABSORBED_CHARACTER})
    return Verdict(f"offsets {spans} != {expected.offsets}")


def assert_same(tok, reference, text, **options):
    if compare(tok, reference, text, **options).difference:
        raise AssertionError(explain(tok, reference, text, **options))


def explain(tok, reference, text, **options):
    """Cuts a text that differs down to one that still does, and describes that."""
    size = len(text) // 2
    while size:
        start = 0
        while start < len(text):
            shorter = text[:start] + text[start + size :]
            if compare(tok, reference, shorter, **options).difference:
                text = shorter
            else:
                start += size
        size //= 2
    return f"{text!a}: {compare(tok, reference, text, **options).difference}"[:1000]
