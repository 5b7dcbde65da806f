import numpy as np
import pandas as pd
import pytest

from compsieve.api import InputError, Workspace
from compsieve.api.commands import finish, recorded, screen
from compsieve.api.inputs import candidates
from compsieve.store.errors import LimitError

METRIC = "Current_at_850mV"


def test_a_budget_is_ranked_with_reasons_and_confidence_in_sql_too(run, wafer, workspace):
    result = run("screen", wafer, "--budget", 6, "--format", "json").json
    assert [row["rank"] for row in result["rows"]] == [1, 2, 3, 4, 5, 6]
    assert all(row["reason"] and 0 <= row["confidence"] <= 1 for row in result["rows"])
    stored = workspace.sql("SELECT row, rank, reason, confidence FROM selections ORDER BY rank").to_dict("records")
    assert stored == [{name: row[name] for name in stored[0]} for row in result["rows"]]


def test_measurements_and_row_order_cannot_change_a_budget(workspace, wafer):
    table = pd.read_csv(wafer)
    shuffled = table.assign(**{METRIC: table[METRIC].sample(frac=1, random_state=0).to_numpy()})
    reordered = table.sample(frac=1, random_state=1).reset_index(drop=True)
    picks = [
        workspace.screen(variant, budget=6).to_frame().id.tolist()
        for variant in (table, shuffled, table.drop(columns=METRIC), reordered)
    ]
    assert picks == [picks[0]] * 4


def test_with_no_measurement_a_suggestion_is_a_budget(workspace, wafer):
    unmeasured = pd.read_csv(wafer).assign(**{METRIC: np.nan})
    assert (
        workspace.suggest(unmeasured, metric=METRIC, goal="min", batch=5).rows == workspace.screen(wafer, budget=5).rows
    )


def test_rounds_through_files_never_repeat_a_sample(run, wafer, tmp_path):
    truth = pd.read_csv(wafer)
    truth.drop(columns=METRIC).to_csv(wafer, index=False)
    batch, measured = tmp_path / "batch.csv", []
    assert run("screen", wafer, "--budget", 6, "-o", batch).status == 0
    for _ in range(2):
        filled = pd.read_csv(batch)
        measured += filled.row.tolist()
        filled.assign(**{METRIC: truth[METRIC][filled.row - 1].to_numpy()}).to_csv(batch, index=False)
        assert run("add", "wafer", "--measurements", batch).status == 0
        assert run("suggest", "wafer", "--batch", 3, "--goal", "min", "-o", batch).status == 0
    last = pd.read_csv(batch)
    assert len({*measured, *last.row}) == 12
    assert (last.uncertainty > 0).all()
    assert len(Workspace().sql("FROM measurements WHERE library = 'wafer'")) == 9


def test_a_grid_learns_from_another_library_within_constraints(workspace, wafer):
    options = {"step": 5, "learn_from": wafer, "batch": 4, "bounds": ["Pt=:40"], "require": ["Ag"]}
    first = workspace.suggest("Pt-Pd-Ag", **options)
    frame = first.to_frame()
    assert ((frame.Pt <= 0.4) & (frame.Ag > 0)).all()
    # The wafer's current peaks at Ag20Pd50Pt30.
    assert np.abs(frame[["Ag", "Pd", "Pt"]] - [0.2, 0.5, 0.3]).max(axis=1).min() <= 0.051
    for pending in (first.rows, frame, first):
        assert not set(workspace.suggest("Pt-Pd-Ag", pending=pending, **options).rows) & set(first.rows)


def test_screens_may_be_pending_as_they_are(workspace):
    first = workspace.screen(["Ag", "Ag3Pd", "AgPd", "AgPd3", "Pd"], name="five", budget=2)
    second = workspace.suggest("five", batch=2, pending=first)
    third = workspace.suggest("five", batch=1, pending=[first, second])
    assert sorted(first.rows + second.rows + third.rows) == [1, 2, 3, 4, 5]


def test_another_librarys_screen_is_pending_by_its_compositions_not_its_rows(workspace):
    elsewhere = workspace.screen(["Pd", "AgPd"], name="other", budget=2)
    assert workspace.suggest(["Ag", "AgPd", "Pd"], batch=1, pending=elsewhere).rows == [1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"metric": "Curent", "goal": "min"}, "no metric"), ({"pending": "61"}, "row 61"), ({}, "no candidate is left")],
)
def test_a_suggestion_that_cannot_be_made_says_why(options, cause, workspace, wafer):
    with pytest.raises(InputError, match=cause):
        workspace.suggest(wafer, batch=2, **options)


def test_confidence_leaves_the_fronts_as_they_are(workspace, wafer):
    rated = workspace.screen(wafer, confidence=True)
    assert rated.rows == workspace.screen(wafer).rows
    confidence = rated.to_frame().confidence
    assert 0 <= confidence.min() < confidence.max() <= 1


@pytest.mark.parametrize("options", [{}, {"budget": 4}, {"model": "toy", "mode": "prompt"}])
def test_a_large_grid_keeps_only_its_selection(options, workspace, toy, tmp_path, monkeypatch):
    whole = Workspace(tmp_path / "whole").screen("Ag-Pd-Pt", **options)
    for module in (candidates, finish, recorded, screen):
        monkeypatch.setattr(module, "STORED_GRID", 100)
    large = workspace.screen("Ag-Pd-Pt", **options)
    assert large.to_json()["rows"] == whole.to_json()["rows"]
    assert workspace.sql("SELECT row FROM samples ORDER BY row").row.tolist() == sorted(large.rows)
    with pytest.raises(LimitError, match="all=True"):
        large.to_frame(all=True)


