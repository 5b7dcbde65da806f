"""Any source as a table. The format is told from the content, since names and extensions mislead."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from compsieve.store.errors import InputError, NotFoundError
from compsieve.store.model.composition import SYMBOLS
from compsieve.store.reading.arrays import from_texts
from compsieve.store.reading.columns.headers import axis, is_id
from compsieve.store.reading.limits import FILE_BYTES, check_limit, check_shape
from compsieve.store.reading.options import ReadOptions, Source, Upload
from compsieve.store.reading.statistics import drop_statistics
from compsieve.store.reading.table import Table, new_table, type_columns
from compsieve.store.wording import listing, some_rows

from .delimited import read_delimited
from .records import from_items, is_list

if TYPE_CHECKING:
    import pandas as pd

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(source: Source, options: ReadOptions) -> Table:
    """A source's data rows, typed, with a warning for any rows of statistics. There is at least one data row."""
    table = read_rows(source, options)
    if table.left_out:
        names = dict.fromkeys(each.written for each in table.left_out)
        table.warn(f"left out {some_rows([each.row for each in table.left_out])} of statistics: {listing(names, 5)}")
    return table


def read_rows(source: Source, options: ReadOptions) -> Table:
    """As `read_table`, for a caller that reports the table's `left_out` itself."""
    if isinstance(source, Path):
        source = _load(source)
    if isinstance(source, Upload):
        table = _from_bytes(source.name, source.data, options)
    elif isinstance(source, pa.Table):
        table = _from_arrow("the table", source)
    elif "pandas" in sys.modules and isinstance(source, sys.modules["pandas"].DataFrame):
        table = _from_frame(source)
    elif is_list(source):
        columns, elements = from_items(list(source))
        table = _from_arrow("the table", columns)
        table.elements = elements
    else:
        raise InputError(f"cannot read a {type(source).__name__}: give a path, a table, or a list of compositions")
    drop_statistics(table)
    if not len(table.rows):
        raise InputError(f"{table.label} has no data rows under its header")
    type_columns(table, options.decimal)
    return table


def sheets_of(upload: Upload) -> list[str]:
    """A workbook's visible sheets. Any other file has none."""
    from .workbooks import visible_sheets

    return visible_sheets(upload.name, upload.data) if upload.data.startswith(_WORKBOOK_SIGNATURES) else []


def _load(path: Path) -> Upload:
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            data = file.read(size or FILE_BYTES + 1) if size <= FILE_BYTES else b""  # a pipe has no size
    except FileNotFoundError as error:
        raise NotFoundError(f"{path}: no such file") from error
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read: {getattr(error, 'strerror', error)}") from error
    _check_size(path.name, size)
    return Upload(path.name, data)


def _check_size(label: str, size: int) -> None:
    check_limit(label, size, FILE_BYTES, "bytes", "split it, or save it as Parquet")


def _from_bytes(label: str, data: bytes, options: ReadOptions) -> Table:
    _check_size(label, len(data))
    if data.startswith(_WORKBOOK_SIGNATURES):
        from .workbooks import read_workbook

        return read_workbook(label, data, options.sheet)
    if not data.startswith(b"PAR1\x15"):
        return read_delimited(label, data, options)
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(pa.BufferReader(data))
        check_shape(label, file.metadata.num_rows, file.metadata.num_columns)
        return _from_arrow(label, file.read())
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise InputError(f"{label} is damaged or cut short, and cannot be read as Parquet: {error}") from error


def _from_arrow(label: str, source: pa.Table, index: str | None = None) -> Table:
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


def _from_frame(frame: "pd.DataFrame") -> Table:
    import pandas as pd

    def joined(label: object) -> str:
        return " ".join(map(str, label)) if isinstance(label, tuple) else str(label)

    check_shape("the DataFrame", *frame.shape)
    headers = [joined(label) for label in frame.columns]
    series = [column for _, column in frame.items()]
    index = None
    if any(frame.index.names) or not frame.index.equals(pd.RangeIndex(len(frame))):
        names = [" ".join(str("index" if name is None else name).split()) for name in frame.index.names]
        # `set_index(drop=False)` leaves the column in place, and a MultiIndex of x and y is two columns.
        levels = [level for level, name in enumerate(names) if name not in headers or name == "index"]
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
    return _from_arrow("the DataFrame", pa.table(arrays, names=headers), index)
