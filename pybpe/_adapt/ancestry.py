"""What each token of a BPE vocabulary is made from."""

from __future__ import annotations

from collections.abc import Iterator

from pybpe._base import BaseTokenizer
from pybpe._vocabulary import word_states
from pybpe.spec import Spec, SpecFlag
from pybpe.spec._merges import merge_results, model_tokens


def find_parents(spec: Spec) -> dict[int, tuple[int, ...]]:
    """The tokens without which each merged token cannot be reached, in the order of the merges."""
    parents: dict[int, tuple[int, ...]] = {}
    for left, right, merged in merge_results(spec):
        parents[merged] = (*parents.get(merged, ()), left, right)
    doubtful = [id for id, ids in parents.items() if len(ids) > 2]
    if doubtful and not (spec.prefix or spec.suffix):
        parents.update(_last_merges(spec, doubtful))
    if spec.flags & SpecFlag.RANKED:
        parents.update(_letters_of_unmerged(spec, parents))
    return parents


def _last_merges(spec: Spec, ids: list[int]) -> Iterator[tuple[int, tuple[int, ...]]]:
    """Of several merges that make one token, only the last step of its own spelling ever happens."""
    bare = Spec(spec.model, spec.flags & SpecFlag.BYTE_LEVEL)
    bare.tokens, bare.token_flags, bare.merges = spec.tokens, spec.token_flags, spec.merges
    tokenizer = BaseTokenizer(bare)
    for id in ids:
        *earlier, last = word_states(tokenizer, spec.tokens[id])
        if earlier and last.ids == [id]:
            yield id, tuple(earlier[-1].ids)


def _letters_of_unmerged(spec: Spec, merged: dict[int, tuple[int, ...]]) -> dict[int, tuple[int, ...]]:
    """A ranked vocabulary must have a token for each character of its tokens."""
    ids = model_tokens(spec)
    return {
        id: tuple(ids[letter] for letter in map(str.encode, text) if letter in ids)
        for token, id in ids.items()
        if id not in merged and len(text := token.decode(errors="ignore")) > 1
    }
