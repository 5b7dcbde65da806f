"""Arrow columns to and from NumPy. Arrow's own conversions import pandas, which takes longer than reading a library."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from compsieve.store.model.composition import Floats, Ints, Mask


def is_text(column: pa.ChunkedArray) -> bool:
    return pa.types.is_string(column.type)


def compute(function: str, *arguments: Any, **options: Any) -> Any:
    """Call a function of `pyarrow.compute`, which is slow to import and which a table of plain numbers never needs."""
    import pyarrow.compute

    return getattr(pyarrow.compute, function)(*arguments, **options)


def filled(column: pa.ChunkedArray) -> Mask:
    """Where a column is not null."""
    if not column.null_count:
        return np.ones(len(column), bool)
    return np.concatenate(
        [_bits(chunk, 0) if chunk.null_count else np.ones(len(chunk), bool) for chunk in column.chunks]
    )


def to_mask(column: pa.ChunkedArray) -> Mask:
    """A boolean column, with False for null."""
    return np.concatenate([np.empty(0, bool), *(_bits(c, 1) for c in column.chunks if len(c))]) & filled(column)


def to_floats(column: pa.ChunkedArray) -> Floats:
    """A writable copy of a float64 column, with NaN for null."""
    chunks = [np.frombuffer(c.buffers()[1], np.float64, len(c), 8 * c.offset) for c in column.chunks if len(c)]
    values = np.concatenate([np.empty(0), *chunks])
    if column.null_count:
        values[~filled(column)] = np.nan
    return values


def from_floats(values: Floats) -> pa.ChunkedArray:
    """A float64 column, with null for NaN."""
    return _column(pa.float64(), ~np.isnan(values), np.ascontiguousarray(values))


def from_texts(texts: Sequence[str]) -> pa.ChunkedArray:
    """A string column, with null for the empty string."""
    encoded = [text.encode(errors="replace") for text in texts]
    sizes = np.fromiter(map(len, encoded), np.int32, len(encoded))
    return _column(pa.string(), sizes > 0, np.append(0, sizes).cumsum(dtype=np.int32), b"".join(encoded))


def labelled(which: Mask, text: str) -> pa.ChunkedArray:
    """A string column with this text under a mask, and null elsewhere."""
    return take(from_texts([text]), np.where(which, 0, -1))


def take(column: pa.ChunkedArray, positions: Ints) -> pa.ChunkedArray:
    """The cells at these positions, with null where a position is negative."""
    return column.take(_column(pa.int64(), positions >= 0, np.ascontiguousarray(positions)))


def keep(column: pa.ChunkedArray, which: Mask) -> pa.ChunkedArray:
    """The cells under a mask."""
    return column if which.all() else take(column, np.flatnonzero(which))


def blank(column: pa.ChunkedArray, which: Mask) -> pa.ChunkedArray:
    """The column with null under a mask."""
    return take(column, np.where(which, -1, np.arange(len(column)))) if which.any() else column


def matches(column: pa.ChunkedArray, pattern: str) -> Mask:
    """Where a whole cell matches a regular expression."""
    return to_mask(compute("match_substring_regex", column, f"^(?:{pattern})$"))


def lengths(column: pa.ChunkedArray) -> Floats:
    """The bytes in each cell, with NaN for null."""
    return to_floats(compute("binary_length", column).cast(pa.float64()))


def among(column: pa.ChunkedArray, texts: Sequence[str]) -> Mask:
    """Where a cell is one of these texts."""
    return to_mask(compute("is_in", column, value_set=from_texts(texts)))


def first_cells(column: pa.ChunkedArray, count: int = 100) -> list[Any]:
    """The first values that are not null: enough to tell what kind of column this is."""
    return (column.drop_null() if column.null_count else column)[:count].to_pylist()


def _bits(chunk: pa.Array, buffer: int) -> Mask:
    bits = np.unpackbits(np.frombuffer(chunk.buffers()[buffer], np.uint8), bitorder="little")
    return bits[chunk.offset : chunk.offset + len(chunk)].view(np.bool_)


def _column(kind: pa.DataType, valid: Mask, *data: object) -> pa.ChunkedArray:
    buffers = [pa.py_buffer(part) for part in (np.packbits(valid, bitorder="little"), *data)]
    return pa.chunked_array([pa.Array.from_buffers(kind, len(valid), buffers)])
