"""Optional dependencies."""

from __future__ import annotations

from pybpe.errors import Error, MissingExtraError


class needs_extra:
    """Around the import of an optional package: if it is missing, the error names the extra that has it."""

    def __init__(self, extra: str, purpose: str) -> None:
        self.extra, self.purpose = extra, purpose

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, ImportError) and not isinstance(error, Error):
            package = (error.name or "another package").partition(".")[0]
            raise MissingExtraError(
                f"{self.purpose} needs {package}: install pybpe with its extra [{self.extra}]"
            ) from error
