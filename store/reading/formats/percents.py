"""Which cells of a workbook are shown in percent. A cell that shows 92% holds 0.92, and calamine gives only that."""

import io
import re
import zipfile
from collections.abc import Iterator
from xml.etree import ElementTree

from . import xlsb

Place = tuple[int, int]
"""A row and a column, from 0."""

_BUILT_IN_PERCENT = {"9", "10"}  # the numbers of the formats 0% and 0.00%
_ODS_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_ODS_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"


def percent_cells(data: bytes, sheet: str, last: Place) -> set[Place]:
    """The places in a sheet, up to its `last` cell, whose numbers are shown times 100."""
    if not data.startswith(b"PK"):
        return set(_in_xls(data, sheet))
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "xl/styles.xml" in archive.namelist():
            return set(_in_xlsx(archive, sheet))
        if "xl/styles.bin" in archive.namelist():
            return set(_in_xlsb(archive, sheet))
        if "content.xml" in archive.namelist():
            return set(_in_ods(archive.read("content.xml"), sheet, last))
    return set()


def _is_percent(number_format: str) -> bool:
    """Whether a format multiplies by 100. A percent sign in quotes or after a backslash is only a label."""
    return "%" in re.sub(r'"[^"]*"|[\\_*].|\[[^\]]*\]', "", number_format)


def _in_xlsx(archive: zipfile.ZipFile, sheet: str) -> Iterator[Place]:
    styles = _percent_styles(ElementTree.fromstring(archive.read("xl/styles.xml")))
    if not styles:
        return
    row = -1
    with archive.open(_sheet_part(archive, sheet)) as part:
        for _, node in ElementTree.iterparse(part):
            if not node.tag.endswith("}row"):
                continue
            row = int(node.get("r", row + 2)) - 1
            column = -1
            for cell in node:
                column = _column_number(cell.get("r", "")) if cell.get("r") else column + 1
                if cell.get("s", "0") in styles:
                    yield row, column
            node.clear()


def _percent_styles(styles: ElementTree.Element) -> set[str]:
    """The numbers of the cell styles that show percent."""
    custom = styles.findall("{*}numFmts/{*}numFmt")
    formats = _BUILT_IN_PERCENT | {each.get("numFmtId") for each in custom if _is_percent(each.get("formatCode", ""))}
    cell_styles = styles.findall("{*}cellXfs/{*}xf")
    return {str(number) for number, style in enumerate(cell_styles) if style.get("numFmtId") in formats}


def _sheet_part(archive: zipfile.ZipFile, sheet: str) -> str:
    """The file in the archive that holds a sheet's cells."""
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).findall("{*}sheets/{*}sheet")
    attributes = {each.get("name"): each.attrib for each in sheets}[sheet]
    link = {name.rpartition("}")[2]: value for name, value in attributes.items()}["id"]
    return _linked_part(archive.read("xl/_rels/workbook.xml.rels"), link)


def _linked_part(relationships: bytes, link: str) -> str:
    """The file in the archive to which one of the workbook's relationships leads."""
    target = {each.get("Id"): each.attrib["Target"] for each in ElementTree.fromstring(relationships)}[link]
    return "xl/" + target.removeprefix("/").removeprefix("xl/")


def _column_number(reference: str) -> int:
    """0 for `A7`, and 26 for `AA7`."""
    number = 0
    for letter in reference.rstrip("0123456789").upper():
        number = 26 * number + ord(letter) - ord("A") + 1
    return number - 1


def _in_xlsb(archive: zipfile.ZipFile, sheet: str) -> Iterator[Place]:
    styles_part = archive.read("xl/styles.bin")
    custom = {str(number) for number, code in xlsb.custom_formats(styles_part).items() if _is_percent(code)}
    formats = _BUILT_IN_PERCENT | custom
    styles = {style for style, number in enumerate(xlsb.style_formats(styles_part)) if str(number) in formats}
    if not styles:
        return
    link = xlsb.sheet_links(archive.read("xl/workbook.bin"))[sheet]
    cells = archive.read(_linked_part(archive.read("xl/_rels/workbook.bin.rels"), link))
    yield from ((row, column) for row, column, style in xlsb.number_cells(cells) if style in styles)


def _in_ods(content: bytes, sheet: str, last: Place) -> Iterator[Place]:
    if b'"percentage"' not in content:
        return
    tables = ElementTree.fromstring(content).iter(f"{_ODS_TABLE}table")
    table = {each.get(f"{_ODS_TABLE}name"): each for each in tables}[sheet]
    top = 0
    for row in table.iter(f"{_ODS_TABLE}table-row"):
        bottom = min(top + int(row.get(f"{_ODS_TABLE}number-rows-repeated", 1)), last[0] + 1)
        left = 0
        for cell in row:
            right = min(left + int(cell.get(f"{_ODS_TABLE}number-columns-repeated", 1)), last[1] + 1)
            if cell.get(_ODS_TYPE) == "percentage":
                yield from ((down, across) for down in range(top, bottom) for across in range(left, right))
            left = right
        top = bottom


def _in_xls(data: bytes, sheet: str) -> Iterator[Place]:
    import xlrd

    book = xlrd.open_workbook(file_contents=data, formatting_info=True, on_demand=True, logfile=io.StringIO())
    formats = {key for key, each in book.format_map.items() if _is_percent(each.format_str or "")}
    styles = {style.xf_index for style in book.xf_list if style.format_key in formats}
    cells = book.sheet_by_name(sheet)
    for row in range(cells.nrows):
        yield from ((row, column) for column in range(cells.ncols) if cells.cell_xf_index(row, column) in styles)
