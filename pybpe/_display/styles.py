"""The style sheets that notebooks and the explorer share."""

from importlib.resources import files


def style_sheet(name: str) -> str:
    return (files(__package__) / "static" / name).read_text(encoding="utf-8")
