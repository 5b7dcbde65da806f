"""A wafer that is annealed becomes a library of its own, which must not lose sight of the original."""

import pandas as pd
import pytest

from compsieve.api.figures import composition_plot, figure
from compsieve.api.inputs import following
from compsieve.api.report.gallery import screen_gallery
from compsieve.store.errors import AmbiguityError

ANNEAL = {"process": "anneal_C=400", "measured_at": "anneal_C=25"}


def wafer(**columns):
    shares = [(1 - x / 10 - y / 10, x / 10, y / 10) for x in range(4) for y in range(3)]
    return pd.DataFrame(shares, columns=["Ag", "Pd", "Pt"]).assign(id=[f"A{n}" for n in range(1, 13)], **columns)


def values(**by_id):
    return pd.DataFrame({"id": list(by_id), "j": list(by_id.values())})


@pytest.fixture
def measured(workspace):
    workspace.add(wafer(), name="w", measurements=values(A2=1.0, A5=2.0, A9=3.0))
    return workspace


@pytest.fixture
def annealed(measured):
    measured.suggest("w", metric="j", goal="max", batch=1, **ANNEAL)
    return measured


def changed(workspace):
    return [note for note in workspace.suggest("w_anneal_C", batch=1).warnings if "was made from" in note]


def test_what_is_remembered_for_a_wafer_holds_after_its_anneal(measured):
    earlier = wafer(j=range(12)).assign(Ag=0.1, Pd=lambda table: 0.9 - table.Pt)
    measured.suggest("w", metric="j", goal="min", batch=1, without="Pt", for_metric="OER", learn_from=[earlier])
    for source, options in [("w", ANNEAL), ("w_anneal_C", {})]:
        batch = measured.suggest(source, batch=3, **options)
        assert (batch.library, batch.phrase, str(batch.goal), batch.fit.readings) == ("w_anneal_C", "OER", "min", 15)
        assert not batch.to_frame()["Pt"].any()

    measured.suggest("w_anneal_C", batch=1, no_phrase=True, no_learn_from=True, without="none")
    again = measured.suggest("w_anneal_C", batch=1)
    assert (again.phrase, again.fit.readings) == (None, 3)
    assert measured.suggest("w", batch=1).fit.readings == 15


def test_values_that_a_crossing_shares_with_its_original_count_once(annealed):
    alone = annealed.predict("w_anneal_C").to_frame()["predicted"]
    batch = annealed.suggest("w_anneal_C", batch=1, learn_from=["w"])
    assert batch.fit.readings == 3
    assert any("has 3 of the values of j" in note for note in batch.warnings)
    assert annealed.predict("w_anneal_C").to_frame()["predicted"].equals(alone)

    annealed.add("w_anneal_C", measurements=values(A2=1.5, A5=2.5).assign(anneal_C=400))
    assert annealed.suggest("w", metric="j", goal="max", batch=1, learn_from=["w_anneal_C"]).fit.readings == 5


def test_a_crossed_grid_keeps_the_elements_that_were_ruled_out(workspace):
    workspace.screen("Ag-Pd-Pt", step=25, budget=2, without="Pt")
    assert not workspace.screen("Ag-Pd-Pt", step=25, budget=8, process="anneal_C=25,400").to_frame()["Pt"].any()


@pytest.mark.parametrize(
    ("table", "how", "row"),
    [(values(A5=2.5), "replace", 5), (values(A5=2.0), "withdraw", 5), (values(A7=1.5), None, 7)],
)
def test_a_later_change_of_the_original_is_pointed_out_until_it_is_made_here_too(annealed, table, how, row):
    assert not changed(annealed)
    added = annealed.add("w", measurements=table, remeasured=how)
    assert any('"w_anneal_C" was made from "w"' in note for note in added.notes)
    (note,) = changed(annealed)
    assert f"in row {row}." in note
    annealed.add("w_anneal_C", measurements=table.assign(anneal_C=25), remeasured=how)
    assert not changed(annealed)


def test_a_correction_in_the_crossed_library_alone_needs_no_note(annealed):
    assert not annealed.add("w_anneal_C", measurements=values(A5=2.5).assign(anneal_C=25), remeasured="replace").notes
    assert not changed(annealed)


def test_an_annealed_batch_that_was_added_to_the_original_is_missed_and_blocks_nothing(annealed, tmp_path):
    batch = annealed.suggest("w", batch=2, **ANNEAL).to_frame()
    batch.assign(j=[7, 8]).to_csv(tmp_path / "batch.csv", index=False)
    annealed.add("w", measurements=tmp_path / "batch.csv")
    assert changed(annealed)
    hotter = annealed.suggest("w", batch=1, process="anneal_C=600", measured_at="anneal_C=25")
    assert (hotter.library, hotter.to_frame()["anneal_C"].tolist()) == ("w_anneal_C", [600])


