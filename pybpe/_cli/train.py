"""pybpe train"""

from __future__ import annotations

import os
from itertools import count
from typing import Any

import click

from pybpe._cli import options
from pybpe._cli.messages import say
from pybpe._corpus.documents import Corpus, take_reading_options
from pybpe._formats.saving import FORMATS, format_of
from pybpe._support.files import naming
from pybpe._training.recipes import MODELS, NORMALIZERS
from pybpe.errors import ArgumentError, Error, FileError, UnsupportedError
from pybpe.tokenizer import Tokenizer

PIPELINE_OPTIONS = ("model", "split", "normalizer", "end_of_word", "byte_fallback")


@click.command(short_help="Learn a vocabulary from a corpus.")
@options.files_argument
@click.option(
    "-o",
    "--output",
    required=True,
    callback=options.named_output,
    metavar="PATH",
    help="The tokenizer to write, as mine.pybpe.",
)
@click.option("--vocab-size", type=int, required=True, metavar="N", help="All ids, special tokens included.")
@click.option("--model", type=click.Choice(list(MODELS)), help="[default: bpe]")
@click.option("--like", metavar="PATH|NAME", help="Take the model and pipeline of this tokenizer.")
@click.option("--split", metavar="NAME|REGEX|none", help="How to cut text into words, as gpt2 or cl100k.")
@click.option(
    "--normalizer",
    type=click.Choice(list(NORMALIZERS), case_sensitive=False),
    multiple=True,
    help="In order.",
)
@click.option("--special", "special_tokens", multiple=True, metavar="TOKEN", help="Add this special token.")
@click.option("--min-frequency", type=int, metavar="N", help="Do not merge a rarer pair.")
@click.option("--max-token-length", type=int, metavar="N", help="In bytes for bpe, else in characters.")
@click.option("--max-merges", type=int, metavar="N", help="Stop after this many.")
@click.option("--end-of-word", metavar="SYMBOL", help="For char-bpe: end each word with this symbol.")
@click.option("--score", type=click.Choice(["frequency", "likelihood"]), help="For wordpiece.")
@click.option("--character-coverage", type=float, metavar="SHARE", help="Of the text, by the alphabet.")
@click.option("--byte-fallback/--no-byte-fallback", default=None, help="Spell other characters in bytes.")
@click.option("--format", type=click.Choice(FORMATS), help="By default, the output's suffix tells.")
@options.reading_options
@options.threads_option
@options.cluster_option
@options.progress_option
def command(files: tuple[str, ...], output: str, format: str | None, like: str | None, **given: Any) -> None:
    """Learn a vocabulary from FILES (files, folders or URLs) or from standard input."""
    corpus = Corpus(files=files, **take_reading_options(given))
    options.refuse_to_replace(output, [source.path for source in corpus.sources])
    _check_output(output, format)
    settings = {name: value for name, value in given.items() if value not in (None, ())}
    if like is None:
        tokenizer = Tokenizer.train(corpus, **settings)
    elif fixed := [name for name in PIPELINE_OPTIONS if name in settings]:
        option = fixed[0].replace("_", "-")
        raise click.UsageError(f"--like takes the place of --{option}.", click.get_current_context())
    else:
        tokenizer = options.load_tokenizer(like).train_like(corpus, **settings)
    _save(tokenizer, output, format)
    say(f"{output}: {tokenizer.vocab_size:,} ids")


def _check_output(output: str, format: str | None) -> None:
    """Finds before a long run what would stop its result from being saved."""
    with naming(output):
        format = format or format_of(output)
    path = output.rstrip("/") or output
    is_folder = format == "transformers" or (format == "vocab-merges" and not path.lower().endswith(".json"))
    if os.path.exists(path) and os.path.isdir(path) != is_folder:
        raise FileError(f"{output}: the format {format} needs a {'folder' if is_folder else 'file'} here")
    folder = path if is_folder else os.path.dirname(path)
    while is_folder and folder and not os.path.exists(folder):  # it is made, with its parents
        folder = os.path.dirname(folder)
    if not (os.path.isdir(folder or ".") and os.access(folder or ".", os.W_OK | os.X_OK)):
        raise FileError(f"{output}: the folder {folder or '.'} does not exist or cannot be written to")


def _save(tokenizer: Tokenizer, output: str, format: str | None) -> None:
    try:
        tokenizer.save(output, format=format)
    except (UnsupportedError, ArgumentError) as error:
        names = (f"{output.rstrip('/')}{f'.{number}' if number else ''}.pybpe" for number in count())
        rescue = next(name for name in names if not os.path.lexists(name))
        tokenizer.save(rescue)
        raise Error(f"{error}; the tokenizer is saved as {rescue} instead") from None
