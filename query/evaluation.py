"""How good a selection turned out to be, beside the same number of random picks."""

from dataclasses import dataclass

import numpy as np

from ..store.composition import Floats, Mask
from ..store.errors import InputError
from ..store.library import Library
from ..store.reading.headers import split_unit

GOALS = ("min", "max", "max-abs")
_LARGEST = 1e100  # squares and sums of such values still fit a float
_OTHER_SIGN = 0.25  # currents of the other sign up to this share of the largest are offsets and noise


@dataclass(frozen=True)
class Evaluation:
    """Values are in the metric's unit. The relative errors are None when the best value is 0."""

    metric: str
    goal: str
    unit: str | None
    measured: int
    measured_selected: int
    retained_pct: float
    best: float
    best_selected: float
    best_selected_rank: int
    error_abs: float
    error_pct: float | None
    chance_error_abs: float
    chance_error_pct: float | None
    chance_probability: float
    """That as many random picks do at least as well."""
    iqr_narrowing_pct: float | None


def merit(values: Floats, goal: str) -> Floats:
    """The values on a scale where more is better."""
    return {"min": np.negative, "max": np.positive, "max-abs": np.abs}[goal](values)


def chance(values: Floats, size: int, goal: str) -> float:
    """The exact expected shortfall of the best of `size` random picks from the best of all, in the values' unit."""
    ranked = np.sort(merit(values, goal))[::-1]
    return float(np.sum(-np.diff(ranked) * _misses(len(values), size)[:-1]))


def evaluate(library: Library, selected: Mask, metric: str, goal: str) -> Evaluation | None:
    """Judge a selection among the measured samples. None if no selected sample has been measured."""
    values = library.values(metric)
    measured = np.isfinite(values)
    values, picked = values[measured], selected[measured]
    if not picked.any():
        return None
    merits = merit(values, goal)
    best, best_picked = np.argmax(merits), np.flatnonzero(picked)[np.argmax(merits[picked])]
    size = int(picked.sum())
    error, expected = float(merits[best] - merits[best_picked]), chance(values, size, goal)
    scale = abs(float(values[best]))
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
    whole, part = (np.subtract(*np.percentile(rows, [75, 25], axis=0)) for rows in (fractions, fractions[selected]))
    varies = whole > 0
    return 100 * float(np.mean(1 - part[varies] / whole[varies])) if varies.any() else None


def choose_target(library: Library, metric: str | None, goal: str | None) -> tuple[str, str] | None:
    """The metric and goal to judge by. None if the user stated neither and the library does not make them plain."""
    goal = None if goal is None else check_goal(goal)
    stated = metric is not None or goal is not None
    currents = [name for name in library.metrics if name.lower().startswith("current_at_")]
    if metric is None:
        if len(currents) == 1:
            metric = currents[0]
        elif not stated:
            return None
        elif len(library.metrics) == 1:
            metric = library.metrics[0]
        else:
            raise InputError(f'a goal needs a --metric; "{library.name}" has {_listed(library)}')
    metric = find_metric(library, metric)
    if goal is None and metric in currents and _one_sign(library.values(metric)):
        goal = "max-abs"
    if goal is None and stated:
        raise InputError(f"say which {metric} is best, with --goal min, max or max-abs")
    return (metric, goal) if goal else None


def check_goal(goal: str) -> str:
    if goal not in GOALS:
        raise InputError(f'the goal must be min, max or max-abs, not "{goal}"')
    return goal


def find_metric(library: Library, metric: str) -> str:
    """The numeric column of this name."""
    alike = columns_called(library, metric)
    if len(alike) != 1:
        raise InputError(
            f'"{library.name}" has {len(alike) or "no"} metric{"s" * bool(alike)} "{metric}"; it has {_listed(library)}'
        )
    name = alike[0]
    if library.columns[name].type != "double":
        raise InputError(f'the column "{name}" of "{library.name}" holds text, so it cannot be the metric')
    if np.nanmax(np.abs(library.values(name)), initial=0.0) > _LARGEST:
        raise InputError(f'"{name}" holds a value past ±{_LARGEST:g}: empty the cell, or use another unit')
    return name


def columns_called(library: Library, metric: str) -> list[str]:
    """The column with exactly this header, or else those that have it but for letter case or their unit."""
    if metric in library.columns:
        return [metric]
    wanted = metric.strip().casefold()
    return [name for name in library.columns if wanted in (name.casefold(), split_unit(name)[0].casefold())]


def _misses(count: int, size: int) -> Floats:
    """At i, the probability that `size` random picks out of `count` all miss the best i + 1."""
    left = count - np.arange(count)
    return np.cumprod(np.maximum(left - size, 0) / left, dtype=np.float64)


def _one_sign(values: Floats) -> bool:
    lesser, greater = sorted([np.nanmax(values, initial=0.0), -np.nanmin(values, initial=0.0)])
    return bool(lesser <= _OTHER_SIGN * greater)


def _listed(library: Library) -> str:
    return ", ".join(library.metrics) or "no measurements"
