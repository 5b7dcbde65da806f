"""Rounds of measurement, with the slips that people make."""

import pandas as pd
import pytest

from compsieve.api import InputError, Workspace
from compsieve.store.errors import StoreError


def values(rows, measured):
    return pd.DataFrame({"row": rows, "R": measured})


def test_a_system_means_the_grid_that_the_batch_came_from(workspace):
    with pytest.raises(InputError, match="give the step="):
        workspace.add("Ag-Pd-Pt", measurements=values([11], [1]))
    workspace.screen("Ag-Pd-Pt", step=10)
    assert workspace.add("Pt-Pd-Ag", measurements=values([11, 66], [1, 2])).library == "Ag-Pd-Pt_step10"
    assert workspace.sql("FROM measurements JOIN samples USING (library, row) ORDER BY row").formula.tolist() == [
        "Pd1",
        "Ag1",
    ]
    batch = workspace.suggest("Ag-Pd-Pt", metric="R", goal="min", batch=2)
    assert batch.library == "Ag-Pd-Pt_step10" and "predicted" in batch.to_frame()
    assert workspace.screen("Ag-Pd-Pt").library == "Ag-Pd-Pt_step5"
    with pytest.raises(InputError, match="could mean Ag-Pd-Pt_step10 or Ag-Pd-Pt_step5"):
        workspace.add("Ag-Pd-Pt", measurements=values([12], [1]))


def test_a_systems_readings_count_as_its_own_at_every_step(workspace):
    workspace.screen("Ag-Pd", step=25, budget=2)
    workspace.add("Ag-Pd", measurements=values([1, 3, 5], [9, 1, 7]))
    workspace.add("Ag-Pd", step=10, measurements=values([2, 10], [8, 6]))
    finer = workspace.suggest("Ag-Pd", step=10, metric="R", goal="min", batch=6)
    assert sorted(finer.rows) == [3, 4, 5, 7, 8, 9]
    assert finer.fit.own_readings == 5 and "is 1 (row 3 of Ag-Pd_step25)" in finer.reading
    assert workspace.predict("Ag-Pd_step10").to_frame()["measured"].count() == 5
    workspace.add("Ag-Pd", step=50, measurements=pd.DataFrame({"row": [1], "hardness": [3]}))
    assert workspace.suggest("Ag-Pd_step10", batch=1).fit.own_readings == 5
    assert workspace.suggest("Ag-Pd", step=5, name="afresh", metric="R", goal="min", batch=1).fit is None


def test_measurements_follow_a_changed_file(workspace, wafer):
    pd.read_csv(wafer).drop(columns="Current_at_850mV").to_csv(wafer, index=False)
    workspace.add(wafer, measurements=values([1, 2, 3], ["1", "2", "failed"]))
    workspace.add("wafer", measurements=values([1], [3]), remeasured="repeat")
    pd.read_csv(wafer)[::-1].to_csv(wafer, index=False)
    assert workspace.add(wafer).metrics == ("R",)
    old = workspace.libraries().library[0]
    assert "had all of this already" in workspace.add("wafer", measurements=old, remeasured="repeat").summary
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
    assert not workspace.recorded(first.id).is_outdated
    workspace.add("wafer", measurements=values([2], [2]), remeasured="replace")
    assert "added or corrected since" in workspace.recorded(first.id).notes[0]
    assert (
        "3 values of R in wafer. The best so far, by max, is 3 (row 3, id s3)"
        in run("suggest", "wafer", "--batch", 2).err
    )


def test_an_objective_given_before_any_measurement_is_remembered(workspace, wafer):
    pd.read_csv(wafer).drop(columns="Current_at_850mV").to_csv(wafer, index=False)
    workspace.suggest(wafer, metric="r", goal=2.5, batch=2)
    workspace.suggest("wafer", batch=3)
    workspace.add("wafer", measurements=values([1, 2, 3], [1, 20, 3]))
    batch = workspace.suggest("wafer", batch=2)
    assert (batch.metric, batch.goal.target) == ("R", 2.5)


def test_a_metric_that_never_came_is_forgotten(workspace, wafer):
    pd.read_csv(wafer).drop(columns="Current_at_850mV").to_csv(wafer, index=False)
    workspace.suggest(wafer, metric="Gap", goal=2.5, batch=2)
    workspace.add("wafer", measurements=values([1, 2, 3], [1, 20, 3]))
    workspace.predict("wafer")
    with pytest.raises(InputError, match="say what to improve"):
        workspace.suggest("wafer", batch=2)


