"""The library that owns each kind of file, behind one small interface."""

import base64
import functools
import json
from unittest import mock

import sentencepiece
import tiktoken
import tokenizers
from tiktoken_ext import openai_public

from asv_bench.benchmarks.data import HUB_FILES, WHEEL_FILES, vocabulary
from pybpe import Tokenizer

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
        added = tokenizer.get_added_tokens_decoder()
        self.special_ids = {id for id, token in added.items() if token.special}
        self.added_texts = [token.content for token in added.values()]

    def encoding(self, text, match_special=False, pair=None):
        self.tokenizer.encode_special_tokens = not match_special
        return self.tokenizer.encode(text, pair)

    def encode(self, text, match_special=False):
        return self.encoding(text, match_special).ids

    def shifts_offsets(self, character):
        """Whether a character map removes the character, or BPE drops some of it for want of a token."""
        normalizer, splitter, model = (
            self.tokenizer.normalizer,
            self.tokenizer.pre_tokenizer,
            self.tokenizer.model,
        )
        text = normalizer.normalize_str(character) if normalizer else character
        if not text:
            return not isinstance(normalizer, tokenizers.normalizers.BertNormalizer)
        text = "".join(piece for piece, _ in splitter.pre_tokenize_str(text)) if splitter else text
        drops = isinstance(model, tokenizers.models.BPE) and model.unk_token is None
        return drops and any(model.token_to_id(letter) is None for letter in text)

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

    def decode(self, ids):
        return self.encoding.decode(ids)


class SentencePiece:
    added_texts = ()  # it has no way to match a control token

    def __init__(self, path):
        self.processor = sentencepiece.SentencePieceProcessor(model_file=str(path))

    def encode(self, text, match_special=False):
        return self.processor.encode(text)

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


@functools.lru_cache(maxsize=2)
def reference(name):
    path = vocabulary(name)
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
    return Tokenizer.from_file(vocabulary(name), **options.get(name, {}))
