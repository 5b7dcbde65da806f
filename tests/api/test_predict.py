"""`predict`, and what `suggest` says of its model."""

import numpy as np
import pandas as pd
import pytest

from compsieve.api import InputError, Workspace
from compsieve.api.commands.current_map import current_map
from compsieve.api.results.progress import progress
from compsieve.api.results.trust import Level, trust_in_model
from compsieve.store.errors import LimitError
from compsieve.store.model.objective import Goal

KEYS = {"row", "metric", "predicted", "uncertainty", "low", "high"}


def ternary(value, every=4, name="R"):
    """Ag-Pd-Pt in steps of 10 at.%, with the value of every fourth sample."""
    table = pd.DataFrame([(a, b, 100 - a - b) for a in range(0, 101, 10) for b in range(0, 101 - a, 10)])
    table.columns = ["Ag", "Pd", "Pt"]
    return table.assign(**{name: pd.Series(value(table), dtype=float).where(table.index % every == 0)})


def slope(table):
    return 5 + table.Ag / 10 - table.Pt / 50


def bowl(table):
    return ((table.Ag - 30) ** 2 + (table.Pd - 40) ** 2) / 1000


def test_every_candidate_is_predicted_beside_its_measurement(workspace):
    table = ternary(slope)
    result = workspace.predict(table, name="t", metric="R")
    frame, data = result.to_frame(), result.to_json()
    assert set(frame) >= KEYS and set(data["rows"][0]) >= KEYS
    assert frame.row.tolist() == list(range(1, 67))
    np.testing.assert_allclose(frame.measured, table.R)
    assert np.abs(frame.predicted - slope(table)).mean() < 0.3
    assert ((frame.low < frame.predicted) & (frame.predicted < frame.high)).all()
    assert data["validation"]["R"]["error"] < data["validation"]["R"]["error_of_mean"] / 3
    stored = workspace.sql("FROM predictions WHERE library = 't' ORDER BY row")
    assert stored.predicted.tolist() == frame.predicted.tolist()


def test_several_metrics_follow_one_another_and_can_be_paged(workspace):
    table = ternary(slope).assign(S=ternary(bowl, every=3).R)
    result = workspace.predict(table, metric=["R", "S"])
    rows = result.to_json(offset=64, limit=4)["rows"]
    assert [(row["metric"], row["row"]) for row in rows] == [("R", 65), ("R", 66), ("S", 1), ("S", 2)]
    assert result.to_arrow(64, 4)["predicted"].to_pylist() == [row["predicted"] for row in rows]
    with pytest.raises(InputError, match=r"say what to predict, with metric= \(R, S\)"):
        workspace.predict(table)


def test_the_view_says_when_its_readings_have_changed(workspace):
    def state():
        return workspace.sql(
            "SELECT outdated, count(*) FROM predictions WHERE library = 't' GROUP BY 1"
        ).values.tolist()

    workspace.add(ternary(bowl, every=1), name="other")
    workspace.predict(ternary(slope), name="t", learn_from="other")
    for library in ("t", "other"):
        assert state() == [[False, 66]]
        workspace.add(library, measurements=[{"row": 1, "R": 4}], remeasured="replace")
        assert state() == [[True, 66]]
        workspace.predict("t")


def test_the_printed_table_is_short_and_a_file_is_whole(run, tmp_path):
    ternary(slope).to_csv(tmp_path / "t.csv", index=False)
    printed = run("predict", tmp_path / "t.csv").out
    assert "highest and lowest 30 of 66" in printed and "for guessing the mean" in printed
    assert run("predict", "t", "-o", tmp_path / "map.csv").status == 0
    assert len(pd.read_csv(tmp_path / "map.csv")) == 66


def test_nothing_is_predicted_without_a_reading(workspace):
    with pytest.raises(InputError, match="no measurements to predict from"):
        workspace.predict("Ag-Pd")
    assert workspace.libraries().empty


def test_equal_readings_give_no_uncertainty(run, tmp_path):
    ternary(lambda table: 0 * table.Ag).to_csv(tmp_path / "t.csv", index=False)
    ran = run("suggest", tmp_path / "t.csv", "--metric", "R", "--goal", "max", "--batch", 2)
    assert "are equal" in ran.err and "nan" not in ran.out and "chance" not in ran.out
    for command in (["suggest", "t", "--batch", 2], ["predict", "t"]):
        row = run(*command, "--format", "json").json["rows"][0]
        assert (row["predicted"], row["uncertainty"], row["low"]) == (0, None, None)