def test_a_report_gives_each_note_once_and_no_summaries(run, workspace, wafer, tmp_path):
    workspace.add(wafer, measurements=values([1, 2, 3], [1, 20, 3]))
    asked = {"metric": "R", "goal": "max", "for_metric": "oxygen reduction"}
    ids = [workspace.suggest("wafer", batch=size, **asked).id for size in (2, 3)]
    told = run("report", *ids, "-o", tmp_path / "report.html").err
    assert "Learned from" not in told and "papers" not in told
    assert len(told.splitlines()) == len(set(told.splitlines()))


def test_earlier_predictions_are_held_to_the_measurements(workspace, wafer, tmp_path):
    workspace.add(wafer, measurements=values([1, 2, 3], [1, 2, 3]))
    batch = workspace.suggest("wafer", metric="R", goal="max", batch=4).to_frame()[:3]
    workspace.add("wafer", measurements=values(batch.row, batch.low + (batch.high - batch.low) * [0.1, 0.9, 1.1]))
    assert "Partly measured: 3 of the 4 picks" in workspace.report(tmp_path / "report.html").read_text()
    verdict = "3 can be checked: for 2 of them, the measurement agrees with the 90% interval"
    assert verdict in workspace.suggest("wafer", batch=2, pending=[60]).to_json()["reading"]
    page = workspace.report(tmp_path / "report.html").read_text()
    assert verdict in page and "Out of date" not in page and "pending=[60]" in page


def test_bounds_and_misses_by_decades_count_against_earlier_predictions(workspace, wafer):
    workspace.add(wafer, measurements=values([1, 20, 40, 60], [1e-6, 1e-2, 1e-4, 1e-3]))
    batch = workspace.suggest("wafer", metric="R", goal="max", batch=6, scale="log").to_frame()
    low, high = batch.low.tolist(), batch.high.tolist()
    missed = [f"<{low[0] / 2:e}", f">{high[1] * 2:e}", f"{low[2] / 1000:e}"]
    held = [f"<{high[3]:e}", f"{batch.predicted.tolist()[4]:e}"]
    workspace.add("wafer", measurements=values(batch.row, [*missed, *held, "failed"]))
    assert "5 can be checked: for 2 of them" in workspace.suggest("wafer", batch=1).reading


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


def test_a_grid_under_a_name_takes_one_round_after_another(workspace):
    for row in (1, 2):
        workspace.add("Ag-Pd", step=10, name="g", measurements=values([row], [row]))
    assert "Learned from 2 values" in workspace.suggest("Ag-Pd", step=10, name="g", goal="max", batch=1).reading


def test_a_stored_librarys_measurements_are_never_joined_by_row_number(workspace):
    workspace.add("Ag-Pd", step=50, measurements=values([2], [7]))
    workspace.add("Ag-Pd", step=10, measurements="Ag-Pd_step50")
    assert workspace.sql("FROM measurements JOIN samples USING (library, row)").formula.tolist() == ["Ag0.5Pd0.5"] * 2


def test_a_file_named_like_a_grid_is_none_and_an_unmeasured_grid_is(workspace):
    workspace.add(["AgPd", "Ag3Pd"], name="Ag-Pd_step5_round1")
    workspace.screen("Ag-Pd", step=10)
    assert workspace.suggest("Ag-Pd", batch=2, pending="1,11").library == "Ag-Pd_step10"


def test_a_batch_with_the_substrates_column_is_pending_and_comes_back(workspace):
    rows = [{"id": n, "Ag (at.%)": 4 * n, "Pd (at.%)": 40 - 4 * n, "Si (at.%)": 60} for n in range(10)]
    batch = workspace.screen(rows, exclude="Si", name="film", budget=4).to_frame()
    assert not set(batch.row) & set(workspace.suggest("film", batch=6, pending=batch).rows)
    with pytest.raises(InputError, match="write row=3,4 or id=3,4"):
        workspace.suggest("film", batch=1, pending="3,4")
    assert {3, 4} - set(workspace.suggest("film", batch=8, pending="id=3,4").rows) == {4}
    assert workspace.add("film", measurements=batch.assign(R=[1, 2, 3, 4])).metrics == ("R",)


def test_what_failed_in_another_library_is_not_proposed(workspace):
    lab = pd.DataFrame({"Ag": [0, 50, 100], "Pd": [100, 50, 0], "R": ["1", "failed", "2"]})
    assert sorted(workspace.suggest("Ag-Pd", step=25, learn_from=lab, goal="max", batch=2).rows) == [2, 4]
    with pytest.raises(InputError, match="the 2 candidates that are left"):
        workspace.suggest("Ag-Pd", step=25, learn_from=lab, goal="max", batch=3)


