import html
import re

import moocore
import numpy as np
import pandas as pd
import pytest
from served import served

from compsieve.api import Workspace, figures
from compsieve.api.page.outlook import trade_off_of
from compsieve.store.errors import InputError
from compsieve.store.model.grid import Grid

BOTH = {"metric": ["activity", "drift"], "goal": ["max", "min-abs"]}
PRICES = {"Ag": 1, "Pd": 30, "Pt": 35}


@pytest.fixture(scope="module")
def truth():
    """231 compositions. The most active ones drift, and those that do not drift are a line across the triangle."""
    table = pd.DataFrame(Grid.parse("Ag-Pd-Pt", 5).library().fractions, columns=["Ag", "Pd", "Pt"])
    table["activity"] = np.exp(-(((table - [0.1, 0.3, 0.6]) / 0.5) ** 2).sum(axis=1))
    table["drift"] = 10 * (table["Pt"] - 0.2) + table["Pd"]
    return table


def measured(truth, rows=range(3, 231, 19), hidden=("activity", "drift")):
    return truth.assign(**{name: truth[name].where(truth.index.isin(rows)) for name in hidden})


def picked(truth, result):
    return truth.iloc[np.array(result.rows) - 1]


def test_two_rounds_come_far_closer_to_the_front_than_random_picks(workspace, truth):
    merits = np.column_stack([truth["activity"], -truth["drift"].abs()])
    volume = moocore.Hypervolume(merits.min(axis=0), maximise=True)
    start = list(range(3, 231, 29))
    rows = list(start)
    for _ in range(2):
        rows += [row - 1 for row in workspace.suggest(measured(truth, rows), batch=5, **BOTH).rows]
    random = np.random.default_rng(0)
    by_chance = np.mean([volume(merits[[*start, *random.choice(231, 10)]]) for _ in range(100)])
    assert len(set(rows)) == 18
    assert volume(merits) - volume(merits[rows]) < (volume(merits) - by_chance) / 3


def test_every_door_gives_the_same_batch_and_front(workspace, run, truth, tmp_path):
    measured(truth).to_csv(tmp_path / "w.csv", index=False)
    flags = "--metric activity --goal max --metric drift --goal 0 --within drift=-3:3 --batch 4 --format json"
    printed = run("suggest", tmp_path / "w.csv", *flags.split()).json
    options = {"metric": BOTH["metric"], "goal": ["max", 0], "within": {"drift": [-3, 3]}, "prices": None, "batch": 4}
    with served(workspace) as client:
        replied = client.post("/suggest", json={"library": "w", **options}).json()
    result = workspace.suggest("w", **options)
    assert replied["rows"] == printed["rows"] == result.to_json()["rows"]
    assert workspace.recorded(result.id).to_frame().equals(result.to_frame())
    assert printed["objectives"] == [{"metric": "activity", "goal": "max"}, {"metric": "drift", "goal": "0"}]

    known = measured(truth).dropna().query("-3 <= drift <= 3")
    unbeaten = known[moocore.is_nondominated(np.column_stack([-known["activity"], known["drift"].abs()]))]
    assert {point["row"] for point in printed["measured_front"]} == set(unbeaten.index + 1)
    in_sql = workspace.sql("SELECT DISTINCT row FROM trade_offs WHERE role = 'measured' AND on_front")
    assert set(in_sql["row"]) == set(unbeaten.index + 1)


def test_a_limit_is_met_as_often_as_its_chance_says(workspace, truth):
    options = {"metric": "activity", "goal": "max", "batch": 6}
    assert (picked(truth, workspace.suggest(measured(truth), **options))["drift"] > 2).all()
    result = workspace.suggest(measured(truth), within="drift=:1.2", **options)
    meets, chances = picked(truth, result)["drift"].to_numpy() <= 1.2, result.to_frame()["chance_within"].to_numpy()
    assert meets.sum() >= 3
    assert abs(meets.sum() - chances.sum()) < 2 * np.sqrt(np.sum(chances * (1 - chances)))