def test_the_best_sample_is_named_with_its_temperature_and_systems_say_that_they_pool(annealed):
    annealed.add("w_anneal_C", measurements=values(A9=4.0).assign(anneal_C=400))
    assert "is 4 (row 21, id A9, anneal_C 400)" in annealed.suggest("w_anneal_C", batch=1).reading
    systems = annealed.suggest("Ag-Pd-Pt", systems=2, batch=1, learn_from=["w_anneal_C"], metric="j", goal="max")
    assert any("anneal_C (25, 400)" in note and "pooled" in note for note in systems.notes)


def test_a_map_of_one_temperature_says_which(annealed):
    assert "at anneal_C 400:" in composition_plot(annealed.predict("w_anneal_C", process="anneal_C=400")).get_suptitle()
    assert "at anneal_C" not in composition_plot(annealed.predict("w_anneal_C")).get_suptitle()


def heights(drawn, label):
    """Those of the points of the first panel whose legend entry starts so."""
    groups = [one for one in drawn.axes[0].collections if one.get_label().startswith(label)]
    return [height for one in groups for height in one.get_offsets()[:, 1].compressed()]


def test_elements_show_the_measurements_after_a_batch_at_a_new_temperature(measured):
    batch = measured.suggest("w", metric="j", goal="max", batch=2, **ANNEAL).to_frame()
    drawn = figure(measured, "elements", "w_anneal_C")
    assert sorted(heights(drawn, "measured")) == [1, 2, 3]
    assert heights(drawn, "to measure next") == pytest.approx(list(batch["predicted"]))


def test_figures_of_a_batch_at_one_temperature_show_what_was_measured_at_the_others(measured):
    measured.suggest("w", metric="j", goal="max", batch=2, **ANNEAL)
    measured.add("w_anneal_C", measurements=pd.DataFrame({"id": ["A2"], "anneal_C": [400], "j": [1.5]}))
    batch = measured.suggest("w_anneal_C", batch=2, process="anneal_C=400")
    elements = figure(measured, "elements", "w_anneal_C")
    assert heights(elements, "best measured") == [3]
    assert heights(elements, "to measure next") == pytest.approx(list(batch.to_frame()["predicted"]))
    in_report = screen_gallery(measured, batch)[0][0]
    for drawn in (elements, figure(measured, "predictions", "w_anneal_C"), in_report):
        assert sorted(heights(drawn, "measured")) == [1, 1.5, 2, 3]


def test_elements_put_a_batch_at_its_predictions_of_the_drawn_metric(measured):
    measured.add("w", measurements=pd.DataFrame({"id": ["A2", "A5", "A9"], "drift": [-50, -70, -60]}))
    batch = measured.suggest("w", metric=["j", "drift"], goal=["max", "max"], batch=2).to_frame()
    drawn = figure(measured, "elements", "w", metric="drift")
    assert heights(drawn, "to measure next") == pytest.approx(list(batch["predicted_drift"]))

    measured.suggest("w", metric="j", goal="max", batch=2)
    drawn = figure(measured, "elements", "w", metric="drift")
    assert sorted(heights(drawn, "measured")) == [-70, -60, -50]
    assert heights(drawn, "to measure next") == []
    assert drawn.get_supylabel() == "drift"


@pytest.mark.parametrize("how", ["undo", "withdraw"])
def test_an_annealed_batch_that_was_moved_from_the_original_needs_no_note(annealed, tmp_path, how):
    file = tmp_path / "batch.csv"
    annealed.suggest("w", batch=2, **ANNEAL).to_frame().assign(j=[7, 8]).to_csv(file, index=False)
    annealed.add("w", measurements=file)
    if how == "undo":
        annealed.undo("w")
    else:
        annealed.add("w", measurements=file, remeasured="withdraw")
    annealed.add("w_anneal_C", measurements=file)
    assert not changed(annealed)


def test_a_value_that_was_undone_before_the_anneal_and_added_after_it_needs_no_note(measured):
    measured.add("w", measurements=values(A7=1.5))
    measured.undo("w")
    measured.suggest("w", metric="j", goal="max", batch=1, **ANNEAL)
    measured.add("w_anneal_C", measurements=values(A7=1.5).assign(anneal_C=400))
    assert not changed(measured)


def test_undoing_what_the_crossed_library_started_with_is_pointed_out(measured):
    measured.add("w", measurements=values(A7=1.5))
    measured.suggest("w", metric="j", goal="max", batch=1, **ANNEAL)
    measured.undo("w")
    (note,) = changed(measured)
    assert "withdrawn in row 7." in note


