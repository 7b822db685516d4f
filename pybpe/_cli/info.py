"""pybpe info"""

from __future__ import annotations

import json
from typing import Any

import click

from pybpe._cli import options
from pybpe._support.printable import printable
from pybpe.spec import FIRST_TEXT, Decode, Model, Normalize, SpecFlag, Split, Step, _name
from pybpe.tokenizer import Tokenizer

SHOWN_SPECIAL_TOKENS = 12
LABEL_WIDTH = 16


def _plain_name(value: int, *groups: type) -> str:
    """Normalize.STRIP_ACCENTS as "strip-accents"."""
    return _name(value, *groups).partition(".")[2].lower().replace("_", "-")


@click.command(short_help="Describe a tokenizer.")
@click.argument("source", required=False)
@click.option("-t", "--tokenizer", metavar="PATH|NAME", help="The same as SOURCE.")
@options.load_options
@options.json_option
def command(source: str | None, tokenizer: str | None, as_json: bool, **loading: Any) -> None:
    """Print the model, size, pipeline and special tokens of the tokenizer SOURCE.

    SOURCE is a file, a model's folder, a hub id or a name such as cl100k_base.

    \b
    Example:
      pybpe info openai-community/gpt2
    """
    if bool(source) == bool(tokenizer):
        raise click.UsageError("Name one tokenizer.", click.get_current_context())
    facts = describe(options.load_tokenizer(source or tokenizer or "", **loading))
    click.echo(json.dumps(facts) if as_json else "\n".join(_lines(facts)))


def describe(tokenizer: Tokenizer) -> dict[str, Any]:
    spec = tokenizer.spec()
    template = ["$TEXT" if id == FIRST_TEXT else tokenizer.id_to_token(id) for id, _ in spec.single_template]
    return {
        "name": tokenizer.name,
        "model": _plain_name(spec.model, Model),
        "byte_level": bool(spec.flags & SpecFlag.BYTE_LEVEL),
        "byte_fallback": bool(spec.flags & SpecFlag.BYTE_FALLBACK),
        "vocab_size": tokenizer.vocab_size,
        "merges": len(spec.merges) // 2,
        "normalizers": list(map(_step, spec.normalizers)),
        "splitters": list(map(_step, spec.splitters)),
        "decoders": list(map(_step, spec.decoders)),
        "template": " ".join(map(str, template)) or None,
        "chat_template": tokenizer.chat_template is not None,
        **{role: getattr(tokenizer, role) for role in ("bos_id", "eos_id", "pad_id", "unk_id")},
        "special_tokens": tokenizer.special_tokens,
        "cpu_level": tokenizer.cpu_level,
    }


def _step(step: Step) -> str:
    name = _plain_name(step.kind, Normalize, Split, Decode)
    if step.kind in (Normalize.REPLACE, Decode.REPLACE):
        return f"{name} {step.pattern.decode(errors='replace')!r} by {step.text.decode(errors='replace')!r}"
    return f"{name} {step.pattern.decode(errors='replace')}" if step.kind == Split.PATTERN else name


def _lines(facts: dict[str, Any]) -> list[str]:
    """A row for each fact that applies, and one more for each further item of a list."""
    special = [f"{id} {text}" for text, id in facts["special_tokens"].items()]
    if len(special) > SHOWN_SPECIAL_TOKENS:
        special[SHOWN_SPECIAL_TOKENS - 1 :] = [f"and {len(special) - SHOWN_SPECIAL_TOKENS + 1} more"]
    lines = []
    for name, value in {**facts, "special_tokens": special, "merges": facts["merges"] or None}.items():
        if value is not None and value is not False:
            label = name.replace("_", " ")
            for item in value if isinstance(value, list) else ["yes" if value is True else value]:
                lines.append(f"{label:{LABEL_WIDTH}}{printable(str(item))}")
                label = ""
    return lines
