"""Each tokenizer behind one interface, through the fastest calls that it offers to Python."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

# The peers' environment has a later tokenizers, so this one is imported from a folder of its own.
OLD_TOKENIZERS = "tokenizers 0.23"
OLD_TOKENIZERS_RELEASE = "tokenizers==0.23.3"


class Vocabulary(NamedTuple):
    file: str
    reference: str  # the library that most people use with the file
    peers: list[str]  # the likely fastest first, since each is stopped once it is behind an earlier one
    slow_in_batches: tuple[str, ...] = ()  # these are far behind there, and would only make the run long


_JSON_PEERS = ["fastokens", "tokenizers", "gigatoken"]
_RANK_PEERS = ["fastokens", "gigatoken"]
VOCABULARIES = {
    "GPT-2": Vocabulary("gpt2.json", OLD_TOKENIZERS, _JSON_PEERS, ("tokie",)),
    "cl100k": Vocabulary("cl100k_base.tiktoken", "tiktoken", _RANK_PEERS, ("quicktok",)),
    "o200k": Vocabulary("o200k_base.tiktoken", "tiktoken", _RANK_PEERS, ("quicktok",)),
    "DeepSeek": Vocabulary("deepseek.json", OLD_TOKENIZERS, _JSON_PEERS, ("tokie",)),
    "Qwen3": Vocabulary("qwen3", OLD_TOKENIZERS, _JSON_PEERS),
    "Mistral": Vocabulary("mistral-v1.model", "sentencepiece", ["gigatoken"]),
    "Gemma 3": Vocabulary("gemma3", OLD_TOKENIZERS, ["gigatoken", "tokenizers"]),
    "BERT": Vocabulary("bert-uncased.json", OLD_TOKENIZERS, ["nanotoken", "tokenizers", "tokie"]),
    "XLM-R": Vocabulary("xlmr.json", OLD_TOKENIZERS, ["tokie", "tokenizers"]),
}
TRAINERS = {"bpe": ["gigabpe"], "unigram": ["sentencepiece"]}
TRAINED_SIZE = 32_000


@dataclass
class Tool:
    encode: Callable[[str], Any]
    encode_batch: Callable[[list[str]], Any]
    decode: Callable[[Any], str]
    # These two turn results into ids, and are not timed.
    batch_ids: Callable[[Any], Iterable[int]] = chain.from_iterable
    ids: Callable[[Any], Any] = lambda result: result


def ids_field(result: Any) -> Any:
    return result.ids


def without_template(tokenizer: Any) -> tuple[Any, Any]:
    """Not `partial`, whose way of passing keywords takes a quarter as long as a line does."""
    return (
        lambda text: tokenizer.encode(text, add_special_tokens=False),
        partial(tokenizer.encode_batch, add_special_tokens=False),
    )


def open_tiktoken(tiktoken: Any, path: Path) -> Any:
    """tiktoken keeps each pattern with a download, so the download is pointed at the file."""
    published = import_module("tiktoken_ext.openai_public")
    published.load_tiktoken_bpe = lambda *_, **__: tiktoken.load.load_tiktoken_bpe(str(path))
    return tiktoken.Encoding(**published.ENCODING_CONSTRUCTORS[path.stem]())


def open_old_tokenizers(folder: str, file: str) -> Tool:
    sys.path.insert(0, folder)
    tok = import_module("tokenizers").Tokenizer.from_file(file)
    tok.encode_special_tokens = True
    return Tool(
        lambda text: tok.encode(text, add_special_tokens=False),
        partial(tok.encode_batch_fast, add_special_tokens=False),
        partial(tok.decode, skip_special_tokens=False),
        lambda rows: chain.from_iterable(map(ids_field, rows)),
        ids_field,
    )


def open_tool(name: str, path: Path, threads: int) -> Tool:
    if name == OLD_TOKENIZERS:
        return open_old_tokenizers(os.environ["OLD_TOKENIZERS_FOLDER"], str(path))
    library, file = import_module(name), str(path)
    match name, path.suffix:
        case "pybpe", _:
            tok = library.Tokenizer.from_file(file)
            return Tool(*without_template(tok), tok.decode, ids_field)
        case "nanotoken", _:
            tok = library.Tokenizer(file)
            return Tool(*without_template(tok), tok.decode, ids_field)
        case "tokenizers", _:
            tok = library.Tokenizer.from_file(file).compile()
            return Tool(
                lambda text: tok.encode(text, add_special_tokens=False, encode_special_tokens=True),
                partial(tok.encode_batch, add_special_tokens=False, encode_special_tokens=True),
                partial(tok.decode, skip_special_tokens=False),
                lambda rows: chain.from_iterable(map(ids_field, rows)),
                ids_field,
            )
        case "tiktoken", _:
            tok = open_tiktoken(library, path)
            return Tool(
                tok.encode_ordinary, partial(tok.encode_ordinary_batch, num_threads=threads), tok.decode
            )
        case "sentencepiece", _:
            tok = library.SentencePieceProcessor(file, num_threads=threads)
            return Tool(tok.encode, tok.encode, tok.decode)
        case "gigatoken", suffix:
            reader = {".tiktoken": "from_tiktoken", ".model": "from_sentencepiece"}.get(suffix)
            tok = getattr(library.Tokenizer, reader)(file) if reader else library.Tokenizer(file)
            return Tool(
                tok.encode,
                tok.encode_batch,
                lambda ids: str(tok.decode(ids), "utf-8", "replace"),
                lambda rows: import_module("awkward").ravel(rows).to_numpy(),
            )
        case "fastokens", suffix:
            kind = library.Tokenizer
            tok = kind.from_file(file) if suffix == ".json" else kind.from_tiktoken(file, encoding=path.stem)
            return Tool(
                tok.encode,
                tok.encode_batch_flat,
                tok.decode,
                lambda flat: memoryview(flat[0]).cast("I"),
                ids_field,
            )
        case "tokie", _:
            tok = library.Tokenizer.from_json(file)
            return Tool(
                lambda text: tok.encode(text, False),
                lambda texts: tok.encode_batch_flat(texts, False),
                tok.decode,
                lambda flat: flat[0],
                ids_field,
            )
        case "quicktok", _:
            tok = library.get_encoding(path.stem)
            return Tool(
                tok.encode_ordinary,
                lambda texts: tok.encode_batch(texts, threads),
                tok.decode,
                lambda flat: flat[0],
            )
    raise KeyError(name)


def train(name: str, model: str, file: str, threads: int) -> None:
    library = import_module(name)
    if name == "pybpe":
        split = "gpt2" if model == "bpe" else None
        library.Tokenizer.train(
            files=[file], vocab_size=TRAINED_SIZE, model=model, **{"split": split} if split else {}
        )
    elif name == "gigabpe":
        library.train_bpe([file], vocab_size=TRAINED_SIZE, pretokenizer="bytelevel", threads=threads)
    else:
        options = {"vocab_size": TRAINED_SIZE, "num_threads": threads, "minloglevel": 2}
        library.SentencePieceTrainer.train(input=file, model_writer=io.BytesIO(), **options)
