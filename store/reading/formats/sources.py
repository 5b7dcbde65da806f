"""Any source as a table. The format is told from the content, since names and extensions mislead."""

import os
import sys
from pathlib import Path

import pyarrow as pa

from compsieve.store.errors import InputError, NotFoundError
from compsieve.store.reading.limits import FILE_BYTES, check_limit, check_shape
from compsieve.store.reading.number_columns import type_columns
from compsieve.store.reading.options import ReadOptions, Source, Upload
from compsieve.store.reading.summary_rows import drop_statistics
from compsieve.store.reading.table import Table
from compsieve.store.wording import listing, some_rows

from .delimited import read_delimited
from .frames import from_arrow, from_frame
from .records import from_items, is_list, items_of

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

_PARQUET_SIGNATURE = b"PAR1\x15"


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
        table = _from_bytes("the input" if source.name == "-" else source.name, source.data, options)
    elif isinstance(source, pa.Table):
        table = from_arrow("the table", source)
    elif "pandas" in sys.modules and isinstance(source, sys.modules["pandas"].DataFrame):
        table = from_frame(source)
    elif is_list(source):
        columns, elements, faults = from_items(items_of(source))
        table = from_arrow("the table", columns)
        table.elements, table.faults = elements, faults
    else:
        raise InputError(f"cannot read a {type(source).__name__}: give a path, a table, or a list of compositions")
    drop_statistics(table)
    if not len(table.rows):
        raise InputError(f"{table.label} has no data rows under its header")
    type_columns(table, options.decimal)
    return table


def sheets_of(file: Path | Upload) -> list[str]:
    """A workbook's visible sheets. Any other file has none."""
    from .workbooks import visible_sheets

    upload = _load(file) if isinstance(file, Path) else file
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
    if not data.startswith(_PARQUET_SIGNATURE):
        return read_delimited(label, data, options)
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(pa.BufferReader(data))
        check_shape(label, file.metadata.num_rows, file.metadata.num_columns)
        return from_arrow(label, file.read(), is_file=True)
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise InputError(f"{label} is damaged or cut short, and cannot be read as Parquet: {error}") from error
