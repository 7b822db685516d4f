"""The parser of JSON Lines, against Python's."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pybpe import errors
from pybpe._corpus import reading
from pybpe._corpus.json_lines import HEADROOM, parse_lines

from .files import read, write

strings = st.text(st.characters() | st.sampled_from('"\\/\n\ud83d\ude00'))
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | strings,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("text") | strings, inner, max_size=3),
    max_leaves=6,
)
SAMPLE = rb'{"a": [1, -0.5e+3, {"text": null}, true], "t\u0065xt": "caf\u00e9 \ud83d\ude00\n\"", "b": {}}'


def as_python_reads(line):
    try:
        text = json.loads(line.decode())["text"]
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()
    except (ValueError, KeyError, TypeError, AttributeError):
        return None


def parsed(line):
    text, bounds, faults, count = parse_lines([line + b"\n"], b"text")
    assert (count, len(bounds) - 1 + len(faults)) == (1, 1)
    buffer = bytearray(HEADROOM) + line + b"\n"
    assert parse_lines([memoryview(buffer)[HEADROOM:]], b"text", buffer) == (text, bounds, faults, count)
    return None if faults else bytes(text)


@settings(max_examples=60)
@given(values, strings, values, st.booleans())
def test_what_python_writes_is_read(before, text, after, ascii_only):
    line = json.dumps({"a": before, "text": text, "z": after}, ensure_ascii=ascii_only)
    line = line.encode(errors="backslashreplace")
    assert parsed(line) == as_python_reads(line) is not None


def test_every_small_change_to_a_line_is_judged_as_python_judges_it():
    for at in range(len(SAMPLE)):
        lines = [SAMPLE[: at + 1], SAMPLE[:at] + SAMPLE[at + 1 :]]
        for byte in b'{}[]",:\\ \t\r\x00\x1f0-+.eudN':
            lines += [SAMPLE[:at] + bytes([byte]) + SAMPLE[at + skip :] for skip in (0, 1)]
        for line in lines:
            assert parsed(line) == as_python_reads(line), line


@pytest.mark.parametrize("block_size", [1, 2, 7, 16, 17])
def test_blocks_may_end_anywhere(tmp_path, monkeypatch, block_size):
    monkeypatch.setattr(reading, "RECORD_BLOCK_BYTES", block_size)
    path = write(tmp_path / "a.jsonl", b'{"text": "one"}\n\n' + SAMPLE + b'\r\n{"text": ""}')
    assert read(path) == ["one", 'café 😀\n"', ""]


def test_a_field_may_have_any_name(tmp_path):
    name = 'the "corps" \\ é'
    assert read(write(tmp_path / "a.jsonl", json.dumps({name: "one"}).encode()), field=name) == ["one"]


@pytest.mark.parametrize("indent", [None, 0, 2])
def test_one_json_value_is_refused_under_skip_bad_too(tmp_path, indent):
    path = write(tmp_path / "a.json", json.dumps([{"text": "one"}, {"text": "two"}], indent=indent).encode())
    with pytest.raises(errors.DataError, match="one JSON value, not JSON Lines"):
        read(path, skip_bad=True)


def test_lines_that_end_with_cr_are_refused_by_name(tmp_path):
    with pytest.raises(errors.DataError, match="CR alone"):
        read(write(tmp_path / "a.jsonl", b'{"text": "one"}\r{"text": "two"}\r'), skip_bad=True)
