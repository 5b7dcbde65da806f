"""Which model suits a property: cross-validation and replays."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from compsieve.api import InputError
from compsieve.query.evaluation import cross_validation, replay
from compsieve.query.evaluation.cross_validation import HeldOut, split
from compsieve.store.reading import read_library

ELEMENTS = ["Ti", "V", "Cr", "Mn", "Fe", "Co", "Ni", "Cu", "Zn", "Mo", "Ru", "Pd"]
SECRET = dict(zip(ELEMENTS, np.random.default_rng(0).permutation(12) ** 2.0, strict=True))


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    monkeypatch.setattr(cross_validation, "_TREES", 10)
    monkeypatch.setattr(replay, "REPEATS", 2)


@pytest.fixture
def alloys():
    """Two compositions of each of 33 binary systems, whose value is the gap between two elements' secret numbers."""
    systems = list(combinations(ELEMENTS, 2))[::2]
    rows = [(f"{a}{amount}{b}", abs(SECRET[a] - SECRET[b])) for a, b in systems for amount in (1, 3)]
    return pd.DataFrame(rows, columns=["formula", "value"])


def test_no_system_or_composition_is_on_both_sides_whatever_the_order(alloys):
    twice = pd.concat([alloys, alloys], ignore_index=True)
    for held_out, groups in ((HeldOut.SYSTEMS, 33), (HeldOut.COMPOSITIONS, 66)):
        folded, again = (split(read_library(rows, "x").library, "value", held_out) for rows in (twice, twice[::-1]))
        labels = folded.samples.fractions > 0 if held_out is HeldOut.SYSTEMS else folded.samples.fractions
        assert len(np.unique(np.column_stack([labels, folded.folds]), axis=0)) == groups
        assert np.ptp(np.bincount(folded.folds)) <= 4
        assert (folded.values.tolist(), folded.folds.tolist()) == (again.values.tolist(), again.folds.tolist())


def test_the_table_that_holds_the_cause_wins(workspace, run, alloys, tmp_path):
    pd.Series(SECRET, name="secret").to_csv(tmp_path / "secret.csv")
    alloys.to_csv(tmp_path / "alloys.csv", index=False)
    ran = run("study", tmp_path / "alloys.csv", "--model", "w2v", "--model", tmp_path / "secret.csv", "--by-system")
    assert "as features for trees: best is secret.csv." in ran.out, ran.err

    errors = workspace.sql("FROM model_errors")
    assert errors.regressor.tolist() == ["predict"] * 2 + ["trees"] * 3
    trees = errors[errors.regressor == "trees"]
    assert trees.as_good_as_best.tolist() == [True, False, False]
    assert trees.error.iloc[0] < trees.error_of_median.iloc[0] / 3 < trees.error.iloc[1]
    assert workspace.sql("FROM studies").empty

    page = workspace.report(tmp_path / "report.html").read_text()
    assert "best is secret.csv" in page and str(tmp_path) not in page
    assert "no Pareto fronts" in run("figure", "errors", "-o", tmp_path / "a.png").err


def test_noise_cannot_be_predicted(workspace, alloys):
    alloys["value"] = np.random.default_rng(1).normal(size=len(alloys))
    study = workspace.study([alloys], validate=True)
    errors = study.errors.to_pandas()
    assert (errors.error > 0.9 * errors.error_of_median).all()


def test_a_replay_picks_what_the_commands_pick(workspace, wafer):
    study = workspace.study(wafer, replay=6)
    assert study.replays["method"].to_pylist() == ["budget", "suggest"]
    assert len(study.results) == 1 and not len(study.errors)

    frame, metric = pd.read_csv(wafer), "Current_at_850mV"
    at_once, in_rounds = [], []
    for pool in replay.pools(workspace.project.open("wafer").data, metric):
        rows = frame.iloc[pool.rows - 1].reset_index(drop=True)
        at_once.append(workspace.screen(rows, budget=6).evaluation.error_abs)
        picked = workspace.screen(rows, budget=2).to_frame()["id"].tolist()
        for _ in range(2):
            seen = rows.assign(**{metric: rows[metric].where(rows.id.isin(picked))})
            picked += workspace.suggest(seen, batch=2, metric=metric, goal="max-abs").to_frame()["id"].tolist()
        in_rounds.append(rows[metric].abs().max() - rows[metric][rows.id.isin(picked)].abs().max())
    assert workspace.sql("FROM replays").error_abs.tolist() == pytest.approx([np.mean(at_once), np.mean(in_rounds)])


@pytest.mark.parametrize(
    ("options", "message"),
    [({"by_system": True}, "for 1 system"), ({"replay": 2}, "at least 3"), ({"replay": 50}, "at most 47")],
)
def test_what_cannot_be_compared_is_refused(workspace, wafer, options, message):
    with pytest.raises(InputError, match=message):
        workspace.study(wafer, **options)
