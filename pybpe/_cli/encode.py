"""pybpe encode"""

from __future__ import annotations

from contextlib import closing
from itertools import count
from typing import Any, NamedTuple

import click

from pybpe._cli import options
from pybpe._cli.id_lines import IdPrinter
from pybpe._corpus.batch import Batch
from pybpe._corpus.documents import Corpus
from pybpe._corpus.parallel import map_batches
from pybpe._corpus.threads import map_in_order, thread_count
from pybpe._support.progress import Bar
from pybpe.tokenizer import Tokenizer


class _Printed(NamedTuple):
    lines: memoryview | bytes
    cut_before: bool
    size: int  # of the input


@click.command(short_help="Turn text into token ids.")
@options.files_argument
@options.tokenizer_option
@options.output_option
@options.json_option
@click.option("--show", is_flag=True, help="Print the tokens themselves, in colours.")
@click.option(
    "--segment", is_flag=True, help="Print the text cut into tokens, as subword-nmt does: low@@ er."
)
@click.option("--dropout", type=float, metavar="P", help="The chance that BPE passes over a merge.")
@click.option("--alpha", type=float, metavar="A", help="Draw each Unigram segmentation by chance.")
@click.option("--nbest-size", type=int, metavar="N", help="Makes --alpha draw from the N best only.")
@click.option("--seed", type=int, metavar="N", help="Makes --dropout and --alpha repeatable.")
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
    segment: bool,
    dropout: float | None,
    alpha: float | None,
    nbest_size: int | None,
    seed: int | None,
    allowed_special: Any,
    add_special_tokens: bool,
    threads: int | None,
    progress: bool,
    **reading: Any,
) -> None:
    """Print the token ids of FILES or of standard input, one line for each document.

    A text file is one document. JSON Lines, CSV and Parquet have one in each record.

    \b
    Examples:
      echo 'Hello, world!' | pybpe encode -t openai-community/gpt2
      pybpe encode -t tokenizer.json reviews.csv --field review --json
    """
    corpus = options.find_corpus(files, output, **reading)
    if show + as_json + segment > 1:
        raise click.UsageError("Choose one of --show, --json and --segment.", click.get_current_context())
    if (show or segment) and (alpha is not None or nbest_size is not None):
        raise click.UsageError("--show and --segment do not take --alpha.", click.get_current_context())
    if segment and allowed_special:
        raise click.UsageError("--segment does not take --allow-special.", click.get_current_context())
    if seed is not None and dropout is None and alpha is None:
        raise click.UsageError("--seed applies only with --dropout or --alpha.", click.get_current_context())
    if show:
        if dropout is not None:
            raise click.UsageError("--show does not take --dropout.", click.get_current_context())
        _show(
            tokenizer, corpus, output, allowed_special=allowed_special, add_special_tokens=add_special_tokens
        )
        return
    printer = IdPrinter(tokenizer.vocab_size, as_json)

    def encode(batch: Batch, seed: int | None = None) -> _Printed:
        chance: dict[str, Any] = {"dropout": dropout or 0.0, "seed": seed}
        if segment:
            return _Printed(_segmented(tokenizer, batch, **chance), batch.cut_before, batch.size)
        chance.update(alpha=alpha, nbest_size=nbest_size)
        rows = batch.encode(
            tokenizer, allowed_special=allowed_special, add_special_tokens=add_special_tokens, **chance
        )
        return _Printed(printer.lines(rows, batch.cuts), batch.cut_before, batch.size)

    threads = thread_count(threads)
    if seed is None:
        cutter = _find_line_start if segment else tokenizer
        results = map_batches(encode, corpus, cutter, threads, weigh=lambda printed: len(printed.lines))
    else:  # each batch's seed comes from its number, so they are read one after another
        batches = corpus.batches(_find_line_start) if segment else corpus.batches_for(tokenizer)
        results = map_in_order(lambda pair: encode(*pair), zip(batches, count(seed, 1 << 32)), threads)
    with (
        options.open_output(output) as out,
        Bar("encoding", corpus.size, progress and not out.isatty()) as bar,
        closing(results),
    ):
        line_has_ids = False
        for lines, cut_before, size in results:
            # A part of a document, such as its first, may have given no ids to separate from.
            stray_separator = cut_before and not line_has_ids and bytes(lines[:1]) in (b" ", b",")
            out.write(lines[1:] if stray_separator and not segment else lines)
            if lines:
                line_has_ids = bytes(lines[-1:]).isdigit()
            bar.advance(size)
    options.report_reading(corpus)


def _find_line_start(text: bytes, start: int) -> int:
    return text.find(b"\n", start) + 1 or len(text)


def _segmented(tokenizer: Tokenizer, batch: Batch, dropout: float, seed: int | None) -> bytes:
    from pybpe._formats.segmenting import segment_bytes

    texts = [text.encode(errors="replace") if isinstance(text, str) else text for text in batch.texts]
    lines = b"".join(text if text.endswith(b"\n") else text + b"\n" for text in texts)
    return segment_bytes(tokenizer, lines, "@@", dropout, seed)


def _show(tokenizer: Tokenizer, corpus: Corpus, output: str | None, **encoding: Any) -> None:
    from pybpe._explorer import terminal

    with options.open_output(output) as out:
        for piece in terminal.show(tokenizer, corpus, terminal.wants_colour(out.isatty()), **encoding):
            out.write(piece.encode())
    options.report_reading(corpus)
