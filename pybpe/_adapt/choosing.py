"""Chooses which tokens a smaller vocabulary has room for."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import chain

import numpy
from numpy.typing import NDArray

from pybpe._adapt.fragments import encode_fragments
from pybpe._base import BaseTokenizer
from pybpe.spec import Model, Spec, TokenFlag
from pybpe.spec._tokens import add_flags

Uses = NDArray[numpy.float64]  # by id
Parents = dict[int, tuple[int, ...]]

# The share of the surplus that is left after each round of choose_pieces.
_ROUNDS = (1 / 2, 1 / 4, 1 / 8, 1 / 24, 0)


def with_ancestors(ids: Iterable[int], parents: Parents, among: set[int] | None = None) -> set[int]:
    """The tokens and all that they are merged from, as far as those are `among` the given ones."""
    found: set[int] = set()
    waiting = list(ids)
    while waiting:
        id = waiting.pop()
        if id not in found and (among is None or id in among):
            found.add(id)
            waiting += parents.get(id, ())
    return found


def choose_merges(spec: Spec, parents: Parents, candidates: list[int], room: int, uses: Uses) -> set[int]:
    """Takes the merges that happen most, since each saves one token every time; then the earliest."""
    made = uses.tolist()
    for id in sorted(parents, key=lambda id: len(spec.tokens[id].removeprefix(spec.prefix)), reverse=True):
        for parent in parents[id]:
            made[parent] += made[id]
    ranks = {id: rank for rank, id in enumerate(parents)}
    left_out = set(candidates)
    for id in sorted(candidates, key=lambda id: (-made[id], ranks.get(id, len(ranks)))):
        if room == 0:
            break
        needed = with_ancestors([id], parents, left_out)
        if len(needed) <= room:
            left_out -= needed
            room -= len(needed)
    return set(candidates) - left_out


def choose_pieces(tokenizer: BaseTokenizer, candidates: list[int], room: int, uses: Uses) -> set[int]:
    """Drops the least used in rounds. The pieces that spell a dropped one inherit its uses."""
    spec = tokenizer.spec()
    guesses = _guess_uses(tokenizer, spec)
    uses = uses + guesses / (guesses.sum() or 1) / 100  # together less than one real use
    left = numpy.array(candidates, dtype=numpy.int64)
    surplus = max(len(left) - room, 0)
    for share in _ROUNDS:
        left = left[numpy.argsort(-uses[left], kind="stable")]
        left, dropped = numpy.split(left, [room + int(surplus * share)])
        if share == 0 or spec.model == Model.WORD_LEVEL:
            continue
        for id in dropped.tolist():
            add_flags(spec, id, TokenFlag.HIDDEN)
        heirs = encode_fragments(spec, [tokenizer.token_bytes(id) for id in dropped.tolist()])
        heir_ids = numpy.fromiter(chain.from_iterable(heirs), numpy.int64)
        numpy.add.at(uses, heir_ids, numpy.repeat(uses[dropped], [len(ids) for ids in heirs]))
    return set(left.tolist())


def _guess_uses(tokenizer: BaseTokenizer, spec: Spec) -> Uses:
    """How common each token is by the vocabulary's own account: its score, or Zipf's law on its id."""
    if spec.scores:
        scores = numpy.array(spec.scores)
        guesses: Uses = numpy.exp(scores - scores.max())
    else:
        guesses = 1 / numpy.arange(1.0, len(spec.tokens) + 1)
        # Placeholders such as BERT's [unused0] come early, but no text yields them.
        counts = tokenizer.count_batch(spec.tokens, add_special_tokens=False)
        for id, (token, count) in enumerate(zip(spec.tokens, counts, strict=True)):
            if count > 1 and not (spec.prefix and token.startswith(spec.prefix)):
                guesses[id] = 0
    guesses[spec.flagged(TokenFlag.HIDDEN)] = 0
    return guesses
