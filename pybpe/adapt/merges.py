"""Which tokens each token of a BPE vocabulary is made from."""

from __future__ import annotations

from collections.abc import Iterator

from pybpe._core import Tokenizer
from pybpe.spec import Spec, SpecFlag, TokenFlag


def model_ids(spec: Spec) -> dict[bytes, int]:
    """The tokens that the model can find in text, by spelling."""
    unused = TokenFlag.HIDDEN | TokenFlag.ABSENT
    return {token: id for id, token in enumerate(spec.tokens) if not spec.token_flags.get(id, 0) & unused}


def merge_results(spec: Spec) -> Iterator[tuple[int, int, int]]:
    """(left, right, merged) for each merge, earliest first."""
    tokens = spec.tokens
    ids = {token: id for id, token in enumerate(tokens)} | model_ids(spec)
    for left, right in zip(spec.merges[::2], spec.merges[1::2], strict=True):
        yield left, right, ids[tokens[left] + tokens[right].removeprefix(spec.prefix)]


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
    trace = Tokenizer(bare).trace
    for id in ids:
        *earlier, last = trace(spec.tokens[id])
        if earlier and last.ids == [id]:
            yield id, tuple(earlier[-1].ids)


def _letters_of_unmerged(spec: Spec, merged: dict[int, tuple[int, ...]]) -> dict[int, tuple[int, ...]]:
    """A ranked vocabulary must have a token for each character of its tokens."""
    ids = model_ids(spec)
    return {
        id: tuple(ids[letter] for letter in map(str.encode, text) if letter in ids)
        for token, id in ids.items()
        if id not in merged and len(text := token.decode(errors="ignore")) > 1
    }