def spots(workspace, library="w_anneal_C"):
    """By id and temperature: each sample's row, its share of Pd and its value."""
    table = workspace.predict(library, metric="j").to_frame().fillna({"measured": 0})
    return {(one.id, one.anneal_C): (one.row, round(one.Pd, 6), one.measured) for one in table.itertuples()}


@pytest.mark.parametrize("command", ["add", "predict"])
@pytest.mark.parametrize("name", ["w_anneal_C", "hot"])
def test_a_composition_corrected_after_the_anneal_is_corrected_at_every_temperature(measured, name, command):
    measured.suggest("w", metric="j", goal="max", batch=1, name=name, **ANNEAL)
    measured.add(name, measurements=values(A5=4.0).assign(anneal_C=400))
    before = spots(measured, name)
    corrected = wafer()
    corrected.loc[4, ["Ag", "Pd"]] = 0.75, 0.15
    notes = getattr(measured, command)(corrected[::-1], name="w").notes
    assert [note for note in notes if "made from" in note] == [
        f'"{name}", which was made from "w", follows this edit, with its measurements.'
    ]
    assert spots(measured, name) == before | {("A5", 25): (5, 0.15, 2), ("A5", 400): (17, 0.15, 4)}
    assert not [note for note in measured.suggest(name, batch=1).warnings if "made from" in note]

    measured.add(wafer(), name="w")
    assert spots(measured, name) == before
    measured.undo(name)
    assert spots(measured, name) == before | {("A5", 400): (17, 0.1, 0)}
    assert measured.verify() == []


@pytest.mark.parametrize("is_typed", [False, True])
def test_samples_added_or_removed_after_the_anneal_are_so_at_every_temperature(workspace, is_typed):
    table = wafer(j=[1, 2, 3, *[None] * 9]) if is_typed else wafer()
    workspace.add(table, name="w", measurements=[] if is_typed else values(A1=1, A2=2, A3=3))
    workspace.suggest("w", metric="j", goal="max", batch=1, **ANNEAL)
    before = spots(workspace)
    further = pd.DataFrame({"Ag": [0.2], "Pd": [0.4], "Pt": [0.4], "id": ["B1"]})
    workspace.add(pd.concat([further, table[:-1]], ignore_index=True)[table.columns], name="w")
    del before["A12", 25], before["A12", 400]
    assert spots(workspace) == before | {("B1", 25): (25, 0.4, 0), ("B1", 400): (26, 0.4, 0)}
    workspace.add("w_anneal_C", measurements=values(B1=5.0).assign(anneal_C=400))
    assert spots(workspace) == before | {("B1", 25): (25, 0.4, 0), ("B1", 400): (26, 0.4, 5)}


def test_annealed_values_of_a_removed_sample_are_kept_and_pointed_out(annealed):
    annealed.add("w_anneal_C", measurements=values(A12=4.0).assign(anneal_C=400))
    (note,) = [note for note in annealed.add(wafer()[:-1], name="w").notes if "made from" in note]
    assert "its row 24, whose measurements stay with" in note
    assert spots(annealed, note.split('"')[-2])["A12", 400] == (24, 0.3, 4)
    annealed.add("w_anneal_C", measurements=values(A1=0.5).assign(anneal_C=400))
    annealed.add(wafer(), name="w")
    assert [spots(annealed)[name, 400][2] for name in ("A1", "A12")] == [0.5, 4]


def test_a_crossing_follows_neither_a_new_order_nor_other_samples(annealed):
    before = annealed.project.key_of("w_anneal_C")
    annealed.add(wafer()[::-1], name="w")
    annealed.add(wafer().assign(Ag=0.01, Pt=lambda table: table.Pt + 0.5, id=list("abcdefghijkl")), name="w")
    assert annealed.project.key_of("w_anneal_C") == before


def test_a_file_that_is_only_named_like_a_crossing_is_left_alone(workspace, tmp_path):
    wafer().to_csv(tmp_path / "w.csv", index=False)
    pd.concat([wafer(anneal_C=25), wafer(anneal_C=400)]).to_csv(tmp_path / "w_anneal_C.csv", index=False)
    workspace.add(tmp_path / "w.csv")
    workspace.add(tmp_path / "w_anneal_C.csv")
    wafer()[:-1].to_csv(tmp_path / "w.csv", index=False)
    workspace.add(tmp_path / "w.csv")
    assert workspace.project.open("w_anneal_C").size == 24


@pytest.mark.parametrize("sources", [["w", "w_anneal_C"], ["w_anneal_C", "w"]])
def test_a_third_library_learns_shared_values_once(annealed, sources):
    annealed.add("w_anneal_C", measurements=values(A2=1.5, A5=2.5).assign(anneal_C=400))
    both, alone = (annealed.predict("Ag-Pd-Pt", step=25, metric="j", learn_from=one) for one in (sources, "w_anneal_C"))
    assert both.maps[0].fit.readings == 5
    assert both.to_frame()["predicted"].tolist() == pytest.approx(alone.to_frame()["predicted"].tolist())