def test_a_column_that_every_candidate_has_is_certain(workspace, truth):
    table = measured(truth, hidden=["activity"])
    result = workspace.suggest(
        table, metric=["drift", "activity"], goal=["min", "max"], within={"drift": (0, 2)}, batch=5
    )
    frame = result.to_frame()
    assert frame["drift"].between(0, 2).all()
    assert frame["activity"].isna().all()
    assert (frame["chance_within"] == 1).all()
    assert "predicted_drift" not in frame
    with pytest.raises(InputError, match="0 candidates can have drift at least 99"):
        workspace.suggest(table, metric="activity", goal="max", within="drift=99:", batch=5)


def test_partly_measured_samples_count_and_wait_until_nothing_else_is_left(workspace, truth):
    table = measured(truth)
    table.loc[table.index[3::38], "drift"] = np.nan
    result = workspace.suggest(table, batch=5, **BOTH)
    assert [fit.readings for fit in result.fits] == [12, 6]
    assert picked(table, result)["activity"].isna().all()
    assert "6 samples with only some of the metrics" in result.reading
    last = workspace.suggest(table.dropna(subset="activity").reset_index(drop=True), batch=3, **BOTH)
    assert last.to_frame()["drift"].isna().all()


@pytest.mark.parametrize(
    "text",
    [
        "element,price\nAg,1\npd,30\nPt,35\nAu,\n",
        "Ag;Pd;Pt\r\n1,0;30,0;35,0\r\n",
        "Element;Preis\nAg;1,00 €\nPd;30,00\xa0€\nPt;35,00 €\n",
        "symbol,cost\nAg,$1.00\nPd,$30.00\nPt,$35.00\n",
    ],
)
def test_prices_make_one_more_objective(workspace, truth, tmp_path, text):
    (tmp_path / "prices.csv").write_text(text, encoding="utf-8")
    options = {"metric": "activity", "goal": "max", "batch": 6}
    frame = workspace.suggest(measured(truth), prices=tmp_path / "prices.csv", **options).to_frame()
    masses = frame[list(PRICES)] * [107.87, 106.42, 195.08]
    np.testing.assert_allclose(frame["price"], masses @ pd.Series(PRICES) / masses.sum(axis=1), rtol=1e-4)
    assert frame["Ag"].mean() > workspace.suggest(measured(truth), **options).to_frame()["Ag"].mean() + 0.1


def test_a_batch_file_comes_back_and_the_aims_are_remembered(workspace, run, truth, tmp_path):
    first = workspace.suggest(measured(truth), name="w", prices=PRICES, within="price=:25", batch=4, **BOTH)
    batch = first.to_frame().assign(**{name: picked(truth, first)[name].to_numpy() for name in BOTH["metric"]})
    assert (batch["price"] <= 25).all()
    batch.to_csv(tmp_path / "batch.csv", index=False)
    second = workspace.suggest("w", measurements=tmp_path / "batch.csv", batch=4)
    assert (second.objectives, second.limits) == (first.objectives, first.limits)
    assert list(second.selection.samples.columns) == ["activity", "drift"]
    assert [fit.readings for fit in second.fits] == [16, 16]
    assert "objectives" not in workspace.suggest("w", metric="activity", batch=4).to_json()


def test_only_what_the_user_adds_to_a_batch_is_joined(workspace, truth):
    table = measured(truth).assign(activity=np.nan)
    batch = workspace.suggest(table, name="w", within="drift=:3", batch=3, **BOTH).to_frame()
    assert "predicted" not in batch
    workspace.add("w", measurements=batch.assign(price=[3.0, 4.0, 5.0]))
    assert workspace.project.open("w").data.metrics == ("activity", "drift", "price")


@pytest.mark.parametrize("rows", [[], [40], [40, 200]])
def test_few_readings_or_none_still_give_a_batch(workspace, truth, rows):
    result = workspace.suggest(measured(truth, rows), prices=PRICES, within=["drift=:2", "price=:20"], batch=4, **BOTH)
    assert len(result.rows) == 4
    assert (result.to_frame()["price"] <= 20).all()
    assert "NaN" not in str(result.to_json()).replace("nan", "NaN")


