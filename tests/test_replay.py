"""The replays behind docs/choosing.md call the query layer directly, so they must keep up with it."""

from pathlib import Path

import numpy as np
from made_up_libraries import ELEMENTS, grid, smooth_properties

from compsieve.query.batches.prior import PRIOR


def test_each_replayed_method_picks_within_its_budget(workspace, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "scripts")
    import replay_methods as methods
    from replay_cases import Case

    fractions, model = grid(3, 10), workspace.catalogue.resolve("w2v")
    case = Case("bowl", "bowls", ELEMENTS[:3], fractions, next(smooth_properties(fractions, 1)), "max", 8)
    rounds, _ = methods.three_rounds(case, model, PRIOR)
    for picks in (rounds, methods.one_shot(case, model, PRIOR), methods.farthest_points(case)):
        assert len(np.unique(picks)) == 8
    assert case.error(rounds) < case.chance(8)
    assert 0 < len(methods.fronts(case, model)) < len(fractions)
    assert [len(shares) for shares in methods.confidence_and_reruns(case, model, reruns=1)] == [8, 8]
