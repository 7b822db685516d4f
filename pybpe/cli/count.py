"""pybpe count"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from typing import Any

import click

from pybpe import Tokenizer
from pybpe.cli import options
from pybpe.printable import printable
from pybpe.corpus.batch import Batch
from pybpe.corpus.documents import Corpus
from pybpe.corpus.progress import byte_bar
from pybpe.corpus.threads import map_in_order, thread_count


@click.command(short_help="Count tokens.")
@options.files_argument
@options.tokenizer_option
@options.output_option
@options.json_option
@options.encoding_options
@options.reading_options
@options.threads_option
@options.progress_option
def command(
    tokenizer: Tokenizer,
    files: tuple[str, ...],
    output: str | None,
    as_json: bool,
    allowed_special: Any,
    add_special_tokens: bool,
    threads: int | None,
    progress: bool,
    **reading: Any,
) -> None:
    """Print the number of tokens in FILES or standard input; for several files, also in each."""
    corpus = Corpus(files=files, **reading)
    options.refuse_to_replace(output, [source.path for source in corpus.sources])
    parts = [corpus.only([source]) for source in corpus.sources]
    tokens, documents = [0] * len(parts), [0] * len(parts)

    def read() -> Iterator[tuple[int, Batch]]:
        for index, part in enumerate(parts):
            for batch in part.batches(tokenizer.find_seam):
                yield index, batch

    def count(item: tuple[int, Batch]) -> tuple[int, Batch, int]:
        index, batch = item
        return (
            index,
            batch,
            batch.count(tokenizer, allowed_special=allowed_special, add_special_tokens=add_special_tokens),
        )

    with options.open_output(output) as out:
        with (
            byte_bar("counting", corpus.size, progress) as advance,
            closing(map_in_order(count, read(), thread_count(threads))) as results,
        ):
            for index, batch, found in results:
                tokens[index] += found
                documents[index] += len(batch.texts) - batch.cut_before
                advance(batch.size)
        skipped = sum(part.skipped for part in parts)
        paths = [source.path for source in corpus.sources]
        report = _json(paths, tokens, documents, skipped) if as_json else _table(paths, tokens)
        out.write(f"{report}\n".encode())
    options.report_skipped(skipped)


def _json(paths: list[str], tokens: list[int], documents: list[int], skipped: int) -> str:
    import json

    columns = ("path", "tokens", "documents")
    files = [dict(zip(columns, row, strict=True)) for row in zip(paths, tokens, documents, strict=True)]
    return json.dumps(
        {"tokens": sum(tokens), "documents": sum(documents), "skipped": skipped, "files": files}
    )


def _table(paths: list[str], tokens: list[int]) -> str:
    total = str(sum(tokens))
    if len(paths) == 1:
        return total
    rows = [f"{count:{len(total)}} {printable(path)}" for path, count in zip(paths, tokens, strict=True)]
    return "\n".join([*rows, f"{total} total"])
