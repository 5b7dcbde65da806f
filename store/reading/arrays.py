"""Arrow columns to and from NumPy, and the few things that the reader does to whole columns."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from compsieve.store.model.composition import Floats, Ints, Mask


def is_text(column: pa.ChunkedArray) -> bool:
    return pa.types.is_string(column.type)


def compute(function: str, *arguments: Any, **options: Any) -> Any:
    """Call a function of `pyarrow.compute` by name. They are made at import, so a type checker cannot see them."""
    import pyarrow.compute

    return getattr(pyarrow.compute, function)(*arguments, **options)


def filled(column: pa.ChunkedArray) -> Mask:
    """Where a column is not null."""
    return to_mask(column.is_valid())


def to_mask(column: pa.ChunkedArray) -> Mask:
    """A boolean column, with False for null."""
    return np.array(column.fill_null(pa.scalar(False)).to_numpy(), bool)


def to_floats(column: pa.ChunkedArray) -> Floats:
    """A writable copy of a column of numbers, with NaN for null."""
    return np.array(column.to_numpy(), np.float64)


def from_floats(values: Floats) -> pa.ChunkedArray:
    """A float64 column, with null for NaN."""
    return pa.chunked_array([pa.array(values, pa.float64(), mask=np.isnan(values))])


def from_texts(texts: Sequence[str]) -> pa.ChunkedArray:
    """A string column, with null for the empty string, and `?` for what UTF-8 cannot hold."""
    return pa.chunked_array([[text.encode(errors="replace") or None for text in texts]], pa.string())


def labelled(which: Mask, text: str) -> pa.ChunkedArray:
    """A string column with this text under a mask, and null elsewhere."""
    return take(from_texts([text]), np.where(which, 0, -1))


def take(column: pa.ChunkedArray, positions: Ints) -> pa.ChunkedArray:
    """The cells at these positions, with null where a position is negative."""
    return column.take(pa.array(positions, pa.int64(), mask=positions < 0))


def keep(column: pa.ChunkedArray, which: Mask) -> pa.ChunkedArray:
    """The cells under a mask."""
    return column if which.all() else column.filter(pa.array(which))


def blank(column: pa.ChunkedArray, which: Mask) -> pa.ChunkedArray:
    """The column with null under a mask."""
    if not which.any():
        return column
    return compute("if_else", pa.array(which), pa.scalar(None, column.type), column)


def put(column: pa.ChunkedArray, which: Mask, texts: Sequence[str]) -> pa.ChunkedArray:
    """A text column with the cells under a mask replaced by these texts, in order."""
    if not which.any():
        return column
    return compute("replace_with_mask", column, pa.array(which), from_texts(texts).combine_chunks())


def matches(column: pa.ChunkedArray, pattern: str) -> Mask:
    """Where a whole cell matches a regular expression."""
    return to_mask(compute("match_substring_regex", column, f"^(?:{pattern})$"))


def lengths(column: pa.ChunkedArray) -> Floats:
    """The bytes in each cell, with NaN for null."""
    return to_floats(compute("binary_length", column))


def among(column: pa.ChunkedArray, texts: Sequence[str]) -> Mask:
    """Where a cell is one of these texts."""
    return to_mask(compute("is_in", column, value_set=from_texts(texts)))


def first_cells(column: pa.ChunkedArray, count: int = 100) -> list[Any]:
    """The first values that are not null: enough to tell what kind of column this is."""
    return (column.drop_null() if column.null_count else column)[:count].to_pylist()


def cut_before_capitals(column: pa.ChunkedArray) -> tuple[pa.ChunkedArray, Ints]:
    """The pieces of ASCII cells that each start with a capital, and how many each cell has.

    The pieces are new offsets into the same text. Arrow's splitting by a regular expression takes five times as long.
    """
    text = pa.concat_arrays([pa.array([], pa.string()), *column.chunks])
    _, offsets, data = text.buffers()
    ends = np.frombuffer(offsets, np.int32, len(text) + 1)
    letters = np.frombuffer(data, np.uint8, ends[-1])
    starts = np.flatnonzero((letters >= ord("A")) & (letters <= ord("Z"))).astype(np.int32)
    pieces = pa.StringArray.from_buffers(len(starts), pa.py_buffer(np.append(starts, ends[-1])), data)
    return pa.chunked_array([pieces]), np.diff(np.searchsorted(starts, ends))
