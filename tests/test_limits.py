"""Input past a limit is refused with an error that names the limit."""

from array import array
from pathlib import Path

import numpy
import pytest

from pybpe import Tokenizer
from pybpe.errors import LimitError

FIXTURE = Path(__file__).with_name("fixtures") / "byte-bpe.pybpe"


def test_a_text_with_no_seam():
    text = numpy.zeros(2**30 + 1, "uint8")  # pages that are only read take no memory
    with pytest.raises(LimitError, match=f"the limit is {2**30}"):
        Tokenizer.from_file(FIXTURE).count(text)


@pytest.mark.posix("sparse files")
@pytest.mark.parametrize("name", ["a.pybpe", "tokenizer.json", "a.model", "a.tiktoken"])
def test_a_tokenizers_file(name, tmp_path):
    with (tmp_path / name).open("wb") as file:
        file.truncate(2**29 + 1)
    with pytest.raises(LimitError, match=f"{name}.*(512 MiB|{2**29:,})"):
        Tokenizer.from_file(tmp_path / name)


def test_the_number_of_tokens():
    spec = Tokenizer.from_file(FIXTURE).spec()
    spec.tokens = [b"a"] * 2_000_001
    with pytest.raises(LimitError, match="the limit is 2,?000,?000"):
        Tokenizer(spec)


def test_the_number_of_merges():
    spec = Tokenizer.from_file(FIXTURE).spec()
    spec.merges = array("I", [0, 1]) * 4_000_001
    with pytest.raises(LimitError, match="the limit is 4,?000,?000"):
        Tokenizer(spec)
