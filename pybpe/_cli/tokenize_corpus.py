"""pybpe tokenize-corpus"""

from __future__ import annotations

from typing import Any

import click

from pybpe._cli import options
from pybpe._cli.messages import say
from pybpe._corpus.summary import describe_reading
from pybpe._shards.layouts import LAYOUTS, WIDTH_OF_DTYPE
from pybpe._shards.manifest import Manifest, Validation
from pybpe._shards.tokenize import DEFAULT_SHARD_TOKENS, tokenize_corpus
from pybpe._support.urls import public_name
from pybpe.tokenizer import Tokenizer


@click.command(short_help="Turn a corpus into shards for training.")
@options.files_argument
@options.tokenizer_option
@click.option(
    "-o",
    "--output",
    required=True,
    callback=options.named_output,
    metavar="FOLDER",
    help="The folder for the shards, as a path or a URL.",
)
@click.option(
    "--format",
    type=click.Choice(list(LAYOUTS)),
    default="raw",
    show_default=True,
    help="The layout that nanoGPT, llm.c or Megatron-LM reads.",
)
@click.option(
    "--shard-tokens",
    type=int,
    default=DEFAULT_SHARD_TOKENS,
    metavar="N",
    show_default=True,
    help="How many tokens go into a shard.",
)
@click.option(
    "--dtype",
    type=click.Choice(list(WIDTH_OF_DTYPE)),
    help="The type of an id.  [default: uint16, if the ids fit]",
)
@click.option(
    "--eos",
    metavar="TOKEN",
    callback=options.unescape,
    help="The token between documents.  [default: the tokenizer's own]",
)
@click.option(
    "--template",
    "add_special_tokens",
    is_flag=True,
    help="Also add the post-processor's tokens, such as <s>.",
)
@click.option(
    "--validation", type=float, metavar="SHARE", help="Hold out this share of the documents, such as 0.001."
)
@click.option("--overwrite", is_flag=True, help="Replace an earlier job's shards.")
@options.reading_options
@options.threads_option
@options.cluster_option
@options.progress_option
@click.option("--json", "as_json", is_flag=True, help="Print the counts as JSON.")
def command(
    tokenizer: Tokenizer, files: tuple[str, ...], output: str, as_json: bool, **settings: Any
) -> None:
    """Encode FILES into shards: files of token ids that training code reads as they are.

    FILES are files, folders, patterns or URLs. If the job is stopped, the same command resumes it.

    \b
    Examples:
      pybpe tokenize-corpus -t openai-community/gpt2 data/ -o shards --validation 0.001
      pybpe tokenize-corpus -t tokenizer.json s3://corpus/web/ -o shards --format megatron
    """
    manifest = tokenize_corpus(tokenizer, files, output, **settings)
    files_read = [
        ("standard input" if file.path == "-" else file.path, file.format) for file in manifest.inputs
    ]
    say(describe_reading(files_read, manifest.options["field"], manifest.options["separator"]))
    if as_json:
        import json

        report = {**_counts(manifest), "skipped": manifest.skipped, "dtype": manifest.options["dtype"]}
        held_out = {"validation": _counts(manifest.validation)} if manifest.validation else {}
        click.echo(json.dumps(report | held_out))
    else:
        for prefix, split in manifest.splits().items():
            counts = (options.counted(count, name) for name, count in _counts(split).items())
            say(f"{public_name(output).rstrip('/')}/{prefix}: {', '.join(counts)}")
    options.report_skipped(manifest.skipped)


def _counts(split: Manifest | Validation) -> dict[str, int]:
    return {"tokens": split.tokens, "documents": split.documents, "shards": len(split.shards)}