def test_a_tag_cannot_change_under_its_recorded_prompts(workspace, wafer, toy):
    workspace.add(wafer, measurements=values([1], [50]))
    workspace.screen("wafer", model="toy", mode="prompt", tag_columns="R")
    with pytest.raises(InputError, match="give name="):
        workspace.add("wafer", measurements=values([1], [500]), remeasured="replace")
    assert workspace.add("wafer", name="hot", measurements=values([1], [500]), remeasured="replace").library == "hot"


def test_undo_puts_back_each_earlier_state_of_a_library(run, workspace, wafer):
    def state():
        return workspace.sql("FROM attributes ORDER BY ALL").to_json()

    workspace.add(wafer, measurements=values([1, 2], ["1", "failed"]).assign(note="first"))
    states = [state()]
    for how in ("replace", "repeat"):
        workspace.add("wafer", measurements=values([1, 2], [len(how), 5]).assign(note=how), remeasured=how)
        states.append(state())
    assert "repeat" in states.pop() and "first" not in states[-1]
    workspace.compact()
    for expected in reversed(states):
        assert run("undo", "wafer").status == 0
        assert state() == expected
    workspace.undo("wafer")
    assert workspace.libraries().metrics[0] == ["Current_at_850mV"]
    assert "no joining of measurements" in run("undo", "wafer").err


def test_undo_goes_back_over_every_round(workspace):
    for row in range(1, 13):
        workspace.add("Ag-Pd", step=5, measurements=values([row], [row]))
    for _ in range(11):
        workspace.undo("Ag-Pd")
    assert workspace.sql("FROM measurements").value.tolist() == [1]


def test_withdrawing_a_batch_file_spares_the_metrics_that_it_carried(workspace, wafer):
    workspace.add(wafer)
    before = workspace.sql("FROM measurements ORDER BY ALL")
    batch = workspace.screen("wafer", budget=2).to_frame().assign(R=[1, 2], d=[3, 4])
    workspace.add("wafer", measurements=batch)
    workspace.add("wafer", measurements=batch, remeasured="withdraw")
    assert workspace.sql("FROM measurements ORDER BY ALL").equals(before)
    with pytest.raises(InputError, match="none was withdrawn"):
        workspace.add("wafer", measurements=batch, remeasured="withdraw")


@pytest.mark.parametrize("first_columns", [["row", "R"], ["row", "rank", "R"]])
def test_a_batch_file_is_not_withdrawn_if_it_is_unclear_what_it_carried(workspace, wafer, first_columns):
    batch = workspace.screen(wafer, budget=2).to_frame().assign(R=[1, 2], d=[3, 4])
    workspace.add("wafer", measurements=batch[first_columns])
    workspace.add("wafer", measurements=batch if "rank" in first_columns else batch[["row", "d"]])
    with pytest.raises(InputError, match="several metrics"):
        workspace.add("wafer", measurements=batch, remeasured="withdraw")


def test_a_few_chosen_measurements_are_not_called_chance(workspace, wafer):
    picks = workspace.screen(wafer, budget=3).rows
    workspace.add("wafer", measurements=values([*picks, min({1, 2, 3, 4} - set(picks))], [4, 3, 2, 1]))
    assert "too few to stand for random picks" in workspace.screen("wafer", budget=3, metric="R", goal="min").summary


@pytest.fixture
def edited(tmp_path):
    """Writes the library's file with these cells typed into its first two rows."""

    def write(first=",", second=","):
        rest = "".join(f"{name},{n},2,,\n" for n, name in enumerate("cdefgh", 3))
        (tmp_path / "w.csv").write_text(f"id,Ag,Pd,R,Notes\na,1,2,{first}\nb,2,2,{second}\n{rest}")
        return tmp_path / "w.csv"

    return write


def test_a_value_that_was_withdrawn_after_a_rejoin_is_not_asked_for_again(workspace, edited):
    workspace.add(edited(), measurements=values([1, 2], [1, 2]))
    workspace.add(edited(",new"), measurements="w")
    workspace.add("w", measurements=values([2], [2]), remeasured="withdraw")
    assert "from 1 value" in workspace.suggest("w", metric="R", goal="max", batch=1).reading


def test_a_file_that_gains_replicates_gives_their_mean(workspace, edited):
    for readings in ([1], [1, 3], [1, 3, 8]):
        workspace.add(edited(), measurements=values([1] * len(readings), readings))
    assert workspace.sql("FROM measurements").value.tolist() == [4]


