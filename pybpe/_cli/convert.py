"""pybpe convert"""

from __future__ import annotations

from typing import Any

import click

from pybpe._cli import options
from pybpe._formats.saving import FORMATS


@click.command(short_help="Write a tokenizer in another format.")
@click.argument("source")
@click.argument("target", callback=options.named_output)
@click.option("--format", type=click.Choice(FORMATS), help="By default, the suffix of TARGET tells.")
@options.load_options
@click.option("--special", multiple=True, metavar="TOKEN", help="Add this special token.")
def command(source: str, target: str, format: str | None, special: tuple[str, ...], **loading: Any) -> None:
    """Write the tokenizer SOURCE to TARGET, in another format.

    SOURCE is a file, a model's folder, a hub id or a name such as cl100k_base.

    \b
    Examples:
      pybpe convert tokenizer.json mine.pybpe
      pybpe convert mine.pybpe my-model --format transformers
    """
    options.load_tokenizer(source, special_tokens=special or None, **loading).save(target, format=format)
