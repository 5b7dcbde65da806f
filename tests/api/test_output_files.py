import base64
import codecs
import csv
import io
import re
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from literature_server import LiteratureServer

from compsieve.api.results.printed import cells
from compsieve.api.results.spreadsheets import csv_chunks

TYPED = "row,R\n1,0.5\n"
METRIC = "ρ (µΩ·cm²)"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "out").mkdir()
    monkeypatch.chdir(tmp_path / "out")
    return tmp_path / "out"


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (["sql", "SELECT 1"], "batch.csv"),
        (["sql", "SELECT 1"], "batch.xlsx"),
        (["sql", "SELECT 1"], "notes.txt"),
        (["sql", "SELECT 1", "--format", "csv"], "notes"),
        (["screen", "wafer", "--format", "json"], "batch.csv"),
        (["models"], "notes.json"),
        (["cache", "stats"], "batch.csv"),
        (["export", "--overwrite"], "batch.csv"),
        (["export", "--overwrite"], "batch.xlsx"),
        (["report"], "notes.html"),
        (["figure", "plane"], "edited.svg"),
        (["figure", "plane"], "thesis.pdf"),
    ],
)
def test_no_output_destroys_what_was_typed(command, name, run, workspace, wafer, folder, monkeypatch):
    monkeypatch.setattr("compsieve.api.report.sections._screen_figures", lambda stores, screen: [])
    workspace.screen(wafer)
    file = folder / name
    file.write_text(TYPED)
    ran = run(*command, "-o", name)
    kept = file.with_stem(f"{file.stem}.old1")
    assert ran.status == 0, ran.err
    assert kept.read_text() == TYPED and kept.name in ran.err
    assert file.read_bytes() != kept.read_bytes()


def test_a_fetch_leaves_other_text_alone(run, folder):
    (folder / "notes.jsonl").write_text(TYPED)
    with LiteratureServer() as server:
        refused = run("corpus", "fetch", "arxiv", "alloy", "--url", server.url, "-o", "notes.jsonl")
    assert "fetch into another file" in refused.err
    assert (folder / "notes.jsonl").read_text() == TYPED


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_each_different_file_is_kept_once(ending, run, folder):
    for number in (1, 1, 2, 2, 3):
        assert run("sql", f"SELECT {number}", "-o", f"a.{ending}").status == 0
    assert set(names(folder)) == {f"a.{ending}", f"a.old1.{ending}", f"a.old2.{ending}"}


def test_our_own_pictures_and_reports_are_replaced(run, workspace, folder, monkeypatch):
    monkeypatch.setattr("compsieve.api.report.sections._screen_figures", lambda stores, screen: [])
    for budget in (2, 3):
        workspace.screen("Ag-Pd", budget=budget)
        for command in ("figure plane -o a.png", "figure plane -o a.pdf", "report -o a.html"):
            assert run(*command.split()).status == 0
    assert names(folder) == ["a.html", "a.pdf", "a.png"]


@pytest.mark.parametrize("step", ["open", "replace"])
def test_a_file_that_excel_holds_gets_a_message_and_stays(step, run, folder, monkeypatch):
    file = folder / "batch.csv"
    file.write_text(TYPED)
    real = getattr(Path, step)

    def locked(path, *arguments, **keywords):
        if "batch.csv" in str((path, *arguments)):
            raise PermissionError(13, "Permission denied")
        return real(path, *arguments, **keywords)

    with monkeypatch.context() as patch:
        patch.setattr(Path, step, locked)
        refused = run("sql", "SELECT 12345", "-o", file)
    assert refused.status == 2 and "open in Excel" in refused.err
    assert names(folder) == ["batch.csv"] and file.read_text() == TYPED


def test_csv_files_tell_excel_their_encoding_and_come_back_with_the_same_metric(run, workspace, folder, monkeypatch):
    monkeypatch.setattr("compsieve.api.report.sections._screen_figures", lambda stores, screen: [])
    rows = [{"Ag": x, "Pd": 10 - x, METRIC: x + 0.5 if x < 4 else None} for x in range(10)]
    metrics = workspace.add(rows, name="film").metrics
    run("suggest", "film", "--metric", METRIC, "--goal", "min", "--batch", 2, "-o", "batch.csv")
    run("export", "-o", "export.csv")
    run("report", "-o", "report.html")
    attached = re.search(r'data:text/csv[^,]*,([^"]*)', Path("report.html").read_text(encoding="utf-8"))[1]
    for data in (Path("batch.csv").read_bytes(), Path("export.csv").read_bytes(), base64.b64decode(attached)):
        assert data.startswith(codecs.BOM_UTF8) and "ρ".encode() in data

    batch = pd.read_csv("batch.csv")
    (column,) = [name for name in batch if name.startswith("ρ")]
    batch.assign(**{column: [7.0, 8.0]}).to_csv("batch.csv", index=False, encoding="utf-8-sig")
    assert workspace.add("film", measurements="batch.csv").metrics == metrics
    assert len(workspace.sql("FROM measurements")) == 6


def test_a_csv_file_in_ascii_has_no_mark(run, folder):
    run("sql", "SELECT 1 AS n", "-o", "a.csv")
    assert (folder / "a.csv").read_bytes() == b"n\r\n1\r\n"


@given(st.lists(st.tuples(st.none() | st.floats(), st.none() | st.text('a,"\n 1'), st.none() | st.booleans())))
def test_csv_is_what_pythons_own_writer_gives(rows):
    schema = pa.schema({"number": pa.float64(), "text": pa.string(), "flag": pa.bool_()})
    table = pa.Table.from_pylist([dict(zip(schema.names, row, strict=True)) for row in rows], schema)
    for width in (1, 3):
        expected = io.StringIO()
        csv.writer(expected).writerows(row[:width] for row in [schema.names, *rows])
        assert "".join(csv_chunks(table.select(range(width)))) == expected.getvalue()


def test_a_printed_column_across_decades_shows_no_small_value_as_zero():
    assert cells(pa.chunked_array([[6e-9, 1.5, None]])) == ["6e-09", "1.5", ""]


def test_a_small_value_beside_a_large_one_is_printed_with_two_digits():
    assert cells(pa.chunked_array([[60.0413, -0.00152]])) == ["60.0413", "-0.0015"]


def test_rows_are_written_as_parquet(run, folder):
    assert run("sql", "SELECT '=A1' AS text, [1, 2] AS numbers", "-o", folder / "rows.parquet").status == 0
    assert pq.read_table(folder / "rows.parquet").to_pylist() == [{"text": "=A1", "numbers": [1, 2]}]


def test_parquet_holds_a_joins_repeated_names_and_intervals(run, folder):
    query = "SELECT 1 AS row, 2 AS row, INTERVAL 3 DAY AS waited"
    assert run("sql", query, "-o", folder / "rows.parquet").status == 0
    expected = [{"row": 1, "row_2": 2, "waited": "3 days, 0:00:00"}]
    assert pd.read_parquet(folder / "rows.parquet").to_dict("records") == expected
    assert run("sql", "SELECT [INTERVAL 3 DAY]", "-o", folder / "nested.parquet").status == 2
