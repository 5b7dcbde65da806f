"""Which measurement matters, and which of its values is best."""

import numpy as np

from compsieve.store.errors import InputError
from compsieve.store.model.composition import Floats
from compsieve.store.model.library import Library
from compsieve.store.reading.columns.headers import split_unit

GOALS = ("min", "max", "max-abs")
_LARGEST = 1e100  # squares and sums of such values still fit a float
_OTHER_SIGN = 0.25  # currents of the other sign up to this share of the largest are offsets and noise

Target = tuple[str, str]
"""A metric and its goal."""


def merit(values: Floats, goal: str) -> Floats:
    """The values on a scale where more is better."""
    return {"min": np.negative, "max": np.positive, "max-abs": np.abs}[goal](values)


def best_of(values: Floats, goal: str) -> int:
    """The position of the best value. At least one must be measured."""
    return int(np.nanargmax(merit(values, goal)))


def choose_target(library: Library, metric: str | None, goal: str | None) -> Target | None:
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
    wanted = str(metric).strip().casefold()
    return [name for name in library.columns if wanted in (name.casefold(), split_unit(name)[0].casefold())]


def _one_sign(values: Floats) -> bool:
    lesser, greater = sorted([np.nanmax(values, initial=0.0), -np.nanmin(values, initial=0.0)])
    return bool(lesser <= _OTHER_SIGN * greater)


def _listed(library: Library) -> str:
    return ", ".join(library.metrics) or "no measurements"