def test_values_across_decades_stay_positive_unless_the_scale_is_set(workspace):
    table = ternary(lambda table: 10 ** (2 + 2 * bowl(table)))
    batch = workspace.suggest(table, name="t", metric="R", goal="min", batch=3)
    assert "logarithmic scale" in batch.reading and (batch.to_frame().low > 0).all()
    assert bowl(table)[np.array(batch.rows) - 1].min() <= 0.1
    assert 1 < batch.fit.validation.factor < batch.fit.validation.factor_of_mean / 3
    assert workspace.suggest("t", batch=3, scale="linear").fit.scale == "linear"


def test_a_share_in_percent_stays_within_its_limits(workspace):
    frame = workspace.predict(ternary(lambda table: 20 + 0.85 * table.Pd, every=7, name="Yield (%)")).to_frame()
    assert frame.low.min() >= 0 and frame.high.max() <= 100


def test_a_wild_reading_is_pointed_out_and_is_not_the_best(workspace):
    table = ternary(slope)
    table.loc[20, "R"] *= 1000
    batch = workspace.suggest(table, name="t", metric="R", goal="max", batch=2)
    (wild,) = batch.fit.wild
    assert wild.row == 21 and wild.expected == pytest.approx(slope(table)[20], rel=0.3)
    assert "(t, row 21), where about" in batch.notes[0] and "(row 21)" not in batch.reading


def test_bounds_and_replicates_are_readings(workspace):
    readings = pd.DataFrame({"row": [1, 1, 11, 30, 66], "R": ["1", "1.2", "<0.5", "3", "9"]})
    workspace.add("Ag-Pd-Pt", step=10, measurements=readings)
    batch = workspace.suggest("Ag-Pd-Pt", metric="R", goal="min", batch=62)
    assert "from 5 values" in batch.reading and "is below 0.5 (row 11)" in batch.reading and 11 not in batch.rows
    assert "<0.5" in workspace.predict("Ag-Pd-Pt").printed(most=None)
    assert "<0.5" in workspace.recorded(batch.id).to_arrow(all=True, brief=True)["R"].to_pylist()


def test_the_advice_on_stopping_follows_the_margin(workspace):
    workspace.add(ternary(bowl), name="t")
    easy, hard = (workspace.suggest("t", metric="R", goal="max", batch=1, margin=margin) for margin in (0, 1e4))
    assert easy.fit.stopping.chance > hard.fit.stopping.chance and "may gain little" in hard.summary
    assert workspace.recorded(hard.id).fit == hard.fit
    with pytest.raises(InputError, match="0 or more"):
        workspace.suggest("t", batch=1, margin=-1)


def test_another_library_has_its_own_offset_and_is_not_the_best_so_far(workspace):
    workspace.add(ternary(lambda table: 100 + 5 * slope(table), every=1), name="other")
    table = ternary(slope, every=13)
    batch = workspace.suggest(table, name="t", learn_from="other", metric="R", goal="max", batch=2)
    assert f"is {table.R.max():g} (" in batch.reading and "other is closely related" in batch.reading
    assert batch.to_frame().predicted.max() < 30


def test_a_file_to_learn_from_is_remembered_until_it_is_dropped(workspace, tmp_path):
    lab = ternary(slope, every=3).dropna().astype({"R": str})
    lab.iloc[0, -1] = "<4"
    lab.to_csv(tmp_path / "lab.csv", index=False)
    first = workspace.suggest("Ag-Pd-Pt", learn_from=tmp_path / "lab.csv", goal="max", batch=2)
    (tmp_path / "lab.csv").unlink()
    again = Workspace().suggest("Ag-Pd-Pt", batch=2)
    assert again.to_frame().equals(first.to_frame()) and "Learning from lab as it was read" in again.notes[0]
    assert workspace.predict("Ag-Pd-Pt").to_frame().measured.count() == len(lab) - 1
    assert workspace.libraries().library.tolist() == ["Ag-Pd-Pt_step5"]
    for options in ({"no_learn_from": True}, {}):
        assert "Nothing is measured" in workspace.suggest("Ag-Pd-Pt", batch=2, **options).reading
    workspace.remove_library("Ag-Pd-Pt_step5")
    assert not workspace.files.manifest()["copies"]


