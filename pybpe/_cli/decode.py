"""pybpe decode"""

from __future__ import annotations

from collections.abc import Callable, Iterator

import click

from pybpe._cli import options
from pybpe._cli.id_lines import parse_id_lines
from pybpe._core import RowDecoder
from pybpe._corpus.sources import Source
from pybpe._corpus.stream import Stream
from pybpe._support.progress import Bar
from pybpe.errors import DataError, UnknownIdError
from pybpe.tokenizer import Tokenizer

MAX_WORD = 64


@click.command(short_help="Turn token ids back into text.")
@options.files_argument
@options.tokenizer_option
@options.output_option
@click.option("--json", "as_json", is_flag=True, help='Print {"text": ...} for each line.')
@click.option("--separator", callback=options.unescape, help=r"Put this between documents.  [default: \n]")
@click.option("--skip-special", is_flag=True, help="Leave out special tokens.")
@options.progress_option
def command(
    tokenizer: Tokenizer,
    files: tuple[str, ...],
    output: str | None,
    as_json: bool,
    separator: str | None,
    skip_special: bool,
    progress: bool,
) -> None:
    """Print the text of the token ids in FILES or standard input. Each line of ids is a document.

    \b
    Examples:
      echo 15496 995 | pybpe decode -t openai-community/gpt2
      pybpe decode -t tokenizer.json ids.txt --json -o documents.jsonl
    """
    corpus = options.find_corpus(files, output, input_format="text")
    if as_json and separator is not None:
        raise click.UsageError("--json does not take --separator.", click.get_current_context())
    separator = "\n" if separator is None else separator
    between, opening, closing = (b"", b'{"text":"', b'"}\n') if as_json else (separator.encode(), b"", b"")
    with (
        options.open_output(output) as out,
        Bar("decoding", corpus.size, progress and not out.isatty()) as bar,
    ):
        before = opening  # what goes before the next text
        for source in corpus.sources:
            for text, ends in _texts(source, RowDecoder(tokenizer, skip_special, as_json), bar.advance):
                out.writelines((before, _escaped(text) if as_json else text, closing if ends else b""))
                before = between + opening if ends else b""


def _escaped(text: bytes) -> bytes:
    from msgspec import json

    return json.encode(text.decode())[1:-1]


def _texts(
    source: Source, decoder: RowDecoder, advance: Callable[[int], None]
) -> Iterator[tuple[bytes, bool]]:
    """Pieces of text, each with whether it ends its document."""
    for block in _whole_words(source, advance):
        try:
            *ended, unfinished = decoder.feed(*parse_id_lines(block, decoder.rows_done + 1))
        except DataError as error:
            raise DataError(f"{source.name}, {error}") from None
        except UnknownIdError as error:
            raise UnknownIdError(f"{source.name}, line {decoder.rows_done + 1}: {error}") from None
        for text in ended:
            yield text, True
        if unfinished:
            yield unfinished, False


def _whole_words(source: Source, advance: Callable[[int], None]) -> Iterator[bytes]:
    """Blocks that do not end inside a word, unless it is too long for an id. The last ends a line."""
    word, last = b"", b"\n"
    with source.reading() as stored:
        stream = Stream(source, stored)
        for block in stream.blocks():
            block = word + block
            end = max(block.rfind(gap, -MAX_WORD) for gap in b" \t\r\n,[]") + 1 or len(block)
            word, last = block[end:], block[-1:] or last
            yield block[:end]
            advance(stream.progress())
    if last != b"\n":
        yield word + b"\n"
