"""Joins the files in static/ into one document that needs nothing else."""

from __future__ import annotations

import json
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from string import Template
from typing import Any

from pybpe._display.styles import style_sheet

STYLES = ("page.css", "stage.css", "panels.css", "playground.css")
SCRIPTS = (
    *("shared.js", "tokens.js", "server.js"),
    *("recording.js", "stage.js", "panels.js", "simulator.js", "corpus.js"),
    *("word.js", "playground.js", "start.js"),
)


def asset(name: str) -> str:
    return (files(__package__) / "static" / name).read_text(encoding="utf-8")


def render(run: dict[str, Any], **served: Any) -> bytes:
    """The page, opening on the recording `run`. `served` is what only a server's page has."""
    style = "\n".join([style_sheet("tokens.css"), *map(asset, STYLES)])
    script = "\n".join(map(asset, SCRIPTS))
    # The browser runs this style and script and no other, whatever the data may hold.
    policy = (
        f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; img-src data:; "
        "base-uri 'none'; form-action 'none'" + ("; connect-src 'self'" if served else "")
    )
    data = json.dumps({"run": run, "served": bool(served), **served}, separators=(",", ":"))
    data = data.replace("<", "\\u003c")  # or </script> in a word would end the element
    page = Template(asset("index.html")).substitute(policy=policy, style=style, script=script, data=data)
    return page.encode()


def _digest(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"
