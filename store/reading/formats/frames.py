"""Arrow tables and pandas DataFrames as tables."""

from typing import TYPE_CHECKING

import pyarrow as pa

from compsieve.store.errors import InputError
from compsieve.store.model.composition import SYMBOLS
from compsieve.store.reading.arrays import from_texts
from compsieve.store.reading.columns.headers import axis, is_id
from compsieve.store.reading.limits import check_shape
from compsieve.store.reading.table import Table, new_table

if TYPE_CHECKING:
    import pandas as pd


def from_arrow(label: str, source: pa.Table, index: str | None = None) -> Table:
    """An Arrow table's columns as numbers or text. `index` is the column that was a DataFrame's index."""
    check_shape(label, source.num_rows, source.num_columns)
    columns = [
        _plain(column, as_text=is_id(header) or header == index)
        for header, column in zip(source.column_names, source.columns, strict=True)
    ]
    table = new_table(label, source.column_names, columns)
    table.index = index
    return table


def _plain(column: pa.ChunkedArray, as_text: bool) -> pa.ChunkedArray:
    """Any Arrow type as float64 or string."""
    if not as_text and (pa.types.is_floating(column.type) or pa.types.is_integer(column.type)):
        return column if column.type == pa.float64() else column.cast(pa.float64(), safe=False)
    try:
        return column.cast(pa.string())
    except pa.ArrowException:  # lists, structs and raw bytes
        return from_texts(["" if value is None else str(value) for value in column.to_pylist()])


def from_frame(frame: "pd.DataFrame") -> Table:
    """A DataFrame's columns, after those of its index unless that only counts the rows."""
    import pandas as pd

    def joined(label: object) -> str:
        return " ".join(map(str, label)) if isinstance(label, tuple) else str(label)

    check_shape("the DataFrame", *frame.shape)
    headers = [joined(label) for label in frame.columns]
    series = [column for _, column in frame.items()]
    index = None
    leftover_index = None
    if any(frame.index.names) or not frame.index.equals(pd.RangeIndex(len(frame))):
        names = [" ".join(str("index" if name is None else name).split()) for name in frame.index.names]
        unnamed = [level for level, name in enumerate(frame.index.names) if name is None]
        leftovers = [level for level in unnamed if frame.index.get_level_values(level).dtype.kind in "iu"]
        # `set_index(drop=False)` leaves the column in place, and a MultiIndex of x and y is two columns. A column that
        # is called `index` keeps its header, unless the index has labels that somebody gave it.
        labelled = set(unnamed) - set(leftovers)
        levels = [level for level, name in enumerate(names) if name not in headers or level in labelled]
        if leftovers and leftovers[0] == unnamed[0] and leftovers[0] in levels:
            leftover_index = "index"
        headers = [names[level] for level in levels] + headers
        series = [frame.index.get_level_values(level).to_series() for level in levels] + series
        if len(names) == 1 and names[0] not in SYMBOLS and not axis(names[0]):
            index = names[0]
    arrays = []
    for header, each in zip(headers, series, strict=True):
        try:
            arrays.append(pa.array(each if each.dtype.kind in "iuf" else each.astype("string"), from_pandas=True))
        except (pa.ArrowException, UnicodeDecodeError) as error:
            raise InputError(
                f'the DataFrame\'s column "{header}" is of type {each.dtype}: drop it, or make it float64 or text'
            ) from error
    table = from_arrow("the DataFrame", pa.table(arrays, names=headers), index)
    table.leftover_index = leftover_index
    return table
