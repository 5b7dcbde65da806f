"""A lab's running log may state an anneal before the wafer is crossed with it. Each reading goes to its own anneal."""

import pandas as pd
import pytest

from compsieve.store.errors import AmbiguityError, InputError

WAFER = pd.DataFrame({"id": [f"S{n}" for n in range(1, 10)], "Ni": range(10, 100, 10), "Ru": range(90, 0, -10)})
AS_MADE = {("S1", 25): 1.0, ("S5", 25): 1.4, ("S9", 25): 1.1}
ANNEALED = {("S5", 300): 2.0, ("S6", 300): 2.2}


def log(values, header="anneal_C"):
    table = pd.DataFrame([(name, heat, value) for (name, heat), value in values.items()], columns=["id", header, "J"])
    return table.drop(columns=header) if header == "none" else table


def cross(workspace, process="anneal_C=300", **options):
    return workspace.suggest("w", metric="J", goal="max", batch=3, process=process, **options)


def stored(workspace, library="w_anneal_C", variable="anneal_C"):
    samples = workspace.project.open(library).data
    assert samples.metrics == ("J",) and set(samples.columns) == {"id", "J", variable}
    table = pd.DataFrame({name: column.to_pylist() for name, column in samples.columns.items()}).dropna()
    return dict(zip(zip(table.id, table[variable], strict=True), table.J, strict=True))


@pytest.mark.parametrize("header", ["anneal_C", "Anneal (°C)", "annealing temperature"])
@pytest.mark.parametrize("later", [ANNEALED, AS_MADE | ANNEALED, {("S4", 300): 2.0, ("S6", 300): 2.2}])
def test_annealed_values_that_were_added_to_the_plain_wafer(workspace, later, header):
    workspace.add(WAFER, name="w", measurements=log(AS_MADE, "none"))
    workspace.add("w", measurements=log(later, header))
    batch = cross(workspace, measured_at="anneal_C=25")
    assert stored(workspace) == AS_MADE | later
    assert (batch.candidates, batch.fit.readings) == (9, 5)
    assert "is 2.2 (row 15, id S6, anneal_C 300)" in batch.reading
    assert not [note for note in batch.warnings if "made from" in note]
    assert not {(name, 300) for name in batch.to_frame().id} & later.keys()

    assert "had all of this already" in workspace.add("w_anneal_C", measurements=log(AS_MADE | later, header)).summary
    workspace.undo("w_anneal_C")
    assert stored(workspace) == AS_MADE
    assert workspace.verify() == []


@pytest.mark.parametrize("options", [{}, {"measured_at": "anneal_C=25"}])
def test_a_log_that_states_every_anneal_needs_no_further_word(workspace, options):
    workspace.add(WAFER, name="w", measurements=log(AS_MADE | ANNEALED))
    batch = cross(workspace, "anneal_C=500", **options)
    assert stored(workspace) == AS_MADE | ANNEALED
    assert (workspace.project.open("w_anneal_C").size, set(batch.to_frame().anneal_C)) == (27, {500})


def test_an_anneal_that_was_undone_adds_no_samples(workspace):
    workspace.add(WAFER, name="w", measurements=log(AS_MADE | ANNEALED))
    workspace.add("w", measurements=log({("S2", 3000): 1.5}))
    workspace.undo("w")
    cross(workspace)
    assert (workspace.project.open("w_anneal_C").size, stored(workspace)) == (18, AS_MADE | ANNEALED)


def test_a_word_for_the_first_state_needs_its_value(workspace):
    first = {(name, "as deposited"): value for (name, _), value in AS_MADE.items()}
    workspace.add(WAFER, name="w", measurements=log(first | ANNEALED).astype(str))
    with pytest.raises(AmbiguityError, match="anneal_C was not stated"):
        cross(workspace)
    cross(workspace, measured_at="anneal_C=25")
    assert stored(workspace) == AS_MADE | ANNEALED


def test_an_anneal_in_another_unit_is_refused(workspace):
    workspace.add(WAFER, name="w", measurements=log(AS_MADE | ANNEALED, "Anneal (K)"))
    with pytest.raises(InputError, match="no number in its unit"):
        cross(workspace)


