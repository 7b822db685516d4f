"""The library that owns each kind of file, behind one small interface."""

import base64
import functools
import json
from pathlib import Path
from unittest import mock

import sentencepiece
import tiktoken
import tokenizers
from tiktoken_ext import openai_public

from asv_bench.benchmarks.data import HUB_FILES, WHEEL_FILES, vocabulary
from pybpe import Tokenizer

from .faults import Answer, Mended

NAMES = sorted(
    {*HUB_FILES, *(name for files in WHEEL_FILES.values() for name in files)} - {"gpt2-merges.txt"}
)

LLAMA3_PATTERN = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+"
    r"|\s+(?!\S)|\s+"
)


class Tokenizers:
    def __init__(self, tokenizer):
        self.tokenizer = tokenizer
        tokenizer.no_truncation()
        tokenizer.no_padding()
        self.mended = Mended(tokenizer)
        self.added_texts = [
            token.content for _, token in sorted(tokenizer.get_added_tokens_decoder().items())
        ]

    def encoding(self, text, match_special=False, pair=None):
        self.tokenizer.encode_special_tokens = not match_special
        return self.tokenizer.encode(text, pair)

    def encode(self, text, match_special=False):
        return self.encoding(text, match_special).ids

    def answer(self, text, match_special=False):
        return self.mended.answer(text, match_special)

    def decode(self, ids):
        return self.tokenizer.decode(ids, skip_special_tokens=False)


class Tiktoken:
    def __init__(self, **definition):
        self.encoding = tiktoken.Encoding(**definition)
        self.added_texts = sorted(definition["special_tokens"])

    def encode(self, text, match_special=False):
        return self.encoding.encode(
            text, allowed_special="all" if match_special else set(), disallowed_special=()
        )

    def answer(self, text, match_special=False):
        return Answer(self.encode(text, match_special))

    def decode(self, ids):
        return self.encoding.decode(ids)


class SentencePiece:
    added_texts = ()  # it has no way to match a control token

    def __init__(self, path):
        self.processor = sentencepiece.SentencePieceProcessor(model_file=str(path))

    def encode(self, text, match_special=False):
        return self.processor.encode(text)

    def answer(self, text, match_special=False):
        return Answer(self.encode(text, match_special))

    def decode(self, ids):
        return self.processor.decode(ids)


def read_ranks(path):
    return {
        base64.b64decode(token): int(rank) for token, rank in map(bytes.split, path.read_bytes().splitlines())
    }


def openai_definition(name, ranks):
    with mock.patch.object(openai_public, "load_tiktoken_bpe", return_value=ranks):
        return getattr(openai_public, name)()


def _rank_file(path):
    ranks = read_ranks(path)
    if not path.stem.startswith("llama"):
        return Tiktoken(**openai_definition(path.stem, ranks))
    pattern = LLAMA3_PATTERN if path.stem == "llama3" else openai_definition("o200k_base", {})["pat_str"]
    return Tiktoken(name=path.stem, pat_str=pattern, mergeable_ranks=ranks, special_tokens={})


def _tekken(path):
    """Mistral runs tiktoken on the ranks, and adds the number of special tokens to each."""
    file = json.loads(path.read_bytes())
    config = file["config"]
    first = config["default_num_special_tokens"]
    entries = file["vocab"][: config["default_vocab_size"] - first]
    ranks = {base64.b64decode(entry["token_bytes"]): first + entry["rank"] for entry in entries}
    return Tiktoken(name="tekken", pat_str=config["pattern"], mergeable_ranks=ranks, special_tokens={})


def path_of(name):
    """`name` is one of NAMES, or the path of any tokenizer.json or SentencePiece model."""
    return vocabulary(name) if name in NAMES else Path(name)


@functools.lru_cache(maxsize=2)
def reference(name):
    path = path_of(name)
    if name == "bert-vocab.txt":
        bert = tokenizers.BertWordPieceTokenizer(str(path), lowercase=True)
        return Tokenizers(tokenizers.Tokenizer.from_str(bert.to_str()))
    if name == "gpt2-vocab.json":
        pair = tokenizers.ByteLevelBPETokenizer(str(path), str(vocabulary("gpt2-merges.txt")))
        pair.add_special_tokens(["<|endoftext|>"])
        return Tokenizers(tokenizers.Tokenizer.from_str(pair.to_str()))
    if name == "tekken.json":
        return _tekken(path)
    if path.suffix == ".json":
        return Tokenizers(tokenizers.Tokenizer.from_file(str(path)))
    return _rank_file(path) if path.suffix == ".tiktoken" else SentencePiece(path)


@functools.lru_cache(maxsize=2)
def load(name):
    options = {
        "bert-vocab.txt": {"lowercase": True},
        "gpt2-vocab.json": {"merges": vocabulary("gpt2-merges.txt")},
    }
    return Tokenizer.from_file(path_of(name), **options.get(name, {}))