def test_a_grid_learns_two_objectives_from_a_file(workspace, truth):
    result = workspace.suggest("Ag-Pd-Pt", step=4, learn_from=[measured(truth).dropna()], batch=4, **BOTH)
    picks = result.to_frame()[["Ag", "Pd", "Pt"]]
    true_activity = np.exp(-(((picks - [0.1, 0.3, 0.6]) / 0.5) ** 2).sum(axis=1))
    assert (true_activity > truth["activity"].median()).all()
    apart = [measured(truth).dropna().drop(columns=name) for name in BOTH["metric"]]
    assert len(workspace.suggest("Ag-Pd-Pt", step=4, learn_from=apart, batch=4, **BOTH).fits) == 2


def test_prices_leave_nothing_to_measure_in_a_complete_library(workspace, truth):
    with pytest.raises(InputError, match="no candidate is left"):
        workspace.suggest(truth, metric="activity", goal="max", prices=PRICES, batch=2)


@pytest.mark.parametrize(
    "options",
    [BOTH | {"within": "drift=-2:2"}, {"metric": "cost", "goal": "min", "within": "activity=0.5:", "prices": PRICES}],
)
def test_the_report_draws_the_front_and_says_how_to_repeat_the_batch(workspace, truth, tmp_path, options):
    result = workspace.suggest(measured(truth), name="w", batch=3, **options)
    (axes,) = figures.pareto_front(result).axes
    drawn = {line.get_label(): len(line.get_xdata()) for line in axes.lines}
    assert drawn["measured front"] == len(result.to_json()["measured_front"])
    workspace.report(tmp_path / "report.html")
    page = html.unescape((tmp_path / "report.html").read_text())
    assert "the measured and the predicted front" in page
    call = re.search(r"Workspace\(\)\.suggest\(.*\)", page)[0]
    assert eval(call, {"Workspace": Workspace}).rows == result.rows


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"goal": "max"}, "2 metrics and 1 goal"),
        ({"metric": ["activity", "Activity"]}, "two goals"),
        ({"metric": list("abcde"), "goal": ["max"] * 5}, "up to 4 objectives"),
        ({"metric": ["activity", "drfit"]}, 'no metric "drfit"'),
        ({"within": "drift"}, "cannot read the limit"),
        ({"within": "size=:3"}, 'no metric "size"'),
        ({"prices": {"Ag": 1}}, "prices lack Pd"),
        ({"prices": PRICES | {"Ag": -1}}, "from 0 up"),
        ({"metric": "price", "goal": "min", "prices": PRICES}, "needs no measurement"),
        ({"margin": 1}, "one metric"),
    ],
)
def test_unclear_aims_are_refused(workspace, truth, options, message):
    with pytest.raises(InputError, match=message):
        workspace.suggest(measured(truth), batch=2, **(BOTH | options))


def test_a_target_is_aimed_at_and_judged_without_percentages(workspace, truth):
    result = workspace.suggest(measured(truth), metric="drift", goal=4, batch=4)
    assert (picked(truth, result)["drift"] - 4).abs().max() < 0.6
    judged = workspace.screen(truth, budget=5, metric="drift", goal=4)
    assert judged.evaluation.error_abs == pytest.approx((picked(truth, judged)["drift"] - 4).abs().min())
    assert judged.evaluation.error_pct is None


@pytest.mark.parametrize("options", [{"metric": "activity", "goal": "max"}, BOTH])
def test_batches_steer_away_from_where_samples_failed(workspace, truth, options):
    table = measured(truth, range(1, 231, 9))
    fails = truth["Pt"] > 0.5
    unaware = table.assign(activity=table["activity"].mask(fails), drift=table["drift"].mask(fails))
    aware = unaware.assign(
        activity=unaware["activity"].astype(object).mask(fails & table["activity"].notna(), "failed")
    )
    lost = [fails[np.array(workspace.suggest(one, batch=6, **options).rows) - 1].sum() for one in (unaware, aware)]

    assert 2 * lost[1] <= lost[0] > 0