@pytest.mark.parametrize("sections", [["libraries", "sources", "ledgers"], ["spares"]])
def test_a_damaged_file_loses_no_round(workspace, edited, sections):
    for row in (1, 2, 3):
        workspace.add(edited(), measurements=values([row], [row]))
    for section in sections:
        for entry in workspace.files.manifest()[section].values():
            (workspace.files.path / entry["file"]).unlink()
    Workspace().add(edited())
    assert [damage.repaired for damage in Workspace().verify(repair=True)] == [True]
    assert "R changed in row 3" in workspace.undo("w")
    assert (workspace.verify(), sorted(workspace.sql("FROM measurements").value)) == ([], [1, 2])


def test_a_ledger_that_is_lost_with_its_spare_is_reported_and_starts_afresh(workspace, edited):
    workspace.add(edited("5,"), measurements=values([2], [2]))
    for path in workspace.files.path.glob("data/*"):
        path.unlink()
    with pytest.raises(StoreError, match="cache verify"):
        Workspace().screen("w")
    assert "are damaged: join them again" in Workspace().add(edited("5,")).notes[-1]
    assert (workspace.verify(), workspace.sql("FROM measurements").value.tolist()) == ([], [5])


def test_a_library_that_was_opened_before_another_joining_takes_its_own_too(workspace, edited):
    workspace.add(edited())
    opened = workspace.project.open("w")
    workspace.add("w", name="w", measurements=values([1], [1]))
    workspace.add(opened, measurements=values([2], [2]))
    assert "had all of this already" in workspace.add("w", measurements=values([1], [1])).summary
    assert workspace.sql("FROM measurements ORDER BY row")[["library", "value"]].values.tolist() == [["w", 1], ["w", 2]]


@pytest.mark.parametrize(
    ("rows", "cells", "said"),
    [
        ([2], ["failed"], "row 2"),
        ([2], ["<0.1"], "row 2"),
        ([1, 1], ["4", "6"], "row 1"),  # the mean stays 5
        ([2, 3], ["failed", "7"], "2 rows (2, 3)"),
    ],
)
def test_undo_and_redo_name_every_row_whose_readings_change_under_its_metric(workspace, rows, cells, said):
    workspace.add(pd.DataFrame({"formula": ["AgPd", "Ag2Pd", "AgPt"], "R": [5, None, None]}), name="l")
    workspace.add("l", measurements=values(rows, cells), remeasured="repeat")
    assert workspace.undo("l").endswith(f"joined to it. R changed in {said}.")
    assert workspace.redo("l").endswith(f"the last undo. R changed in {said}.")


def test_a_batch_file_that_comes_again_is_not_said_to_match_no_sample(workspace, tmp_path):
    path = tmp_path / "round1.csv"
    workspace.screen("Ag-Pd", step=10, budget=3).to_frame().assign(R=["1", "2", "failed"]).to_csv(path, index=False)
    workspace.add("Ag-Pd", measurements=path)
    assert workspace.add("Ag-Pd", measurements=path).summary.endswith(
        "Joined no new values from round1.csv, which has R for 3 of 11 samples by row number. "
        "The library had all of this already."
    )


def test_a_file_that_cannot_be_joined_says_which_cell_or_row_to_mend(workspace):
    workspace.add(pd.DataFrame({"formula": ["AgPd", "Ag2Pd", "AgPt"], "R (ohm)": [1, None, None]}), name="l")
    words = pd.DataFrame({"formula": ["Ag2Pd", "AgPt"], "R (film)": ["melted", "cracked"]})
    with pytest.raises(InputError, match=r'row 1, column "R \(film\)": "melted"') as refusal:
        workspace.add("l", measurements=words)
    assert "metric of its own" not in str(refusal.value)
    added = workspace.add("l", measurements=pd.DataFrame({"formula": ["Ag2Pd", "AgAu"], "R": [2, 3]}))
    assert any("row 2 matched no sample" in note and "learn_from" in note for note in added.notes)


def test_only_the_compound_itself_is_said_to_be_named_in_papers(workspace, tmp_path):
    (tmp_path / "cuprates.csv").write_text("formula\nYBa2Cu3O7\nY3Ba5Cu8O18\nY2Ba4Cu7O15\nNaCl")
    picks = workspace.screen(tmp_path / "cuprates.csv", budget=4, for_metric="superconductor").to_frame()
    assert picks.row[picks.reason.str.contains("named in .* as YBa2Cu3O7")].tolist() == [1]
