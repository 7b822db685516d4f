"""Tokenizers that show what one stage does to a text."""

import itertools
import json
from functools import cache

import numpy

from asv_bench.benchmarks.data import vocabulary
from pybpe import Tokenizer
from pybpe._formats.document import parse
from pybpe._formats.tokenizer_json.steps import read_normalizers
from pybpe.spec import Normalize, Spec, SpecFlag, Step

EVERY_CHARACTER = "".join(map(chr, itertools.chain(range(0xD800), range(0xE000, 0x110000))))
# All that Unicode has assigned, and samples of the rest.
ASSIGNED = "".join(c for c in EVERY_CHARACTER if c < "\U00033500" or "\U000e0000" <= c < "\U000e1100")
ASSIGNED += "\U000f0000\U000ffffd\U000fffff\U0010fffd\U0010ffff"


def byte_spec(normalizers=(), splitters=()):
    """Its ids are the bytes of the text that reaches the model."""
    spec = Spec(flags=SpecFlag.BYTE_LEVEL)
    spec.tokens = [bytes([byte]) for byte in range(256)]
    spec.normalizers, spec.splitters = list(normalizers), list(splitters)
    return spec


def byte_tokenizer(normalizers=(), splitters=()):
    return Tokenizer(byte_spec(normalizers, splitters))


def as_bytes(ids):
    return numpy.asarray(ids).astype("uint8").tobytes()


def normalized(tokenizer, text):
    return as_bytes(tokenizer.encode(text)).decode()


def like(normalizer):
    """A byte tokenizer with one of tokenizers' normalizers."""
    document = b'{"normalizer": %s}' % normalizer.__getstate__()
    return byte_tokenizer(read_normalizers(parse(document)))


def replacing(pattern, dialect, text=""):
    return byte_tokenizer([Step(Normalize.REPLACE, dialect, pattern.encode(), text.encode())])


@cache
def nfkc_map():
    """SentencePiece's default character map."""
    (step,) = Tokenizer.from_file(vocabulary("t5.model")).spec().normalizers
    return step.pattern


def describe(normalizer):
    return json.dumps(json.loads(normalizer.__getstate__()))[:600]


def assert_same(ours, theirs):
    """Shows only the first difference, as pytest takes minutes to compare long strings."""
    if ours != theirs:
        at = next(i for i, (a, b) in enumerate(itertools.zip_longest(ours, theirs)) if a != b)
        near = slice(max(at - 5, 0), at + 5)
        raise AssertionError(f"at {at}: {ours[near]!a} != {theirs[near]!a}")


def words(tokenizer, text):
    tokens = tokenizer.encode(text, word_ids=True)
    data = as_bytes(tokens)
    starts = numpy.flatnonzero(numpy.diff(numpy.asarray(tokens.word_ids), prepend=-1)).tolist()
    return [data[start:end].decode() for start, end in itertools.pairwise([*starts, len(data)])]
