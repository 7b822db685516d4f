"""Learning vocabularies: in one call with `train`, in phases with `Trainer`, merge by merge with `trace`."""

from __future__ import annotations

from pybpe.corpus.documents import take_reading_options
from pybpe.training.counts import WordCounts
from pybpe.training.recipes import MODELS, NORMALIZERS, SPLITS
from pybpe.training.trainer import Trainer, TrainingWarning

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from pybpe._core import Tokenizer
    from pybpe.corpus.documents import Files
    from pybpe.training.tracing import Trace
    from pybpe.training.trainer import Texts

__all__ = [
    "MODELS",
    "NORMALIZERS",
    "SPLITS",
    "Trainer",
    "TrainingWarning",
    "WordCounts",
    "trace",
    "train",
    "train_like",
]


def train(
    texts: Texts | None = None,
    *,
    files: Files | None = None,
    vocab_size: int,
    model: str = "bpe",
    **options: Any,
) -> Tokenizer:
    """Learns a vocabulary from `texts` (a str, documents, or a {word: count} mapping) and `files`.

    `model` is "bpe" (bytes), "char-bpe", "subword-nmt", "wordpiece", "unigram" or "char". Options:

    split               a preset's name, "whitespace", "words", "bert", a regex, or None
    normalizer          "nfc", "nfd", "nfkc", "nfkd", "lowercase", "strip-accents", "strip", or a list
    special_tokens      their spellings
    min_frequency       a rarer pair is not merged
    max_token_length    as in Hugging Face tokenizers for "bpe"; otherwise the most characters
    max_merges          stop after this many, even below `vocab_size`
    end_of_word         "char-bpe": how to show the symbol that ends each word, such as "_"
    score               "wordpiece": "frequency" or "likelihood"
    character_coverage  the share of the text that the alphabet must spell
    byte_fallback       whether other characters are spelled in bytes
    token_filter        given a token's bytes, says whether it may be learned
    threads             by default, all the cores that the process may use
    progress            True for bars, or a function of (phase, done, total)
    cluster             a Dask scheduler's address or a client, whose workers count `files`
    field, separator, input_format, skip_bad    how to read `files`; see `pybpe.corpus.documents`
    """
    reading = take_reading_options(options, "cluster")
    return Trainer(model, **options).fit(texts, files, vocab_size, reading)


def train_like(
    tokenizer: Tokenizer,
    texts: Texts | None = None,
    *,
    files: Files | None = None,
    vocab_size: int | None = None,
    **options: Any,
) -> Tokenizer:
    """As `train`, with the model, pipeline, special tokens, template and, by default, size of `tokenizer`."""
    reading = take_reading_options(options, "cluster")
    size = tokenizer.vocab_size if vocab_size is None else vocab_size
    return Trainer.like(tokenizer, **options).fit(texts, files, size, reading)


def trace(
    texts: Texts | None = None,
    *,
    files: Files | None = None,
    vocab_size: int | None = None,
    model: str = "bpe",
    **options: Any,
) -> Trace:
    """As `train`, but a Trace that merges once each time it is advanced. Words keep the text's order."""
    reading = take_reading_options(options, "cluster")
    return Trainer(model, **{"threads": 1, **options}).count(texts, files=files, **reading).trace(vocab_size)
