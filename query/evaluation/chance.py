"""How good a selection turned out to be, beside the same number of random picks."""

import numpy as np

from compsieve.store.model.bounds import values_or_bounds
from compsieve.store.model.composition import Floats, Mask
from compsieve.store.model.evaluation import Evaluation
from compsieve.store.model.library import Library
from compsieve.store.model.objective import Goal, Objective


def chance(values: Floats, size: int, goal: Goal = Goal.MAX) -> float:
    """The exact expected shortfall of the best of `size` random picks from the best of all, in the values' unit."""
    ranked = np.sort(goal.merit(values))[::-1]
    return float(np.sum(-np.diff(ranked) * _misses(len(values), size)[:-1]))


def evaluate(library: Library, selected: Mask, objective: Objective) -> Evaluation | None:
    """Judge a selection among the measured samples, a bound by its number. None if no selected one is measured."""
    metric, goal = objective.metric, objective.goal
    values = values_or_bounds(library, metric, goal)
    measured = np.isfinite(values)
    values, picked = values[measured], selected[measured]
    if not picked.any():
        return None
    merits = goal.merit(values)
    best = np.argmax(merits)
    best_picked = np.flatnonzero(picked)[np.argmax(merits[picked])]
    size = int(picked.sum())
    error = float(merits[best] - merits[best_picked])
    expected = chance(values, size, goal)
    scale = abs(float(values[best])) if goal.target is None else None  # a distance from a target has no 100%
    as_good = int(np.sum(merits >= merits[best_picked]))
    return Evaluation(
        metric=metric,
        goal=goal,
        unit=library.units.get(metric),
        measured=len(values),
        measured_selected=size,
        retained_pct=100 * float(selected.mean()),
        best=float(values[best]),
        best_selected=float(values[best_picked]),
        best_selected_rank=int(np.sum(merits > merits[best_picked])) + 1,
        error_abs=error,
        error_pct=100 * error / scale if scale else None,
        chance_error_abs=expected,
        chance_error_pct=100 * expected / scale if scale else None,
        chance_probability=1 - float(_misses(len(values), size)[as_good - 1]),
        iqr_narrowing_pct=iqr_narrowing(library.fractions, selected),
    )


def iqr_narrowing(fractions: Floats, selected: Mask) -> float | None:
    """100 × the mean, over the elements that vary, of 1 − IQR of the selected / IQR of all."""
    whole = _interquartile_ranges(fractions)
    part = _interquartile_ranges(fractions[selected])
    varies = whole > 0
    return 100 * float(np.mean(1 - part[varies] / whole[varies])) if varies.any() else None


def _interquartile_ranges(fractions: Floats) -> Floats:
    lower, upper = np.percentile(fractions, [25, 75], axis=0)
    return upper - lower


def _misses(count: int, size: int) -> Floats:
    """At i, the probability that `size` random picks out of `count` all miss the best i + 1."""
    left = count - np.arange(count)
    return np.cumprod(np.maximum(left - size, 0) / left, dtype=np.float64)
