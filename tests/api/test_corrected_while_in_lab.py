"""The library's file, or a batch's setting, is corrected while the batch is in the lab."""

import pandas as pd
import pytest

from compsieve.api.figures import figure
from compsieve.api.results.screen import Screen
from compsieve.store.errors import InputError

ANNEAL = {"process": "anneal_C=400", "measured_at": "anneal_C=25"}


def wafer():
    shares = [(1 - x / 10 - y / 10, x / 10, y / 10) for x in range(4) for y in range(3)]
    return pd.DataFrame(shares, columns=["Ag", "Pd", "Pt"]).assign(id=[f"A{n}" for n in range(1, 13)])


def corrected(table, sample, by=0.03):
    shift = by * (table["id"] == sample)
    return table.assign(Ag=table.Ag - shift, Pd=table.Pd + shift)


def start(workspace, **options):
    """A measured wafer's batch, as it comes back from the lab."""
    workspace.add(wafer(), name="w", measurements=pd.DataFrame({"id": ["A2", "A5", "A9"], "j": [1.0, 2.0, 3.0]}))
    batch = workspace.suggest("w", metric="j", goal="max", batch=3, **options)
    return batch.library, batch.to_frame().assign(j=[4.0, 5.0, 6.0])


def samples_with(workspace, name, values, column="id"):
    library = workspace.project.open(name).data
    by_value = dict(zip(library.values("j"), library.columns[column].to_pylist(), strict=True))
    return [by_value.get(value) for value in values]


def notes(result, words="since been corrected"):
    return [note for note in (result.warnings if isinstance(result, Screen) else result.notes) if words in note]


@pytest.mark.parametrize("options", [{}, ANNEAL])
@pytest.mark.parametrize("join", [None, "id", "composition"])
@pytest.mark.parametrize("is_sorted", [False, True])
def test_a_batch_joins_after_a_composition_is_corrected(workspace, options, join, is_sorted):
    name, batch = start(workspace, **options)
    edited = corrected(wafer(), batch["id"][0])
    workspace.add(edited, name="w")
    workspace.add(corrected(edited, batch["id"][0], 0.01)[:: -1 if is_sorted else 1], name="w")
    assert len(notes(workspace.add(name, measurements=batch, join=join))) == 1
    assert samples_with(workspace, name, batch["j"]) == list(batch["id"])


def test_a_batch_joins_in_the_command_that_reads_the_correction(workspace):
    _, batch = start(workspace)
    assert notes(workspace.add(corrected(wafer(), batch["id"][0]), name="w", measurements=batch))
    assert samples_with(workspace, "w", batch["j"]) == list(batch["id"])


def test_a_first_batch_joins_after_a_formula_is_corrected(workspace):
    listed = pd.DataFrame({"id": list("abcdef"), "formula": ["AgPd", "Ag3Pd", "PdPt", "AgPt3", "Pd3Pt", "AgPdPt"]})
    batch = workspace.screen(listed, name="w", budget=3).to_frame().assign(j=[4.0, 5.0, 6.0])
    workspace.add(listed.assign(formula=listed["formula"].mask(listed["id"] == batch["id"][0], "Ag5Ru")), name="w")
    assert notes(workspace.add("w", measurements=batch))
    assert samples_with(workspace, "w", batch["j"]) == list(batch["id"])


@pytest.mark.parametrize("place", [0, 2, 5])
def test_in_a_list_without_ids_only_other_amounts_are_a_correction(workspace, place):
    listed = pd.DataFrame({"formula": ["AgPd", "Ag3Pd", "PdPt", "AgPt3", "Pd3Pt", "PtAg"]})
    batch = workspace.screen(listed, name="w", budget=6).to_frame().assign(j=lambda table: table["row"] / 2)
    edited = listed.copy()
    edited.loc[place, "formula"] = "AgPdPt"
    workspace.add(edited, name="w")
    with pytest.raises(InputError, match="another composition"):
        workspace.add("w", measurements=batch)
    edited.loc[place, "formula"] = listed["formula"][place] + "2"
    workspace.add(edited, name="w")
    assert notes(workspace.add("w", measurements=batch))
    assert samples_with(workspace, "w", sorted(batch["j"]), "formula") == list(edited["formula"])


@pytest.mark.parametrize("join", [None, "id"])
def test_a_composition_that_the_sample_never_had_is_refused(workspace, join):
    _, batch = start(workspace)
    workspace.add(corrected(wafer(), batch["id"][0]), name="w")
    with pytest.raises(InputError, match="another composition"):
        workspace.add("w", measurements=corrected(batch, batch["id"][0], 0.06), join=join)


