"""One table, saved in every ordinary way."""

import io
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lab_tables import cells, read, shares

from compsieve.store.errors import InputError, LimitError, NotFoundError
from compsieve.store.reading import ReadOptions, limits, read_library
from compsieve.store.reading.columns.roles import NO_READING
from compsieve.store.reading.formats import sources, workbooks

pytestmark = pytest.mark.usefixtures("flags")

CLEAN = "id,Ag,Pd,j (µA)\na1,25.5,74.5,-1.234\na2,50,50,\na3,0.1,99.9,1200.5\n"
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
HEADER, BODY = CLEAN.split("\n", 1)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


ROWS = [HEADER.split(","), ["a1", 25.5, 74.5, -1.234], ["a2", 50, "50", "#N/A"], ["a3", "0,1", 99.9, 1200.5]]
SAVED = {
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned": CLEAN.replace("j (µA)", '"j (µA)"').replace(",\n", ",NaN\n").replace(",", "   "),
    "fixed width": CLEAN.replace(",\n", ",NaN\n").replace(",", "   "),
    "worded units": f"{HEADER}\nname,-,-,µA\n{BODY}",
    "decimal commas": EUROPEAN,
    "quoted decimal commas": '"' + EUROPEAN.strip().replace(";", '","').replace("\n", '"\n"') + '"',
    "spaces before quotes": '"' + CLEAN.strip().replace(",", '", "').replace("\n", '"\n"') + '"',
    "thousands": EUROPEAN.replace("1200,5", "1.200,5"),
    "typeset": CLEAN.replace("-", "−").replace("1200", "1\u202f200"),
    "padded": CLEAN.replace(",", " , "),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "titles": 'Run 7, "second try"\nVoltage,20\n\n' + CLEAN,
    "long preamble": "".join(f"Setting {number},{number}\n" for number in range(80)) + CLEAN,
    "excel separator line": "sep=;\n" + EUROPEAN,
    "group names": ",Composition,,Result\n" + CLEAN,
    "merged header": "id,Composition,,j (µA)\n,Ag,Pd,\n" + BODY,
    "commented header": "# " + CLEAN,
    "units row": f"{HEADER}\n,at.%,at.%,\n{BODY}",
    "units and comments": f"{HEADER}\n,at.%,at.%,µA\n,EDX,EDX,at rest\n{BODY}",
    "blank rows": CLEAN.replace("a2", "\n  \n,,,\na2") + ",,,\n",
    "repeated header": CLEAN.replace("a2", HEADER + "\na2"),
    "statistics": CLEAN + "Mean,25.2,74.8,600\nStd. deviation,20,20,3\nSD,20,20,3\n",
    "row commented out": CLEAN.replace("a2", "# a0,1,99,5\na2"),
    "footnote": CLEAN + "\nAll elements analysed",
    "trailing separator": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "short row": CLEAN.replace("50,\n", "50\n"),
    "percent cells": "id,Ag,Pd,j (µA)\na1,25.5%,74.5%,-1.234\na2,50%,50%,--\na3,0.1%,99.9%,1200.5\n",
    "workbook": workbook(Data=ROWS),
    "workbook with a cover": workbook(Cover=[["Run 7"], ["By", "the lab"]], Data=[["Title"], [], *ROWS]),
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-32", "cp1252")},
    # Saved by LibreOffice 7.4: a cover sheet, a hidden sheet, then a title over a table with formulas and #DIV/0!.
    **{kind: (Path(__file__).parent / "workbooks" / f"book.{kind}").read_bytes() for kind in ("xls", "ods")},
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_library(way):
    library, clean = read(SAVED[way]).library, read(CLEAN).library
    assert shares(library) == [{"Ag": 0.255, "Pd": 0.745}, {"Ag": 0.5, "Pd": 0.5}, {"Ag": 0.001, "Pd": 0.999}]
    assert cells(library, "j (µA)") == [-1.234, None, 1200.5]
    assert library.digest == clean.digest


def test_tables_in_memory_and_parquet_match_the_file():
    frame = pd.read_csv(io.StringIO(CLEAN))
    digest = read(CLEAN).library.digest
    assert read_library(frame, "lab").library.digest == digest
    assert read_library(frame.astype(object).fillna("n/a"), "lab").library.digest == digest
    assert read_library(pa.table(frame), "lab").library.digest == digest
    assert read(frame.to_parquet()).library.digest == digest


def test_a_meaningful_index_is_the_id():
    frame = pd.DataFrame({"Ag": [1, 2], "Pd": [3, 2], "when": pd.to_datetime(["2024-01-01", None]), "tags": [[1], []]})
    assert read_library(frame, "lab").library.id_column is None
    for index, header in ((pd.Index(["a", "b"]), "index"), (pd.Index([7, 9], name="film"), "film")):
        library = read_library(frame.set_axis(index), "lab").library
        assert (library.id_column, cells(library, header), library.metrics) == (header, list(map(str, index)), ())
    assert read_library(frame.set_index("Ag"), "lab").library.elements == ("Ag", "Pd")


FILMS = pd.DataFrame({"formula": ["AgPd", "AgPd3", "Ag3Pd"], "j": [0.5, 0.2, 0.9]})


@pytest.mark.parametrize(
    ("frame", "ids"),
    [
        (FILMS.set_axis(pd.RangeIndex(101, 104, name="film")), ["101", "102", "103"]),
        (FILMS.set_axis(pd.Index([7, 3, 9], name="film")), ["7", "3", "9"]),
        (FILMS.assign(film=[7, 3, 9]).set_index("film", drop=False), ["7", "3", "9"]),
        (FILMS.set_axis(["a", "b", "c"]), ["a", "b", "c"]),
        (FILMS.sort_values("j"), ["1", "0", "2"]),
        (FILMS.iloc[1:], ["1", "2"]),
        (FILMS.set_axis([0, 1, 2]), None),
    ],
)
def test_a_parquet_file_has_the_index_of_its_frame(frame, ids):
    library = read(frame.to_parquet()).library
    assert (library.id_column and cells(library, library.id_column), library.metrics) == (ids, ("j",))
    assert library.digest == read_library(frame, "lab").library.digest


def test_stale_or_foreign_metadata_gives_no_ids():
    table = pa.table(FILMS.set_axis(pd.RangeIndex(101, 104, name="film")))
    assert read_library(table.sort_by("j"), "lab").library.id_column is None
    assert read_library(table.replace_schema_metadata({"pandas": "[1"}), "lab").library.metrics == ("j",)


@given(
    st.lists(
        st.floats(allow_nan=False, allow_infinity=False).filter(lambda x: x not in NO_READING), min_size=1, max_size=5
    ),
    st.sampled_from(".,"),
)
def test_numbers_are_read_exactly(values, mark):
    text = "Ag;Pd;j\n" + "".join(f"0.25;0.75;{value!r}\n" for value in values)
    assert cells(read(text.replace(".", mark)).library, "j") == values


def test_an_open_decimal_mark_is_asked_about():
    text = "Ag;Pd;counts\n25;75;1,234\n50;50;2,500\n"
    with pytest.raises(InputError, match=r'row 1, column "counts": "1,234".*--decimal'):
        read(text)
    assert cells(read(text, decimal=",").library, "counts") == [1.234, 2.5]
    assert cells(read(text, decimal=".").library, "counts") == [1234, 2500]


def test_thousands_that_the_other_columns_settle_are_reported():
    reading = read("Ag;Pd;counts\n25,5;74,5;1.234\n50;50;900\n")
    assert cells(reading.library, "counts") == [1234, 900]
    assert "thousands" in reading.warnings[0]


@pytest.mark.parametrize(
    ("text", "mark"),
    [
        ("j,Ag,Pd\n1.125,1,1\n2.500,1,2", ","),
        ("j;Ag;Pd\n1.125;1;1\n2.5;1;2", ","),
        ("j;Ag;Pd\n1,125;1;1\n2,5;1;2", "."),
    ],
)
def test_a_decimal_mark_meant_for_another_file_makes_no_thousands(text, mark):
    assert cells(read(text, decimal=mark).library, "j") == [1.125, 2.5]


def test_a_column_shows_its_own_mark_in_a_file_that_has_both():
    assert cells(read("Ag;Pd;t;n\n2,5;7,5;0.5;1.234\n5;5;0.25;1.500,5").library, "n") == [1234, 1500.5]


def test_ids_that_start_with_a_hash_are_no_comments():
    data = workbook(Data=[["id", "Ag", "Pd"], ["# 1", 1, 99], ["# 2", 50, 50]])
    assert cells(read(data).library, "id") == ["# 1", "# 2"]


@pytest.mark.parametrize(
    ("word", "encoding"), [("Å", "cp1252"), ("± é", "cp1252"), ("−1 V", "utf-8"), ("Ток", "utf-8")]
)
def test_a_table_need_not_look_like_prose(word, encoding):
    text = f"Ag,Pd,{word}\n" + "".join(f"{n},{100 - n},{word}{n * 1.37:.3f}\n" for n in range(400))
    assert list(read(text.encode(encoding)).library.columns) == [word]


@pytest.mark.parametrize(
    ("header", "encoding"),
    [
        ("Твердость", "cp1251"),
        ("U (мВ)", "cp1251"),
        ("U (В)", "cp1251"),
        ("电流", "gbk"),
        ("温度", "shift_jis"),
        ("전류", "cp949"),
    ],
)
def test_another_script_is_not_garbled(header, encoding):
    data = f"Ag,Pd,{header}\n1,99,0.5\n".encode(encoding)
    with pytest.raises(InputError, match="--encoding"):
        read(data)
    assert read(data, encoding=encoding).library.metrics == (header,)


@pytest.mark.parametrize(
    "header", ["Größe (µm²)", "Härte ±", "Å³ per µg", "T à 20 °C", "Concentração", "Übergang", "Ø"]
)
def test_western_headers_need_no_option(header):
    assert read(f"Ag,Pd,{header}\n1,99,0.5\n".encode("cp1252")).library.metrics == (header,)


def test_a_damaged_xls_is_refused_with_a_message():
    data = bytearray(SAVED["xls"])
    data[4947] = 0  # makes calamine 0.12 panic
    with pytest.raises(InputError, match="cannot be opened as a workbook"):
        read(bytes(data))


def test_a_column_that_arrow_cannot_hold_is_named():
    with pytest.raises(InputError, match='column "Ag" is of type Sparse'):
        read_library(pd.DataFrame({"Ag": pd.arrays.SparseArray([1.0, 0]), "Pd": [1, 2]}), "lab")


def test_other_scripts():
    assert len(read(CLEAN.encode("utf-16-le"), encoding="utf-16-le").library) == 3
    assert read("Ag,Pd,Ток\n1,99,0.5\r\n").library.metrics == ("Ток",)
    assert read("Ag,Pd,电流\n1,1,2\n".encode("gbk"), encoding="gbk").library.metrics == ("电流",)


def test_sheets_are_chosen_by_name_or_number():
    data = workbook(First=ROWS, Second=[["Ni", "Fe"], [1, 1]])
    assert '--sheet chooses among the others: "Second"' in read(data).warnings[0]
    assert read(data, sheet="second").library.elements == read(data, sheet=2).library.elements == ("Ni", "Fe")
    with pytest.raises(NotFoundError, match='"First", "Second"'):
        read(data, sheet="Third")


def test_a_cover_sheet_and_a_chart_do_not_hide_a_single_column_of_numbers():
    cover = [["Prices"], ["version", 2], ["by", "the lab"], ["for", "alloys"]]
    book = openpyxl.load_workbook(io.BytesIO(workbook(Cover=cover, Data=[["element", "price"], ["Ag", 1], ["Pd", 30]])))
    book.create_chartsheet("Chart", 0).add_chart(openpyxl.chart.BarChart())
    book.save(file := io.BytesIO())
    assert workbooks.read_workbook("prices", file.getvalue(), None).sheet == "Data"
    assert workbooks.visible_sheets("prices", file.getvalue()) == ["Cover", "Data"]


@pytest.mark.parametrize("error", ["#DIV/0!", "#NULL!", "#SPILL!", "#WERT!"])
def test_a_sheets_error_is_a_missing_value(error):
    for data in (f"Ag,Pd,j\n1,1,5\n1,2,{error}\n", workbook(Data=[["Ag", "Pd", "j"], [1, 1, 5], [1, 2, error]])):
        assert cells(read(data).library, "j") == [5, None]


def test_a_cell_in_the_far_corner_is_refused_and_does_not_end_the_process():
    book = openpyxl.load_workbook(io.BytesIO(workbook(Data=ROWS)))
    book["Data"]["XFD1048576"] = 1
    book.save(file := io.BytesIO())
    with pytest.raises(InputError, match="limit"):
        read(file.getvalue())


@pytest.mark.parametrize("first", ["Ag50Pd50", "BN", "Pt"])
def test_a_list_of_formulas_needs_no_header(first):
    headed = shares(read(f"formula\n{first}\nFe2O3\nSnSe\n").library)
    for data in (f"{first}\r\nFe2O3\r\nSnSe", workbook(Data=[[first], ["Fe2O3"], ["SnSe"]])):
        assert shares(read(data).library) == headed
    assert len(headed) == 3


def test_a_second_table_is_not_dropped_silently():
    assert "above the header" in read("Ag,Pd\n1,1\n2,1\n\nid,Ag,Pd\na,1,2\nb,1,3\nc,1,4\nd,1,5\n").warnings[0]


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        ("", {}, "is empty"),
        (" \n,,\n", {}, "is empty"),
        ("Ag,Pd\n", {}, "no data rows"),
        ("0.5,0.5\n0.2,0.8\n", {}, "no header row"),
        ("Ag50Pd50,1\nAg25Pd75,2\n", {}, "no header row"),
        ("Ag,Pd\n0,5,0,5\n", {}, "row 1: 4 cells under 2 headers"),
        ("Ag Pd j\n1 2 3\n1 2 3\n2 3\n1 2 3\n", {}, "row 3: 2 cells under 3 headers"),
        ('Ag,Pd,note\n1,1,fine\n1,2,"never closed\n1,3,lost\n', {}, "row 2: a quote"),
        (b"\x1f\x8b\x08\x00\x00\x00\x81\x8d\x00", {}, "not text"),
        (CLEAN.encode("utf-16-le"), {}, "--encoding utf-16-le"),
        (b"PK\x03\x04 cut short", {}, "cannot be opened as a workbook"),
        (b"PAR1\x15 cut short", {}, "cannot be read as Parquet"),
        (CLEAN, {"encoding": "ascii"}, "--encoding ascii"),
        (CLEAN, {"encoding": "klingon"}, "--encoding klingon"),
        (CLEAN, {"decimal": ";"}, "--decimal takes"),
    ],
)
def test_unreadable_files_name_the_cause(data, options, cause):
    with pytest.raises(InputError, match=cause):
        read(data, **options)


