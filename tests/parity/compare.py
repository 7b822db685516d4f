"""Compares a tokenizer with its reference on a text, allowing only the documented differences."""

import re
import unicodedata

from .references import Tokenizers


def squeeze(text):
    """The references disagree among themselves on how many U+FFFD stand for broken UTF-8."""
    return re.sub("\ufffd+", "\ufffd", text)


def difference(tok, reference, text, match_special=False, offsets=True):
    """What differs, or None."""
    allowed = "all" if match_special else ()
    ids = tok.encode(text, allowed_special=allowed).tolist()
    encoding = reference.encoding(text, match_special) if isinstance(reference, Tokenizers) else None
    expected = encoding.ids if encoding else reference.encode(text, match_special)
    if ids != expected:
        if encoding and _leaks_special(tok, reference, text, expected, ids):
            return None
        return f"ids {ids} != {expected}"
    if (decoded := squeeze(tok.decode(ids))) != (wanted := squeeze(reference.decode(ids))):
        return f"decoded {decoded!a} != {wanted!a}"
    if encoding and offsets:
        placed = tok.encode(text, allowed_special=allowed, offsets=True)
        spans = [tuple(span) for span in placed.offsets.tolist()]
        if placed != ids:
            return f"ids with offsets {placed.tolist()} != {ids}"
        if not _same_offsets(reference, text, spans, encoding.offsets):
            return f"offsets {spans} != {encoding.offsets}"
    return None


def _leaks_special(tok, reference, text, expected, ids):
    """tokenizers' models can spell a special token out of plain text."""
    if tok.unk_id in reference.special_ids and tok.id_to_token(tok.unk_id) in text:
        return True  # and then fuse it with its neighbours, so counting would not tell
    return any(expected.count(id) > ids.count(id) for id in reference.special_ids - {tok.unk_id})


def _same_offsets(reference, text, spans, expected):
    """tokenizers' offsets can leave a combining mark uncovered, and shift after a dropped character."""
    covered = (
        span == other or (span[0] == other[0] and span[1] > other[1] and _combine(text[other[1] : span[1]]))
        for span, other in zip(spans, expected, strict=True)
    )
    return all(covered) or any(map(reference.shifts_offsets, set(text)))


def _combine(characters):
    """Whether these are combining marks, between which a normalizer may have removed controls."""
    marks = [c for c in characters[:-1] if unicodedata.category(c)[0] != "C"] + [characters[-1]]
    return all(
        unicodedata.category(c)[0] == "M" or "\u1160" <= c <= "\u11ff" or c in "\uff9e\uff9f" for c in marks
    )


def assert_same(tok, reference, text, **options):
    if difference(tok, reference, text, **options):
        raise AssertionError(explain(tok, reference, text, **options))


def explain(tok, reference, text, **options):
    """Cuts a text that differs down to one that still does, and describes that."""
    size = len(text) // 2
    while size:
        start = 0
        while start < len(text):
            if difference(tok, reference, shorter := text[:start] + text[start + size :], **options):
                text = shorter
            else:
                start += size
        size //= 2
    return f"{text!a}: {difference(tok, reference, text, **options)}"[:1000]
