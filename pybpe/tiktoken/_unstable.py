"""The tokens at the end of a prompt that more text could change, and what they could become."""

from __future__ import annotations

from pybpe._base import BaseTokenizer
from pybpe._core import Tokens
from pybpe._vocabulary import PrefixIndex


def split_unstable(tokenizer: BaseTokenizer, tokens: Tokens) -> tuple[list[int], list[list[int]]]:
    """`tokens` must have word ids."""
    ids, stable = tokens.tolist(), stable_count(tokenizer, tokens)
    if stable == len(ids):
        return ids, []
    completions = _completions(tokenizer, tokenizer.decode_bytes(ids[stable:]))
    return ids[:stable], [list(row) for row in sorted(completions)]


def stable_count(tokenizer: BaseTokenizer, tokens: Tokens) -> int:
    """How many of the tokens no further text could change. They must have word ids."""
    if not len(tokens) or tokens[-1] in tokenizer.special_tokens.values():
        return len(tokens)

    def is_blank(position: int) -> bool:
        return not tokenizer.token_bytes(tokens[position]).strip(b" \n\t")

    stable, words = len(tokens) - 1, tokens.word_ids
    while stable and words[stable - 1] == words[-1]:
        stable -= 1
    while stable and is_blank(stable) and is_blank(stable - 1):  # more white space can join these words
        stable -= 1
    return stable


def encode_piece(tokenizer: BaseTokenizer, piece: str | bytes) -> list[int]:
    """The ids of a text that is taken as one word."""
    return tokenizer._derive(without_splitters).encode(piece, add_special_tokens=False).tolist()


def _completions(tokenizer: BaseTokenizer, tail: bytes) -> set[tuple[int, ...]]:
    unsplit = tokenizer._derive(without_splitters)
    starting_with = tokenizer._derive(PrefixIndex).starting_with
    found: set[tuple[int, ...]] = {(id,) for id in starting_with(tail)}
    for cut in range(1, len(tail)):
        for id in starting_with(tail[cut:]):
            longer = tail[:cut] + tokenizer.token_bytes(id)
            is_text = longer.decode(errors="ignore").encode() == longer
            ids = (tokenizer if is_text else unsplit).encode(longer, add_special_tokens=False, offsets=True)
            found.add(tuple(id for id, (start, _) in zip(ids, ids.offsets, strict=True) if start < len(tail)))
    # A word that follows would take the last space away from the run before it.
    last = tail.decode(errors="replace")[-1]
    if last.isspace() and last not in "\x1c\x1d\x1e\x1f" and (run := tail.removesuffix(last.encode())):
        found.add(tuple(unsplit.encode_batch([run, last], add_special_tokens=False).ids))
    return found


def without_splitters(tokenizer: BaseTokenizer) -> BaseTokenizer:
    spec = tokenizer.spec()
    spec.splitters = []
    return BaseTokenizer(spec, tokenizer.cache_bytes)
