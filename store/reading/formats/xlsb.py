"""The records of a binary Excel workbook, as far as they tell how cells are formatted. The names are [MS-XLSB]'s."""

import io
import struct
from collections.abc import Iterator
from enum import IntEnum


class _Record(IntEnum):
    ROW_HEADER = 0
    CELL_RK = 2  # a number in four bytes
    CELL_REAL = 5
    FORMULA_NUMBER = 9
    FORMAT = 44
    STYLE = 47
    BUNDLE_SHEET = 156
    BEGIN_CELL_STYLES = 617
    END_CELL_STYLES = 618


def custom_formats(styles: bytes) -> dict[int, str]:
    """The workbook's own number formats, such as `0.0%`, by their numbers."""
    formats = {}
    for kind, body in _records(styles):
        if kind == _Record.FORMAT:
            (number,) = struct.unpack("<H", body.read(2))
            formats[number] = _read_text(body)
    return formats


def style_formats(styles: bytes) -> list[int]:
    """For each style that a cell can have, the number of its format."""
    numbers = []
    is_for_cells = False  # named styles have records of the same kind
    for kind, body in _records(styles):
        if kind in (_Record.BEGIN_CELL_STYLES, _Record.END_CELL_STYLES):
            is_for_cells = kind == _Record.BEGIN_CELL_STYLES
        elif kind == _Record.STYLE and is_for_cells:
            _parent, number = struct.unpack("<HH", body.read(4))
            numbers.append(number)
    return numbers


def sheet_links(workbook: bytes) -> dict[str, str]:
    """By each sheet's name, the id of the relationship that leads to its cells."""
    links = {}
    for kind, body in _records(workbook):
        if kind == _Record.BUNDLE_SHEET:
            body.seek(8)  # past its visibility and its number
            link = _read_text(body)
            links[_read_text(body)] = link
    return links


def number_cells(sheet: bytes) -> Iterator[tuple[int, int, int]]:
    """The row, the column and the style of each cell that holds a number."""
    row = 0
    for kind, body in _records(sheet):
        if kind == _Record.ROW_HEADER:
            (row,) = struct.unpack("<I", body.read(4))
        elif kind in (_Record.CELL_RK, _Record.CELL_REAL, _Record.FORMULA_NUMBER):
            column, style_and_flags = struct.unpack("<II", body.read(8))
            yield row, column, style_and_flags & 0xFFFFFF


def _records(part: bytes) -> Iterator[tuple[int, io.BytesIO]]:
    """The kind and the body of each record in one file of the workbook."""
    stream = io.BytesIO(part)
    while stream.tell() < len(part):
        kind = _read_varint(stream)
        size = _read_varint(stream)
        yield kind, io.BytesIO(stream.read(size))


def _read_varint(stream: io.BytesIO) -> int:
    """A number of up to four bytes, with seven bits in each. The eighth says that another byte follows."""
    number = 0
    for shift in (0, 7, 14, 21):
        (byte,) = stream.read(1)
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            break
    return number


def _read_text(body: io.BytesIO) -> str:
    (length,) = struct.unpack("<i", body.read(4))  # -1 for none
    return body.read(2 * max(length, 0)).decode("utf-16-le")
