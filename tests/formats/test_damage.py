"""A damaged file gives an error that names it, or a tokenizer that works."""

import contextlib
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pybpe

from .samples import FILES, TEXT, contents, load

ODD_VALUES = [
    None,
    True,
    -1,
    0,
    7,
    2**21,
    2**64,
    1.5,
    "",
    " ",
    "é",
    "\ud800",
    "Sequence",
    [],
    [[]],
    [0, 0],
    {},
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("damaged")


def assert_refused_or_works(name, folder, files):
    try:
        tok = load(name, folder, files)
    except pybpe.Error as error:
        assert str(folder) in str(error)
        return
    with contextlib.suppress(pybpe.errors.DataError):  # as when text needs an unknown token that was lost
        ids = tok.encode(TEXT, allowed_special="all", offsets=True)
        assert pybpe.Tokenizer.from_bytes(tok.to_bytes()).decode(ids) == tok.decode(ids)


@pytest.mark.parametrize("name", FILES)
@settings(max_examples=60)
@given(data=st.data())
def test_changed_bytes(name, folder, data):
    files = contents(name)
    file = data.draw(st.sampled_from(sorted(files)))
    whole = files[file]
    start = data.draw(st.integers(-len(whole), len(whole) - 1)) % len(whole)
    end = start + data.draw(st.sampled_from([0, 1, 1, 5, 100, len(whole)]))
    assert_refused_or_works(
        name, folder, files | {file: whole[:start] + data.draw(st.binary(max_size=3)) + whole[end:]}
    )


@pytest.mark.parametrize("name", [name for name in FILES if name.endswith(".json")])
@settings(max_examples=150)
@given(data=st.data())
def test_changed_json_values(name, folder, data):
    child = document = json.loads(contents(name)[name])
    for _ in range(data.draw(st.integers(1, 6))):
        if child and isinstance(child, dict | list):
            parent = child
            key = data.draw(st.sampled_from(list(child) if isinstance(child, dict) else range(len(child))))
            child = parent[key]
    parent[key] = data.draw(st.sampled_from(ODD_VALUES))
    assert_refused_or_works(name, folder, contents(name) | {name: json.dumps(document).encode()})


@given(
    st.dictionaries(
        st.sampled_from(
            ["bos_token", "pad_token", "added_tokens_decoder", "chat_template", "extra_special_tokens"]
        ),
        st.recursive(
            st.sampled_from(ODD_VALUES),
            lambda values: (
                st.lists(values, max_size=2)
                | st.dictionaries(st.sampled_from(["3", "400", "content", "name", "template"]), values)
            ),
            max_leaves=3,
        ),
    )
)
def test_odd_settings_in_a_folder(tmp_path_factory, config):
    folder = tmp_path_factory.mktemp("model")
    (folder / "tokenizer.json").write_bytes(contents("bytes.json")["bytes.json"])
    (folder / "tokenizer_config.json").write_text(json.dumps(config))
    try:
        assert pybpe.Tokenizer.from_file(folder).vocab_size >= 400
    except pybpe.Error as error:
        assert str(folder) in str(error)


@pytest.mark.parametrize("name", [name for name in FILES if name.endswith((".json", ".model"))])
def test_a_cut_file_is_refused(name, folder):
    whole = contents(name)[name].rstrip()
    for size in {*range(0, len(whole), len(whole) // 20), *range(len(whole) - 60, len(whole))}:
        with pytest.raises(pybpe.errors.DataError, match=name):
            load(name, folder, contents(name) | {name: whole[:size]})
