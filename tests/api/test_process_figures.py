"""Figures answer whether annealing helped, by comparing like with like."""

import numpy as np
import pandas as pd
import pytest

from compsieve.api import figures
from compsieve.store.errors import InputError

NICKEL = np.arange(0, 101, 5)
LOSS = 2  # by annealing, while the annealed samples are the better compositions


def add(workspace, as_made, annealed, settings=(25, 300)):
    wafer = pd.DataFrame({"Ni": NICKEL, "Ru": 100 - NICKEL, "x": NICKEL % 25, "y": NICKEL // 25})
    halves = [
        wafer.assign(anneal=setting, J=np.where(np.isin(NICKEL, measured), NICKEL / 10 + 5 - loss, np.nan))
        for setting, measured, loss in zip(settings, (as_made, annealed), (0, LOSS), strict=True)
    ]
    workspace.add(pd.concat(halves, ignore_index=True), name="w")


def answer(workspace, **options):
    return " ".join(figures.figure(workspace, "process", "w", **options).axes[0].get_title("left").split())


@pytest.mark.parametrize(("settings", "said"), [((25, 300), "300 against 25"), (("Ar", "O2"), "O2 against Ar")])
def test_only_the_same_composition_is_compared(workspace, settings, said):
    add(workspace, [0, 10, 20, 70, 80], [70, 80, 90, 100], settings)
    both = "for 2 of the 2 compositions measured at both (median -2)"
    assert answer(workspace) == f"{said}: lower {both}"
    assert answer(workspace, goal="max") == f"{said}: worse {both}"
    assert answer(workspace, goal="min") == f"{said}: better {both}"


def test_without_a_pair_the_model_answers(workspace):
    add(workspace, [0, 20, 40, 60, 80, 100], [50, 70, 90])
    assert answer(workspace) == "300 against 25: not known, as no composition is measured at both"
    workspace.suggest("w", metric="J", goal="max", batch=1, process={"anneal": [300]})
    assert answer(workspace).startswith("300 against 25: predicted to be worse on average (-")


def test_one_setting_gives_nothing_to_compare(workspace):
    add(workspace, [0, 50, 100], [])
    with pytest.raises(InputError, match="no measurements at two values of a process variable"):
        answer(workspace)


def test_the_elements_figure_tells_the_settings_apart(workspace):
    add(workspace, [0, 50, 100], [20, 50])
    drawn = figures.figure(workspace, "elements", "w").axes[0].collections
    assert {one.get_label(): len(one.get_offsets()) for one in drawn} == {
        "measured at anneal 25": 3,
        "measured at anneal 300": 2,
    }


def test_a_failed_sample_has_a_cross_on_the_wafer(workspace):
    add(workspace, [0, 50, 100], [20, 50])
    workspace.add("w", measurements=pd.DataFrame({"row": [2], "J": ["failed"]}))
    for _ in ("as measured", "as predicted"):
        drawn = figures.figure(workspace, "wafer", "w").axes[0].collections
        assert [one.get_offsets().tolist() for one in drawn if one.get_label() == "failed"] == [[[5, 0]]]
        workspace.predict("w")


def test_the_effects_have_a_bar_for_annealing_and_the_report_compares_it(workspace, tmp_path):
    add(workspace, [0, 20, 40, 60, 80, 100], [40, 60, 80, 100])
    workspace.suggest("w", metric="J", goal="max", batch=1, process={"anneal": [300]})
    axes = figures.figure(workspace, "effects", "w").axes[0]
    assert axes.get_yticklabels()[-1].get_text() == "anneal 25 → 300"
    assert axes.patches[-1].get_width() == pytest.approx(-LOSS, abs=0.5)
    assert 'alt="w: the effect of anneal"' in workspace.report(tmp_path / "report.html").read_text(encoding="utf-8")
