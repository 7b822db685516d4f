"""pybpe explore"""

from __future__ import annotations

import sys
import webbrowser
from contextlib import suppress
from threading import Thread
from typing import Any

import click

from pybpe._cli import options
from pybpe._cli.messages import say
from pybpe._corpus.documents import Corpus
from pybpe._explorer import page, simulator
from pybpe._explorer.server import Explorer
from pybpe.errors import LimitError
from pybpe.tokenizer import Tokenizer

MAX_CORPUS_BYTES = 1 << 25
MAX_STEPS = 2000


def read_corpus(corpus: Corpus) -> str:
    """The documents, a line apart."""
    text = bytearray()
    for batch in corpus.batches(lambda _text, start: start):  # parts are rejoined, so any cut will do
        text += b"\n" * bool(text and batch.texts and not batch.cut_before)
        text += b"\n".join(part.encode() if isinstance(part, str) else part for part in batch.texts)
        if len(text) > MAX_CORPUS_BYTES:
            raise LimitError(f"the simulator takes up to {MAX_CORPUS_BYTES >> 20} MiB; give it a sample")
    options.report_skipped(corpus.skipped)
    return text.decode(errors="replace")


@click.command(short_help="Watch BPE learn, and try tokenizers, in a browser.")
@click.argument("files", nargs=-1)
@options.tokenizers_option
@click.option("-o", "--output", metavar="FILE", help="Write the simulator as one file, and serve nothing.")
@click.option(
    "--steps",
    type=click.IntRange(1, MAX_STEPS),
    default=simulator.DEFAULT_STEPS,
    show_default=True,
    metavar="N",
    help="Record at most this many merges.",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    metavar="N",
    help="Serve on this port. By default, any free port is used.",
)
@click.option(
    "--browser/--no-browser",
    default=lambda: sys.stdout.isatty(),
    help="Open the page in a browser. This is the default in a terminal.",
)
@options.reading_options
def command(
    tokenizers: dict[str, Tokenizer],
    files: tuple[str, ...],
    output: str | None,
    steps: int,
    port: int,
    browser: bool,
    **reading: Any,
) -> None:
    """Serve the merge simulator, and a playground for the tokenizers, on 127.0.0.1.

    The simulator opens on FILES, which hold text or "word count" lines, or else on a small example.
    """
    if port and output is not None:
        raise click.UsageError("-o serves nothing, so it does not take --port.", click.get_current_context())
    corpus = options.find_corpus(files, output, **reading)
    text = read_corpus(corpus) if files else simulator.EXAMPLE
    if output is not None:
        contents = page.render(simulator.record(text, steps))
        with options.open_output(output) as out:
            out.write(contents)
        if tokenizers:
            say("the file holds the simulator alone; the playground needs the server, so leave out -o")
        return

    with Explorer(tokenizers, text, steps, port) as server, suppress(KeyboardInterrupt):
        url = server.url + "#playground" * bool(tokenizers and not files)
        click.echo(url)
        say("serving; press Ctrl-C to stop")
        if browser:  # a text-mode browser would block until it is closed
            Thread(target=webbrowser.open, args=[url], daemon=True).start()
        server.serve_forever()
