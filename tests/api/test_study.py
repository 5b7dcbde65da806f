import io

import numpy as np
import pandas as pd
import pytest

from compsieve.api import InputError
from compsieve.query.evaluation import study as batched


@pytest.fixture
def aged(wafer, tmp_path):
    """Other samples, with an overpotential that is measured twice."""
    table = pd.read_csv(wafer)[10:50].assign(onset=lambda rows: 300 + rows["Ag"], later=lambda rows: 300 + rows["Pd"])
    table.to_csv(tmp_path / "aged.csv", index=False)
    return tmp_path / "aged.csv"


def test_every_row_is_what_screen_gives(workspace, wafer, toy, monkeypatch):
    monkeypatch.setattr(batched, "_POINTS_IN_MEMORY", 130)
    options = {"models": ["w2v", "toy"], "modes": ["elements", "prompt"], "for_metrics": "resistance", "max_words": 50}
    rows = workspace.study(wafer, random=1, **options).to_frame()
    assert list(rows["origin"]) == ["expert", "literature", "random"] * 3
    assert list(rows["model"] + " " + rows["mode"])[::3] == ["w2v elements", "toy elements", "toy prompt"]
    for row in rows.itertuples():
        screen = workspace.screen(wafer, model=row.model, mode=row.mode, concepts=[row.concept_a, row.concept_b])
        assert (row.candidates, row.selected) == (screen.candidates, screen.selected)
        assert all(getattr(row, name) == value for name, value in vars(screen.evaluation).items() if value is not None)


def test_summaries_are_over_libraries_for_a_named_pair_and_over_seeds_for_random_ones(workspace, wafer, aged):
    done = workspace.study([wafer, aged], random=5)
    rows, (expert, random) = done.to_frame(), done.to_frame(summary=True).itertuples()
    columns = ["retained_pct", "error_pct"]
    for summary, trials in (expert, rows[rows["seed"].isna()][columns]), (random, rows.groupby("seed")[columns].mean()):
        kept, errors = trials.to_numpy().T
        found = summary.retained_pct, summary.retained_sd, summary.error_pct, summary.error_sd
        assert np.allclose(found, [kept.mean(), kept.std(), errors.mean(), errors.std()])
        assert np.allclose([summary.best_error_pct, summary.worst_error_pct], [errors.min(), errors.max()])
    assert (expert.trials, random.trials) == (2, 5)
    assert rows.groupby("seed")["concept_a"].nunique().max() == 1


def test_stability_is_the_percentage_change_and_less_is_better(workspace, aged):
    table = pd.read_csv(aged)
    table.loc[0, "onset"] = 0
    (row,) = workspace.study(table, changes=[("onset", "later")]).to_frame().itertuples()
    change = (100 * (table["later"] - table["onset"]).abs() / table["onset"])[1:]
    assert (row.metric, row.goal, row.unit, row.measured) == ("change from onset to later", "min", "%", 39)
    assert row.best == pytest.approx(change.min())


def test_each_library_can_have_its_own_metric(workspace, wafer, aged):
    rows = workspace.study({wafer: ("Current_at_850mV", "min"), aged: ("onset", "max")}).to_frame()
    assert rows[["metric", "goal"]].to_numpy().tolist() == [["Current_at_850mV", "min"], ["onset", "max"]]


def test_a_selection_with_no_measured_sample_has_no_error(workspace, wafer):
    table = pd.read_csv(wafer)
    table.loc[np.array(workspace.screen(wafer).rows) - 1, "Current_at_850mV"] = np.nan
    (row,) = workspace.study(table).to_json()["results"]
    assert row["error_pct"] is None and row["retained_pct"] > 0


def test_sql_csv_and_python_agree_and_a_repeat_is_recorded_once(run, workspace, wafer):
    assert run("sql", "FROM studies JOIN study_summaries USING (study)", "--format", "json").json == []
    printed = pd.read_csv(io.StringIO(run("study", wafer, "--random", 2, "--format", "csv").out))
    frame, stored = workspace.study(random=2).to_frame(), workspace.sql("FROM studies")
    assert len(stored) == 3
    for other in (printed, stored):
        assert np.allclose(other[["selected", "error_pct"]], frame[["selected", "error_pct"]])
    assert "conductivity + dielectric" in run("study").out


def test_results_follow_their_library(workspace, wafer, aged):
    workspace.study([wafer, aged])
    workspace.add(aged, name="wafer")
    workspace.remove_library("aged")
    (name,) = workspace.sql("FROM studies")["library"]
    assert name.startswith("wafer@")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"libraries": "Ag-Pd-Pt"}, "is a grid"),
        ({"libraries": None}, "needs measured libraries"),
        ({"libraries": pd.DataFrame({"Ag": [1, 2], "Pd": [2, 1], "R": [3, 4]})}, "--metric and --goal"),
        ({"modes": "prompt"}, "needs a transformer"),
        ({"modes": "both"}, "elements or prompt"),
        ({"pairs": ["conductivity", "dielectric"]}, "two different concepts"),
        ({"changes": [("onset", "later")]}, 'no metric "onset"'),
        ({"changes": ("onset", "later")}, "two columns"),
        ({"random": 10**6}, "0 to 10,000"),
        ({"digits": 2}, "--mode prompt"),
    ],
)
def test_bad_input_is_named_and_records_nothing(workspace, wafer, options, message, flags):
    with pytest.raises(InputError, match=message):
        workspace.study(**{"libraries": wafer} | options)
    assert not workspace.files.manifest()["libraries"]


def test_a_study_puts_process_variables_into_prompts_as_a_screen_does(workspace, wafer, toy):
    table = pd.read_csv(wafer).drop(columns=["id", "x", "y"])
    annealed = pd.concat([table.assign(anneal_C=25), table.assign(anneal_C=600)])
    screen = workspace.screen(annealed, name="annealed", model="toy", mode="prompt")
    assert screen.selection.samples.process == ("anneal_C",)
    (row,) = workspace.study("annealed", models="toy", modes="prompt").to_frame().itertuples()
    assert (row.selected, row.options) == (screen.selected, screen.record.embedding.options)
