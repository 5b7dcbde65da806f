"""Cells that say more than a number: bounds, errors and percent."""

import io
import struct
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from lab_tables import upload

from compsieve.store.reading import ReadOptions
from compsieve.store.reading.formats.sources import read_table

NAN = float("nan")
XLS = (Path(__file__).parent / "workbooks" / "percent.xls").read_bytes()  # written with xlwt


def table_of(data):
    return read_table(upload(data), ReadOptions())


@pytest.mark.parametrize(
    ("cell", "value", "bound", "error"),
    [
        ("<1E-9", 1e-9, -1, NAN),
        ("> 5", 5, 1, NAN),
        ("≤0.2", 0.2, -1, NAN),
        (">= -3", -3, 1, NAN),
        ("~5", 5, 0, NAN),
        ("410 ± 12", 410, 0, 12),
        ("410\u2009±\u00a012", 410, 0, 12),
        ("410+/-12", 410, 0, 12),
        ("410+-12", 410, 0, 12),
        ("410 (± 12)", 410, 0, 12),
        ("400 ± 5%", 400, 0, 20),
        ("1.23(4)", 1.23, 0, 0.04),
        ("12.3(12)", 12.3, 0, 1.2),
        ("410(12)", 410, 0, 12),
        ("1.2(3)e-3", 1.2e-3, 0, 3e-4),
        ("(4.1 ± 0.2)E-3", 4.1e-3, 0, 2e-4),
        ("2e-4 ± 1e-5", 2e-4, 0, 1e-5),
        ("1.5 × 10⁻³", 1.5e-3, 0, NAN),
        ("<2x10^-8", 2e-8, -1, NAN),
    ],
)
def test_a_qualified_number_keeps_its_column_numeric(cell, value, bound, error):
    table = table_of(f"id;H\na;7\nb;{cell}\nc;\n")
    table.keep_rows(np.array([False, True, True]))
    assert table.columns["H"].to_pylist() == [value, None]
    assert list(table.bounds.get("H", [0, 0])) == [bound, 0]
    np.testing.assert_allclose(table.errors.get("H", [NAN, NAN]), [error, NAN])
    assert ("H" in table.bounds, "H" in table.errors) == (bound != 0, not np.isnan(error))


@pytest.mark.parametrize(
    ("cells", "values", "errors", "unit"),
    [
        ("92 ± 2%|40% ± 1%", [92, 40], [2, 1], "%"),
        ("9,5 ± 0,125 mV|4,25 mV", [9.5, 4.25], [0.125, NAN], "mV"),
        ("0|12(1) mV", [0, 12], [NAN, 1], "mV"),
    ],
)
def test_errors_share_the_unit_and_decimal_mark_of_their_values(cells, values, errors, unit):
    table = table_of("id;H\n" + "".join(f"a;{cell}\n" for cell in cells.split("|")))
    assert (table.columns["H"].to_pylist(), table.units["H"]) == (values, unit)
    np.testing.assert_allclose(table.errors["H"], errors)


@pytest.mark.parametrize("cell", ["(111)", "5-10", "12 (3)", "< LOD"])
def test_other_cells_are_not_taken_for_numbers(cell):
    assert cell in table_of(f"id;H\na;<7\nb;{cell}\nc;8\n").stray("H")


def xlsx(value, number_format):
    book = openpyxl.Workbook()
    book.active.title = "Cover"
    sheet = book.create_sheet("Data")
    for row, cells in enumerate([("id", "T", "FE"), ("a", 300, value), ("b", 310, 0)], start=3):
        for column, cell in enumerate(cells, start=26):
            sheet.cell(row, column, cell)
    sheet["AB4"].number_format = number_format
    book.save(file := io.BytesIO())
    return file.getvalue()


def ods():
    def cell(kind, value):
        attribute = "string-value" if kind == "string" else "value"
        return f'<table:table-cell office:value-type="{kind}" office:{attribute}="{value}"/>'

    gap = '<table:table-cell table:number-columns-repeated="2"/>'
    rows = [
        cell("string", "id") + cell("string", "T") + cell("string", "FE"),
        cell("string", "a") + cell("float", 300) + cell("percentage", 0.57),
        cell("string", "b") + cell("float", 310) + cell("percentage", 0),
    ]
    body = "".join(f"<table:table-row>{gap}{row}</table:table-row>" for row in rows)
    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="Data">'
            f"{body}</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    return file.getvalue()


def xlsb(number_format):
    """The least of a binary workbook. Format 9 is the built-in 0%, and 164 is this workbook's own."""

    def record(kind, *fields):
        body = b"".join(fields)
        return bytes([kind] if kind < 128 else [kind % 128 + 128, kind // 128]) + bytes([len(body)]) + body

    def text(value):
        return struct.pack("<I", len(value)) + value.encode("utf-16-le")

    def styles(begin, *formats):
        entries = b"".join(record(47, struct.pack("<HH12x", 0, each)) for each in formats)
        return record(begin, struct.pack("<I", len(formats))) + entries + record(begin + 1)

    cells = b""
    for row, values in enumerate([("id", "T", "FE"), ("a", 300, 0.57), ("b", 310, 0)], start=2):
        cells += record(0, struct.pack("<I13x", row))
        for column, value in enumerate(values, start=1):
            place = struct.pack("<II", column, column == 3)
            is_text = isinstance(value, str)
            cells += record(6, place, text(value)) if is_text else record(5, place, struct.pack("<d", value))
    formats = record(615, struct.pack("<I", 1)) + record(44, struct.pack("<H", 164), text("0.0%")) + record(616)
    parts = {
        "workbook.bin": record(156, bytes(8), text("rId1"), text("Data")) + record(144) + record(132),
        "_rels/workbook.bin.rels": '<Relationships><Relationship Id="rId1" Target="worksheets/a.bin"/></Relationships>',
        "styles.bin": formats + styles(626, 9) + styles(617, 0, number_format),
        "worksheets/a.bin": record(148, struct.pack("<4I", 2, 4, 1, 3)) + record(145) + cells + record(146),
    }
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in parts.items():
            archive.writestr(f"xl/{name}", content)
    return file.getvalue()


@pytest.mark.parametrize(
    "data",
    ["id,T,FE\na,300,57%\nb,310,0%\n", xlsx(0.57, "0%"), xlsx(0.57, "0.0 %"), ods(), XLS, xlsb(9), xlsb(164)],
    ids=range(7),
)
def test_percent_has_one_scale(data):
    table = table_of(data)
    assert (table.columns["FE"].to_pylist(), table.units["FE"]) == ([57, 0], "%")
    assert table.columns["T"].to_pylist() == [300, 310]


def test_a_percent_sign_that_is_only_a_label_does_not_scale():
    assert table_of(xlsx(57, '0.0"%"')).columns["FE"].to_pylist() == [57, 0]
