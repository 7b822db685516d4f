"""tiktoken's functions for reading and writing ranks. Downloads share its cache."""

from __future__ import annotations

import binascii
import contextlib
import json
import os

from pybpe._core import from_alphabet
from pybpe._formats import openai
from pybpe._formats.parsing import ranked_tokens
from pybpe._support.files import BOM, decode_lines, naming, read_bytes, write_whole
from pybpe.errors import DataError, FileError
from pybpe.spec import TokenFlag


def read_file(blobpath: str) -> bytes:
    if "://" not in (blobpath := os.fspath(blobpath)):
        return read_bytes(blobpath)
    if blobpath.startswith(("http://", "https://")):
        return openai.download(
            blobpath, f"to work offline, put that file at {openai.tiktoken_paths(blobpath)[0]}"
        )
    import fsspec

    with naming(blobpath), fsspec.open(blobpath, "rb") as file:
        return bytes(file.read())


def check_hash(data: bytes, expected_hash: str) -> bool:
    return openai.sha256(data) == expected_hash


def read_file_cached(blobpath: str, expected_hash: str | None = None) -> bytes:
    """A local file is read afresh each time, where tiktoken would go on giving its first contents."""
    blobpath = os.fspath(blobpath)
    setting = os.environ.get("TIKTOKEN_CACHE_DIR", os.environ.get("DATA_GYM_CACHE_DIR"))
    uses_cache = setting != "" and not os.path.exists(blobpath)
    kept = openai.tiktoken_paths(blobpath)[0]
    if uses_cache and os.path.isfile(kept):
        data = read_bytes(kept)
        if not expected_hash or check_hash(data, expected_hash):
            return data
    data = read_file(blobpath)
    if expected_hash and not check_hash(data, expected_hash):
        raise DataError(f"{blobpath} does not have the SHA-256 checksum {expected_hash}")
    if uses_cache:
        with contextlib.nullcontext() if setting else contextlib.suppress(FileError):
            openai.keep(kept, data)
    return data


def load_tiktoken_bpe(tiktoken_bpe_file: str, expected_hash: str | None = None) -> dict[bytes, int]:
    data = read_file_cached(tiktoken_bpe_file, expected_hash)
    with naming(os.fspath(tiktoken_bpe_file)):
        tokens, flags = ranked_tokens(data.removeprefix(BOM))
    return {token: rank for rank, token in enumerate(tokens) if not flags.get(rank, 0) & TokenFlag.ABSENT}


def dump_tiktoken_bpe(bpe_ranks: dict[bytes, int], tiktoken_bpe_file: str) -> None:
    with write_whole(tiktoken_bpe_file) as file:
        for token in sorted(bpe_ranks, key=bpe_ranks.__getitem__):
            file.write(b"%b %d\n" % (binascii.b2a_base64(token, newline=False) or b"=", bpe_ranks[token]))


def data_gym_to_mergeable_bpe_ranks(
    vocab_bpe_file: str,
    encoder_json_file: str,
    vocab_bpe_hash: str | None = None,
    encoder_json_hash: str | None = None,
    clobber_one_byte_tokens: bool = False,
) -> dict[bytes, int]:
    """The ranks of a pair of files like GPT-2's."""
    ids = json.loads(read_file_cached(encoder_json_file, encoder_json_hash))
    ranks = {_raw(text): id for text, id in ids.items() if text not in ("<|endoftext|>", "<|startoftext|>")}
    merges = decode_lines(read_file_cached(vocab_bpe_file, vocab_bpe_hash))[1:]
    merged = {_raw("".join(merge.split())): rank for rank, merge in enumerate(merges, 256)}
    if merged != {token: id for token, id in ranks.items() if len(token) != 1}:
        raise DataError(
            f"the ids in {encoder_json_file} are not in the order of the merges in {vocab_bpe_file}"
        )
    letters = sorted(text for text in ids if len(text) == 1)
    if not clobber_one_byte_tokens and [ids[letter] for letter in letters] != list(range(256)):
        raise DataError(
            f"{encoder_json_file} numbers the bytes in its own way; pass clobber_one_byte_tokens=True"
        )
    return ranks


def _raw(text: str) -> bytes:
    if (raw := from_alphabet(text)) is None:
        raise DataError(f"the token {text!r} is not written in GPT-2's alphabet")
    return raw
