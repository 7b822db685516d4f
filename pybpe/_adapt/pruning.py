"""Makes a vocabulary smaller: what must stay, and the new ids of what does."""

from __future__ import annotations

from array import array
from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy

from pybpe._adapt.ancestry import find_parents
from pybpe._adapt.choosing import Uses, choose_merges, choose_pieces, with_ancestors
from pybpe._adapt.editing import edited
from pybpe._base import BaseTokenizer
from pybpe._core import whole_number
from pybpe._corpus.documents import Corpus
from pybpe._training.recipes import FALLBACK_COVERAGE
from pybpe._training.weights import weighted_corpora
from pybpe.errors import ArgumentError, ArgumentTypeError
from pybpe.spec import Model, Spec, SpecFlag, TokenFlag
from pybpe.spec._merges import merge_results
from pybpe.spec._renumbering import rearrange, structural_ids
from pybpe.spec._token_text import END_OF_WORD

if TYPE_CHECKING:
    from pybpe._corpus.documents import Texts
    from pybpe._training.weights import WeightedFiles


def prune(
    tokenizer: BaseTokenizer,
    vocab_size: int,
    texts: Texts | None,
    keep: str | int | Iterable[str | int],
    files: WeightedFiles | None,
    keep_alphabet: bool,
    reading: dict[str, Any],
) -> Spec:
    vocab_size = whole_number(vocab_size, "vocab_size", 0)
    spec = tokenizer.spec()
    present = set(range(len(spec.tokens))).difference(spec.flagged(TokenFlag.ABSENT))
    if vocab_size > tokenizer.vocab_size:
        raise ArgumentError(f"vocab_size is {vocab_size:,}, but there are only {tokenizer.vocab_size:,} ids")
    required = structural_ids(spec) | _kept_ids(tokenizer, keep)
    if spec.flags & SpecFlag.END_OF_WORD_SYMBOL and END_OF_WORD in spec.tokens:
        required.add(spec.tokens.index(END_OF_WORD))
    uses = _count_uses(tokenizer, weighted_corpora(texts, files, reading))
    if not uses.any() and (texts is not None or files is not None):
        raise ArgumentError("the texts are empty, so they cannot show which tokens matter")
    letters = _letter_ids(spec, present)
    spare = _spare_letters(tokenizer, spec, letters, uses)
    if keep_alphabet and not spec.flags & SpecFlag.BYTE_FALLBACK:
        required |= letters.keys()
    required |= letters.keys() - spare
    parents = find_parents(spec) if spec.model == Model.BPE else {}
    required = with_ancestors(required, parents)
    if len(required) > vocab_size:
        loose = len(required & spare) if keep_alphabet else 0
        raise ArgumentError(
            f"vocab_size is {vocab_size:,}, but {len(required):,} tokens must stay (letters, added tokens "
            "and keep)" + (f"; keep_alphabet=False lets up to {loose:,} letters go" if loose else "")
        )

    if spec.flags & SpecFlag.BYTE_FALLBACK:
        with_used = required | with_ancestors(numpy.flatnonzero(uses).tolist(), parents)
        required = with_used if len(with_used) <= vocab_size else required
        wanted = [id for id in _letters_by_need(spec, letters, uses) if id not in required]
        required.update(wanted[: vocab_size - len(required)])
    candidates, room = sorted(present - required), vocab_size - len(required)
    if spec.model == Model.BPE:
        chosen = choose_merges(spec, parents, candidates, room, uses)
    else:
        chosen = choose_pieces(tokenizer, candidates, room, uses)
    kept = required | chosen
    merges = filter(kept.issuperset, merge_results(spec))
    spec.merges = array("I", [id for merge in merges for id in merge[:2]])
    rearrange(spec, sorted(kept))
    return edited(spec)


def _count_uses(tokenizer: BaseTokenizer, corpora: dict[float, Corpus]) -> Uses:
    """A use in the lightest source counts as 1."""
    uses = numpy.zeros(tokenizer.vocab_size)
    for weight, corpus in corpora.items():
        for batch in corpus.batches_for(tokenizer):
            encoded = batch.encode(tokenizer, threads=None, add_special_tokens=False)
            uses += weight / min(corpora) * numpy.bincount(numpy.asarray(encoded.ids), minlength=len(uses))
    return uses


def _kept_ids(tokenizer: BaseTokenizer, keep: str | int | Iterable[str | int]) -> set[int]:
    ids: set[int] = set()
    for item in keep if isinstance(keep, Iterable) and not isinstance(keep, str | bytes) else [keep]:
        if isinstance(item, str | bytes):
            id = tokenizer.token_to_id(item)
            ids.update(tokenizer.encode(item, add_special_tokens=False), () if id is None else [id])
        elif not hasattr(item, "__index__"):
            raise ArgumentTypeError(f"keep must list ids or strings, not {type(item).__name__}")
        elif tokenizer.id_to_token(item) is None:
            raise ArgumentError(f"keep lists the id {item}, which is not in the vocabulary")
        else:
            ids.add(int(item))
    return ids


def _letter_ids(spec: Spec, present: set[int]) -> dict[int, str]:
    """The tokens that are one byte or one character, in any of its forms."""
    encoding = "latin-1" if spec.flags & SpecFlag.BYTE_LEVEL else "utf-8"
    suffix = b"" if spec.flags & SpecFlag.END_OF_WORD_SYMBOL else spec.suffix
    texts = (
        (id, spec.tokens[id].removeprefix(spec.prefix).removesuffix(suffix).decode(encoding, "replace"))
        for id in present
    )
    return {id: text for id, text in texts if len(text) == 1}


def _spare_letters(tokenizer: BaseTokenizer, spec: Spec, letters: dict[int, str], uses: Uses) -> set[int]:
    """The letters that may go. What stands for a space stays and, without byte fallback, ASCII too."""
    if spec.flags & SpecFlag.BYTE_LEVEL:
        return set()
    needed: set[str] = set()
    if not spec.flags & SpecFlag.BYTE_FALLBACK:
        needed.update(map(chr, range(128)))
        needed.update(*(spec.tokens[id].decode(errors="ignore") for id in numpy.flatnonzero(uses)))
    return {id for id, text in letters.items() if text not in needed and tokenizer.token_bytes(id) != b" "}


def _letters_by_need(spec: Spec, letters: dict[int, str], uses: Uses) -> list[int]:
    """The letters that come before all longer tokens, though bytes could stand in for them.

    They are the alphabet that training would give the texts, or ASCII if there are no texts. Those that
    save the most byte tokens are first.
    """
    if not uses.any():
        return sorted(id for id, text in letters.items() if text.isascii())
    counts: Counter[str] = Counter()
    for id in numpy.flatnonzero(uses).tolist():
        if not spec.token_flags.get(id, 0) & (TokenFlag.BYTE | TokenFlag.UNKNOWN):
            for letter in spec.tokens[id].decode(errors="ignore"):
                counts[letter] += uses[id]
    common, uncovered = set(), FALLBACK_COVERAGE * counts.total()
    for letter, count in counts.most_common():
        if uncovered > 0:
            common.add(letter)
        uncovered -= count

    def worth(id: int) -> tuple[float, float, int]:
        count = counts[letters[id]]
        return count * (len(letters[id].encode()) - 1), count, -id

    return sorted((id for id, text in letters.items() if text in common), key=worth, reverse=True)