def test_paths_that_are_not_files(tmp_path):
    with pytest.raises(NotFoundError, match="no such file"):
        read_library(tmp_path / "absent.csv", "lab")
    with pytest.raises(InputError, match="cannot be read"):
        read_library(tmp_path, "lab", ReadOptions())


def test_limits(tmp_path, monkeypatch):
    with pytest.raises(LimitError, match="columns"):
        read(",".join(f"c{number}" for number in range(limits.COLUMNS + 1)) + "\n")
    with pytest.raises(LimitError, match="columns"):
        read_library(pd.DataFrame(np.ones((1, limits.COLUMNS + 1))), "lab")
    monkeypatch.setattr(sources, "FILE_BYTES", 10)
    (path := tmp_path / "large.csv").write_text(CLEAN)
    with pytest.raises(LimitError, match="10 bytes"):
        read_library(path, "lab")


def test_a_workbook_is_measured_unpacked(monkeypatch):
    monkeypatch.setattr(workbooks, "WORKBOOK_BYTES", 100_000)
    with zipfile.ZipFile(file := io.BytesIO(workbook(Data=ROWS)), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", " " * 100_000)
    with pytest.raises(LimitError, match="unpacked"):
        read(file.getvalue())


def test_a_clean_file_needs_no_heavy_import():
    script = (
        "import sys; from compsieve.store.reading import Upload, read_library\n"
        "for data in b'id,Ag,Pd,j\\n1,1,2,\\n2,0,0,3', b'formula\\nAg2Pd': read_library(Upload('a', data), 'a')\n"
        "print(*{'duckdb', 'scipy', 'periodictable'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.strip() == b""