def test_a_gas_and_a_grid(workspace):
    table = pd.DataFrame({"row": [1, 3, 3, 5], "gas": ["Ar", "Ar", "N2", "n2"], "J": [1.0, 2, 3, 4]})
    workspace.add("Ni-Ru", step=25, measurements=table)
    batch = workspace.suggest("Ni-Ru_step25", metric="J", goal="max", batch=2, process="gas=Ar,N2")
    found = workspace.predict(batch.library).to_frame().dropna(subset="measured")
    assert dict(zip(found.row, found.measured, strict=True)) == {1: 1, 3: 2, 8: 3, 10: 4}
    assert found.gas.tolist() == ["Ar", "Ar", "N2", "N2"]


def test_a_log_that_gains_the_column_goes_on_with_the_same_metric(workspace):
    first = AS_MADE | {("S2", 25): 1.2, ("S3", 25): 13}
    workspace.add(WAFER, name="w", measurements=log(first, "none"))
    later = first | {("S3", 25): 1.3, ("S7", 25): 1.9}
    with pytest.raises(AmbiguityError, match="13"):
        workspace.add("w", measurements=log(later))
    assert workspace.add("w", measurements=log(later), remeasured="replace").metrics == ("J",)
    assert "is 1.9 (row 7" in workspace.suggest("w", metric="J", goal="max", batch=1).reading

    workspace.add("w", measurements=log(later | ANNEALED))
    (note,) = [note for note in workspace.suggest("w", batch=1).warnings if "other conditions" in note]
    assert "2 values" in note and "J at anneal_c=300" in note
    cross(workspace, measured_at="anneal_C=25")
    assert stored(workspace) == later | ANNEALED


def test_a_column_that_a_log_left_is_crossed_with_further_values(workspace):
    workspace.add(WAFER, name="w", measurements=log(AS_MADE, "none"))
    workspace.add("w", measurements=log(AS_MADE))
    assert cross(workspace, measured_at="anneal_C=25").candidates == 9
    assert stored(workspace) == AS_MADE


def test_marks_that_an_anneal_leaves_alone_are_still_its_own(workspace):
    before = {(name, 25): mark for name, mark in zip(WAFER.id, [0, 1, 1, 0, 1], strict=False)}
    after = {(name, 300): mark for (name, _), mark in before.items()} | {("S1", 300): 1}
    workspace.add(WAFER, name="w", measurements=log(before, "none"))
    assert workspace.add("w", measurements=log(after)).metrics == ("J", "J at anneal_c=300")


def test_another_value_for_the_first_measurements_is_refused(workspace):
    workspace.add(WAFER, name="w", measurements=log(AS_MADE, "none"))
    cross(workspace, measured_at="anneal_C=25")
    with pytest.raises(InputError, match='already has the measurements of "w" at anneal_C 25'):
        cross(workspace, measured_at="anneal_C=150")
    cross(workspace, measured_at="anneal_C=150", name="again")
    assert {heat for _, heat in stored(workspace, "again")} == {150}


def test_a_batch_says_when_it_leaves_the_last_temperature(workspace):
    def notes(**options):
        return [note for note in workspace.suggest("w_anneal_C", batch=1, **options).warnings if "any anneal_C" in note]

    workspace.add(WAFER, name="w", measurements=log(AS_MADE | ANNEALED))
    cross(workspace)
    assert not notes(process="anneal_C=300")
    assert "anneal_C=300" in notes()[0]
    assert not notes()


@pytest.mark.parametrize(("label", "is_doubted"), [("B annealed", True), ("A annealed", False), ("lot 7", False)])
def test_a_label_that_sounds_like_another_wafer_is_pointed_out(workspace, label, is_doubted):
    workspace.add(WAFER, name="waferB")
    added = workspace.add(WAFER, name="waferA", measurements=log(AS_MADE, "none").assign(Wafer=label))
    assert any("waferB" in note for note in added.notes) == is_doubted


def test_changed_anneals_in_a_batch_are_blamed_and_not_its_ids(workspace):
    workspace.add(WAFER, name="w", measurements=log(AS_MADE, "none"))
    filled = cross(workspace, measured_at="anneal_C=25").to_frame().assign(J=[2.1, 2.2, 2.3], anneal_C=[25, 450, 300])
    with pytest.raises(InputError, match="anneal_C") as refusal:
        workspace.add("w_anneal_C", measurements=filled)
    assert "different samples" not in str(refusal.value)
