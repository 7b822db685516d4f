"""The .pybpe file: its documented layout, the fixtures that must stay readable, and the checks on a spec."""

import struct
from array import array
from pathlib import Path

import pytest
import xxhash

from pybpe import Tokenizer
from pybpe.errors import DataError, LimitError
from pybpe.spec import (
    FIRST_TEXT,
    SECOND_TEXT,
    AddedToken,
    Decode,
    Model,
    Normalize,
    Spec,
    Split,
    Step,
    TokenFlag,
)

FIXTURES = sorted(Path(__file__).with_name("fixtures").glob("*.pybpe"))


def small_spec(**fields):
    spec = Spec()
    spec.tokens = [b"a", b"b", b"ab", b"<s>"]
    spec.merges = array("I", [0, 1])
    vars(spec).update(fields)
    return spec


def test_there_is_a_fixture_of_each_model():
    assert {Tokenizer.from_file(path).spec().model for path in FIXTURES} == {0, 1, 2, 3}


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: path.stem)
def test_fixture_gives_its_trainers_ids_and_text(path):
    tokenizer = Tokenizer.from_file(path)
    ids = [int(id) for id in path.with_suffix(".ids").read_text().split()]
    assert tokenizer.encode(path.with_name("sample.txt").read_bytes()) == ids
    assert tokenizer.decode_bytes(ids) == path.with_suffix(".decoded").read_bytes()
    assert Tokenizer.from_bytes(tokenizer.to_bytes()).to_bytes() == tokenizer.to_bytes()


def field(code, *items):
    packed = struct.pack(f"<Q{code * len(items)}", len(items), *items)
    return packed + bytes(-len(packed) % 8)


@pytest.mark.parametrize("prefix_size", range(0, 40, 8))
def test_layout_is_as_documented(prefix_size):
    text = b"x" * (prefix_size + 1)
    spec = small_spec(added=[AddedToken("<s>", 3, 1)], normalizers=[Step(Normalize.PREPEND, text=text)])
    body = b"".join(
        [
            struct.pack("<IIQ", Model.BPE, 0, 0),
            field("I", 0, 1, 2, 4, 7),
            field("B", *b"abab<s>"),
            field("H", 0, 0, 0, 0),
            field("d"),
            struct.pack("<QII", 1, 0, 1),
            field("B") * 5,  # prefix, suffix, both templates and metadata
            struct.pack("<4Q", 1, 1, 0, 0),
            struct.pack("<II", 3, 1) + field("B", *b"<s>"),
            struct.pack("<II", Normalize.PREPEND, 0) + field("B") + field("B", *text),
        ]
    )
    header = b"\x89pybpe\r\n" + struct.pack("<3Q", 1, 32 + len(body), xxhash.xxh64_intdigest(body))
    assert Tokenizer(spec).to_bytes() == header + body


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"model": 9}, "unknown model 9"),
        ({"flags": 1 << 20}, "unknown flags"),
        ({"token_flags": {1: 1 << 15}}, "token 1 has unknown flags"),
        ({"token_flags": {3: TokenFlag.ABSENT | TokenFlag.UNKNOWN}}, "id 3 is a gap"),
        ({"model": Model.UNIGRAM}, "needs a score"),
        ({"scores": array("d", [0, 0, float("nan"), 0])}, "score of token 2"),
        ({"merges": array("I", [0, 4])}, "merge 0 names the id 4"),
        ({"added": [AddedToken("", 3)]}, "id 3 is empty"),
        ({"added": [AddedToken("<s>", 4)]}, "id 4, which is not in"),
        ({"added": [AddedToken("<s>", 3), AddedToken("<t>", 3)]}, "two added tokens have the id 3"),
        ({"added": [AddedToken("<s>", 3), AddedToken("<s>", 2)]}, "added twice, as ids 3 and 2"),
        ({"normalizers": [Step(Split.BERT)]}, "is no normalizer"),
        ({"splitters": [Step(Decode.FUSE)]}, "is no splitter"),
        ({"decoders": [Step(Normalize.NFC)]}, "is no decoder"),
        ({"single_template": [(7, 0), (FIRST_TEXT, 0)]}, "names the id 7"),
        ({"single_template": [(FIRST_TEXT, 0), (SECOND_TEXT, 0)]}, "no second text"),
        ({"pair_template": [(FIRST_TEXT, 0), (FIRST_TEXT, 0), (SECOND_TEXT, 0)]}, "each text once"),
    ],
)
def test_contradictory_spec_is_refused(fields, message):
    with pytest.raises(DataError, match=message):
        Tokenizer(small_spec(**fields))


@pytest.mark.parametrize(
    "fields",
    [
        {"tokens": [b"a", b"b", b"ab", b"x" * 65536]},
        {"normalizers": [Step(Normalize.NFC)] * 65},
        {"single_template": [(FIRST_TEXT, 256)]},
        {"single_template": [(FIRST_TEXT, 0)] + [(3, 0)] * 256},
    ],
)
def test_spec_past_a_limit_is_refused(fields):
    with pytest.raises(LimitError, match="the limit is"):
        Tokenizer(small_spec(**fields))
