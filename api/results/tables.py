"""Arrow tables as text for a terminal, as CSV, as a workbook and as JSON values."""

import codecs
import csv
import io
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any

import pyarrow as pa

from compsieve.store.errors import InputError, LimitError

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠](?![\d.]+(?:[eE][+-]?\d+)?\Z)")
_WIDEST_CELL = 80
_SHEET_ROWS = 2**20
_NO_DATE = datetime(1980, 1, 1)  # in place of the time of writing, so that equal tables give equal workbooks


def distinct_names(names: Sequence[str]) -> list[str]:
    """Headers in which a repeated name becomes `name_2`, so that no column hides another."""
    taken: list[str] = []
    for name in names:
        distinct = name
        number = 1
        while distinct in taken or (number > 1 and distinct in names):
            number += 1
            distinct = f"{name}_{number}"
        taken.append(distinct)
    return taken


def render(table: pa.Table, most: int | None = None) -> str:
    """Aligned columns: numbers to the right with a fixed number of decimals, text to the left."""
    columns = [
        _aligned(name, cells(column), pa.types.is_floating(column.type) or pa.types.is_integer(column.type))
        for name, column in zip(table.column_names, table[:most].columns, strict=True)
    ]
    return _side_by_side(columns) + (f"\n… {len(table) - most:,} more" if most and len(table) > most else "")


def render_rows(rows: Sequence[Mapping[str, str | float]]) -> str:
    """As `render`, for rows with no empty cell. Making an Arrow table of them would import pandas, which is slow."""
    columns = []
    for name, first in rows[0].items():
        texts = _as_texts([row[name] for row in rows], isinstance(first, float))
        columns.append(_aligned(name, texts, not isinstance(first, str)))
    return _side_by_side(columns)


def _aligned(name: str, texts: list[str], is_numeric: bool) -> list[str]:
    """A column's header, rule and cells, all of one width."""
    header = _printable(name)
    width = max(map(len, [header, *texts]))
    return [cell.rjust(width) if is_numeric else cell.ljust(width) for cell in (header, "-" * width, *texts)]


def _side_by_side(columns: list[list[str]]) -> str:
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))


def csv_chunks(table: pa.Table) -> Iterator[str]:
    """CSV with every digit, in which no text would run as a spreadsheet formula."""
    import pyarrow.compute as pc

    yield _csv([table.column_names])
    for batch in table.to_batches(max_chunksize=10_000):
        lines = pc.binary_join_element_wise(*map(_csv_fields, batch.columns), ",", null_handling="replace")
        lines = pc.if_else(pc.equal(lines, ""), '""', lines)  # an empty line would be no row
        yield "\r\n".join([*lines.to_numpy(zero_copy_only=False), ""])


def csv_file(table: pa.Table) -> bytes:
    """CSV in UTF-8, for a file that may be opened in Excel.

    Without a byte-order mark, Excel on Windows reads µ as Âµ. Some programs take the mark for part of the first header,
    so it is left out where all the text is ASCII.
    """
    data = "".join(csv_chunks(table)).encode()
    return data if data.isascii() else codecs.BOM_UTF8 + data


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
                sheet.write_row(number, 0, [_listed(c) if isinstance(c, list | dict) else c for c in row.values()])
            sheet.freeze_panes(1, 0)
            sheet.autofit()
    return data.getvalue()


def records(table: pa.Table) -> list[dict[str, Any]]:
    """Rows that strict JSON can hold."""
    names = distinct_names(table.column_names)
    return [_plain(dict(zip(names, row, strict=True))) for row in zip(*map(_values, table.columns), strict=True)]


def _values(column: pa.Array | pa.ChunkedArray) -> list[Any]:
    try:
        return column.to_pylist()
    except (OverflowError, ValueError):  # SQL's dates reach further than Python's
        if pa.types.is_temporal(column.type):
            return column.cast(pa.string()).to_pylist()
        raise InputError("a date in the result is out of range: cast it to VARCHAR") from None


def inert(cell: Any) -> Any:
    """A cell that a spreadsheet will not run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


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
    return _quoted(_values(column))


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


def _csv(rows: Any) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(inert, row) for row in rows)
    return text.getvalue()


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Decimal):
        return int(value) if value.as_tuple().exponent == 0 else float(value)
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list) or type(value) is tuple:
        return [_plain(item) for item in value]
    return value if value is None or isinstance(value, str | int) else str(value)


def cells(column: pa.ChunkedArray) -> list[str]:
    """A column's values as people read them."""
    return _as_texts(_values(column), pa.types.is_floating(column.type))


def _as_texts(values: list[Any], are_floats: bool) -> list[str]:
    if not are_floats:
        return ["" if value is None else _printable(_listed(value)) for value in values]
    style = _number_style([abs(value) for value in values if value is not None and math.isfinite(value)])
    return ["" if value is None else format(value, style) for value in values]


def _number_style(magnitudes: list[float]) -> str:
    """One format for a whole column, with about four significant digits of its largest value."""
    largest = max(magnitudes, default=0.0)
    smallest = min(filter(None, magnitudes), default=0.0)
    spans_decades = smallest < 1 and smallest < largest / 1e5  # fixed decimals would show the smallest as 0
    if largest >= 1e15 or 0 < largest < 1e-4 or spans_decades:
        return ".4g"
    most_decimals = max(0, 4 - math.ceil(math.log10(largest))) if largest else 0
    # No more decimals than the values have, so that ids and coordinates read as they were typed.
    for decimals in range(most_decimals):
        if all(round(value, decimals) == value for value in magnitudes):
            return f".{decimals}f"
    return f".{max(most_decimals, 2) + (largest == 1)}f"


def _listed(value: Any) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)


def _printable(text: str) -> str:
    """Users' text can neither break the layout nor steer the terminal."""
    text = text if len(text) <= _WIDEST_CELL else text[: _WIDEST_CELL - 1] + "…"
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)