def test_each_system_of_a_palette_has_the_fronts_that_it_has_alone(workspace):
    palette = workspace.screen("Ag-Pd-Pt-Ru-Ni", systems=3, step=10)
    listed = workspace.recorded(palette.id).to_frame(all=True)
    alone = workspace.screen("Pd-Ru-Ni", step=10).to_frame()
    columns = ["Pd", "Ru", "Ni", "front"]
    assert listed[listed.system == "Pd-Ru-Ni"][columns].values.tolist() == alone[columns].values.tolist()
    assert palette.rows == workspace.screen("Ag-Pd-Pt-Ru-Ni", max_elements=3, step=10).rows
    assert len(workspace.sql("FROM system_selections JOIN samples USING (library, row)")) == len(listed)


def test_a_replicate_from_a_later_file_counts(workspace, wafer):
    workspace.add(wafer)
    for values in ([1.0, 2.0, 3.0], [1.2, 2.0, 3.3]):
        workspace.add("wafer", measurements=pd.DataFrame({"id": ["s1", "s2", "s3"], "R": values}), remeasured="repeat")
    workspace.suggest("wafer", metric="R", goal="min", batch=2)
    assert workspace.sql("SELECT parameters ->> 'measured' AS n FROM screens").n.tolist() == ["6"]


def test_a_grid_takes_its_batches_back_round_after_round(workspace):
    first = workspace.screen("Ag-Pd-Pt", budget=np.int64(6))
    taken, batch = set(), first.to_frame()
    for _ in range(2):
        taken |= set(batch.row)
        workspace.add("Ag-Pd-Pt", measurements=batch.assign(R=1 + (batch.Ag - 0.3) ** 2))
        batch = workspace.suggest("Ag-Pd-Pt", metric="R", goal="min", batch=3).to_frame()
        assert not taken & set(batch.row)
    assert (
        len(workspace.sql("FROM selections JOIN measurements USING (library, row) WHERE screen = ?", [first.id])) == 6
    )
    assert len(workspace.libraries()) == 1


def test_a_file_to_learn_from_takes_the_reading_options_and_no_name(workspace, tmp_path):
    (tmp_path / "Ni-Fe.csv").write_text("Ni,Fe,O,R\n10,30,60,1\n20,20,60,2\n30,10,60,4\n")
    options = {"learn_from": tmp_path / "Ni-Fe.csv", "exclude": "O", "metric": "R", "goal": "max", "batch": 18}
    for _ in range(2):
        assert not {0.25, 0.5, 0.75} & set(workspace.suggest("Ni-Fe", **options).to_frame().Ni)


def test_a_filled_in_batch_is_never_overwritten(run, wafer, tmp_path):
    (tmp_path / "batch.csv").write_text("typed by hand")
    for _ in range(2):
        assert run("screen", wafer, "-o", tmp_path / "batch.csv").status == 0
    assert [path.read_text() for path in tmp_path.glob("batch.old*")] == ["typed by hand"]


def test_a_budget_in_prompt_mode_needs_only_the_prompts(workspace, wafer, toy):
    workspace.screen(wafer, model="toy", mode="prompt")
    assert workspace.screen(wafer, model="toy", mode="prompt", budget=3).encoded == 0


def test_a_corrected_value_gives_sql_the_new_predictions(workspace):
    workspace.add(pd.DataFrame({"id": list("abcd"), "Ag": [1, 2, 3, 4], "Pd": [4, 3, 2, 1]}), name="four")
    for scale in (1.5, 150):
        values = pd.DataFrame({"id": list("abc"), "R": scale * np.arange(1, 4)})
        workspace.add("four", measurements=values, remeasured="replace")
        result = workspace.suggest("four", metric="R", goal="max", batch=1)
        stored = workspace.sql("SELECT predicted FROM selections WHERE screen = ?", [result.id])
        assert stored.predicted.tolist() == result.to_frame().predicted.tolist()


def test_an_excluded_element_is_left_out_of_pending_samples_too(workspace):
    oxides = pd.DataFrame({"Ni": [10, 20, 30], "Fe": [30, 20, 10], "O": [60, 60, 60]})
    assert workspace.suggest(oxides, exclude="O", pending=oxides[:2], batch=1).rows == [3]
    with pytest.raises(InputError, match="no candidate is left"):
        workspace.suggest(oxides, exclude="O", pending=oxides, batch=1)


def test_a_pending_formula_is_not_suggested(workspace):
    chosen = workspace.suggest("Ag-Pd", step=25, batch=3, pending=["Ag50Pd50", "Pd"]).to_frame()
    assert sorted(chosen.Ag) == [0.25, 0.75, 1]


def test_a_budget_in_a_large_grid_embeds_a_sample_of_its_prompts(workspace, toy, monkeypatch):
    monkeypatch.setattr(finish, "STORED_GRID", 1000)
    result = workspace.screen("Ag-Pd-Pt", step=1, budget=4, model="toy", mode="prompt")
    assert result.selected == 4 and result.encoded < result.candidates / 2
