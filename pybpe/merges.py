"""Which tokens a model sees, what its merges make, and what each token is made from."""

from __future__ import annotations

from collections.abc import Iterator

from pybpe._core import Tokenizer
from pybpe.spec import AddedFlag, Spec, SpecFlag, TokenFlag


def model_ids(spec: Spec) -> list[int]:
    """The ids that the model can find in text."""
    left_out = set(spec.flagged(TokenFlag.HIDDEN | TokenFlag.ABSENT))
    left_out.update(token.id for token in spec.added if token.flags & AddedFlag.SPECIAL)
    return [id for id in range(len(spec.tokens)) if id not in left_out]


def model_tokens(spec: Spec) -> dict[bytes, int]:
    return {spec.tokens[id]: id for id in model_ids(spec)}


def merge_pairs(spec: Spec) -> list[tuple[int, int]]:
    return list(zip(spec.merges[::2], spec.merges[1::2], strict=True))


def merge_results(spec: Spec) -> Iterator[tuple[int, int, int]]:
    """(left, right, merged) for each merge, earliest first."""
    tokens = spec.tokens
    ids = {token: id for id, token in enumerate(tokens)} | model_tokens(spec)
    for left, right in merge_pairs(spec):
        yield left, right, ids[tokens[left] + tokens[right].removeprefix(spec.prefix)]


def merged_ids(spec: Spec) -> list[int]:
    """The token that each merge makes, where the model can give it."""
    seen = set(model_ids(spec))
    return [id for _, _, id in merge_results(spec) if id in seen]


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
    ids = model_tokens(spec)
    return {
        id: tuple(ids[letter] for letter in map(str.encode, text) if letter in ids)
        for token, id in ids.items()
        if id not in merged and len(text := token.decode(errors="ignore")) > 1
    }
