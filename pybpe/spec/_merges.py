"""Which tokens a model sees, and what its merges make."""

from __future__ import annotations

from collections.abc import Iterator

from pybpe.spec import AddedFlag, Spec, TokenFlag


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