def test_the_expected_growth_of_the_front_falls_as_it_is_filled_in(workspace, truth):
    early = workspace.suggest(measured(truth, range(3, 231, 38)), batch=5, **BOTH)
    late = workspace.suggest(measured(truth, [row for row in range(231) if row % 12]), batch=5, **BOTH)
    assert early.fit.front_growth > 0.05 > 0.02 > late.fit.front_growth
    assert "hypervolume" in early.summary and "gain little" not in early.summary
    assert "gain little" in workspace.recorded(late.id).summary


def test_a_partly_measured_sample_that_would_join_the_front_is_named(workspace, truth):
    table = measured(truth)
    best, poor = truth["activity"].idxmax(), truth["Ag"].idxmax()
    table.loc[[best, poor], "activity"] = truth["activity"]
    assert f"Measure the missing ones for row {best + 1}," in workspace.suggest(table, batch=2, **BOTH).reading


def test_a_measurement_that_failed_is_not_asked_for_again(workspace, truth):
    table = measured(truth).astype({"drift": object})
    best = truth["activity"].idxmax()
    table.loc[best, ["activity", "drift"]] = [truth["activity"][best], "failed"]
    reading = workspace.suggest(table, batch=2, **BOTH).reading
    assert "leaves out 1 sample" in reading and "Measure the missing" not in reading


@pytest.mark.parametrize("in_own_file", [False, True])
def test_the_front_shows_what_was_measured_after_its_batch(workspace, truth, tmp_path, caplog, in_own_file):
    result = workspace.suggest(measured(truth), name="w", batch=3, **BOTH)
    batch = picked(truth, result).sort_index()
    if in_own_file:
        workspace.add(measured(truth).fillna(batch), name="w")
    else:
        workspace.add("w", measurements=batch)
    figure = figures.figure(workspace, "front", "w")
    assert "measurements have changed since" in caplog.text
    (later,) = [line for line in figure.axes[0].lines if line.get_label() == "also measured by now"]
    assert later.get_xydata() == pytest.approx(batch[["activity", "drift"]].to_numpy())
    workspace.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "the fronts when the batch was chosen" in page and "No measured sample beats one" not in page


def test_a_bound_on_the_front_is_shown_as_a_bound(workspace, truth, tmp_path):
    table = measured(truth).astype({"activity": object})
    best = truth["activity"].idxmax()
    table.loc[best, ["activity", "drift"]] = [">1.25", 4.5]
    # The bounded sample is no candidate, so only the library tells what it is.
    result = workspace.suggest(table, name="w", batch=2, bounds="Pt=:50", **BOTH)
    (axes,) = figures.figure(workspace, "front").axes
    (arrows,) = [line for line in axes.lines if line.get_label() == "_bounds"]
    assert arrows.get_xydata().tolist() == [[1.25, 4.5]]
    assert arrows.get_marker().vertices[1].tolist() == [1, 0]
    chart = trade_off_of(result, workspace.project.open("w").data)
    assert (chart["bounds"], chart["arrows"]) == ([[1.25], [4.5]], ["→"])
    workspace.report(tmp_path / "report.html")
    assert "&gt;1.25" in (tmp_path / "report.html").read_text()
    limited = workspace.suggest("w", batch=2, metric="activity", goal="max", within="drift=:5")
    assert f"is >1.25 (row {best + 1})" in limited.reading


