"""What the writers share: spelling tokens as text, and finding out what a format would lose."""

from __future__ import annotations

import copy
from array import array
from collections.abc import Iterator

from pybpe._base import BaseTokenizer
from pybpe.errors import UnsupportedError
from pybpe.spec import AddedFlag, Model, Spec, SpecFlag, Split, Step, StepFlag
from pybpe.spec._merges import merge_pairs, merged_ids, model_ids
from pybpe.spec._patterns import KEEP_MATCHES

EXACT_SCORE_STEPS = 128  # float32 holds every 128th up to 131,072, and SentencePiece rebases before that


class Target:
    """A format that is being written."""

    def __init__(self, name: str) -> None:
        self.name = name

    def refusal(self, reason: str) -> UnsupportedError:
        return UnsupportedError(f"{self.name} cannot express this tokenizer: {reason}")

    def refuse_if(self, condition: object, reason: str) -> None:
        if condition:
            raise self.refusal(reason)

    def text(self, spelling: bytes) -> str:
        try:
            return spelling.decode()
        except UnicodeDecodeError:
            raise self.refusal(f"{spelling[:80]!r} is not UTF-8") from None

    def require_no_added_tokens(self, spec: Spec) -> None:
        """Special tokens pass, because they never come from plain text."""
        for token in spec.added:
            self.refuse_if(not token.flags & AddedFlag.SPECIAL, f"it has the added token {token.text!r}")

    def require_bare_byte_bpe(self, spec: Spec) -> None:
        """For the formats that leave only a pattern and special tokens to whoever loads them."""
        is_byte_bpe = spec.model == Model.BPE and spec.flags & SpecFlag.BYTE_LEVEL
        self.refuse_if(not is_byte_bpe, "it is not byte-level BPE")
        self.refuse_if(spec.normalizers, "it has a normalizer")
        self.refuse_if(spec.prefix or spec.suffix, "it marks the starts or ends of words")
        self.refuse_if(spec.decoders, "it has a decoder that changes the text")
        kinds = [step.kind for step in spec.splitters]
        self.refuse_if(kinds not in ([], [Split.PATTERN]), "it splits text by more than one pattern")
        self.require_no_added_tokens(spec)
        if kinds and (text := _first_left_by_pattern(spec)) is not None:
            raise self.refusal(
                f"its pattern does not match all of {text!r}, and only matches would be encoded"
            )

    def require_merged_words(self, spec: Spec) -> None:
        """For the formats that never look a whole word up."""
        if spec.flags & SpecFlag.IGNORE_MERGES and (id := first_unmerged(spec)) is not None:
            raise self.refusal(f"no merges lead to token {id}, which is only found as a whole word")

    def require_same_by_rank(self, spec: Spec, scores: array[float]) -> None:
        """Merging any two tokens that spell a third must come to what the listed merges do.

        Were there a text on which they differ, they would also differ on the spelling of the first
        token that only one of them makes. So it is enough to try each token's spelling.
        """
        ranked = copy.copy(spec)
        ranked.flags, ranked.merges, ranked.scores = spec.flags | SpecFlag.RANKED, array("I"), scores
        for (id, listed), (_, by_rank) in zip(_merged_alone(spec), _merged_alone(ranked), strict=True):
            self.refuse_if(listed != by_rank, f"ranks would merge the bytes of token {id} in another way")


def _first_left_by_pattern(spec: Spec) -> str | None:
    """A token's spelling that would get other ids if the text between the pattern's matches were dropped."""
    (step,) = spec.splitters
    if step.flags & KEEP_MATCHES == KEEP_MATCHES:
        return None
    dropping = copy.copy(spec)
    dialect = step.flags & (StepFlag.REGEX_TIKTOKEN | StepFlag.REGEX_TOKENIZERS)
    dropping.splitters = [Step(step.kind, dialect | KEEP_MATCHES, step.pattern)]
    texts = [token.decode(errors="ignore") for token in spec.tokens]
    kept, dropped = (BaseTokenizer(each).encode_batch(texts).tolist() for each in (spec, dropping))
    return next((text for text, *rows in zip(texts, kept, dropped, strict=True) if rows[0] != rows[1]), None)


def first_unmerged(spec: Spec) -> int | None:
    return next((id for id, pieces in _merged_alone(spec) if pieces != [id] and spec.tokens[id]), None)


def _merged_alone(spec: Spec) -> Iterator[tuple[int, list[int]]]:
    """Each of the model's ids, and what the merges alone make of its spelling."""
    bare, ids = copy.copy(spec), model_ids(spec)
    bare.flags &= ~SpecFlag.IGNORE_MERGES
    bare.normalizers, bare.splitters = [], []
    bare.added = [token for token in spec.added if token.flags & AddedFlag.SPECIAL]
    batch = BaseTokenizer(bare).encode_batch([spec.tokens[id] for id in ids], add_special_tokens=False)
    return zip(ids, batch.tolist(), strict=True)


def listed_merges(spec: Spec, target: Target) -> list[tuple[int, int]]:
    """The merges in an order that needs no scores."""
    pairs = merge_pairs(spec)
    if not (spec.flags & SpecFlag.RANKED and spec.scores):
        return pairs
    made = merged_ids(spec)
    first_with_score: dict[float, str] = {}
    for id in made:
        text = spec.tokens[id].decode(errors="replace")
        other = first_with_score.setdefault(spec.scores[id], text)
        target.refuse_if(
            other != text and len(set(other + text)) > 1, f"{other!r} and {text!r} have one score"
        )
    # Of equal scores the leftmost merges first, so a run of one character, such as Llama's spaces,
    # grows from its left end. A list gets that by putting the longest first.
    order = sorted(range(len(made)), key=lambda n: (-spec.scores[made[n]], -len(spec.tokens[made[n]])))
    return [pairs[n] for n in order]


def sums_exactly(scores: array[float]) -> bool:
    """Whether Unigram's scores add up alike in float32, as in SentencePiece, and in float64."""
    return all((score * EXACT_SCORE_STEPS).is_integer() for score in scores)
