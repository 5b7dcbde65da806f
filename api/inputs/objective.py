"""The metric and goal that a user means."""

import numpy as np

from compsieve.store.errors import InputError
from compsieve.store.model.composition import Floats
from compsieve.store.model.library import Library
from compsieve.store.model.objective import GOAL_CHOICES, Goal, Objective
from compsieve.store.reading.columns.headers import split_unit
from compsieve.store.wording import option

_LARGEST = 1e100  # squares and sums of such values still fit a float
_OTHER_SIGN = 0.25  # currents of the other sign up to this share of the largest are offsets and noise


def choose_objective(library: Library, metric: str | None, goal: Goal | None) -> Objective | None:
    """The metric and goal to judge by. None if the user stated neither and the library does not make them plain."""
    is_stated = metric is not None or goal is not None
    currents = [name for name in library.metrics if name.lower().startswith("current_at_")]
    if metric is None:
        if len(currents) == 1:
            metric = currents[0]
        elif not is_stated:
            return None
        elif len(library.metrics) == 1:
            metric = library.metrics[0]
        else:
            raise InputError(f'a goal needs a {option("metric")}; "{library.name}" has {_listed(library)}')
    metric = find_metric(library, metric)
    if goal is None and metric in currents and _has_one_sign(library.values(metric)):
        goal = Goal.MAX_ABS
    if goal is None and is_stated:
        raise InputError(f"say which {metric} is best, with {option('goal')} {GOAL_CHOICES}")
    return Objective(metric, goal) if goal else None


def find_metric(library: Library, metric: str) -> str:
    """The header of the numeric column that has this name."""
    alike = columns_called(library, metric)
    if len(alike) != 1:
        found = f"{len(alike)} metrics" if alike else "no metric"
        raise InputError(f'"{library.name}" has {found} "{metric}"; it has {_listed(library)}')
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


def _has_one_sign(values: Floats) -> bool:
    lesser, greater = sorted([np.nanmax(values, initial=0.0), -np.nanmin(values, initial=0.0)])
    return bool(lesser <= _OTHER_SIGN * greater)


def _listed(library: Library) -> str:
    return ", ".join(library.metrics) or "no measurements"
