"""Text, report and figures agree on the best sample within limits, and say truly why a sample does not count."""

import re

import pandas as pd
import pytest

from compsieve.api import figures
from compsieve.api.figures.scene import scene_of
from compsieve.api.page.screens import outlook

WAFER = pd.DataFrame({"id": [f"S{n}" for n in range(1, 10)], "Ni": range(10, 100, 10), "Ru": range(90, 0, -10)})
IDS = ["S1", "S2", "S3", "S5", "S6", "S7", "S9"]
BOTH = {"metric": ["J", "Drift"], "goal": ["max", "min"], "batch": 1}
LIMITED = {"metric": "J", "goal": "max", "within": {"Drift": (-4, 4)}, "batch": 1}


def measure(workspace, currents=(1.0, 1.1, 1.2, 1.4, 1.3, 1.25, 1.15), drifts=(1, 2, 3, 7, None, 6, 5)):
    workspace.add(WAFER, name="w", measurements=pd.DataFrame({"id": IDS, "J": currents, "Drift": drifts}))


def report(workspace, tmp_path):
    return workspace.report(tmp_path / "report.html").read_text(encoding="utf-8")


def best_rows(text):
    table = text.partition("The best measured samples")[2].partition("</table>")[0]
    return [re.findall(r"<t[dh][^>]*>([^<]*)<", row) for row in table.split("<tr>")[1:]]


def test_the_best_within_the_limits_is_named_everywhere(workspace, tmp_path):
    measure(workspace)
    batch = workspace.suggest("w", **LIMITED)
    said = "The best J so far within the limits is 1.2 (row 3, id S3)"
    text = report(workspace, tmp_path)
    assert said in batch.reading and said in text
    assert "The best within the limits is <b>1.2</b>, from sample <b>S3</b>" in outlook(workspace, "w", None)
    headers, *rows = best_rows(text)
    assert headers[-3:] == ["J", "Drift", "Within limits"]
    assert [(row[1], row[-1]) for row in rows[:5]] == [
        ("S3", "yes"), ("S2", "yes"), ("S1", "yes"), ("S5", "no"), ("S6", "not known"),
    ]  # fmt: skip
    for kind in ("composition", "elements"):
        drawn = figures.figure(workspace, kind, "w").axes[0].collections
        (star,) = [one for one in drawn if one.get_label() == "best measured within the limits"]
        assert star.get_offsets().tolist() == [pytest.approx([70, 1.2])]


def test_no_star_while_nothing_meets_the_limits(workspace, tmp_path):
    measure(workspace, drifts=(9, 8, 7, 6, 6, 5, 5))
    assert scene_of(workspace.suggest("w", **LIMITED)).best is None
    assert "No measured sample is known to meet the limits yet." in report(workspace, tmp_path)


def test_a_bound_can_meet_a_limit(workspace):
    measure(workspace, drifts=("1", "2", "3", "<3.5", "5", "6", "5"))
    batch = workspace.suggest("w", **LIMITED)
    assert "is 1.4 (row 5, id S5)" in batch.reading
    assert scene_of(batch).best.value == 1.4


def test_the_table_shows_every_objective(workspace, tmp_path):
    measure(workspace)
    workspace.suggest("w", **BOTH)
    headers, first, *_ = best_rows(report(workspace, tmp_path))
    assert headers[-2:] == ["J", "Drift"] and [float(cell) for cell in first[-2:]] == [1.4, 7]


def test_a_wild_reading_is_not_called_missing(workspace):
    measure(workspace, (1.0, 1.1, 1200, 1.4, 1.3, 1.25, 1.1), (9, 8, 2, 7, 6, 6.5, 5))
    said = workspace.suggest("w", **BOTH).reading
    assert "The J of row 3, id S3 looks wild, and does not count" in said
    assert "only some of the metrics" not in said and "missing" not in said


def test_the_front_of_a_crossed_library_is_named_by_id_and_setting(workspace, tmp_path):
    workspace.screen(WAFER, name="w", process={"anneal_C": [25, 300]}, budget=1)
    readings = {"id": ["S1", "S5", "S9"], "anneal_C": [25, 300, 25], "J": [1, 3, 0.5], "Drift": [1, 2, 3]}
    workspace.add("w", measurements=pd.DataFrame(readings))
    assert "is 2 samples (id S1, anneal_C 25; id S5, anneal_C 300)." in workspace.suggest("w", **BOTH).reading
    assert "in the library, where a composition has a row for each anneal_C." in report(workspace, tmp_path)


def test_a_measured_first_batch_shows_its_values(workspace, tmp_path):
    rows = workspace.screen(WAFER.assign(thickness=range(9)), name="w", budget=3).rows
    assert "Not checked against measurements" in report(workspace, tmp_path)
    workspace.add("w", measurements=pd.DataFrame({"row": rows[:2], "J": [1.611, 1.722]}))
    assert "Partly measured: 2 of the 3 picks" in report(workspace, tmp_path)
    workspace.add("w", measurements=pd.DataFrame({"row": rows[2:], "J": ["failed"]}))
    text = report(workspace, tmp_path)
    assert "●</span> Measured</p>" in text and "What was measured" in text and "Not checked" not in text
    assert ">1.611</td>" in text and ">failed</td>" in text and ">thickness<" not in text
