from functools import partial

import numpy as np
import pandas as pd
import pytest
from served import served

from compsieve.store.errors import InputError, LimitError

AIM = {"metric": "activity", "goal": "max"}


def activity(table):
    """It peaks at 70 at.% Pd, grows with the temperature, and is twice as high under hydrogen."""
    gas = np.where(table["gas"] == "H2", 2, 1) if "gas" in table else 1
    return np.exp(-(((table["Pd"] - 0.7) / 0.3) ** 2)) * (1 + table["anneal_C"] / 300) * gas


@pytest.fixture
def annealed():
    """11 compositions at 3 temperatures. Every third composition is measured."""
    table = pd.DataFrame(
        [(1 - x / 10, x / 10, t) for t in (25, 300, 600) for x in range(11)], columns=["Ag", "Pd", "anneal_C"]
    )
    return table.assign(activity=activity(table).where(table.index % 11 % 3 == 0))


def test_picks_go_to_the_best_temperature_with_no_option(workspace, annealed):
    result = workspace.suggest(annealed, batch=3, **AIM)
    assert result.to_frame()["anneal_C"].tolist() == [600] * 3
    assert "anneal_C (25, 300, 600)" in result.reading


def test_a_composition_stays_open_at_its_other_settings(workspace, annealed):
    table = annealed.assign(activity=activity(annealed).where(annealed["anneal_C"] == 25))
    assert len(workspace.suggest(table, batch=22, **AIM).rows) == 22
    assert 30 not in workspace.suggest(table, batch=21, pending=[30], **AIM).rows
    with pytest.raises(InputError, match="no candidate is left"):
        workspace.suggest(table, batch=1, no_process=True, **AIM)


def test_predictions_tell_the_settings_apart(workspace, annealed):
    def error(**options):
        predicted = workspace.predict(annealed, metric="activity", **options).to_frame()["predicted"]
        return np.abs(predicted - activity(annealed)).mean()

    assert error() < error(no_process=True) / 2


def test_the_order_of_rows_changes_nothing(workspace, annealed):
    shuffled = annealed.sample(frac=1, random_state=0).reset_index(drop=True)
    for choose, options in ((workspace.suggest, {"batch": 4, **AIM}), (workspace.screen, {"budget": 5})):
        one, other = (choose(table, **options).to_frame()[["Pd", "anneal_C"]] for table in (annealed, shuffled))
        assert one.equals(other)


def test_a_named_column_is_remembered_and_its_values_narrow_the_choice(workspace, annealed):
    table = annealed.rename(columns={"anneal_C": "x1"})
    table["x1"] += np.arange(33) / 10
    assert workspace.suggest(table, name="t", batch=3, **AIM).selection.samples.process == ()
    assert (workspace.suggest("t", batch=3, process="X1").to_frame()["x1"] > 600).all()
    assert workspace.suggest("t", batch=2).selection.samples.process == ("x1",)
    narrowed = workspace.suggest(annealed, batch=3, process="anneal_C=25,300", **AIM)
    assert narrowed.candidates == workspace.recorded(narrowed.id).count(all=True) == 22
    assert 600 not in narrowed.to_frame()["anneal_C"].tolist()


@pytest.mark.parametrize("budget", [6, 12, 30])
def test_a_first_batch_covers_the_settings_evenly(workspace, budget):
    frame = workspace.screen("Ag-Pd", step=10, budget=budget, process=["anneal_C=25,300,600", "gas=Ar,H2"]).to_frame()
    assert not frame.duplicated(["Pd", "anneal_C", "gas"]).any()
    assert frame["Pd"].nunique() == min(budget, 11)
    assert (
        frame.value_counts(["anneal_C", "gas"]).reset_index()["count"].between(budget / 6 - 1, budget / 6 + 1).sum()
        == 6
    )


@pytest.mark.parametrize("again", [[], ["--process", "anneal_C=25,300,600,700"]])
def test_a_crossed_grids_batch_file_goes_out_and_comes_back(run, tmp_path, again):
    file = tmp_path / "batch.csv"
    run("screen", "Ag-Pd", "--process", "anneal_C=25,300,600", "--process", "gas=Ar,H2", "--budget", 12, "-o", file)
    batch = pd.read_csv(file)
    batch.assign(activity=activity(batch)).to_csv(file, index=False)
    assert run("add", "Ag-Pd", "--measurements", file).status == 0
    found = run(
        "suggest", "Ag-Pd", *again, "--metric", "activity", "--goal", "max", "--batch", 3, "--format", "json"
    ).json
    assert found["fit"]["own_readings"] == 12
    assert found["candidates"] == 21 * 2 * (4 if again else 3)
    assert all(row["columns"]["anneal_C"] >= 600 and row["columns"]["gas"] == "H2" for row in found["rows"][:2])


