"""What a reference makes of each document of a corpus, as checksums.

The references need hours for large corpora, so their checksums are kept with the downloads. Only a
document whose checksums differ from pybpe's is then compared in full.
"""

import hashlib
import zlib
from array import array
from importlib.metadata import version
from itertools import chain

import numpy as np

from asv_bench.benchmarks.data import FOLDER, corpus_path, vocabulary
from pybpe.files import write_whole

from .compare import squeeze
from .references import Tokenizers

LIBRARIES = ("tokenizers", "tiktoken", "sentencepiece")


def fingerprint(ids, decoded, offsets):
    return zlib.crc32(ids), zlib.crc32(squeeze(decoded).encode()), zlib.crc32(offsets)


def reference_fingerprint(owner, text):
    if isinstance(owner, Tokenizers):
        encoding = owner.encoding(text)
        ids, offsets = encoding.ids, chain.from_iterable(encoding.offsets)
    else:
        ids, offsets = owner.encode(text), ()
    return fingerprint(array("I", ids), owner.decode(ids), array("I", offsets))


def own_fingerprint(tok, text, with_offsets):
    tokens = tok.encode(text, offsets=with_offsets)
    offsets = np.asarray(tokens.offsets, np.uint32) if with_offsets else b""
    return fingerprint(tokens, tok.decode(tokens), offsets)


def reference_fingerprints(owner, name, corpus, texts):
    """An array with a row for each of `texts`, which are the start of the corpus."""
    key = hashlib.sha256(repr([*map(version, LIBRARIES), sum(map(len, texts))]).encode())
    for source in (vocabulary(name), corpus_path(corpus)):
        key.update(hashlib.sha256(source.read_bytes()).digest())
    path = FOLDER / "fingerprints" / f"{name}-{corpus}-{key.hexdigest()[:16]}.npy"
    if not path.exists():
        rows = np.array([reference_fingerprint(owner, text) for text in texts], np.uint32)
        path.parent.mkdir(exist_ok=True)
        with write_whole(path) as file:
            np.save(file, rows)
    return np.load(path)
