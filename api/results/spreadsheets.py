"""Tables as CSV and as workbooks, in which no user's text runs as a formula."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any

import pyarrow as pa

from compsieve.store.errors import LimitError
from compsieve.store.threads import map_blocks

from .tables import cell_text, json_text, python_values, records

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠](?![\d.]+(?:[eE][+-]?\d+)?\Z)")
_CHUNK_ROWS = 10_000
_SHEET_ROWS = 2**20
_NO_DATE = datetime(1980, 1, 1)  # in place of the time of writing, so that equal tables give equal workbooks


def csv_chunks(table: pa.Table) -> Iterator[str]:
    """CSV with every digit, in which no text would run as a spreadsheet formula."""
    yield _csv([table.column_names])
    yield from map(_csv_lines, table.to_batches(_CHUNK_ROWS))


def csv_file(table: pa.Table) -> bytes:
    """CSV in UTF-8, for a file that may be opened in Excel.

    Without a byte-order mark, Excel on Windows reads µ as Âµ. Some programs take the mark for part of the first header,
    so it is left out where all the text is ASCII.
    """
    rows = map_blocks(lambda batch: _csv_lines(batch).encode(), table.to_batches(_CHUNK_ROWS))
    chunks = [_csv([table.column_names]).encode(), *rows]
    mark = b"" if all(chunk.isascii() for chunk in chunks) else codecs.BOM_UTF8
    return b"".join([mark, *chunks])


def workbook(sheets: Mapping[str, pa.Table]) -> bytes:
    """An xlsx file in which every text is only text."""
    import xlsxwriter

    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"in_memory": True}) as book:
        book.set_properties({"created": _NO_DATE})
        for name, table in sheets.items():
            if len(table) >= _SHEET_ROWS:
                raise LimitError(f"{len(table):,} rows do not fit on a spreadsheet: write CSV instead")
            sheet = book.add_worksheet(name)
            sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
            sheet.write_row(0, 0, table.column_names, book.add_format({"bold": True}))
            for number, row in enumerate(records(table), start=1):
                cells = [cell_text(cell) if isinstance(cell, list | dict) else cell for cell in row.values()]
                sheet.write_row(number, 0, cells)
            sheet.freeze_panes(1, 0)
            sheet.autofit()
    return data.getvalue()


def inert(cell: Any) -> Any:
    """A cell that a spreadsheet will not run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _csv_lines(batch: pa.RecordBatch) -> str:
    import pyarrow.compute as pc

    lines = pc.binary_join_element_wise(*map(_csv_fields, batch.columns), ",", null_handling="replace")
    lines = pc.if_else(pc.equal(lines, ""), '""', lines)  # an empty line would be no row
    return "\r\n".join([*lines.to_numpy(zero_copy_only=False), ""])


def _csv_fields(column: pa.Array) -> pa.Array:
    """Each cell as Python's csv module writes it. Arrow does the numbers, several times quicker."""
    if pa.types.is_integer(column.type):
        return column.cast(pa.string())
    if pa.types.is_float64(column.type):
        return _float_fields(column)
    if pa.types.is_string(column.type):
        return _text_fields(column)
    if pa.types.is_boolean(column.type):
        return _quoted_once_each(column)
    if pa.types.is_nested(column.type):
        return _quoted([None if cell is None else json_text(cell) for cell in python_values(column)])
    return _quoted(python_values(column))


def _text_fields(column: pa.Array) -> pa.Array:
    import pyarrow.compute as pc

    is_plain = pc.match_substring_regex(column, '^[A-Za-z0-9][^",\r\n]*$')
    others = pc.invert(is_plain).fill_null(False)
    return pc.replace_with_mask(column, others, _quoted_once_each(column.filter(others)))


def _quoted_once_each(column: pa.Array) -> pa.Array:
    coded = column.dictionary_encode()
    return _quoted(coded.dictionary.to_pylist()).take(coded.indices)


def _float_fields(column: pa.Array) -> pa.Array:
    import pyarrow.compute as pc

    # Arrow and Python agree on the digits, but spell whole numbers and exponents differently.
    sizes = pc.abs(column)
    is_plain = pc.and_(pc.greater_equal(sizes, 1e-4), pc.less(sizes, 1e9))
    is_plain = pc.and_(is_plain, pc.not_equal(column, pc.floor(column)))
    others = pc.invert(is_plain).fill_null(False)
    spelled = pa.array(map(repr, column.filter(others).to_pylist()), pa.string())
    return pc.replace_with_mask(column.cast(pa.string()), others, spelled)


def _quoted(values: list[Any]) -> pa.Array:
    """Each as the first field of a row, since a row of one field has rules of its own."""
    return pa.array([_csv([[value, None]]).removesuffix(",\r\n") for value in values], pa.string())


def _csv(rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(inert, row) for row in rows)
    return text.getvalue()
