"""Parses a tokenizer.json without making an object of each token and merge, which are most of it."""

from __future__ import annotations

import os
import re

from pybpe._formats.document import Node, parse
from pybpe._formats.parsing import MergeTable, TokenTable, read_merge_table, read_token_table
from pybpe.errors import DataError

_TABLE_START = re.compile(rb'"(vocab|merges)"\s*:\s*(?=[\[{])')


def parse_with_tables(data: bytes) -> Node:
    """As `parse`, but model.vocab may come as a TokenTable and model.merges as a MergeTable.

    Each table is cut out of the text and a random number put in its place. Only if the rest is sound,
    and the numbers turn up in the model, were those the right tables.
    """
    stand_in = int.from_bytes(os.urandom(8), "little")
    tables: dict[str, TokenTable | MergeTable] = {}
    rest: list[bytes] = []
    end = 0
    while len(tables) < 2 and (match := _TABLE_START.search(data, end)):
        name = match[1].decode()
        found = (read_token_table if name == "vocab" else read_merge_table)(data, match.end())
        if not found or name in tables:
            break
        rest += data[end : match.end()], b"%d " % stand_in
        tables[name], end = found
    try:
        if tables:
            document = parse(b"".join([*rest, data[end:]]))
            model = document.child("model").fields
            if all(model.get(name) == stand_in for name in tables):
                model.update(tables)
                return document
    except DataError:
        pass  # the whole text gives the error its right place
    return parse(data)


def has_scores(model: Node) -> bool:
    vocabulary = model.fields.get("vocab")
    return vocabulary.scores is not None if isinstance(vocabulary, TokenTable) else type(vocabulary) is list


def token_table(model: Node, with_scores: bool) -> TokenTable:
    vocabulary = model.fields.get("vocab")
    if isinstance(vocabulary, TokenTable) and has_scores(model) == with_scores:
        return vocabulary
    return TokenTable(model.get("vocab", list) if with_scores else model.get("vocab", dict))


def merge_table(model: Node) -> MergeTable:
    merges = model.fields.get("merges")
    return merges if isinstance(merges, MergeTable) else MergeTable(model.get("merges", list))
