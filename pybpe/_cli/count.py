"""pybpe count"""

from __future__ import annotations

from contextlib import closing
from typing import Any

import click

from pybpe._cli import options
from pybpe._corpus.batch import Batch
from pybpe._corpus.parallel import map_batches
from pybpe._corpus.threads import thread_count
from pybpe._support.printable import printable
from pybpe._support.progress import Bar
from pybpe._support.urls import public_name
from pybpe.tokenizer import Tokenizer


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
    """Print the number of tokens in each of FILES, or in standard input.

    FILES are files, folders, patterns or URLs.

    \b
    Examples:
      pybpe count -t cl100k_base prompt.txt
      pybpe count -t tokenizer.json 'data/**/*.jsonl.gz' --json
    """
    corpus = options.find_corpus(files, output, **reading)
    tokens, documents = [0] * len(corpus.sources), [0] * len(corpus.sources)
    encoding: dict[str, Any] = {"allowed_special": allowed_special, "add_special_tokens": add_special_tokens}

    def count(batch: Batch) -> tuple[list[tuple[int, int, int]], int]:
        """For each file in the batch its index, tokens and documents; and the batch's size."""
        counts, start, files = batch.count(tokenizer, **encoding), 0, []
        for source, stop in batch.ends_of_sources:
            files.append((source, sum(counts[start:stop]), stop - max(start, batch.cut_before)))
            start = stop
        return files, batch.size

    results = map_batches(count, corpus, tokenizer, thread_count(threads), weigh=lambda _: 0)
    with options.open_output(output) as out:
        with Bar("counting", corpus.size, progress) as bar, closing(results):
            for counted, size in results:
                for source, more_tokens, more_documents in counted:
                    tokens[source] += more_tokens
                    documents[source] += more_documents
                bar.advance(size)
        paths = [public_name(source.path) for source in corpus.sources]
        report = _json(paths, tokens, documents, corpus.skipped) if as_json else _table(paths, tokens)
        out.write(f"{report}\n".encode())
    options.report_reading(corpus)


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
