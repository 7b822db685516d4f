"""The tokens at the end of a prompt that more text could change, and what they could become."""

from __future__ import annotations

from pybpe._base import BaseTokenizer
from pybpe._core import Tokens
from pybpe._vocabulary import PrefixIndex


def split_unstable(tokenizer: BaseTokenizer, tokens: Tokens) -> tuple[list[int], list[list[int]]]:
    """`tokens` must have word ids."""
    ids, words = tokens.tolist(), tokens.word_ids
    if not ids or ids[-1] in tokenizer.special_tokens.values():
        return ids, []

    def is_blank(position: int) -> bool:
        return not tokenizer.token_bytes(ids[position]).strip(b" \n\t")

    stable = len(ids) - 1
    while stable and words[stable - 1] == words[-1]:
        stable -= 1
    while stable and is_blank(stable) and is_blank(stable - 1):  # more white space can join these words
        stable -= 1
    return ids[:stable], [
        list(row) for row in sorted(_completions(tokenizer, tokenizer.decode_bytes(ids[stable:])))
    ]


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
