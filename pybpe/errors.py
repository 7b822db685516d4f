"""The library's errors. Each is also the built-in kind that fits."""


class Error(Exception):
    """Base of all errors that pybpe raises."""


class ArgumentError(Error, ValueError):
    """An argument that makes no sense, such as a vocabulary size below the base."""


class ArgumentTypeError(Error, TypeError):
    """An argument of the wrong type."""


class DataError(Error, ValueError):
    """A file or a spec that is damaged, cut short or of the wrong kind."""


class UnsupportedError(Error, ValueError):
    """A component that pybpe lacks, or a format that cannot express a tokenizer."""


class UnknownIdError(Error, ValueError):
    """An id that is not in the vocabulary."""


class LimitError(Error, ValueError):
    """Input past one of the stated limits."""


class OutOfMemoryError(Error, MemoryError):
    """An allocation failed."""


class FileError(Error, OSError):
    """A file that cannot be read, written or downloaded."""


class MissingFileError(FileError, FileNotFoundError):
    """A file that does not exist."""


class MissingExtraError(Error, ImportError):
    """A feature whose optional dependency is not installed."""


class ExportWarning(UserWarning):
    """A file was written, but its format has no place for a part of the tokenizer."""
