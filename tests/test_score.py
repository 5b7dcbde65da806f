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


@pytest.fixture
def two_metrics(tmp_path):
    """A pool in which annealing raises the activity, and nickel both the activity and the cost."""
    from score_objectives import pools

    plane = pd.DataFrame(grid(3, 12.5), columns=["Ni", "Fe", "Ag"])
    table = plane.merge(pd.DataFrame({"anneal_C": [25, 300, 600]}), how="cross")
    table["activity"] = table["Ni"] + table["anneal_C"] / 600
    table["cost"] = table["Ni"] + table["Ag"]
    table.to_csv(tmp_path / "annealed.csv", index=False)
    (tmp_path / "tables.csv").write_text(
        "file,kind,metric,goal,second_metric,second_goal,process,phrase\n"
        "annealed.csv,library,activity,max,cost,min,anneal_C,OER\n"
    )
    return lambda objectives: next(pools(tmp_path / "tables.csv", objectives, seeds=1, only=""))[1]


def test_a_replayed_front_misses_less_volume_than_random_picks(two_metrics):
    from score_objectives import product, score_front

    found = score_front(two_metrics(2), 0, product)
    assert 0 <= found["ours"] < found["against"] / 2


def test_a_replay_hides_what_is_unmeasured_and_refuses_a_repeated_pick(two_metrics):
    from score_objectives import campaign

    seen = []

    def first_rows(pool, size, seed):
        seen.append(pool.values.dropna().index.tolist())
        return list(range(size))

    with pytest.raises(ValueError, match="asked for 3 new samples"):
        campaign(two_metrics(2), first_rows, (2, 3), 0)
    assert seen == [[], [0, 1]]


def test_predictions_are_scored_with_and_without_the_process_columns(two_metrics):
    from score_objectives import product, score_predictions

    errors = score_predictions(two_metrics(1), 0, product)
    assert errors["ours"] < errors["against"] / 4
