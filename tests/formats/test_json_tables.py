"""A tokenizer.json's tables are read by code of their own, which must agree with the json module."""

import json
import random

import pytest

from pybpe._formats.document import parse
from pybpe._formats.parsing import MergeTable, TokenTable
from pybpe._formats.tokenizer_json import reader
from pybpe._formats.tokenizer_json.tables import parse_with_tables
from pybpe.errors import Error

TOKENS = ["a", "b", "ab", "é", "😀", "é😀", '"', "\\", '"\\', "\n", "vocab", "eight by", "eight bytes", "tes"]
PAIRS = [["a", "b"], ["é", "😀"], ['"', "\\"], ["a", "b"]]
IDS = {token: id for id, token in enumerate(TOKENS)}
SCORES = [0, -1, -2.5, -1.25e-7, 3e22, -12.345678901234567, 10**12]
MODELS = {
    "pairs": {"type": "BPE", "vocab": IDS, "merges": [*PAIRS, ["eight by", "tes"]]},
    "strings": {"merges": [" ".join(pair) for pair in PAIRS], "vocab": dict(reversed(IDS.items()))},
    "unigram": {"vocab": [[token, SCORES[id % len(SCORES)]] for id, token in enumerate([*TOKENS, "a"])]},
}
STYLES = [{}, {"indent": 1, "ensure_ascii": False}, {"separators": (",", ":"), "ensure_ascii": False}]


def outcome(parser, data):
    try:
        return reader.read(parser(data))
    except Error as error:
        return str(error)


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("model", MODELS)
def test_tables_agree_with_the_json_module_whole_or_damaged(model, style):
    whole = json.dumps({"model": MODELS[model]}, **style).encode()
    fields = parse_with_tables(whole).child("model").fields
    assert isinstance(fields["vocab"], TokenTable)
    assert model == "unigram" or isinstance(fields["merges"], MergeTable)
    assert reader.read(parse_with_tables(whole)) == reader.read(parse(whole))
    draw = random.Random(0)
    for _ in range(1000):
        at = draw.randrange(len(whole))
        new = draw.choice([b"", *map(bytes, zip(b'"\\,:[]{}01-.ea \n\0\xc3\xa9'))])
        data = whole[:at] + new + whole[at + draw.choice([0, 1, 1, 2, len(whole)]) :]
        ours, theirs = outcome(parse_with_tables, data), outcome(parse, data)
        # Stray bytes in a merge are reported as a token that the vocabulary lacks.
        assert ours == theirs or ("not UTF-8" in str(theirs) and "not in the vocabulary" in str(ours)), data


@pytest.mark.parametrize(
    "text",
    [
        '{"other": {"vocab": {"x": 0}}, "model": {"vocab": {"a": 0}, "merges": []}}',
        '{"model": {"vocab": {"x": 0}, "vocab": {"a": 0}, "merges": []}}',
        '{"model": {"vocab": {"x": 0}, "merges": []}, "model": {"vocab": {"a": 0}, "merges": []}}',
        '{"model": {"\\"vocab": {"x": 0}, "vocab": {"a": 0}, "merges": []}}',
        '{"model": {"vocab": {"a": 1, "a": 0}, "merges": []}}',
        '\ufeff{"model": {"vocab":\r\n{"a": 0},\r\n"merges": []}}',
    ],
)
def test_only_the_models_own_vocabulary_counts(text):
    assert reader.read(parse_with_tables(text.encode())).tokens == [b"a"]
