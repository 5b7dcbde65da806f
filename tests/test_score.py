"""The benchmark behind docs/benchmarks.md must keep up with the code that it calls."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from made_up_libraries import grid


@pytest.fixture(autouse=True)
def scripts(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "scripts")


def test_chance_is_the_mean_shortfall_of_all_batches():
    from score import judge

    merits = np.random.default_rng(0).normal(size=7)
    shortfalls = [judge(merits, list(batch))["ours"] for batch in combinations(range(7), 3)]
    assert judge(merits, [0, 1, 2])["chance"] == pytest.approx(np.mean(shortfalls))


def test_a_replay_finds_the_best_of_a_slope_and_the_control_drops_its_papers(tmp_path):
    import score
    import score_controls as controls

    table = pd.DataFrame(grid(3, 10), columns=["Ni", "Fe", "Ag"])
    table.assign(activity=table["Ni"]).to_csv(tmp_path / "slope.csv", index=False)
    (tmp_path / "tables.csv").write_text("file,kind,metric,goal,phrase,group\nslope.csv,library,activity,max,OER,a\n")
    found = score.replay(tmp_path / "tables.csv", "library", score.product(True), seeds=1, first_only=True)
    assert score.summary(found).loc[12, "shortfall"] == 0

    index = controls.bundled_index()
    reduced = controls.without(index, controls.papers_naming(index, "library", table))
    assert 0 < len(reduced.elements.of("Ag")[0]) < len(index.elements.of("Ag")[0])
    assert not controls.papers_naming(reduced, "library", table).any()
    assert len(set(controls.first_batch(table, controls.LiteratureScore.of(reduced, "OER"), 5))) == 5


def test_the_reliability_table_counts_every_pick_and_round(tmp_path, capsys):
    from score_chances import calibration

    (tmp_path / "benchmark").mkdir()
    table = pd.DataFrame(grid(3, 10), columns=["Ni", "Fe", "Ag"])
    table.assign(activity=table["Ni"] * table["Fe"]).to_csv(tmp_path / "benchmark/dome.csv", index=False)
    rows = [f"dome.csv,library,activity,max,OER,{group}," for group in "ab"]
    (tmp_path / "benchmark/tables.csv").write_text("\n".join(["file,kind,metric,goal,phrase,group,family", *rows]))
    calibration(tmp_path, seeds=1)
    lines = [line.split() for line in capsys.readouterr().out.splitlines() if line.startswith("(")]
    cases = [int(words[7]) for words in lines]  # as shipped
    assert (sum(cases[:7]), sum(cases[7:])) == (2 * 18, 2 * 3)
