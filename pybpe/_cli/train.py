"""pybpe train"""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from typing import Any, TypeVar

import click

from pybpe._cli import options
from pybpe._cli.messages import say
from pybpe._corpus.documents import Corpus, share_field, take_reading_options
from pybpe._formats.saving import FORMATS, format_of
from pybpe._support.files import naming
from pybpe._training.recipes import MODELS, NORMALIZERS, PARITY_OPTIONS
from pybpe._training.roles import OBJECTIVES
from pybpe.errors import ArgumentError, Error, FileError, UnsupportedError
from pybpe.tokenizer import Tokenizer

Number = TypeVar("Number", int, float)

NOT_WITH_LIKE = {
    "model",
    "split",
    "normalizer",
    "objective",
    "transition",
    "end_of_word",
    "byte_fallback",
    *PARITY_OPTIONS,
}


def _split_pair(text: str, kind: type[Number], form: str) -> tuple[str, Number]:
    """At the last =, since paths and tokens may hold one too."""
    name, _, number = text.rpartition("=")
    with suppress(ValueError):
        if name:
            return name, kind(number)
    raise click.BadParameter(f"{text!r} is not of the form {form}.")


def _pairs(kind: type[Number]) -> Callable[[click.Context, click.Parameter, tuple[str, ...]], object]:
    def read(_context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> dict[str, Number]:
        pairs: dict[str, Number] = {}
        for name, number in (_split_pair(text, kind, str(option.metavar)) for text in texts):
            if name in pairs:
                raise click.BadParameter(f"{name} is given twice.")
            pairs[name] = number
        return pairs

    return read


@click.command(short_help="Learn a vocabulary from a corpus.")
@click.argument("files", nargs=-1)
@click.option(
    "-o",
    "--output",
    required=True,
    callback=options.named_output,
    metavar="PATH",
    help="Where to save it: a .pybpe, .json, .model or .tiktoken file, or a folder for transformers.",
)
@click.option("--vocab-size", type=int, metavar="N", help="The number of ids, special tokens included.")
@click.option("--model", type=click.Choice(list(MODELS)), help="The algorithm.  [default: bpe, on bytes]")
@click.option("--like", metavar="PATH|NAME", help="Keep all of this tokenizer but its vocabulary.")
@click.option(
    "--weight",
    "weights",
    multiple=True,
    callback=_pairs(float),
    metavar="PATH=WEIGHT",
    help="Read this file or folder too, and multiply its counts by WEIGHT. Other FILES weigh 1.",
)
@click.option(
    "--split",
    metavar="NAME|REGEX|none",
    help="The pre-tokenizer, which cuts text into words: gpt2, cl100k, o200k, whitespace and others.",
)
@click.option("--digits", type=int, metavar="N", help="The most digits in a token.")
@click.option(
    "--normalizer",
    type=click.Choice(list(NORMALIZERS), case_sensitive=False),
    multiple=True,
    help="Rewrite text before it is split. Several apply in the order given.",
)
@click.option("--special", "special_tokens", multiple=True, metavar="TOKEN", help="Add this special token.")
@click.option(
    "--special-id",
    "special_ids",
    multiple=True,
    callback=_pairs(int),
    metavar="TOKEN=ID",
    help="Add this special token, with this id.",
)
@click.option(
    "--objective",
    type=click.Choice(OBJECTIVES),
    help="Add the special tokens and the template that this kind of language model needs.",
)
@click.option("--min-frequency", type=int, metavar="N", help="Merge no pair that is rarer than this.")
@click.option(
    "--max-token-length", type=int, metavar="N", help="The most characters in a token; for bpe, N-1 bytes."
)
@click.option("--max-merges", type=int, metavar="N", help="Stop after N merges. Needs no --vocab-size.")
@click.option(
    "--transition", type=int, metavar="N", help="For superbpe: merges start to join words at N ids."
)
@click.option(
    "--dev",
    "dev_files",
    multiple=True,
    metavar="PATH",
    help="For parity-bpe, where each of FILES is a language: one text in each of them, in the same order.",
)
@click.option(
    "--ratio",
    "ratios",
    type=float,
    multiple=True,
    metavar="X",
    help="In place of --dev: how well each language should be compressed, relative to the others.",
)
@click.option(
    "--global-merges", type=int, metavar="N", help="For parity-bpe: start with N merges of plain BPE."
)
@click.option(
    "--window",
    type=int,
    metavar="N",
    help="For parity-bpe: limit each language's share of the last N merges.",
)
@click.option(
    "--window-alpha",
    type=float,
    metavar="X",
    help="That limit, as a multiple of an equal share.  [default: 2]",
)
@click.option("--end-of-word", metavar="SYMBOL", help="For char-bpe: end each word with this symbol.")
@click.option(
    "--score", type=click.Choice(["frequency", "likelihood"]), help="For wordpiece: how to rank the pairs."
)
@click.option(
    "--character-coverage",
    type=float,
    metavar="SHARE",
    help="Give tokens to the commonest characters that make up this share of the text, such as 0.9995.",
)
@click.option(
    "--byte-fallback/--no-byte-fallback",
    default=None,
    help="Encode the other characters as bytes, or as the unknown token.",
)
@click.option("--format", type=click.Choice(FORMATS), help="By default, the output's suffix tells.")
@options.reading_options
@click.option(
    "--counting-bytes",
    type=int,
    metavar="N",
    help="Drop the rarest words when the distinct ones need more memory than this.  [default: 4000000000]",
)
@options.threads_option
@options.cluster_option
@options.progress_option
def command(
    files: tuple[str, ...],
    weights: dict[str, float],
    special_ids: dict[str, int],
    output: str,
    format: str | None,
    like: str | None,
    **given: Any,
) -> None:
    """Learn a vocabulary from FILES, which are files, folders or URLs, or from standard input.

    \b
    Examples:
      pybpe train corpus/ --vocab-size 32000 --special '<|endoftext|>' -o mine.json
      pybpe train en.txt --weight hi.txt=4 --digits 1 --vocab-size 32000 -o mine.json
      pybpe train code/ --like openai-community/gpt2 -o my-model
    """
    if like is None and given["vocab_size"] is None and given["max_merges"] is None:
        raise click.UsageError("Give --vocab-size or --max-merges.", click.get_current_context())
    paths = options.or_stdin(tuple(dict.fromkeys([*files, *weights])) if weights else files)
    reading = take_reading_options(dict(given))
    corpora = [Corpus(files=entry, **reading) for entry in (paths, *given["dev_files"])]
    share_field(*corpora)
    options.refuse_to_replace(
        output, [*(source.path for corpus in corpora for source in corpus.sources), like]
    )
    _check_output(output, format)
    settings = {name: value for name, value in given.items() if value not in (None, ())}
    settings["files"] = dict.fromkeys(paths, 1.0) | weights if weights else paths
    if special_ids:
        settings["special_tokens"] = dict.fromkeys(given["special_tokens"]) | special_ids
    if like is None:
        tokenizer = Tokenizer.train(**settings)
    elif fixed := [option for option in command.params if option.name in NOT_WITH_LIKE & settings.keys()]:
        raise click.UsageError(f"--like takes the place of {fixed[0].opts[0]}.", click.get_current_context())
    else:
        tokenizer = options.load_tokenizer(like).train_like(**settings)
    _save(tokenizer, output, format)
    options.report_reading(*corpora)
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
