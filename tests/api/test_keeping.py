import json
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from compsieve.api import Workspace
from compsieve.api.inputs.screen_names import latest_screen
from compsieve.store.errors import NotFoundError, StoreError


def state(workspace):
    return {path: path.read_bytes() for path in workspace.files.path.rglob("*") if path.is_file()}


def reverse(path):
    header, *lines = path.read_text().splitlines()
    path.write_text("\n".join([header, *reversed(lines)]))


def test_adding_or_screening_again_changes_nothing(workspace, wafer):
    workspace.screen(wafer)
    before = state(workspace)
    workspace.add(wafer)
    Workspace().screen("wafer")
    assert state(workspace) == before


def test_parquet_and_csv_of_the_same_table_are_the_same_library(workspace, wafer):
    pd.read_csv(wafer).to_parquet(wafer.with_suffix(".parquet"))
    workspace.add(wafer)
    assert workspace.add(wafer.with_suffix(".parquet")).notes == ()
    assert len(workspace.libraries()) == 1


def test_new_data_under_a_name_moves_the_old_library_aside_with_its_screens(workspace, wafer):
    old = workspace.screen(wafer)
    reverse(wafer)
    new = workspace.screen(wafer)
    assert new.rows == sorted(61 - row for row in old.rows)
    query = "SELECT library, list_sort(list(id)) AS ids FROM selections JOIN samples USING (library, row) GROUP BY ALL"
    (current, ids), (renamed, same_ids) = workspace.sql(query + " ORDER BY library").values
    assert (current, list(ids)) == ("wafer", list(same_ids))
    assert renamed.startswith("wafer@")
    assert renamed in new.notes[0]
    assert workspace.screen(renamed).id == old.id


def test_old_data_that_comes_back_gets_its_name_and_screens_back(workspace, wafer):
    first = workspace.screen(wafer)
    for _ in range(2):
        reverse(wafer)
        workspace.add(wafer)
    assert len(workspace.libraries()) == 2
    assert workspace.sql("SELECT screen, library FROM screens").values.tolist() == [[first.id, "wafer"]]


def test_another_metric_is_another_evaluation_of_the_same_screen(workspace, wafer):
    workspace.screen(wafer)
    workspace.screen(wafer, goal="max")
    assert (len(workspace.sql("FROM screens")), len(workspace.sql("FROM evaluations"))) == (1, 2)


def test_constrained_screens_extend_the_stored_rows_without_repeats(workspace):
    for bounds in (["Ag=50:"], ["Ag=30:60"], None):
        seen = workspace.screen("Ag-Pd-Pt", step=10, bounds=bounds).candidates
    assert workspace.sql("SELECT (SELECT count(*) FROM samples), count(*) FROM similarities").values.tolist() == [
        [seen, 2 * seen]
    ]


def test_one_bad_file_among_several_stores_none(run, wafer, tmp_path, workspace):
    assert run("add", wafer, tmp_path / "absent.csv").status == 2
    assert workspace.libraries().empty


def test_removing_a_library_frees_all_that_it_had(workspace, wafer):
    workspace.screen(wafer)
    kept = workspace.screen("Ag-Pd")
    assert workspace.remove_library("wafer") > 0
    assert workspace.sql("SELECT DISTINCT screen FROM selections").screen.tolist() == [kept.id]
    assert workspace.sql("FROM evaluations").empty
    workspace.remove_screen(kept.id)
    assert len(list(workspace.files.path.glob("data/*"))) == 3  # the grid and its two scores
    with pytest.raises(NotFoundError):
        workspace.screen("wafer")


def test_damaged_results_are_derived_again(workspace, wafer):
    first = workspace.screen(wafer)
    for section in ("scores", "screens"):
        for entry in workspace.files.manifest()[section].values():
            (workspace.files.path / entry["file"]).write_bytes(b"PAR1")
    assert Workspace().screen("wafer").to_json()["rows"] == first.to_json()["rows"]
    assert len(workspace.sql("FROM selections JOIN similarities USING (row)")) == 2 * first.selected


@pytest.mark.parametrize("marker", ["workspace/manifest.json", "cache/format.json"])
def test_a_newer_format_is_refused_untouched(marker, wafer, tmp_path):
    path = tmp_path / marker
    path.parent.mkdir()
    path.write_text(json.dumps({"format": 3}))
    with pytest.raises(StoreError, match="format version 3"):
        Workspace().screen(wafer)
    assert list(path.parent.iterdir()) == [path]


def test_a_recorded_screen_reads_back_as_it_was(workspace, wafer):
    made = workspace.screen(wafer, bounds=["Pt=:50"])
    assert Workspace().recorded(made.id).to_json(all=True) == made.to_json(all=True) | {"encoded": 0, "reading": ""}


def test_measurements_pile_up_on_a_library_and_its_screens_see_them(workspace, wafer):
    screen = workspace.screen(wafer, goal="min")
    first, second = screen.to_frame().id[:2]
    workspace.add("wafer", measurements=pd.DataFrame({"id": [first], "R (ohm)": [1.5]}))
    assert workspace.add(wafer).notes == ()
    workspace.add("wafer", measurements=pd.DataFrame({"id": [second], "R (ohm)": [2.5]}))
    assert workspace.screen(wafer, metric="R", goal="min").id == screen.id
    joined = workspace.sql("FROM selections JOIN measurements USING (library, row) WHERE unit = 'ohm' ORDER BY value")
    assert (joined.library.tolist(), joined.value.tolist()) == (["wafer"] * 2, [1.5, 2.5])
    assert workspace.sql("SELECT measured FROM evaluations").measured.tolist() == [2]


def test_measurements_joined_at_the_same_time_are_all_kept(workspace, wafer):
    workspace.add(wafer)
    rounds = [pd.DataFrame({"id": [f"s{row}"], "R": [row + 0.5]}) for row in range(1, 7)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda table: Workspace().add("wafer", measurements=table), rounds))
    assert len(workspace.sql("FROM measurements WHERE library = 'wafer' AND metric = 'R'")) == 6


def test_a_repeated_screen_is_the_latest_again_and_is_still_recorded_once(workspace, wafer):
    first = workspace.screen(wafer, budget=5, goal="min")
    workspace.screen(wafer, budget=3)
    workspace.screen(wafer, budget=5, goal="max")
    workspace.screen(wafer, budget=3)
    workspace.screen(wafer, budget=5, goal="min")
    assert latest_screen(workspace.project) == latest_screen(workspace.project, "wafer") == first.id
    assert workspace.recorded(first.id).evaluation.goal == "min"
    assert len(workspace.sql("FROM screens")) == 2
