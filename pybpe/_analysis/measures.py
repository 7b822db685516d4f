"""What a tokenizer makes of a text, and what two vocabularies share."""

from __future__ import annotations

from dataclasses import dataclass

import numpy

from pybpe._analysis.loss import MAX_LOST_RATE, Loss
from pybpe._analysis.texts import TextSize, as_bytes
from pybpe._core import TokenBatch
from pybpe._corpus.documents import Batch, Corpus
from pybpe._vocabulary import text_ids
from pybpe.spec import SpecFlag, TokenFlag
from pybpe.tokenizer import Tokenizer


@dataclass(frozen=True)
class Measure:
    """One tokenizer on one text. A ratio is None if it has nothing to divide by."""

    text: str
    tokenizer: str
    documents: int
    bytes: int
    words: int
    tokens: int
    fertility: float | None  # tokens per `unit`
    unit: str
    bytes_per_token: float | None
    unknown_rate: float | None  # this and the next two are shares of the tokens
    byte_fallback_rate: float | None
    fragment_rate: float | None  # byte-level tokens that are not whole characters
    vocabulary_used: float
    round_trips: bool
    changed_documents: int  # those that decode to something else
    lost_rate: float  # the share of the characters that decoding does not give back
    loses_text: bool  # then the counts and ratios above flatter the tokenizer
    rank: int | None = None  # 1 for the fewest tokens on this text; None if it loses text or has no tokens


@dataclass(frozen=True)
class Overlap:
    """How many tokens of two vocabularies stand for the same bytes, and their share of each."""

    first: str
    second: str
    shared: int
    share_of_first: float | None
    share_of_second: float | None
    jaccard: float | None


def ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None


class Subject:
    """A tokenizer under study."""

    def __init__(self, name: str, tokenizer: Tokenizer) -> None:
        self.name = name
        self.tokenizer = tokenizer
        spec = tokenizer.spec()
        self._unknown = spec.flagged(TokenFlag.UNKNOWN)
        self._fallback = spec.flagged(TokenFlag.BYTE)
        self._size = tokenizer.vocab_size - len(spec.flagged(TokenFlag.ABSENT))
        self._byte_level = bool(spec.flags & SpecFlag.BYTE_LEVEL)

    def spellings(self) -> set[bytes]:
        """As bytes in the middle of a text, so that "Ġthe", "▁the" and WordPiece's "the" are one."""
        return set(map(self.tokenizer.token_bytes, text_ids(self.tokenizer)))

    def measure(self, name: str, corpus: Corpus, size: TextSize) -> Measure:
        uses = numpy.zeros(self.tokenizer.vocab_size, numpy.int64)
        round_trip = RoundTrip(self.tokenizer)
        for batch in corpus.batches_for(self.tokenizer):
            rows = batch.encode(self.tokenizer, add_special_tokens=False)
            uses += numpy.bincount(numpy.asarray(rows.ids), minlength=len(uses))
            round_trip.check(batch, rows)
        tokens, used = int(uses.sum()), numpy.flatnonzero(uses).tolist()
        fragments = list(filter(self._is_fragment, used)) if self._byte_level else []
        lost_rate = self._lost_rate(corpus) if round_trip.changed else 0.0
        return Measure(
            text=name,
            tokenizer=self.name,
            **size._asdict(),
            tokens=tokens,
            fertility=ratio(tokens, size.words),
            bytes_per_token=ratio(size.bytes, tokens),
            unknown_rate=ratio(int(uses[self._unknown].sum()), tokens),
            byte_fallback_rate=ratio(int(uses[self._fallback].sum()), tokens),
            fragment_rate=ratio(int(uses[fragments].sum()), tokens),
            vocabulary_used=len(used) / self._size,
            round_trips=not round_trip.changed,
            changed_documents=round_trip.changed,
            lost_rate=lost_rate,
            loses_text=lost_rate > MAX_LOST_RATE,
        )

    def _lost_rate(self, corpus: Corpus) -> float:
        loss = Loss(self.tokenizer, self._unknown)
        for batch in corpus.batches_for(self.tokenizer):
            loss.add(batch.texts, batch.encode(self.tokenizer, add_special_tokens=False).ids)
        return loss.rate()

    def _is_fragment(self, id: int) -> bool:
        spelling = self.tokenizer.token_bytes(id)
        return spelling.decode(errors="ignore").encode() != spelling


class RoundTrip:
    """Counts the documents that do not decode to themselves, though they may come in parts."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.changed = 0
        self._decode = tokenizer.decode_bytes
        self._start_document()

    def _start_document(self) -> None:
        # Decoders treat a text's ends specially, so a part is decoded after the part before it.
        self._context: list[int] = []
        self._owed = b""  # text that was read but has not come out of the decoder yet
        self._same = True

    def check(self, batch: Batch, rows: TokenBatch) -> None:
        for number, (text, ids) in enumerate(zip(batch.texts, rows, strict=True), 1):
            goes_on = batch.cut_after and number == len(rows)
            if self._same:
                decoded = self._decode(self._context + ids if self._context else ids)
                decoded = decoded[len(self._decode(self._context)) :]
                expected = self._owed + as_bytes(text)
                self._same = expected.startswith(decoded) if goes_on else expected == decoded
                if goes_on:
                    self._context, self._owed = ids.tolist() or self._context, expected[len(decoded) :]
            if not goes_on:
                self.changed += not self._same
                self._start_document()


def overlaps(subjects: list[Subject]) -> list[Overlap]:
    found = []
    spellings = [subject.spellings() for subject in subjects] if len(subjects) > 1 else []
    for index, first in enumerate(spellings):
        for other, second in enumerate(spellings[index + 1 :], index + 1):
            shared = len(first & second)
            wholes = (len(first), len(second), len(first) + len(second) - shared)
            shares = (ratio(shared, whole) for whole in wholes)
            found.append(Overlap(subjects[index].name, subjects[other].name, shared, *shares))
    return found