def test_the_earlier_composition_of_another_sample_is_refused(workspace):
    start(workspace)
    workspace.add(corrected(wafer(), "A1"), name="w")
    with pytest.raises(InputError, match="another composition"):
        workspace.add("w", measurements=wafer()[:1].assign(id="A12", j=7.0))


def test_a_corrected_sample_is_still_pending(workspace):
    _, batch = start(workspace)
    workspace.add(corrected(wafer(), batch["id"][0]), name="w")
    following = workspace.suggest("w", batch=6, pending=[batch.drop(columns="j")])
    assert following.record.parameters.pending == sorted(batch["row"])


@pytest.mark.parametrize("changed", [1, 3])
def test_the_advice_on_a_missed_set_point_works(workspace, changed):
    name, batch = start(workspace, **ANNEAL)
    batch.loc[: changed - 1, "anneal_C"] = 450
    with pytest.raises(InputError, match=f'first run suggest on "{name}" with .*anneal_C=450'):
        workspace.add(name, measurements=batch, join="row" if changed == 1 else None)
    workspace.suggest(name, process="anneal_C=450", batch=1)
    with pytest.raises(InputError, match="join by an id"):
        workspace.add(name, measurements=batch, join="row")
    workspace.add(name, measurements=batch)
    assert samples_with(workspace, name, batch["j"]) == list(batch["id"])
    assert samples_with(workspace, name, batch["j"], "anneal_C") == list(batch["anneal_C"])


@pytest.mark.parametrize("is_measured", [False, True])
def test_a_report_after_an_edit_has_the_name_of_the_library(workspace, tmp_path, is_measured):
    name, batch = start(workspace, **ANNEAL)
    workspace.add(corrected(wafer(), "A1"), name="w")
    if is_measured:
        workspace.add(name, measurements=batch)
    workspace.report(tmp_path / "report.html", screens=name)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert f"{name}@" not in page.partition('<h1 id="provenance">')[0]
    assert page.count("from before an edit") == 1
    for kind in ("composition", "progress", "validation", "effects", "predictions"):
        assert figure(workspace, kind, name).get_suptitle().startswith((f"{name}:", f"{name} ", f"{name},"))


def test_learning_from_an_original_points_to_its_crossing_once_that_has_more(workspace):
    name, batch = start(workspace, **ANNEAL)
    asked = {"step": 25, "metric": "j", "goal": "max", "batch": 1}
    assert not notes(workspace.suggest("Ag-Pd-Pt", learn_from=["w"], **asked), "further value")
    workspace.add(name, measurements=batch)
    (note,) = notes(workspace.suggest("Ag-Pd-Pt", **asked), "further value")
    assert f'"{name}" was made from "w" and has 3 further values' in note
    for sources in (["w", name], [name]):
        assert not notes(workspace.suggest("Ag-Pd-Pt", learn_from=sources, **asked), "further value")
    assert not notes(workspace.suggest(name, learn_from=["w"], batch=1), "further value")


@pytest.mark.parametrize("variable", ["anneal_C", "power_W"])
def test_a_setting_in_a_batch_is_no_metric_of_the_original(workspace, variable):
    _, batch = start(workspace, process=f"{variable}=300,400", measured_at=f"{variable}=25")
    with pytest.raises(InputError, match='"j" is still empty'):
        workspace.add("w", measurements=batch.assign(j=None))
    workspace.add("w", measurements=batch, remeasured="repeat")
    assert variable not in workspace.project.open("w").data.metrics


@pytest.mark.parametrize("slip", [None, "kept", "undone"])
def test_further_values_are_those_that_the_original_does_not_teach(workspace, slip):
    name, _ = start(workspace, **ANNEAL)
    log = pd.DataFrame({"id": ["A2", "A5", "A7"], "anneal_C": 400, "j": [1.0, 2.5, 3.5]})  # A2 is as it was
    if slip:
        workspace.add("w", measurements=log.tail(2))
    if slip == "undone":
        workspace.undo("w")
    workspace.add(name, measurements=log)
    for library, settings in (("w", {}), (name, {"anneal_C": 25})):
        workspace.add(library, measurements=pd.DataFrame({"id": ["A1"], "j": [0.5], **settings}))
    result = workspace.suggest("Ag-Pd-Pt", learn_from=["w"], step=25, metric="j", goal="max", batch=1)
    (note,) = notes(result, "further value")
    assert "has 3 further values" in note
