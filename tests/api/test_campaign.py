"""Rounds of measurement, with the slips that people make."""

import pandas as pd
import pytest

from compsieve.api import InputError
from compsieve.api.wording import OUTDATED


def values(rows, measured):
    return pd.DataFrame({"row": rows, "R": measured})


def test_a_system_means_the_grid_that_the_batch_came_from(workspace):
    with pytest.raises(InputError, match="give the --step"):
        workspace.add("Ag-Pd-Pt", measurements=values([11], [1]))
    workspace.screen("Ag-Pd-Pt", step=10)
    assert workspace.add("Pt-Pd-Ag", measurements=values([11, 66], [1, 2])).library == "Ag-Pd-Pt_step10"
    assert workspace.sql("FROM measurements JOIN samples USING (library, row) ORDER BY row").formula.tolist() == [
        "Pd1",
        "Ag1",
    ]
    batch = workspace.suggest("Ag-Pd-Pt", metric="R", goal="min", batch=2)
    assert batch.library == "Ag-Pd-Pt_step10" and "predicted" in batch.to_frame()
    with pytest.raises(InputError, match='--learn-from "Ag-Pd-Pt_step10"'):
        workspace.suggest("Ag-Pd-Pt", step=20, metric="R", goal="min", batch=2)
    assert workspace.screen("Ag-Pd-Pt").library == "Ag-Pd-Pt_step5"
    with pytest.raises(InputError, match="could mean Ag-Pd-Pt_step10 or Ag-Pd-Pt_step5"):
        workspace.add("Ag-Pd-Pt", measurements=values([12], [1]))


def test_measurements_follow_a_changed_file_on_request(workspace, wafer):
    pd.read_csv(wafer).drop(columns="Current_at_850mV").to_csv(wafer, index=False)
    workspace.add(wafer, measurements=values([1, 2, 3], ["1", "2", "failed"]))
    workspace.add("wafer", measurements=values([1], [3]), remeasured="repeat")
    pd.read_csv(wafer)[::-1].to_csv(wafer, index=False)
    assert "joins them again" in workspace.add(wafer).notes[1]
    old = workspace.libraries().library[0]
    with pytest.raises(InputError, match=f'--learn-from "{old}"'):
        workspace.suggest(wafer, metric="R", goal="min", batch=2)
    assert workspace.add("wafer", measurements=old).metrics == ("R",)
    found = workspace.sql(
        "SELECT id, row, value FROM measurements JOIN samples USING (library, row) WHERE library = 'wafer'"
    )
    assert sorted(found.values.tolist()) == [["s1", 60, 2], ["s2", 59, 2]]
    assert 58 not in workspace.suggest("wafer", metric="R", goal="min", batch=57).rows


def test_repeats_count_in_evaluations_as_in_sql(workspace, wafer):
    workspace.add(wafer, measurements=values(range(1, 61), range(1, 61)))
    workspace.add("wafer", measurements=values([1], [100]), remeasured="repeat")
    assert workspace.screen("wafer", metric="R", goal="min").evaluation.best == 2
    assert workspace.sql("FROM measurements WHERE metric = 'R' AND row = 1").value.tolist() == [50.5]


def test_a_suggestion_remembers_its_target_and_knows_when_it_is_outdated(run, workspace, wafer):
    workspace.add(wafer, measurements=values([1, 2, 3], [1, 20, 3]))
    first = workspace.suggest("wafer", metric="R", goal="max", batch=2)
    assert OUTDATED not in workspace.recorded(first.id).notes
    workspace.add("wafer", measurements=values([2], [2]), remeasured="replace")
    assert OUTDATED in workspace.recorded(first.id).notes
    assert "3 values of R in wafer. The best so far, by max, is 3 (row 3)" in run("suggest", "wafer", "--batch", 2).err


def test_earlier_predictions_are_held_to_the_measurements(workspace, wafer, tmp_path):
    workspace.add(wafer, measurements=values([1, 2, 3], [1, 2, 3]))
    batch = workspace.suggest("wafer", metric="R", goal="max", batch=4).to_frame()[:3]
    workspace.add("wafer", measurements=values(batch.row, batch.predicted + batch.uncertainty * [0.5, -1.5, 3]))
    assert "Out of date" in workspace.report(tmp_path / "report.html").read_text()
    verdict = "3 can be checked: 1 came within one uncertainty of the measurement and 2 within two"
    assert verdict in workspace.suggest("wafer", batch=2, pending=[60]).to_json()["reading"]
    page = workspace.report(tmp_path / "report.html").read_text()
    assert verdict in page and "Out of date" not in page and "pending=[60]" in page


def test_pending_samples_may_be_named_by_id(workspace, wafer):
    workspace.add(wafer, measurements=values([1, 2], [1, 2]))
    assert not {5, 7} & set(workspace.suggest("wafer", metric="R", goal="max", batch=56, pending="s5, s7").rows)
    with pytest.raises(InputError, match='"s99" is pending'):
        workspace.suggest("wafer", batch=2, pending="s5,s99")


def test_bare_substrate_is_never_picked(workspace):
    rows = [{"Ag": 4 * n, "Pd": 40 - 4 * n, "Si": 60} for n in range(2, 9)] + [{"Ag": 1, "Pd": 0, "Si": 99}]
    assert sorted(workspace.screen(rows, exclude="Si", budget=7).rows) == [1, 2, 3, 4, 5, 6, 7]


def test_a_sheet_beside_a_text_file_is_the_measurements(workspace, wafer, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        values([1, 2], [1, 1]).to_excel(book, sheet_name="old", index=False)
        values([1, 2], [2, 2]).to_excel(book, sheet_name="new", index=False)
    workspace.add(wafer, measurements=tmp_path / "book.xlsx", sheet="new")
    assert workspace.sql("FROM measurements WHERE metric = 'R'").value.tolist() == [2, 2]


def test_slips_on_the_command_line_name_the_way_out(run, wafer):
    assert "no workspace at" in run("sql", "FROM screens").err
    assert "the workspace is empty" in run("suggest", "wafer", "--batch", 2).err
    assert "goes before the command" in run("add", wafer, "--workspace", "elsewhere").err
    run("add", wafer)
    assert "put --measurements before it" in run("add", "wafer", wafer).err
