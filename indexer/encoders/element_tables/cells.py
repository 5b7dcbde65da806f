"""The cells of an element table, from CSV, JSON, a workbook or Parquet."""

import csv
import io
import statistics
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import compress, islice
from pathlib import Path

from compsieve.store.errors import InputError
from compsieve.store.model.composition import SYMBOLS
from compsieve.store.reading.arrays import from_texts
from compsieve.store.reading.cells import is_number
from compsieve.store.reading.formats.encodings import to_utf8
from compsieve.store.reading.formats.layout import HEAD_ROWS
from compsieve.store.reading.formats.sources import read_rows
from compsieve.store.reading.formats.workbooks import workbook_rows
from compsieve.store.reading.number_columns import type_columns
from compsieve.store.reading.options import ReadOptions
from compsieve.store.reading.table import Table, new_table

from .json_tables import json_rows

_TRUTH_VALUES = {"True": "1", "False": "0"}


def typed_cells(path: Path) -> Table:
    """The file's cells, which are read as numbers by the same rules as a library's."""
    match path.suffix.lower():
        case ".parquet":
            return read_rows(path, ReadOptions())
        case ".json":
            rows = json_rows(path)
        case ".csv" | ".tsv":
            rows = _text_rows(path)
        case _:
            rows = _sheet_rows(path)
    rows = _without_titles([row for row in rows if any(map(str.strip, row))])
    if len(rows) < 2:
        raise InputError(f"{path.name} is no element table: it needs a header, and a row for each element")
    if rows[0][0] in SYMBOLS and all(map(is_number, rows[0][1:])):
        rows.insert(0, ["element", *map(str, range(len(rows[0]) - 1))])
    headers, *body = rows
    for number, row in enumerate(body, start=1):
        if len(row) != len(headers):
            raise InputError(f"{path.name}, row {number}: {len(row)} cells under {len(headers)} headers")
    table = new_table(path.name, headers, [from_texts(list(column)) for column in zip(*body, strict=True)])
    type_columns(table, None)
    return table


def _without_titles(rows: list[list[str]]) -> list[list[str]]:
    """The rows from the header on: the first that is as wide as the data.

    It cannot be searched for as a library's is, since it is often all numbers.
    """
    if not rows:
        return rows
    widths = [max(place for place, cell in enumerate(row, start=1) if cell.strip()) for row in rows]
    is_element = [_count_symbols([row]) > 0 for row in rows]
    data_width = statistics.median_low(list(compress(widths, is_element)) or [0])
    first_wide = next(index for index, width in enumerate(widths) if width >= data_width)
    if first_wide and is_element[first_wide]:  # the header itself is short
        return rows[first_wide - 1 :]
    return rows[first_wide:]


def _count_symbols(rows: Iterable[list[str]]) -> int:
    return sum(cell.strip().capitalize() in SYMBOLS for row in rows for cell in row)


def _text_rows(path: Path) -> list[list[str]]:
    text = to_utf8(path.name, path.read_bytes(), None).decode()

    def split(separator: str, strict: bool) -> Iterator[list[str]]:
        return csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=strict)

    def symbols_set_apart(separator: str) -> int:
        with suppress(csv.Error):  # under the wrong separator, a whole row may be one overlong cell
            return _count_symbols(islice(split(separator, strict=False), HEAD_ROWS))
        return 0

    try:
        return list(split(max(",;\t", key=symbols_set_apart), strict=True))
    except csv.Error as error:
        raise InputError(f"{path.name}: a quote is out of place or never closed ({error})") from error


def _sheet_rows(path: Path) -> list[list[str]]:
    rows = workbook_rows(path.name, path.read_bytes())
    return [[_TRUTH_VALUES.get(cell, cell) for cell in row] for row in rows]
