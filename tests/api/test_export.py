import shutil

import duckdb
import openpyxl
import pandas as pd
import pytest

from compsieve.api import InputError

BEST = "SELECT min(value) FROM selections JOIN measurements USING (library, row)"
FRONT = """
WITH plane AS (
    SELECT row, max(similarity) FILTER (concept = 'conductivity') AS a,
        max(similarity) FILTER (concept = 'dielectric') AS b
    FROM similarities GROUP BY row
) SELECT list(row ORDER BY row) FROM dual_front(plane, a, b)"""


@pytest.mark.parametrize("name", ["it's.duckdb", "folder"])
def test_plain_duckdb_opens_an_export_without_the_workspace(name, workspace, wafer, toy, tmp_path, monkeypatch):
    screen = workspace.screen(wafer, model="toy", mode="prompt")
    workspace.embed(["another project's secret"], model="toy")
    views = set(workspace.sql("SHOW TABLES").name)
    target = workspace.export(tmp_path / name)
    shutil.rmtree(workspace.files.path)
    if target.is_dir():
        monkeypatch.chdir(target)
        connection = duckdb.connect().execute((target / "load.sql").read_text())
    else:
        connection = duckdb.connect(target, read_only=True)
    assert {name for (name,) in connection.sql("SHOW TABLES").fetchall()} == views
    assert connection.sql(BEST).fetchall() == [(screen.evaluation.best_selected,)]
    assert connection.sql(FRONT).fetchall() == [(screen.rows,)]
    assert connection.sql("SELECT count(*) FROM vectors").fetchall() == [(60 + 2,)]


def test_selections_keep_the_users_columns_and_run_no_formula(workspace, run, tmp_path):
    workspace.screen(pd.DataFrame({"Ag": [1, 3], "Pd": [3, 1], "=note": ["=1+1", "{=A1}"], "R": [-1.5, None]}))
    workspace.screen(pd.DataFrame({"Ag": [1, 3], "Pt": [3, 1], "=note": [1.0, 2.0]}))
    assert run("export", "-o", tmp_path / "a.xlsx").status == run("export", "-o", tmp_path / "a.csv").status == 0
    first, _ = openpyxl.load_workbook(tmp_path / "a.xlsx").worksheets
    cells = {column[0].value: column for column in first.columns}
    assert [(cell.value, cell.data_type) for cell in cells["=note"]] == [("=note", "s"), ("=1+1", "s"), ("{=A1}", "s")]
    assert [cell.value for cell in cells["R"]] == ["R", -1.5, None]
    table = pd.read_csv(tmp_path / "a.csv")
    assert (table["'=note"].tolist(), table.R[0]) == (["'=1+1", "{=A1}", "1", "2"], -1.5)


@pytest.mark.parametrize("own_file", ["notes.txt", "my_analysis.parquet"])
def test_an_export_replaces_only_an_export_and_only_when_told(own_file, workspace, wafer, tmp_path):
    workspace.screen(wafer)
    workspace.export(tmp_path / "out")
    with pytest.raises(InputError, match="overwrite"):
        workspace.export(tmp_path / "out")
    workspace.export(tmp_path / "out", overwrite=True)
    (tmp_path / "out" / own_file).write_text("mine")
    with pytest.raises(InputError, match="not an export's"):
        workspace.export(tmp_path / "out", overwrite=True)
