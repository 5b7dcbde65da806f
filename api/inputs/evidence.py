"""What a suggestion goes by: the measurements so far."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from compsieve.store.errors import InputError
from compsieve.store.model.composition import Floats
from compsieve.store.model.library import Library
from compsieve.store.model.objective import Goal, Objective
from compsieve.store.model.readings import Kind
from compsieve.store.reading.columns.headers import split_unit
from compsieve.store.reading.units import plain_unit
from compsieve.store.wording import counted, option
from compsieve.store.workspace.libraries import library_records
from compsieve.store.workspace.project import Project
from compsieve.store.workspace.screens import Screens
from compsieve.store.workspace.stored import Stored, is_named_after

from .objective import choose_objective, columns_called, find_metric
from .unused import unused_measurements

_NOTHING_MEASURED = "Nothing is measured yet, so this batch is chosen as `screen --budget` chooses."


@dataclass(frozen=True)
class Evidence:
    metric: str | None
    goal: Goal
    measured: list[tuple[Library, Floats]]
    """Samples with their values. A sample is there once for each of its readings."""
    failed: list[Library]
    summary: str
    warnings: list[str]

    @property
    def count(self) -> int:
        return sum(len(values) for _, values in self.measured)


def gather(
    project: Project,
    stored: Stored,
    others: list[Library],
    metric: str | None,
    goal: Goal | None,
    placeable: Callable[[Library], Library],
) -> Evidence:
    """The measurements of the source itself and of the `others`, for the samples that `placeable` keeps."""
    own = stored.data
    last = _last_objective(project, stored)
    if last and goal is None and (metric is None or _stem(metric) == _stem(last.metric)):
        metric, goal = metric or last.metric, last.goal
    sources, warnings = others, []
    if isinstance(own, Library) and _counts(own, metric, others):
        sources = [own, *others]
    elif isinstance(own, Library) and own.metrics:
        unused = ", ".join(own.metrics)
        warnings.append(f'"{own.name}" has other metrics only ({unused}), so its samples all count as unmeasured.')
    warnings += unused_measurements(project, stored, sources, metric)
    if not sources:
        return Evidence(None, goal or Goal.MAX, [], [], _NOTHING_MEASURED, warnings)
    objective = choose_objective(sources[0], metric, goal)
    if objective is None:
        metrics = ", ".join(sources[0].metrics)
        raise InputError(f"say what to improve, with {option('metric')} ({metrics}) and {option('goal')}")
    columns = [(placeable(library), name) for library, name in _columns(sources, metric or objective.metric)]
    measured, failed = [], []
    for library, name in columns:
        readings = library.readings(name)
        values = readings.take(readings.kinds == Kind.VALUE)
        without_value = np.setdiff1d(readings.samples, values.samples)  # a bound counts as measured too
        measured += [(library.take(values.samples), values.values)] if len(values) else []
        failed += [library.take(without_value)] if len(without_value) else []
    count = sum(len(values) for _, values in measured)
    return Evidence(objective.metric, objective.goal, measured, failed, _summary(columns, count, objective), warnings)


def _stem(metric: str) -> str:
    return split_unit(metric)[0].casefold()


def _last_objective(project: Project, stored: Stored) -> Objective | None:
    """That of the latest suggestion for a library of this name, whose file may have changed since."""
    libraries = library_records(project.files).values()
    keys = {library.key for library in libraries if is_named_after(library.key, library.name, stored.name)}
    objectives = (screen.parameters.objective for screen in reversed(Screens(project.files).all(keys)))
    return next(filter(None, objectives), None)


def _counts(own: Library, metric: str | None, others: list[Library]) -> bool:
    """Whether the source's own measurements count. Where they are the only ones, a wrong metric must be an error."""
    names = [metric] if metric else [name for other in others for name in other.metrics]
    return any(columns_called(own, name) for name in names) or bool(own.metrics and not others)


def _summary(columns: list[tuple[Library, str]], count: int, objective: Objective) -> str:
    metric, goal = objective.metric, objective.goal
    if not count:
        return _NOTHING_MEASURED
    known = [(library, values) for library, name in columns if np.isfinite(values := library.values(name)).any()]
    library, values = max(known, key=lambda part: np.nanmax(goal.merit(part[1])))
    best, names = goal.best(values), dict.fromkeys(library.name for library, _ in known)
    where = f"{library.label(best)} of {library.name}" if len(names) > 1 else library.label(best)
    return (
        f"Learned from {counted(count, 'value')} of {metric} in {', '.join(names)}. "
        f"The best so far, by {goal}, is {values[best]:.4g} ({where})."
    )


def _columns(sources: list[Library], metric: str) -> list[tuple[Library, str]]:
    """Each library once, with its name for the metric. Some may give the unit in the header, and others not."""
    columns = [
        (library, find_metric(library, metric if columns_called(library, metric) else split_unit(metric)[0]))
        for library in {one.digest: one for one in sources}.values()
    ]
    if len(units := {plain_unit(library.units[name]) for library, name in columns if name in library.units}) > 1:
        raise InputError(f"the libraries give {metric} in different units ({', '.join(sorted(units))}): convert one")
    return columns
