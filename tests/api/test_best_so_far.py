"""The best so far is a sample, by the mean of its repeats, as in every table."""

import pandas as pd
import pytest

from compsieve.api.figures import figure
from compsieve.api.figures.subjects import library_and_screen, measured_scene
from compsieve.api.page.screens import outlook
from compsieve.api.results.progress import progress
from compsieve.store.model.objective import Goal


def measure(workspace, rows, values, **options):
    workspace.add("Ag-Pd", step=10, measurements=pd.DataFrame({"row": rows, "j": values}), **options)


def test_one_lucky_repeat_does_not_make_a_sample_the_best(workspace):
    measure(workspace, [1, 3, 5, 7], [1.2, 1.5, 2.4, 2.3])
    measure(workspace, [5], [2.1], remeasured="repeat")
    assert "is 2.3 (row 7)" in workspace.suggest("Ag-Pd", metric="j", goal="max", batch=1).reading
    assert "is 2.25 (row 5)" in workspace.suggest("Ag-Pd", metric="j", goal=2.2, batch=1).reading
    rounds = progress(workspace.project.open("Ag-Pd_step10").data, "j", Goal.MAX)
    assert [(one.best, one.best_so_far, one.row) for one in rounds] == [(2.4, 2.4, 5), (2.25, 2.3, 7)]


def test_the_margin_is_measured_from_the_best_mean(workspace):
    measure(workspace, [1, 3, 5, 7, 7], [1.0, 1.5, 2.0, 2.5, 3.5])
    advice = workspace.suggest("Ag-Pd", metric="j", goal="max", batch=1, scale="linear").fit.stopping
    assert advice.margin == pytest.approx(0.1)


def test_two_spots_of_one_composition_are_two_samples(workspace):
    table = pd.DataFrame({"Ag": [1, 0.7, 0.5, 0.5, 0.2, 0], "j": [1.2, 1.5, 2.4, 2.1, 2.3, None]})
    table["Pd"] = 1 - table["Ag"]
    assert "is 2.4 (row 3)" in workspace.suggest(table, metric="j", goal="max", batch=1).reading


@pytest.mark.parametrize(("repeat", "best"), [(">2.6", "is above 2.6 (row 5)"), ("2.2", "is 2.3 (row 7)")])
def test_a_bound_counts_only_where_the_sample_has_no_value(workspace, tmp_path, repeat, best):
    measure(workspace, [1, 3, 5, 5, 7], ["1.2", "1.5", ">2.4", repeat, "2.3"])
    assert best in workspace.suggest("Ag-Pd", metric="j", goal="max", batch=1).reading
    assert f"is <b>{best.removeprefix('is ').split(' (')[0]}</b>" in outlook(workspace, "Ag-Pd_step10", None)
    workspace.report(tmp_path / "report.html")
    assert f"That {best}" in (tmp_path / "report.html").read_text()


SLOPE = [1.0, 1.1, 1.2, 1.3, 1.4, 1.5, 1.6, 1.7, 1.8]


def drawn_best(workspace, of):
    best = measured_scene(workspace, *library_and_screen(workspace, of), None, None).best
    return best.position + 1, best.value


def test_a_wild_repeat_leaves_its_sample_the_best_everywhere(workspace, tmp_path):
    measure(workspace, [*range(1, 10), 9], [*SLOPE, 1800])
    batch = workspace.suggest("Ag-Pd", metric="j", goal="max", batch=1, scale="linear")
    assert [one.value for one in batch.fit.wild] == [1800]
    assert "is 1.8 (row 9)" in batch.reading
    assert drawn_best(workspace, batch.id) == (9, 1.8)
    workspace.report(tmp_path / "report.html")
    assert "That is 1.8 (row 9)" in (tmp_path / "report.html").read_text()


def test_a_corrected_wild_reading_is_drawn_as_the_best(workspace):
    measure(workspace, range(1, 10), [*SLOPE[:-1], 1800])
    batch = workspace.suggest("Ag-Pd", metric="j", goal="max", batch=1, scale="linear")
    assert drawn_best(workspace, batch.id) == (8, 1.7)
    measure(workspace, [9], [1.8], remeasured="replace")
    assert drawn_best(workspace, batch.id) == (9, 1.8)


@pytest.mark.parametrize(
    ("bound", "goal", "best"),
    [
        (">1.2", 1.2, "1.5 (row 3)"),
        ("<1.3", 1.2, "1.5 (row 3)"),
        ("<3", "max", "2.6 (row 5)"),
        (">0.1", "min", "0.8 (row 7)"),
        ("<3", "max-abs", "2.6 (row 5)"),
        (">3", "max-abs", "above 3 (row 1)"),
        ("<0.1", "min", "below 0.1 (row 1)"),
        ("<0.1", "min-abs", "below 0.1 (row 1)"),
    ],
)
def test_a_bound_is_the_best_only_if_nothing_beyond_it_is_worse(workspace, tmp_path, bound, goal, best):
    measure(workspace, [1, 3, 5, 7, 9], [bound, "1.5", "2.6", "0.8", "2.26"])
    batch = workspace.suggest("Ag-Pd", metric="j", goal=goal, batch=1)
    assert f"is {best}" in batch.reading
    assert drawn_best(workspace, batch.id)[0] == int(best[-2])
    workspace.report(tmp_path / "report.html")
    assert f"That is {best}" in (tmp_path / "report.html").read_text()


def test_a_bound_at_the_target_is_no_reason_to_stop_and_beats_nothing(workspace):
    measure(workspace, [1, 3, 5, 7, 9], [">1.2", "1.5", "2.6", "0.8", "2.26"])
    assert workspace.suggest("Ag-Pd", metric="j", goal=1.2, batch=1).fit.stopping.chance > 0.1
    workspace.add("Ag-Pd_step10", measurements=pd.DataFrame({"row": [1, 3, 5, 7, 9], "loss": [1, 2, 3, 4, 5]}))
    batch = workspace.suggest("Ag-Pd", metric=["j", "loss"], goal=[1.2, "min"], batch=1)
    assert [point["row"] for point in batch.to_json()["measured_front"]] == [3]


def test_the_comparison_with_chance_counts_bounds(workspace, tmp_path):
    picked = workspace.screen("Ag-Pd", step=10, budget=2).rows
    missed = min(set(range(1, 12)) - set(picked))
    values = ["<5" if row == missed else "10" if row == picked[0] else "20" for row in range(1, 12)]
    measure(workspace, range(1, 12), values)
    batch = workspace.screen("Ag-Pd", step=10, budget=2, metric="j", goal="min")
    found = batch.evaluation
    assert (found.measured, found.best_selected_rank, found.error_abs) == (11, 2, 5)
    assert figure(workspace, "chance", batch.id).axes[0].get_xlabel() == "Samples measured (of 11)"
