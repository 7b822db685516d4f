"""pybpe encode"""

from __future__ import annotations

from contextlib import closing
from typing import Any

import click

from pybpe import Tokenizer
from pybpe._core import IdPrinter
from pybpe.cli import options
from pybpe.corpus.batch import Batch
from pybpe.corpus.documents import Corpus
from pybpe.corpus.progress import byte_bar
from pybpe.corpus.threads import map_in_order, thread_count


@click.command(short_help="Turn text into token ids.")
@options.files_argument
@options.tokenizer_option
@options.output_option
@options.json_option
@click.option("--show", is_flag=True, help="Print the tokens themselves, in colours.")
@options.encoding_options
@options.reading_options
@options.threads_option
@options.progress_option
def command(
    tokenizer: Tokenizer,
    files: tuple[str, ...],
    output: str | None,
    as_json: bool,
    show: bool,
    allowed_special: Any,
    add_special_tokens: bool,
    threads: int | None,
    progress: bool,
    **reading: Any,
) -> None:
    """Print the token ids of FILES or of standard input, one line for each document."""
    corpus = Corpus(files=files, **reading)
    options.refuse_to_replace(output, [source.path for source in corpus.sources])
    if show:
        if as_json:
            raise click.UsageError("Choose --show or --json.", click.get_current_context())
        _show(
            tokenizer, corpus, output, allowed_special=allowed_special, add_special_tokens=add_special_tokens
        )
        return
    printer = IdPrinter(tokenizer, as_json)

    def encode(batch: Batch) -> tuple[memoryview, Batch]:
        rows = batch.encode(tokenizer, allowed_special=allowed_special, add_special_tokens=add_special_tokens)
        return printer.lines(rows, batch.cuts), batch

    with (
        options.open_output(output) as out,
        byte_bar("encoding", corpus.size, progress and not out.isatty()) as advance,
        closing(map_in_order(encode, corpus.batches(tokenizer.find_seam), thread_count(threads))) as results,
    ):
        line_has_ids = False
        for lines, batch in results:
            # A part of a document, such as its first, may have given no ids to separate from.
            stray_separator = batch.cut_before and not line_has_ids and bytes(lines[:1]) in (b" ", b",")
            out.write(lines[1:] if stray_separator else lines)
            if lines:
                line_has_ids = bytes(lines[-1:]).isdigit()
            advance(batch.size)
    options.report_skipped(corpus.skipped)


def _show(tokenizer: Tokenizer, corpus: Corpus, output: str | None, **encoding: Any) -> None:
    from pybpe.explorer import terminal

    with options.open_output(output) as out:
        for piece in terminal.show(tokenizer, corpus, terminal.wants_colour(out.isatty()), **encoding):
            out.write(piece.encode())
    options.report_skipped(corpus.skipped)