def test_the_rounds_before_a_crossing_stay_rounds(workspace, truth):
    def measure(library, batch):
        rows = np.array(batch.rows)
        values = truth["activity"].to_numpy()[(rows - 1) % len(truth)]
        workspace.add(library, measurements=pd.DataFrame({"row": rows, "activity": values}))

    aim = {"metric": "activity", "goal": "max"}
    measure("w", workspace.screen(truth[["Ag", "Pd", "Pt"]], name="w", budget=5))
    measure("w", workspace.suggest("w", batch=4, **aim))
    measure("w_T", workspace.suggest("w", batch=3, measured_at="T=25", process="T=300", **aim))
    (axes,) = figures.figure(workspace, "progress", "w_T").axes
    assert [label.get_text() for label in axes.get_xticklabels()] == ["1\nof w", "2\nof w", "1"]
    assert [len(dots.get_offsets()) for dots in axes.collections] == [5, 4, 3]


def test_what_is_remembered_is_told_from_what_is_new(workspace, truth):
    workspace.suggest(measured(truth), name="t", batch=2, **BOTH)
    assert workspace.predict("t").to_frame()["metric"].unique().tolist() == BOTH["metric"]
    limited = workspace.suggest("t", batch=2, within="drift=:3")
    assert not any("at most 3" in note for note in limited.warnings)
    assert any("at most 3, as last time" in note for note in workspace.suggest("t", batch=2).warnings)
    afresh = workspace.suggest("t", batch=2, metric="activity", goal="max")
    assert any("without last time's limits (drift at most 3)" in note for note in afresh.warnings)


def test_no_pick_is_said_to_beat_a_best_that_there_is_not(workspace, truth):
    result = workspace.suggest(measured(truth), metric="activity", goal="max", within="drift=:-1.95", batch=2)
    assert "No sample is measured in full within the limits" in result.reading
    assert all("first to qualify" in reason for reason in result.to_frame()["reason"])


def test_the_advice_on_stopping_counts_only_what_meets_the_limits(workspace, truth):
    within = truth[truth["drift"] <= 1.2]
    asked = {"metric": "activity", "goal": "max", "within": "drift=:1.2", "batch": 2, "margin": 0.05}
    poor = truth.index[(truth["activity"] < 0.2) | (truth["drift"] > 2)][::4]
    early = workspace.suggest(measured(truth, poor), **asked)
    late = workspace.suggest(measured(truth, [*within.nlargest(8, "activity").index, *within.index[::4]]), **asked)
    assert early.fit.stopping.chance > 0.7 and late.fit.stopping.chance < 0.1
    assert "meets the limits and beats the best that does by 0.05" in late.summary


def test_prices_may_be_a_series_by_element(workspace, truth):
    options = {"metric": "activity", "goal": "max", "batch": 3}
    given = [workspace.suggest(measured(truth), prices=prices, **options) for prices in (PRICES, pd.Series(PRICES))]
    assert list(given[0].to_frame()["price"]) == list(given[1].to_frame()["price"])


def test_the_phrase_stays_with_the_first_objective_once_that_is_measured_everywhere(workspace, truth):
    workspace.add(measured(truth, hidden=["drift"]), name="w")

    def predicted_drift(**options):
        return workspace.suggest("w", batch=4, **options).to_frame()["predicted_drift"].tolist()

    unsteered = predicted_drift(**BOTH)
    assert predicted_drift(**BOTH, for_metric="oxygen reduction") == unsteered
    assert predicted_drift() == unsteered  # as remembered
    assert predicted_drift(metric=["drift", "activity"], goal=["min-abs", "max"]) != unsteered


def test_earlier_predictions_of_a_further_objective_are_checked_too(workspace, truth, tmp_path):
    workspace.add(measured(truth, range(3, 231, 7)), name="w")
    first = workspace.suggest("w", batch=6, **BOTH)
    surprise = picked(truth, first)[["activity", "drift"]].assign(row=first.rows, drift=lambda rows: rows.drift + 6)
    workspace.add("w", measurements=surprise)
    told = workspace.suggest("w", batch=2).reading
    assert "6 can be checked: for 0 of them" in told[told.index("values of drift") :]
    workspace.report(tmp_path / "report.html")
    assert "earlier ones missed by more than they said (drift)" in (tmp_path / "report.html").read_text()