@pytest.mark.parametrize("own", [0, 1])
def test_a_check_on_another_library_is_not_passed_off_as_the_own(workspace, own):
    workspace.add(ternary(slope), name="first")
    workspace.add(ternary(lambda table: 2 * slope(table)), name="second")
    new = ternary(slope)
    workspace.add(new.assign(R=new.R.where(new.index < own)), name="new")
    fit = workspace.suggest("new", metric="R", goal="max", batch=1, learn_from=["first", "second"]).fit
    verdict = trust_in_model(fit, "new", None)
    assert verdict.level == Level.UNKNOWN
    assert "the 17 measured samples of one other library" in verdict.reasons[0]


def test_a_remembered_library_that_is_gone_is_named(workspace):
    workspace.add(ternary(slope), name="other")
    workspace.predict("Ag-Pd", learn_from="other")
    workspace.remove_library("other")
    with pytest.raises(InputError, match='learned from "other" before'):
        workspace.predict("Ag-Pd")


def test_an_element_that_was_never_measured_is_called_extrapolation(workspace):
    workspace.add(ternary(slope), name="other")
    options = {"step": 50, "learn_from": "other", "metric": "R"}
    frame = workspace.suggest("Ag-Hg", goal="max", batch=2, require="Hg", **options).to_frame()
    assert frame.reason.str.endswith("extrapolates to Hg").all()
    frame = workspace.predict("Ag-Hg", **options).to_frame()
    assert frame.extrapolates.tolist() == (frame.Hg > 0).tolist()


def test_a_sample_that_the_text_model_cannot_place_is_predicted(workspace):
    table = pd.DataFrame({"formula": ["AgPd", "Ag3Pd", "AgPd3", "Pd", "PdOg"], "R": [2, 1, 3, 4, None]})
    assert workspace.catalogue.resolve("w2v").unknown_elements(["Og"])
    assert np.isfinite(workspace.predict(table).to_frame().predicted).sum() == 5


def test_http_pages_predictions_as_json_and_csv(workspace):
    from fastapi.testclient import TestClient

    from compsieve.api.http.app import create_app

    expected = workspace.predict(ternary(slope), name="t").to_json(offset=10, limit=3)
    with TestClient(create_app(workspace), base_url="http://localhost") as client:
        for metric in ("R", ["R"]):
            body = {"library": "t", "metric": metric, "offset": 10, "limit": 3}
            assert client.post("/predict", json=body).json()["rows"] == expected["rows"]
        assert len(client.post("/predict", json=body | {"format": "csv"}).text.splitlines()) == 4
        assert client.post("/predict", json={"library": "t", "learn_from": ["t.csv"]}).status_code == 404


def test_the_current_map_repeats_the_latest_options_and_records_nothing(workspace):
    batch = workspace.suggest(ternary(slope), name="t", metric="R", goal="max", batch=2, scale="log")
    drawn = current_map(workspace, workspace.project.open("t")).prediction.predicted
    assert drawn[np.array(batch.rows) - 1] == pytest.approx(batch.to_frame().predicted)
    assert workspace.sql("FROM predictions").empty
    predicted = workspace.predict("t", scale="linear", bounds=["Pt=:40"], for_metric="resistance").to_frame().predicted
    assert current_map(workspace, workspace.project.open("t")).prediction.predicted.tolist() == predicted.tolist()


def test_a_corrected_value_stays_in_its_round(workspace):
    for rows, values, how in [([1, 2], [5, 3], None), ([3], [4], None), ([4], [1], None), ([2], [2], "replace")]:
        workspace.add("Ag-Pd", step=10, measurements=pd.DataFrame({"row": rows, "R": values}), remeasured=how)
    rounds = progress(workspace.project.open("Ag-Pd_step10").data, "R", Goal.MIN)
    assert [(one.readings, one.best, one.best_so_far, one.row) for one in rounds] == [
        (2, 2, 2, 2),
        (3, 4, 2, 2),
        (4, 1, 1, 4),
    ]


