"""Options that several commands share, and what they lead to."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, BinaryIO

import click

from pybpe._cli.messages import say
from pybpe._corpus.documents import Corpus, refuse_unused_separator
from pybpe._corpus.formats import FORMATS
from pybpe._corpus.sources import STANDARD_INPUT
from pybpe._corpus.summary import describe_reading
from pybpe.errors import ArgumentError, MissingFileError
from pybpe.tokenizer import Tokenizer

Command = Callable[..., None]
LOAD_OPTIONS = ("merges", "split", "lowercase", "encoding", "gguf_file")


def together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def add(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return add


def unescape(_context: click.Context, _option: click.Parameter, text: str | None) -> str | None:
    r"""Lets a shell's user write \n, \r, \t, \0 and \\."""
    if text is None:
        return None
    if text != text.encode(errors="replace").decode():
        raise click.BadParameter("it is not UTF-8.")
    parts = text.split("\\\\")
    for letter, character in zip("nrt0", "\n\r\t\0", strict=True):
        parts = [part.replace("\\" + letter, character) for part in parts]
    return "\\".join(parts)


load_options = together(
    click.option("--merges", metavar="FILE", help="The merges.txt that goes with a vocab.json."),
    click.option(
        "--split", metavar="NAME|REGEX|none", help="The pre-tokenizer, for a tokenizer file that has none."
    ),
    click.option(
        "--lowercase/--no-lowercase", default=None, help="Whether a BERT vocab.txt is for lowercased text."
    ),
    click.option(
        "--encoding", metavar="NAME", help="Which encoding a .tiktoken file is, if several share it."
    ),
    click.option(
        "--gguf-file", metavar="FILE", help="Take the tokenizer from this GGUF file of a hub model."
    ),
)
reading_options = together(
    click.option(
        "--field", metavar="NAME", help="The field or column that holds each document.  [default: text]"
    ),
    click.option(
        "--separator",
        callback=unescape,
        metavar="TEXT",
        help=r"Split text files into documents here; '\n' makes each line one.",
    ),
    click.option(
        "--input-format",
        type=click.Choice(FORMATS),
        help="How to read the files. By default, each one's name tells.",
    ),
    click.option("--skip-bad", is_flag=True, help="Leave out and count bad records, instead of stopping."),
)
files_argument = click.argument("files", nargs=-1, callback=lambda _context, _option, files: or_stdin(files))
output_option = click.option(
    "-o", "--output", metavar="FILE", help="Write to this file instead of standard output."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
threads_option = click.option(
    "--threads",
    type=click.IntRange(min=1),
    metavar="N",
    help="How many threads to use.  [default: one a core]",
)
cluster_option = click.option("--cluster", metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
progress_option = click.option(
    "--progress/--no-progress",
    default=lambda: sys.stderr.isatty(),
    help="Show a progress bar.  [default: on a terminal]",
)
encoding_options = together(
    click.option(
        "--allow-special",
        "allowed_special",
        multiple=True,
        metavar="TOKEN|all",
        callback=lambda _context, _option, tokens: "all" if "all" in tokens else tokens,
        help="Give this special token its id where it is written in the text.",
    ),
    click.option(
        "--template/--no-template",
        "add_special_tokens",
        default=True,
        help="Add the post-processor's tokens, such as [CLS] and [SEP].  [default: add]",
    ),
)


def or_stdin(files: tuple[str, ...]) -> tuple[str, ...]:
    for name in files:
        if " " in name and set(name).isdisjoint("/=*[") and not os.path.exists(name):
            raise MissingFileError(
                f"{name}: no such file; to give the text itself, pipe it to standard input"
            )
    return files or (STANDARD_INPUT,)


def named_output(_context: click.Context, _option: click.Parameter, path: str) -> str:
    """For a result that standard output cannot take."""
    if path in ("", "-"):
        raise click.BadParameter("name a file or a folder.")
    return path


def load_tokenizer(name: str, gguf_file: str | None = None, **options: Any) -> Tokenizer:
    """From a path, a hub id or an encoding's name. A file that has such a name comes first."""
    if os.path.exists(name) and gguf_file is None:
        return Tokenizer.from_file(name, **options)
    return Tokenizer.from_pretrained(name, gguf_file=gguf_file, **options)


def tokenizer_option(command: Command) -> Command:
    """Adds -t and the options for loading, and passes the command the `tokenizer` itself."""

    @click.option(
        "-t",
        "--tokenizer",
        required=True,
        metavar="PATH|NAME",
        help="A tokenizer's file or folder, a hub id, or a name such as cl100k_base.",
    )
    @load_options
    @wraps(command)
    def with_tokenizer(tokenizer: str, **options: Any) -> None:
        loading = {option: options.pop(option) for option in LOAD_OPTIONS}
        refuse_to_replace(options["output"], [tokenizer, loading["merges"]])
        command(tokenizer=load_tokenizer(tokenizer, **loading), **options)

    return with_tokenizer


def tokenizers_option(command: Command) -> Command:
    """As `tokenizer_option`, any number of times. Passes `tokenizers`, by their names."""

    @click.option(
        "-t",
        "--tokenizer",
        "names",
        multiple=True,
        metavar="PATH|NAME",
        help="A tokenizer's file, folder, hub id or name. May be repeated.",
    )
    @load_options
    @wraps(command)
    def with_tokenizers(names: tuple[str, ...], **options: Any) -> None:
        loading = {option: options.pop(option) for option in LOAD_OPTIONS}
        refuse_to_replace(options["output"], [*names, loading["merges"]])
        short = [os.path.basename(name) if os.path.isfile(name) else name for name in names]
        tokenizers = {
            brief if short.count(brief) == 1 else name: load_tokenizer(name, **loading)
            for name, brief in zip(names, short, strict=True)
        }
        command(tokenizers=tokenizers, **options)

    return with_tokenizers


@contextmanager
def open_output(path: str | None) -> Iterator[BinaryIO]:
    """Standard output, or a file that appears whole or not at all."""
    if path in (None, "-"):
        # Buffered even under python -u, where a write to a pipe may be partial.
        with open(sys.stdout.fileno(), "wb", closefd=False) as stdout:
            yield stdout
    else:
        from pybpe._support.files import write_whole

        with write_whole(path) as file:
            yield file


def refuse_to_replace(output: str | None, inputs: Iterable[str | None]) -> None:
    if output and os.path.isfile(output):
        for path in filter(None, inputs):
            if os.path.exists(path) and os.path.samefile(path, output):
                raise ArgumentError(f"{output} is also an input; write to another file")


def find_corpus(files: Iterable[str], output: str | None, **reading: Any) -> Corpus:
    """The input of a command that writes to `output`."""
    corpus = Corpus(files=files, **reading)
    refuse_unused_separator(corpus)
    refuse_to_replace(output, [source.path for source in corpus.sources])
    return corpus


def counted(count: int, plural: str) -> str:
    return f"{count:,} {plural.removesuffix('s') if count == 1 else plural}"


def report_skipped(count: int) -> None:
    if count:
        say(f"skipped {counted(count, 'bad records')}")


def report_reading(*corpora: Corpus) -> None:
    """Says how the files were read, unless there was just one, which the user has looked at."""
    files = [(source.name, source.format) for corpus in corpora for source in corpus.sources]
    if len(files) > 1 or any(corpus.left_out for corpus in corpora):
        say(describe_reading(files, corpora[0].field, corpora[0].separator))
    report_skipped(sum(corpus.skipped for corpus in corpora))