def test_a_grid_learns_the_settings_from_a_file_over_http(workspace, annealed):
    workspace.add(annealed.dropna(), name="old")
    body = {"library": "Ag-Pd", "learn_from": ["old"], "batch": 2, **AIM}
    with served(workspace) as client:
        pooled = client.post("/suggest", json=body | {"step": 4}).json()
        crossed = client.post("/suggest", json=body | {"step": 5, "process": {"anneal_C": [100, 550]}}).json()
    assert any("anneal_C=25,300,600" in note for note in pooled["notes"])
    assert [row["columns"]["anneal_C"] for row in crossed["rows"]] == [550, 550]


def test_candidates_whose_column_was_not_taken_for_a_variable_are_told_how_to_use_it(workspace, annealed):
    workspace.add(annealed.dropna(), name="old")
    candidates = pd.DataFrame({"Ag": [0.5, 0.5], "Pd": [0.5, 0.5], "anneal_C": [25, 600]})
    predict = partial(workspace.predict, candidates, learn_from=["old"], metric=AIM["metric"])
    notes = " ".join(predict(name="pooled").notes)
    assert "process='anneal_C' takes it into account" in notes
    assert "the candidates do not" not in notes
    cold, hot = predict(name="apart", process="anneal_C").to_frame().predicted
    assert hot > cold


def test_a_nan_from_pandas_is_refused_as_such_over_http(workspace):
    body = '{"compositions": [{"formula": "AgPd", "gas": NaN}]}'
    with served(workspace) as client:
        reply = client.post("/embed", content=body, headers={"Content-Type": "application/json"})
    assert reply.status_code == 422
    assert reply.json()["detail"].endswith("0.gas: JSON has no NaN or infinity, so write null for a missing value")


def test_in_prompt_mode_they_are_tags(workspace, toy, annealed):
    workspace.add(annealed, name="t")
    workspace.index("toy")
    assert workspace.screen("t", model="toy", mode="prompt").encoded == 0
    prompts = workspace.sql("SELECT text FROM prompts ORDER BY row")["text"]
    assert prompts.iloc[-1] == "material composition: Pd=1.000 [tags: anneal_C=600]"


@pytest.mark.parametrize(
    ("source", "process", "message"),
    [
        ("Ag-Pd", "anneal_C", "anneal_C=25,600"),
        ("Ag-Pd", "P=1,2", "longer name"),
        ("Ag-Pd", ["T=1", "t=2"], "named twice"),
        ("Ag-Pd", "T=1,nan", "finite"),
        ("Ag-Pd", "=1", "needs a name"),
        (None, "aneal", 'no column "aneal"'),
        (None, "anneal_C=450", "no sample with 450"),
        (None, "gas=Ar,H2", "gas was not stated"),
    ],
)
def test_unclear_variables_are_refused(workspace, annealed, source, process, message):
    with pytest.raises(InputError, match=message):
        workspace.screen(source or annealed, budget=2, process=process)


def test_too_large_a_crossing_is_refused_before_it_is_listed(workspace):
    with pytest.raises(LimitError, match="1,000,000"):
        workspace.screen("Ag-Pd-Pt-Ru-Ir-Au", step=1, budget=2, process="T=1,2")


@pytest.fixture
def as_deposited(workspace, tmp_path):
    """A wafer's file, with its spots numbered under a lab's own header. Three spots are measured, and one failed."""
    table = pd.DataFrame({"MA": range(1, 14), "Ag": np.linspace(1, 0, 13), "Pd": np.linspace(0, 1, 13)})
    table.to_csv(tmp_path / "w.csv", index=False)
    first = pd.DataFrame({"MA": [9, 2, 5, 7], "j": ["3", "1", "2", "failed"]})
    workspace.add(tmp_path / "w.csv", measurements=first)
    return tmp_path / "w.csv"


def readings_of(workspace, library):
    query = f"SELECT row, metric, value FROM measurements WHERE library = '{library}' ORDER BY ALL"
    return workspace.sql(query).values.tolist()


@pytest.mark.parametrize("spot", [2, 3])
@pytest.mark.parametrize(
    ("header", "value", "condition"),
    [
        ("Anneal (°C)", 400, "anneal=400 °C"),
        ("T_anneal", 400, "t_anneal=400"),
        ("Calcination time (h)", 2, "calcination time=2 h"),
        ("treatment", "annealed", "treatment=annealed"),
    ],
)
def test_readings_after_a_treatment_are_never_pooled_with_those_before(
    workspace, as_deposited, spot, header, value, condition
):
    workspace.add("w", measurements=pd.DataFrame({"MA": [spot], header: [value], "j": [50.5]}))
    expected = [[2, "j", 1], [5, "j", 2], [9, "j", 3], [spot, f"j at {condition}", 50.5]]
    assert readings_of(workspace, "w") == sorted(expected)
    assert workspace.suggest("w", metric="j", goal="max", batch=1).fit.readings == 3


