"""Warnings that point at the user's line, however deep in pybpe they arise."""

import sys
import warnings


def warn_caller(message: str, category: type[Warning] = UserWarning) -> None:
    """Blames the first caller outside this package."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("pybpe."):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, category, stacklevel=level)
