"""What a suggestion goes by: the measurements so far."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from compsieve.api.notes import tell
from compsieve.query.target import Target, best_of, check_goal, choose_target, columns_called, find_metric, merit
from compsieve.store.errors import InputError
from compsieve.store.joining.columns import plain_unit
from compsieve.store.model.composition import Floats
from compsieve.store.model.library import Library, failure_name
from compsieve.store.reading.columns.headers import split_unit
from compsieve.store.wording import counted
from compsieve.store.workspace.history import by_recency
from compsieve.store.workspace.project import Project
from compsieve.store.workspace.stored import Stored, is_named_after

from .left_behind import check_left_behind
from .sources import Source, is_named, open_source

_NOTHING_MEASURED = "Nothing is measured yet, so this batch is chosen as `screen --budget` chooses."


@dataclass(frozen=True)
class Evidence:
    metric: str | None
    goal: str
    measured: list[tuple[Library, Floats]]
    """Samples with their values. A sample that was measured again is in several."""
    failed: list[Library]
    summary: str
    warnings: list[str]

    @property
    def count(self) -> int:
        return sum(len(values) for _, values in self.measured)


def gather(project: Project, stored: Stored, others: list[Library], metric: str | None, goal: str | None) -> Evidence:
    """The measurements of the source itself and of the `others`."""
    if not isinstance(metric, str | None):
        raise InputError(f"a suggestion improves one metric, named as text, not {metric!r}")
    own = stored.data
    last = _last_target(project, stored)
    if (
        last
        and goal is None
        and (metric is None or split_unit(metric)[0].casefold() == split_unit(last[0])[0].casefold())
    ):
        metric, goal = metric or last[0], last[1]
    teachers, warnings = others, []
    if isinstance(own, Library) and _teaches(own, metric, others):
        teachers = [own, *others]
    elif isinstance(own, Library) and own.metrics:
        unused = ", ".join(own.metrics)
        warnings.append(f'"{own.name}" has other metrics only ({unused}), so its samples all count as unmeasured.')
    warnings += check_left_behind(project, stored, teachers, metric)
    if not teachers:
        return Evidence(None, check_goal(goal or "max"), [], [], _NOTHING_MEASURED, warnings)
    target = choose_target(teachers[0], metric, goal)
    if target is None:
        raise InputError(f"say what to improve, with --metric ({', '.join(teachers[0].metrics)}) and --goal")
    columns = _columns(teachers, metric or target[0])
    parts = [(library, values) for library, name in columns for values in library.replicates(name)]
    measured = [(one.take(filled), values[filled]) for one, values in parts if (filled := ~np.isnan(values)).any()]
    failed = [one.take(marked) for one, name in columns if (marked := one.marked(failure_name(name))).any()]
    count = sum(len(values) for _, values in measured)
    return Evidence(*target, measured, failed, _summary(columns, count, *target), warnings)


def other_library(project: Project, source: Source, reading: dict[str, Any]) -> Library:
    """A file is read but not stored, so that its name never displaces or hides the source."""
    opened = open_source(project, source, "suggest", **({} if is_named(source) else reading))
    if not isinstance(opened.stored.data, Library):
        raise InputError(f"{opened.stored.name} is a grid, but a file or library of samples is needed here")
    tell(opened.summary, opened.warnings)
    return opened.stored.data


def _last_target(project: Project, stored: Stored) -> Target | None:
    """That of the latest suggestion for a library of this name, whose file may have changed since."""
    manifest = project.files.manifest()
    for entry in reversed(by_recency(project.files, manifest["screens"]).values()):
        key, parameters = entry["library"], json.loads(entry["parameters"])
        if "metric" in parameters and is_named_after(key, manifest["libraries"][key]["name"], stored.name):
            return parameters["metric"], parameters["goal"]
    return None


def _teaches(own: Library, metric: str | None, others: list[Library]) -> bool:
    """Whether the source's own measurements count. Where they are the only ones, a wrong metric must be an error."""
    names = [metric] if metric else [name for other in others for name in other.metrics]
    return any(columns_called(own, name) for name in names) or bool(own.metrics and not others)


def _summary(columns: list[tuple[Library, str]], count: int, metric: str, goal: str) -> str:
    if not count:
        return _NOTHING_MEASURED
    known = [(library, values) for library, name in columns if np.isfinite(values := library.values(name)).any()]
    library, values = max(known, key=lambda part: np.nanmax(merit(part[1], goal)))
    best, names = best_of(values, goal), dict.fromkeys(library.name for library, _ in known)
    where = f"{library.label(best)} of {library.name}" if len(names) > 1 else library.label(best)
    return (
        f"Learned from {counted(count, 'value')} of {metric} in {', '.join(names)}. "
        f"The best so far, by {goal}, is {values[best]:.4g} ({where})."
    )


def _columns(teachers: list[Library], metric: str) -> list[tuple[Library, str]]:
    """Each library once, with its name for the metric. Some may give the unit in the header, and others not."""
    columns = [
        (library, find_metric(library, metric if columns_called(library, metric) else split_unit(metric)[0]))
        for library in {one.digest: one for one in teachers}.values()
    ]
    if len(units := {plain_unit(library.units[name]) for library, name in columns if name in library.units}) > 1:
        raise InputError(f"the libraries give {metric} in different units ({', '.join(sorted(units))}): convert one")
    return columns
