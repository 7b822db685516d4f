"""What tokenizers would answer without the faults that docs/formats.md lists as deliberate differences.

No text is waved through. The right answer is worked out with altered copies of the reference, and pybpe
must give exactly that. Only `covers_absorbed` is a tolerance, and it is for the end of one token.
"""

import functools
import json
from typing import NamedTuple

import tokenizers
import unicodedata2
from tokenizers import Regex, models, normalizers

SPECIAL_FROM_TEXT = "special token made of plain text"
SHIFT_BY_NORMALIZER = "offsets shifted by a character that a character map removes"
SHIFT_BY_MODEL = "offsets shifted by a byte that BPE has no token for"
ABSORBED_CHARACTER = "offsets leave out a character that the normalizer absorbs"

# No test's text holds this many noncharacters in a row, so a token that starts with them is never found.
UNMATCHABLE = "\ufdd0\ufdef\ufdd1\ufdee"


class Answer(NamedTuple):
    ids: list
    offsets: list | None = None
    faults: frozenset = frozenset()  # those that had to be mended


class Mended:
    """Altered copies of a tokenizers.Tokenizer, each made when a text first needs it."""

    def __init__(self, tokenizer):
        self.original = tokenizer
        added = tokenizer.get_added_tokens_decoder()
        self.added_ids = set(added)
        self.specials = {id: token.content for id, token in added.items() if token.special}

    def answer(self, text, match_special):
        def run(tokenizer):
            tokenizer.encode_special_tokens = not match_special
            return tokenizer.encode(text)

        faults, encoding = set(), run(self.original)
        if self._may_have_found_special(encoding):
            leaking, encoding = encoding, run(self.without_specials)
            if (encoding.ids, encoding.offsets) != (leaking.ids, leaking.offsets):
                faults.add(SPECIAL_FROM_TEXT)
        ids, offsets = encoding.ids, encoding.offsets
        if not self.removed_characters.isdisjoint(text):
            aligned = run(self.removing_first)
            if aligned.ids == ids and aligned.offsets != offsets:
                faults.add(SHIFT_BY_NORMALIZER)
                offsets = aligned.offsets
        if not self.dropped_bytes.isdisjoint(text.encode()):
            aligned = self._offsets_from_bytes(encoding, run(self.byte_by_byte))
            if aligned != offsets:
                faults.add(SHIFT_BY_MODEL)
                offsets = aligned
        return Answer(ids, offsets, frozenset(faults))

    def covers_absorbed(self, text, span, offsets, index):
        """Whether `span` is `offsets[index]` plus marks that the normalizer merges into it or strips from it.

        tokenizers places a character that was made of several at the first of them alone.
        """
        (start, end), (their_start, their_end) = span, offsets[index]
        if not self.original.normalizer or start != their_start or not 0 < their_end < end <= len(text):
            return False
        normalize, head, last = self.original.normalizer.normalize_str, text[start : end - 1], text[end - 1]
        if not _combines(last) and text[end - 2 : end] != "\r\n":
            return False
        if any(normalize(c) for c in text[their_end : end - 1] if not _combines(c)):
            return False  # between the marks there may only be what the normalizer removes
        stages = [normalize, *(step.normalize_str for step in _steps(self.original.normalizer))]
        is_merged = any(stage(head + last) != stage(head) + stage(last) for stage in stages)
        return is_merged or not normalize(last) or not any(left < end <= right for left, right in offsets)

    def _may_have_found_special(self, encoding):
        if isinstance(self.original.model, models.Unigram):
            return True  # it can find <unk>, and then write that in byte tokens
        tokens = zip(encoding.ids, encoding.sequence_ids, strict=True)
        return any(id in self.specials for id, sequence in tokens if sequence is not None)

    @functools.cached_property
    def without_specials(self):
        """A copy whose model cannot find a special token. Its added tokens still can, where allowed."""
        model = json.loads(self.original.model.__getstate__())
        hidden = {text: UNMATCHABLE + text for text in self.specials.values()}
        if model["type"] == "Unigram":
            model["vocab"] = [[hidden.get(text, text), score] for text, score in model["vocab"]]
        else:
            model["vocab"] = {hidden.get(text, text): id for text, id in model["vocab"].items()}
            model["unk_token"] = hidden.get(model["unk_token"], model["unk_token"])
        if model["type"] == "BPE":
            prefix = model["continuing_subword_prefix"] or ""
            model["merges"] = [
                [left, right]
                for left, right in model["merges"]
                if hidden.keys().isdisjoint([left, right, left + right.removeprefix(prefix)])
            ]
        return self._copy_with(tokenizers.Tokenizer.from_str(json.dumps({"model": model})).model)

    @functools.cached_property
    def removed_characters(self):
        """Those that a character map turns into nothing."""
        maps = [
            step for step in _steps(self.original.normalizer) if isinstance(step, normalizers.Precompiled)
        ]
        characters = [chr(code) for code in range(0x10000) if not 0xD800 <= code < 0xE000] if maps else []
        return {c for step in maps for c in characters if not step.normalize_str(c)}

    @functools.cached_property
    def removing_first(self):
        """A copy in which Replace, whose offsets are sound, removes characters before a character map can."""
        removed = "".join(f"\\x{{{ord(c):x}}}" for c in sorted(self.removed_characters))
        # One that parts a letter from a mark has to stay, or the two would be composed.
        remove = normalizers.Replace(Regex(rf"\A[{removed}]+|[{removed}]++(?!\p{{M}})"), "")
        steps = []
        for step in _steps(self.original.normalizer):
            steps += [remove, step] if isinstance(step, normalizers.Precompiled) else [step]
        copy = self._copy_with(self.without_specials.model)
        copy.normalizer = normalizers.Sequence(steps)
        return copy

    @functools.cached_property
    def dropped_bytes(self):
        """Those that byte-level BPE has no token for, not even an unknown one."""
        model = self.original.model
        if not isinstance(model, models.BPE) or model.unk_token or model.token_to_id("Ġ") is None:
            return set()
        return {byte for byte, letter in enumerate(BYTE_LETTERS) if model.token_to_id(letter) is None}

    @functools.cached_property
    def byte_by_byte(self):
        """A copy that has a token for every byte and no merges, and so shows where each byte came from."""
        first = self.original.get_vocab_size()
        return self._copy_with(
            models.BPE({letter: first + byte for byte, letter in enumerate(BYTE_LETTERS)}, [])
        )

    def _offsets_from_bytes(self, encoding, by_byte):
        """Each token runs from the first of its bytes to the last."""
        first = self.original.get_vocab_size()
        spans = zip(by_byte.ids, by_byte.offsets, strict=True)
        kept = (span for id, span in spans if id - first not in self.dropped_bytes)
        offsets = []
        for id, token in zip(encoding.ids, encoding.tokens, strict=True):
            parts = [next(kept) for _ in range(1 if id in self.added_ids else len(token))]
            offsets.append((parts[0][0], parts[-1][1]))
        return offsets

    def _copy_with(self, model):
        """Setting the model afterwards keeps the ids of the added tokens."""
        copy = tokenizers.Tokenizer.from_str(self.original.to_str())
        copy.model = model
        return copy


def _byte_letters():
    """GPT-2's letter for each byte: itself if it is visible, and otherwise the next from U+0100 on."""
    stand_ins = iter(range(0x100, 0x200))
    visible = {*range(0x21, 0x7F), *range(0xA1, 0x100)} - {0xAD}
    return [chr(byte if byte in visible else next(stand_ins)) for byte in range(256)]


BYTE_LETTERS = _byte_letters()


def _combines(character):
    """Marks, the vowels and finals of Hangul, and the sound marks of halfwidth katakana."""
    is_mark = unicodedata2.category(character).startswith("M")
    return is_mark or "\u1160" <= character <= "\u11ff" or character in "\uff9e\uff9f"


def _steps(normalizer):
    if isinstance(normalizer, normalizers.Sequence):
        return [step for part in normalizer for step in _steps(part)]
    return [normalizer] if normalizer else []
