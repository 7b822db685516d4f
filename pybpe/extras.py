"""Optional dependencies."""

from __future__ import annotations

from importlib import import_module

from pybpe.errors import MissingExtraError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"{purpose} needs {module}: install pybpe with its extra [{extra}]"
        ) from error
