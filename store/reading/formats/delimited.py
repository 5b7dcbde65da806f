"""Tables in text files: the separator and the header are found in the first rows, then Arrow reads the rest."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from operator import length_hint

import numpy as np
import pyarrow as pa

from compsieve.store.errors import InputError, LimitError
from compsieve.store.reading.arrays import filled, from_texts
from compsieve.store.reading.cells import MISSING, decimal_marks, is_number
from compsieve.store.reading.columns.formulas import symbols_in
from compsieve.store.reading.columns.headers import is_formula, is_id
from compsieve.store.reading.limits import check_shape
from compsieve.store.reading.options import ReadOptions
from compsieve.store.reading.table import Table, new_table
from compsieve.store.wording import listing, some_rows

from .data_rows import keep_data_rows
from .encodings import to_utf8
from .layout import HEAD_ROWS, Layout, find_layout

_HEAD_BYTES = 1 << 19
_SEPARATORS = ("\t", ";", "|", ",", " ", "  ")  # two spaces stand for two or more, which lets a cell hold one


def read_delimited(label: str, data: bytes, options: ReadOptions) -> Table:
    """The table in a CSV, TSV or other text file."""
    data = to_utf8(label, data, options.encoding)
    head = _find_head(label, data)
    layout = head.layout
    check_shape(label, 0, len(layout.headers))
    offset = head.offset
    marks = decimal_marks(row[place] for row in head.body for place in layout.numeric if place < len(row))
    if head.separator == "," and b'"' not in data:  # no cell can hold a comma
        marks = frozenset(".")

    columns = None
    if _suits_arrow(data, offset, head.separator):
        decimal = max(marks, default=options.decimal or ".")  # of both marks, the point
        columns = _read_regular(data, offset, head.separator, layout, decimal)
    if columns is None:
        rows = _split(io.StringIO(data[offset:].decode(), newline=""), head.separator, strict=True)
        table = from_rows(label, layout, rows, aligned=" " in head.separator)
    else:
        table = _lay_out(label, layout, columns)
    table.decimal_marks = marks
    return table


def _suits_arrow(data: bytes, offset: int, separator: str) -> bool:
    """Whether Arrow reads the rows from `offset` on rightly.

    It takes neither runs of spaces nor a space before a quote, and lets an unclosed quote swallow the file.
    """
    if " " in separator:
        return False
    return b'"' not in data or (data.count(b'"', offset) % 2 == 0 and b' "' not in data[offset:])


def from_rows(label: str, layout: Layout, rows: Iterable[list[str]], aligned: bool = False) -> Table:
    """A table from rows of any length. `aligned` cells are set apart by spaces, so a gap would shift them."""
    width = len(layout.headers)
    body: list[list[str]] = []
    short = []
    try:
        for row in filter(any, rows):
            fits = len(row) >= width and not any(row[width:])
            if (row[0].startswith("# ") and not fits) or (aligned and row[0] == "#"):
                row = [" ".join(row).strip()]
            if any(row[width:]) or (aligned and 1 < len(row) < width):
                raise InputError(
                    f"{label}, row {len(body) + 1}: {len(row)} cells under {width} headers. Head every column, "
                    "and put quotes round a cell that holds the separator, as a decimal comma may"
                )
            body.append(row[:width] + [""] * (width - len(row)))
            if 1 < len(row) < width and any(layout.headers[len(row) :]):
                short.append(len(body))
    except csv.Error as error:
        raise InputError(f"{label}, row {len(body) + 1}: a quote is out of place or never closed ({error})") from error
    table = _lay_out(label, layout, [from_texts([row[place] for row in body]) for place in range(width)])
    if short:
        table.warn(f"fewer cells than headers in {some_rows(np.array(short))}: the last columns were taken to be empty")
    return table


def _lay_out(label: str, layout: Layout, columns: list[pa.ChunkedArray]) -> Table:
    """The table of these columns, without the rows that hold no data."""
    if all(is_number(header) for header in layout.headers if header):
        raise InputError(f"{label} has no header row: add a first row that names the columns")
    if _is_bare_list(layout):
        formulas = pa.chunked_array([*from_texts(layout.headers).chunks, *columns[0].chunks])
        table = new_table(label, ["formula"], [formulas])
        table.warn(f'there is no header, so "{layout.headers[0]}" is row 1')
    else:
        table = new_table(label, layout.headers, columns, layout.units)
    table.notes = [" ".join(row) for row in layout.titles]
    if sum(sum(map(is_number, row)) > 1 for row in layout.titles) > 1:
        table.warn(
            f"rows of numbers above the header {listing(layout.headers, 4)} were skipped: keep one table in a file"
        )
    keep_data_rows(table)
    return table


def _is_bare_list(layout: Layout) -> bool:
    """Whether the table is one column of formulas, whose first was taken for the header."""
    first, *others = layout.headers
    if others or layout.numeric or is_id(first) or is_formula(first):
        return False
    return bool(symbols_in(first))


def _split(lines: Iterable[str], separator: str, strict: bool = False) -> Iterator[list[str]]:
    """Lines as rows of stripped cells."""
    if " " in separator:
        lines = (line.strip() for line in lines)
    if separator == "  ":
        lines, separator = (re.sub("  +", "\t", line) for line in lines), "\t"
    for row in csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict):
        yield [cell.strip() for cell in row]


@dataclass(frozen=True)
class _Head:
    """The top of a file, as one separator would have it."""

    separator: str
    layout: Layout
    offset: int
    """The byte at which the data rows start."""
    body: list[list[str]]
    """Some of the data rows."""

    def fit(self) -> tuple[int, int]:
        """A score for the separator: the numbers, and then the rows, that it leaves under a header that covers them."""
        headers = self.layout.headers
        spaced = " " in self.separator
        if len(headers) < 2 or (spaced and re.search("[\t;|,]", "".join(headers))):
            return 0, 0
        rows = [row for row in self.body if len(row) == len(headers) or not spaced]
        numbers = sum(is_number(cell) for row in rows for cell in row[: len(headers)])
        full_rows = sum(len(row) == len(headers) for row in rows)
        return numbers, full_rows if spaced else full_rows + 1  # a space loses a tie


def _find_head(label: str, data: bytes) -> _Head:
    """The top of a file, split by the separator that fits it best."""
    found = re.finditer(rb"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", data[:_HEAD_BYTES])
    lines = [line[0].decode(errors="ignore") for line in islice(found, HEAD_ROWS)]
    text = "".join(lines)
    if not re.search(r'[^\s,;|"]', text):
        raise InputError(f"{label} is empty")
    heads = [_split_head(lines, separator) for separator in _SEPARATORS if separator in text]
    best = max(filter(None, heads), key=_Head.fit, default=None)
    if best and any(best.fit()):
        return best
    if single_column := _split_head(lines, "\t"):
        return single_column
    raise LimitError(f"{label} is past the limit of {csv.field_size_limit():,} characters in a cell: is it a table?")


def _split_head(lines: list[str], separator: str) -> _Head | None:
    """The first lines under one separator. None if a cell is then too long for the csv module."""
    rows, ends = [], []
    remaining = iter(lines)
    try:
        for row in _split(remaining, separator):
            rows.append(row[1:] if separator == " " and row[:1] == ["#"] and row[1:] else row)
            ends.append(len(lines) - length_hint(remaining))  # a quoted cell may span several lines
    except csv.Error:
        return None
    layout = find_layout(rows)
    offset = len("".join(lines[: ends[layout.start - 1]]).encode())
    return _Head(separator, layout, offset, rows[layout.start :][-20:])


def _read_regular(
    data: bytes, offset: int, separator: str, layout: Layout, decimal: str
) -> list[pa.ChunkedArray] | None:
    """The columns under the header, or None unless every row has one cell for each header."""
    from pyarrow import csv as arrow

    names = [str(place) for place in range(len(layout.headers))]
    numeric = {str(place) for place in layout.numeric if place < len(names) and not is_id(layout.headers[place])}
    # Numbers are parsed in the same pass if all are plain. If not, all cells are read as text and typed later.
    for floats in (numeric, set()):
        try:
            columns = arrow.read_csv(
                pa.BufferReader(pa.py_buffer(data)[offset:]),
                arrow.ReadOptions(column_names=names, use_threads=len(data) > _HEAD_BYTES),
                arrow.ParseOptions(delimiter=separator, newlines_in_values=b'"' in data),
                arrow.ConvertOptions(
                    column_types={name: pa.float64() if name in floats else pa.string() for name in names},
                    null_values=["", *MISSING],
                    decimal_point=decimal,
                ),
            ).columns
        except pa.ArrowInvalid:
            continue
        # A row of missing marks has a row number and a blank row has none. Only their text tells them apart.
        if not floats or np.logical_or.reduce([filled(columns[int(name)]) for name in floats]).all():
            return columns
    return None
