"""Bounds and failures count in figures, and a wide interval does not set an axis."""

import numpy as np
import pandas as pd
import pytest

from compsieve.api import figures
from compsieve.api.figures import style
from compsieve.api.figures.subjects import library_and_screen
from compsieve.api.results.track_record import how_it_fared
from compsieve.store.errors import InputError
from compsieve.store.model.trade_offs import Role

NICKEL = np.arange(0, 101, 10)
AS_MADE = ["12", "14", "13", "15", "11", "16"]


def add(workspace, as_made, annealed):
    wafer = pd.DataFrame({"Ni": NICKEL, "Ru": 100 - NICKEL, "x": NICKEL % 40, "y": NICKEL // 40})
    workspace.add(pd.concat([wafer.assign(anneal=25), wafer.assign(anneal=600)], ignore_index=True), name="w")
    rows = [*range(1, len(as_made) + 1), *range(len(NICKEL) + 1, len(NICKEL) + len(annealed) + 1)]
    workspace.add("w", measurements=pd.DataFrame({"row": rows, "Rs": [*as_made, *annealed]}))


@pytest.mark.parametrize(
    ("as_made", "annealed", "goal", "said"),
    [
        (
            AS_MADE,
            ["9", "11", *[">50"] * 4],
            "min",
            "worse for 4 of the 6 compositions measured at both, better for 2 (median above +34.5)",
        ),
        (
            AS_MADE,
            ["9", "11", *["failed"] * 4],
            "min",
            "failed at 600 for 4 of the 6 compositions tried at both, better for 2 (median -3 without the failures)",
        ),
        (["60"], [">50"], "min", "undecided for the only composition measured at both (above -10)"),
        (["50"], [">50"], "max", "better for the only composition measured at both (above 0)"),
        ([">50", "3"], [">50"], "min", "undecided for the only composition measured at both"),
        (["12"], [">50"], 20, "worse for the only composition measured at both (above +38)"),
        (["12"], [">50"], 60, "undecided for the only composition measured at both (above +38)"),
        (["12"], ["<1"], None, "lower for the only composition measured at both (below -11)"),
        (["12"], ["failed"], "min", "failed at 600 for the only composition tried at both"),
    ],
)
def test_the_process_figure_counts_bounds_and_failures(workspace, as_made, annealed, goal, said):
    add(workspace, as_made, annealed)
    axes = figures.figure(workspace, "process", "w", metric="Rs", goal=goal).axes[0]
    assert " ".join(axes.get_title("left").split()) == f"600 against 25: {said}"


def test_every_figure_shows_or_counts_them(workspace):
    add(workspace, AS_MADE, ["9", ">50", "failed"])
    workspace.suggest("w", metric="Rs", goal="min", batch=2)
    for kind in ("process", "wafer", "composition", "elements", "predictions"):
        labels = [text.get_text() for text in figures.figure(workspace, kind, "w").legends[0].get_texts()]
        assert "failed" in labels, kind
        assert any(label.startswith("above") for label in labels), kind
    for kind, caveat in (("validation", "(without 1 bound and 1 failure)"), ("progress", "(without 1 failure)")):
        assert caveat in " ".join(figures.figure(workspace, kind, "w").get_suptitle().split())


def test_a_bound_far_from_its_prediction_counts_as_a_miss(workspace):
    add(workspace, AS_MADE, ["9", "11"])
    batch = workspace.suggest("w", metric="Rs", goal="min", batch=2)
    workspace.add("w", measurements=pd.DataFrame({"row": batch.rows, "Rs": [">500", "failed"]}))
    _, screen = library_and_screen(workspace, batch.id)
    said = how_it_fared(screen.selection, screen.fit)
    assert "missed by at least 4" in said
    assert said.endswith("The measurement of Rs failed for 1 pick.")


@pytest.mark.parametrize(("scale", "most"), [("linear", 30), ("log", 40)])
def test_a_wide_interval_runs_off_the_axes(scale, most):
    axes = style.axes(style.canvas(), yscale=scale)
    axes.scatter([1, 2], [10, 20])
    with style.clipping(axes):
        axes.errorbar([2], [20], [[11], [1e7]])
    assert 7 < axes.get_ylim()[0] < 9
    assert 20 < axes.get_ylim()[1] < most


def test_predictions_are_drawn_for_either_objective(workspace):
    add(workspace, AS_MADE, ["9", "11"])
    workspace.add("w", measurements=pd.DataFrame({"row": [1, 2, 3, 4], "J": [1.0, 1.2, 1.5, 1.6], "T": [1, 2, 3, 4]}))
    batch = workspace.suggest("w", metric=["J", "Rs"], goal=["max", "min"], batch=2)
    for metric in ("J", "Rs"):
        (axes,) = figures.figure(workspace, "predictions", "w", metric=metric).axes
        assert axes.get_ylabel() == metric
        assert list(axes.containers[0][0].get_ydata()) == list(batch.selection.trade_offs.figures(Role.PICK, metric))
    with pytest.raises(InputError, match="no predictions of T, only of J, Rs"):
        figures.figure(workspace, "predictions", "w", metric="T")