def test_a_copied_file_that_was_edited_and_stored_since_is_pointed_out(workspace, tmp_path):
    path = tmp_path / "earlier.csv"
    path.write_text("Ag,Pd,R\n0.13,0.87,1\n0.52,0.48,2\n0.91,0.09,4\n")
    workspace.suggest("Ag-Pd", metric="R", goal="max", batch=1, learn_from=[path])

    def is_pointed_out():
        return any("copy differs" in note for note in workspace.suggest("Ag-Pd", batch=1).warnings)

    workspace.add(path)
    assert not is_pointed_out()
    path.write_text(path.read_text().replace(",4\n", ",3\n"))
    workspace.add(path)
    assert is_pointed_out()


def test_a_second_objective_is_mapped_as_its_batch_predicted_it(workspace):
    table = pd.DataFrame([(x, y, 6 - x - y) for x in range(7) for y in range(7 - x)], columns=["Ni", "Pt", "Ru"]) / 6
    is_measured = table.index % 5 == 0
    table["j"] = (1 + table.Ru * table.Ni + table.Ru).where(is_measured)
    table["drift"] = (3 + 9 * table.Ru**2 - table.Pt).where(is_measured)
    aims = {"metric": ["j", "drift"], "goal": ["max", "min"], "for_metric": "oxygen evolution"}
    batch = workspace.suggest(table, name="t", batch=2, **aims).to_frame()
    drawn = current_map(workspace, workspace.project.open("t"), "drift").prediction.predicted
    assert drawn[batch.row - 1] == pytest.approx(batch.predicted_drift)
    mapped = workspace.predict("t").to_frame().set_index(["metric", "row"]).predicted
    for metric in aims["metric"]:
        assert mapped[metric][batch.row].tolist() == pytest.approx(batch[f"predicted_{metric}"].tolist())


@pytest.mark.parametrize(
    ("values", "is_pointed_out"),
    [
        ([0.55, 0.8, 1.1, 1.3, 1.66, 0.7, 16.2], True),
        ([-0.55, -0.8, -1.1, -1.3, -1.66, -0.7, -16.2], True),
        ([0.1, 0.8, 3, 14, 6, 2, 39289], True),
        ([0.55, 0.8, 1.1, 1.3, 1.66, 0.7, 3.2], False),
        ([1e-7, 1e-5, 3e-6, 1e-4, 2e-3, 4e-8, 5e-2], False),
    ],
)
def test_a_slipped_decimal_point_is_pointed_out(values, is_pointed_out, workspace, caplog):
    table = ternary(lambda table: np.resize(values, len(table)), every=10)
    workspace.add(table, name="w")
    workspace.suggest("w", metric="R", goal="max", batch=2)
    workspace.predict("w")
    assert caplog.text.count("check its decimal point") == (2 if is_pointed_out else 0)


def test_too_many_readings_are_refused(workspace):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.dirichlet([1, 1, 1], 100_001), columns=["Ag", "Pd", "Pt"])
    with pytest.raises(LimitError, match="past the limit of 100,000 readings"):
        workspace.predict(table.assign(R=random.random(len(table))))


@pytest.mark.parametrize("style", ["csv", "arrow"])
def test_http_streams_no_predictions_that_lack_an_inline_composition(workspace, style):
    from fastapi.testclient import TestClient

    from compsieve.api.http.app import create_app

    workspace.add(pd.DataFrame({"formula": ["AgPd", "Ag3Pd", "AgPd3", "Pd"], "R": [2, 1, 3, 4]}), name="t")
    formulas = [f"Ag{count}Pd7" for count in range(1, 21)]
    body = {"learn_from": ["t"], "metric": "R", "compositions": [*formulas[:2], "AgQq", *formulas[2:]]}
    with TestClient(create_app(workspace), base_url="http://localhost") as client:
        assert [one["row"] for one in client.post("/predict", json=body).json()["left_out"]] == [3]
        refused = client.post("/predict", json=body | {"format": style})
        assert refused.status_code == 422
        assert "would not line up" in refused.text and "AgQq" in refused.text
        assert client.post("/predict", json=body | {"format": style, "compositions": formulas}).status_code == 200
