"""Arrow tables and pandas DataFrames as tables."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa

from compsieve.store.errors import InputError
from compsieve.store.model.composition import SYMBOLS
from compsieve.store.reading.arrays import from_texts, to_floats
from compsieve.store.reading.columns.headers import axis, is_id
from compsieve.store.reading.limits import check_shape
from compsieve.store.reading.table import Table, new_table

if TYPE_CHECKING:
    import pandas as pd


class _Level(NamedTuple):
    """One level of a DataFrame's index."""

    name: str | None
    cells: pa.ChunkedArray


def from_arrow(label: str, source: pa.Table, is_file: bool = False) -> Table:
    """An Arrow table's columns as numbers or text. One that pandas wrote is read as its DataFrame would be."""
    check_shape(label, source.num_rows, source.num_columns)
    levels, columns = _split_index(source, is_file)
    return _with_index(label, levels, columns)


def _split_index(source: pa.Table, is_file: bool) -> tuple[list[_Level], pa.Table]:
    """The levels of the index that pandas' metadata describes, and the other columns.

    Evenly spaced numbers are only in the metadata, as a range. It is believed of a file, but not of a table in memory,
    whose metadata outlives sorting.
    """
    levels = []
    columns = source
    try:
        metadata = source.schema.pandas_metadata or {}
        names = {each["field_name"]: each["name"] for each in metadata.get("columns", ())}
        for level in metadata.get("index_columns", ()):
            if isinstance(level, dict):
                numbers = range(level["start"], level["stop"], level["step"])
                if is_file and len(numbers) == source.num_rows:
                    cells = pa.chunked_array([np.fromiter(numbers, np.int64)])
                    levels.append(_Level(level["name"], cells))
            elif level in columns.column_names:
                levels.append(_Level(names[level], columns[level]))
                columns = columns.drop_columns(level)
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError):  # not what pandas writes
        return [], source
    return levels, columns


def _with_index(label: str, levels: list[_Level], source: pa.Table) -> Table:
    """The columns, after those of the index unless that only counts the rows."""
    if len(levels) == 1 and _only_counts(levels[0]):
        levels = []
    names = [" ".join(str("index" if level.name is None else level.name).split()) for level in levels]
    unnamed = [place for place, level in enumerate(levels) if level.name is None]
    leftovers = [place for place in unnamed if pa.types.is_integer(levels[place].cells.type)]
    # `set_index(drop=False)` leaves the column in place, and a MultiIndex of x and y is two columns. A column that
    # is called `index` keeps its header, unless the index has labels that somebody gave it.
    labelled = set(unnamed) - set(leftovers)
    kept = [place for place, name in enumerate(names) if name not in source.column_names or place in labelled]
    index = names[0] if len(names) == 1 and names[0] not in SYMBOLS and not axis(names[0]) else None

    headers = [names[place] for place in kept] + source.column_names
    columns = [levels[place].cells for place in kept] + source.columns
    plain = [_plain(each, is_id(header) or header == index) for header, each in zip(headers, columns, strict=True)]
    table = new_table(label, headers, plain)
    table.index = index
    if leftovers and leftovers[0] == unnamed[0] and leftovers[0] in kept:
        table.leftover_index = "index"
    return table


def _only_counts(level: _Level) -> bool:
    """Whether this is the index that a DataFrame has by default."""
    if level.name is not None or not pa.types.is_integer(level.cells.type):
        return False
    return np.array_equal(to_floats(_plain(level.cells, as_text=False)), np.arange(len(level.cells)))


def _plain(column: pa.ChunkedArray, as_text: bool) -> pa.ChunkedArray:
    """Any Arrow type as float64 or string."""
    if not as_text and (pa.types.is_floating(column.type) or pa.types.is_integer(column.type)):
        return column if column.type == pa.float64() else column.cast(pa.float64(), safe=False)
    try:
        return column.cast(pa.string())
    except pa.ArrowException:  # lists, structs and raw bytes
        return from_texts(["" if value is None else str(value) for value in column.to_pylist()])


def from_frame(frame: "pd.DataFrame") -> Table:
    """A DataFrame's index and columns as numbers or text."""

    def joined(label: object) -> str:
        return " ".join(map(str, label)) if isinstance(label, tuple) else str(label)

    check_shape("the DataFrame", *frame.shape)
    levels = [
        _Level(name, _to_arrow(name or "index", frame.index.get_level_values(place).to_series()))
        for place, name in enumerate(frame.index.names)
    ]
    headers = [joined(label) for label in frame.columns]
    columns = [_to_arrow(joined(label), column) for label, column in frame.items()]
    return _with_index("the DataFrame", levels, pa.table(columns, names=headers))


def _to_arrow(header: str, series: "pd.Series") -> pa.ChunkedArray:
    try:
        cells = pa.array(series if series.dtype.kind in "iuf" else series.astype("string"), from_pandas=True)
    except (pa.ArrowException, UnicodeDecodeError) as error:
        raise InputError(
            f'the DataFrame\'s column "{header}" is of type {series.dtype}: drop it, or make it float64 or text'
        ) from error
    return cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])
