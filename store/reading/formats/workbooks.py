"""Tables in workbooks: xlsx, xls, xlsb and ods."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from typing import TYPE_CHECKING

from compsieve.store.errors import InputError, NotFoundError
from compsieve.store.reading.cells import EITHER_MARK, is_number
from compsieve.store.reading.columns.headers import is_formula
from compsieve.store.reading.limits import WORKBOOK_BYTES, WORKBOOK_CELLS, check_limit, check_shape
from compsieve.store.reading.table import Table
from compsieve.store.wording import listing, option

from .delimited import from_rows
from .layout import HEAD_ROWS, Layout, find_layout
from .percents import Place, percent_cells

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

_SAVE_AS_CSV = "save the sheet as CSV"


@dataclass(frozen=True)
class _Sheet:
    name: str
    corner: Place
    """Where its cells start."""
    rows: list[list[str]]
    layout: Layout


def read_workbook(label: str, data: bytes, sheet: str | None) -> Table:
    """The named sheet, or else the first visible one that holds a table."""
    found, others = _chosen_sheet(label, data, sheet)
    sheet_label = f'{label}, sheet "{found.name}"' if others else label
    table = from_rows(sheet_label, found.layout, found.rows[found.layout.start :])
    table.sheet = found.name
    if others and not sheet:
        table.warn(f"only this sheet was read; {option('sheet')} chooses among the others: {listing(others)}")
    return table


def workbook_rows(label: str, data: bytes) -> list[list[str]]:
    """All cells of the first visible sheet that holds a table, for a caller that finds the header itself."""
    found, _ = _chosen_sheet(label, data, None)
    return found.rows


def visible_sheets(label: str, data: bytes) -> list[str]:
    with _opened(label, data) as (_, visible):
        return visible


@contextmanager
def _opened(label: str, data: bytes) -> Iterator[tuple["CalamineWorkbook", list[str]]]:
    """A workbook and its visible sheets. Damage that shows within the block is reported too."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        if zipfile.is_zipfile(io.BytesIO(data)):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                unpacked = sum(part.file_size for part in archive.infolist())
            check_limit(label, unpacked, WORKBOOK_BYTES, "bytes in an unpacked workbook", _SAVE_AS_CSV)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        worksheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]  # not charts
        yield book, [each.name for each in worksheets if each.visible == SheetVisibleEnum.Visible]
    except BaseException as error:
        # A damaged xls can make calamine panic, which arrives as a BaseException that cannot be imported.
        damage = (CalamineError, zipfile.BadZipFile, NotImplementedError, UnicodeDecodeError)
        if not isinstance(error, damage) and type(error).__name__ != "PanicException":
            raise
        raise InputError(f"{label} cannot be opened as a workbook ({error}): {_SAVE_AS_CSV}") from error


def _chosen_sheet(label: str, data: bytes, asked: str | None) -> tuple[_Sheet, list[str]]:
    """The sheet to read, and the names of the other visible ones."""
    with _opened(label, data) as (book, visible):
        names = [_named(label, book.sheet_names, str(asked))] if asked else visible
        found = _first_table(label, book, names)
    if found is None:
        raise InputError(f"{label} is empty" + (f' in sheet "{asked}"' if asked else ""))
    _show_percents(label, data, found)
    return found, [name for name in visible if name != found.name]


def _show_percents(label: str, data: bytes, sheet: _Sheet) -> None:
    """Write each number that the sheet shows in percent as it is shown: `92%` for 0.92."""
    top, left = sheet.corner
    height, width = len(sheet.rows), len(sheet.rows[0])
    try:
        places = percent_cells(data, sheet.name, (top + height - 1, left + width - 1))
    except Exception as error:  # what damage to XML, or to an xls, raises has no common base
        raise InputError(f"{label} has number formats that cannot be read ({error}): {_SAVE_AS_CSV}") from error
    for row, column in places:
        if 0 <= row - top < height and 0 <= column - left < width:
            cells = sheet.rows[row - top]
            if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?(e[-+][0-9]+)?", cells[column - left]):
                cells[column - left] = _text(float(Decimal(cells[column - left]).scaleb(2))) + "%"


def _first_table(label: str, book: "CalamineWorkbook", names: list[str]) -> _Sheet | None:
    """The first of these sheets that has formulas or several columns of numbers.

    Failing that, the first that has a column of numbers, as a list of prices has, or else the first that is not empty.
    """
    doubtful = []
    for name in names:
        corner, rows = _cells(label, book, name)
        if not any(map(any, rows[:HEAD_ROWS])):
            continue
        sheet = _Sheet(name, corner, rows, find_layout(rows[:HEAD_ROWS]))
        if len(sheet.layout.numeric) > 1 or any(map(is_formula, sheet.layout.headers)):
            return sheet
        doubtful.append(sheet)
    return max(doubtful, key=_has_column_of_numbers, default=None)


def _has_column_of_numbers(sheet: _Sheet) -> bool:
    """Whether most rows under the header have a number. A cover sheet may hold one or two, such as a version."""
    body = [row for row in sheet.rows[sheet.layout.start : HEAD_ROWS] if any(row)]
    return 2 * sum(any(map(is_number, row)) for row in body) > len(body)


def _named(label: str, names: list[str], sheet: str) -> str:
    """A sheet by its name, in any letter case, or by its 1-based number."""
    known = {str(number): name for number, name in enumerate(names, 1)}
    known |= {name.strip().casefold(): name for name in names}
    name = known.get(sheet.strip().casefold())
    if name is None:
        raise NotFoundError(f'{label} has no sheet "{sheet}": {option("sheet")} takes {listing(names)}')
    return name


def _cells(label: str, book: "CalamineWorkbook", name: str) -> tuple[Place, list[list[str]]]:
    """Where a sheet's cells start, and the cells."""
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    check_limit(label, sheet.height * sheet.width, WORKBOOK_CELLS, "cells in a sheet", _SAVE_AS_CSV)
    check_shape(label, sheet.height, sheet.width)
    return sheet.start or (0, 0), [[_text(value) for value in row] for row in sheet.to_python()]


def _text(value: object) -> str:
    """A cell as text that reads back to the same value, so that sheets and text files share one path."""
    if not isinstance(value, float):
        return str(value).strip()
    text = repr(value).removesuffix(".0")
    return text + "0" if re.fullmatch(EITHER_MARK, text) else text  # 1.2340 cannot be taken for thousands
