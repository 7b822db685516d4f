"""Arrow arrays in and out, without copying their data."""

from __future__ import annotations

from importlib.util import find_spec
from typing import Any

from pybpe._support.extras import needs_extra
from pybpe.errors import ArgumentTypeError


def _pyarrow() -> Any:
    with needs_extra("arrow", "an Arrow array"):
        import pyarrow
    return pyarrow


def text_column(source: Any, name: str, as_characters: bool) -> Any:
    """A chunked array of large binaries; or a list, or None, if `source` is to be iterated."""
    if hasattr(source, "__iter__") and not find_spec("pyarrow"):
        return None
    pa = _pyarrow()
    try:
        is_stream = hasattr(source, "__arrow_c_stream__")
        column = pa.chunked_array(source if is_stream else [pa.array(source)])
    except (pa.ArrowException, UnicodeError):  # a pandas column of mixed objects, or with a lone surrogate
        return None
    if pa.types.is_dictionary(column.type):
        column = pa.chunked_array(map(without_dictionary, column.chunks)) if len(column) else column
    is_text = column.type in (pa.string(), pa.large_string(), pa.string_view())
    if len(column) == 0:
        return []
    if not is_text and column.type not in (pa.binary(), pa.large_binary(), pa.binary_view()):
        raise ArgumentTypeError(f"{name} must be an Arrow array of strings, not of {column.type}")
    if column.null_count:
        row = column.is_null().index(True).as_py()
        raise ArgumentTypeError(f"{name}[{row}] is null; fill or drop the missing values")
    return column.to_pylist() if is_text and as_characters else column.cast(pa.large_binary())


def without_dictionary(array: Any) -> Any:
    """A categorical array's values. Arrow cannot look up views, which Polars keeps its categories in."""
    pa = _pyarrow()
    if not pa.types.is_dictionary(array.type):
        return array
    values = array.dictionary
    if values.type in (pa.string_view(), pa.binary_view()):
        values = values.cast(pa.large_string() if values.type == pa.string_view() else pa.large_binary())
    return values.take(array.indices)


def text_buffers(column: Any) -> list[tuple[memoryview, memoryview]]:
    """For each chunk of `text_column`, its int64 bounds and its bytes."""
    buffers = []
    for chunk in filter(len, column.chunks):
        _, bounds, data = chunk.buffers()
        used = memoryview(bounds)[8 * chunk.offset : 8 * (chunk.offset + len(chunk) + 1)]
        buffers.append((used.cast("q"), memoryview(data or b"")))
    return buffers


def from_array(array: Any) -> Any:
    import numpy

    pa = _pyarrow()
    values = numpy.asarray(array)
    flat = pa.array(values.reshape(-1))
    return flat if values.ndim == 1 else pa.FixedSizeListArray.from_arrays(flat, values.shape[1])


def from_rows(bounds: Any, ids: Any) -> Any:
    return _pyarrow().LargeListArray.from_arrays(from_array(bounds), from_array(ids))