@pytest.mark.parametrize("header", ["Hardness annealed", "R (annealed)", "Ageing"])
def test_a_result_of_a_treatment_stays_a_metric(workspace, as_deposited, header):
    workspace.add("w", measurements=pd.DataFrame({"MA": [3], header: [400], "j": [4]}))
    assert [row for row in readings_of(workspace, "w") if row[0] == 3] == [[3, header, 400], [3, "j", 4]]


@pytest.mark.parametrize("by_file", [False, True])
def test_a_measured_wafer_goes_on_at_further_temperatures(workspace, as_deposited, by_file):
    source = as_deposited if by_file else "w"
    asked = {"metric": "j", "goal": "max", "process": "anneal_C=400"}
    with pytest.raises(InputError, match="measured_at='anneal_C=VALUE'"):
        workspace.suggest(source, batch=1, **asked)
    batch = workspace.suggest(source, batch=13, measured_at="anneal_C=25", **asked)
    assert (batch.library, sorted(batch.rows), batch.fit.own_readings) == ("w_anneal_C", list(range(14, 27)), 3)

    workspace.add("w_anneal_C", measurements=pd.DataFrame({"MA": [2], "anneal_C": [400], "j": [7]}))
    again = workspace.suggest(source, batch=1, measured_at="anneal_C=25", **asked)
    assert (again.library, again.fit.own_readings) == ("w_anneal_C", 4)

    hotter = workspace.suggest("w_anneal_C", batch=34, process="anneal_C=25,400,600")
    assert set(range(1, 40)) - set(hotter.rows) == {2, 5, 7, 9, 15}
    assert not any("stay with" in note for note in hotter.warnings)
    assert readings_of(workspace, "w_anneal_C") == [[2, "j", 1], [5, "j", 2], [9, "j", 3], [15, "j", 7]]
    workspace.undo("w_anneal_C")
    assert readings_of(workspace, "w_anneal_C") == readings_of(workspace, "w")


def test_values_typed_into_the_file_keep_their_setting_and_their_kind(workspace):
    table = pd.DataFrame({"Ag": [1, 0.5, 0], "Pd": [0, 0.5, 1], "j": ["<1", "2", "3 ± 1"]})
    workspace.add(table, name="t")
    workspace.suggest("t", metric="j", goal="max", batch=1, process="gas=H2", measured_at="gas=Ar")
    batch = workspace.suggest("t_gas", batch=6, process="gas=ar,H2,O2")
    assert (sorted(batch.rows), batch.fit.own_readings) == ([4, 5, 6, 7, 8, 9], 3)


def test_a_measured_grid_keeps_its_readings_when_told_their_setting(workspace):
    workspace.add("Ag-Pd", step=25, measurements=pd.DataFrame({"row": [1, 3], "j": [1, 2]}))
    workspace.suggest("Ag-Pd", metric="j", goal="max", batch=1, process="anneal_C=400", measured_at="anneal_C=25")
    frame = workspace.predict("Ag-Pd_step25_anneal_C", process="anneal_C=25,400,600").to_frame()
    assert len(frame) == 15
    assert frame.dropna(subset="measured")[["Ag", "anneal_C", "measured"]].values.tolist() == [[0, 25, 1], [0.5, 25, 2]]


def test_a_copy_of_a_wafer_does_not_take_the_originals_readings_for_its_own(workspace, as_deposited):
    asked = {"name": "annealed", "learn_from": ["w"], "metric": "j", "goal": "max"}
    batch = workspace.suggest(as_deposited, batch=12, **asked)
    assert batch.fit.own_readings == 0 and {2, 5, 9} <= set(batch.rows)


@pytest.mark.parametrize("header", ["Anneal (°C)", "Annealing temperature", "T_anneal"])
def test_an_instruments_file_may_spell_the_treatment_otherwise(workspace, as_deposited, header):
    workspace.screen("w", budget=1, process="anneal_C=400", measured_at="anneal_C=25")
    workspace.add("w_anneal_C", measurements=pd.DataFrame({"MA": [2, 3], header: [400, 25], "j": [7, 8]}))
    assert {(3, "j", 8), (15, "j", 7)} < set(map(tuple, readings_of(workspace, "w_anneal_C")))
    with pytest.raises(InputError, match="also differ in anneal_C"):
        workspace.add("w_anneal_C", measurements=pd.DataFrame({"MA": [4], "Anneal (min)": [25], "j": [7]}))


def test_a_row_at_a_setting_that_the_library_lacks_is_told_so(workspace, caplog):
    samples = pd.DataFrame({"id": ["A", "A", "B", "B"], "formula": ["Ag", "Ag", "Pd", "Pd"], "anneal_C": [25, 300] * 2})
    readings = pd.DataFrame({"id": ["A", "B"], "anneal_C": [25, 400], "j": [1.0, 2.0]})
    workspace.add(samples, name="w", measurements=readings)
    assert 'anneal_C is "400" in row 2, but "w" has only anneal_C (25, 300)' in caplog.text