@pytest.mark.parametrize(
    ("ours", "theirs", "is_shared"),
    [("Anneal", "Anneal (°C)", True), ("Anneal (°C)", "Anneal", False), ("T_anneal", "Anneal (°C)", False)],
)
def test_readings_are_called_pooled_only_if_the_model_pools_them(workspace, ours, theirs, is_shared):
    earlier = pd.concat([wafer(**{theirs: heat}, j=heat / 100 + wafer().Pd) for heat in (300, 500)], ignore_index=True)
    new = pd.concat([wafer(**{ours: heat}).head(4).assign(Pt=0.05) for heat in (300, 500)], ignore_index=True)
    new["Pd"] += [0, 0.01, 0.02, 0.03] * 2
    new["Ag"] = 0.95 - new.Pd
    result = workspace.predict(new, name="new", metric="j", learn_from=[earlier])
    cold, hot = result.to_frame().groupby(ours)["predicted"].mean()
    assert (hot - cold > 1) == is_shared
    pooled = [note for note in result.notes if "pooled" in note]
    assert [("same header" in note) for note in pooled] == ([] if is_shared else [True])


def test_a_crossed_library_with_a_name_of_its_own_knows_its_original(measured):
    measured.add(wafer(), name="twin", measurements=values(A2=1.0, A5=2.0, A9=3.0))
    measured.suggest("twin", metric="j", goal="max", batch=1)
    measured.suggest("w", metric="j", goal="min", batch=1, for_metric="OER")
    batch = measured.suggest("w", batch=1, name="hot", **ANNEAL)
    assert (batch.library, batch.phrase, str(batch.goal)) == ("hot", "OER", "min")
    assert not measured.add("twin", measurements=values(A7=1.5)).notes
    assert any('"hot" was made from "w"' in note for note in measured.add("w", measurements=values(A7=1.5)).notes)
    assert any("withdrawn in row 7." in note for note in measured.suggest("hot", batch=1).warnings)


def test_an_unmeasured_wafer_passes_its_phrase_to_a_crossing_of_any_name(workspace, tmp_path):
    wafer().to_csv(tmp_path / "w.csv", index=False)
    workspace.screen(tmp_path / "w.csv", budget=2, for_metric="OER")
    assert workspace.screen("w", budget=2, name="hot", process="anneal_C=25,400").phrase == "OER"


def returned_batch(path, anneal, value):
    """A batch file that was written for A2 at 400 °C, which is row 14, as it comes back."""
    columns = {"rank": 1, "row": 14, "reason": "", "id": ["A2"], "anneal_C": anneal, "j": value}
    pd.DataFrame(columns).to_csv(path, index=False)
    return path


def test_a_changed_anneal_that_meets_a_measured_sample_is_named_as_the_cause(annealed, tmp_path):
    file = returned_batch(tmp_path / "round2.csv", 25, 1.5)
    with pytest.raises(AmbiguityError) as refusal:
        annealed.add("w_anneal_C", measurements=file)
    assert (
        'column "anneal_C": this value sends the row to another sample (row 2, id A2, anneal_C 25) than its row '
        'number names (row 14, id A2, anneal_C 400). That sample already has 1 for "j", against 1.5 now'
    ) in str(refusal.value)
    assert refusal.value.choices == ("repeat",)
    assert "replace" not in str(refusal.value)

    assert not annealed.add("w_anneal_C", measurements=returned_batch(file, 400, 1.5)).notes


def test_a_changed_anneal_is_pointed_out_and_its_value_can_be_corrected(workspace, tmp_path):
    workspace.add(wafer(), name="w", measurements=values(A1=1.0, A5=2.0, A9=3.0))
    workspace.suggest("w", metric="j", goal="max", batch=1, **ANNEAL)
    file = returned_batch(tmp_path / "round2.csv", 25, 1.5)
    (warning,) = workspace.add("w_anneal_C", measurements=file).notes
    assert "another sample (row 2, id A2, anneal_C 25)" in warning

    with pytest.raises(AmbiguityError) as refusal:
        workspace.add("w_anneal_C", measurements=returned_batch(file, 25, 1.6))
    assert refusal.value.choices == ("replace", "repeat")


def test_an_edit_that_was_cut_short_reaches_the_crossing_on_a_rerun(annealed, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(following, "recrossed", interrupt)
        annealed.add(wafer()[:-1], name="w")
    assert len(spots(annealed)) == 24
    annealed.add(wafer()[:-1], name="w")
    assert len(spots(annealed)) == 22
