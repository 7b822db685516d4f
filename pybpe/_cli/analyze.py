"""pybpe analyze"""

from __future__ import annotations

import os
import re
from typing import Any

import click

from pybpe._analysis import DEFAULT_DIM, analyze
from pybpe._analysis.result import format_of
from pybpe._cli import options
from pybpe._corpus.documents import Corpus, share_field
from pybpe._corpus.sources import STANDARD_INPUT


def parse_sizes(_context: click.Context, _option: click.Parameter, text: str | None) -> list[int]:
    matches = (
        [re.fullmatch(r"\s*([0-9]{1,9})(k?)\s*", size) for size in text.lower().split(",")] if text else []
    )
    if not all(matches):
        raise click.BadParameter("give whole numbers with commas between them, as in 1000,8k,32k.")
    return [int(match[1]) * (1000 if match[2] else 1) for match in matches if match]


def group_files(arguments: tuple[str, ...], each_file: bool, reading: dict[str, Any]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for argument in dict.fromkeys(arguments):
        named = re.fullmatch(r"([^=/]+)=(.+)", argument)
        if named and not os.path.exists(argument):
            groups.setdefault(named[1], []).append(named[2])
        elif argument == STANDARD_INPUT:
            groups["standard input"] = [argument]
        else:
            paths = [s.path for s in Corpus(files=argument, **reading).sources] if each_file else [argument]
            for path in paths:
                groups.setdefault(path, []).append(path)
    return groups


@click.command(short_help="Compare tokenizers and vocabulary sizes on your text.")
@options.files_argument
@options.tokenizers_option
@click.option("--each-file", is_flag=True, help="Give each file in a folder its own rows.")
@click.option(
    "--sizes",
    callback=parse_sizes,
    metavar="N,N,...",
    help="Train BPE on the text, and compare these vocabulary sizes, as in 8k,16k,32k.",
)
@click.option(
    "--dim",
    type=click.IntRange(min=1),
    default=DEFAULT_DIM,
    show_default=True,
    metavar="N",
    help="The width of an embedding, which gives each of --sizes its cost in parameters.",
)
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    help="Write to this file. Its suffix picks the format: .txt, .json, .csv, .html, .png, .svg or .pdf.",
)
@options.json_option
@options.reading_options
def command(
    tokenizers: dict[str, Any],
    files: tuple[str, ...],
    each_file: bool,
    sizes: list[int],
    dim: int,
    output: str | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Measure each tokenizer on each of FILES, or on standard input.

    Each file, folder or pattern gets its own rows. NAME=PATH names them, and paths that share a
    name are measured together, as in: pybpe analyze -t cl100k_base English=en/ German=de.txt

    The tokenizer with the fewest tokens ranks first. One that loses part of a text, for example to its
    unknown token, is marked and is not ranked on that text.
    """
    if not tokenizers and not sizes:
        raise click.UsageError("Name a tokenizer with -t, or give --sizes.", click.get_current_context())
    if dim != DEFAULT_DIM and not sizes:
        raise click.UsageError("--dim applies only with --sizes.", click.get_current_context())
    saves = output not in (None, "-") and not as_json
    if output and saves:
        format_of(output, has_both_tables=bool(tokenizers and sizes))
    groups = group_files(files, each_file, reading)
    corpora = [Corpus(files=paths, **reading) for paths in groups.values()]
    share_field(*corpora)
    inputs = [source.path for corpus in corpora for source in corpus.sources]
    options.refuse_to_replace(output, inputs)

    analysis = analyze(tokenizers, groups, sizes=sizes, dim=dim, **reading)
    if output and saves:
        analysis.save(output)
    else:
        with options.open_output(output) as out:
            out.write(f"{analysis.to_json() if as_json else analysis}\n".encode())
    options.report_reading(*corpora)
    options.report_skipped(analysis.skipped)
