"""`suggest`: the next batch to measure, given the measurements so far."""

import re
from collections.abc import Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from ..indexer.models import DEFAULT_MODEL
from ..query.choosing import select_batch
from ..query.target import check_goal, choose_target, columns_called, find_metric
from ..store.composition import Floats
from ..store.errors import InputError
from ..store.grid import Grid
from ..store.library import Library
from .job import Job, JobKeywords
from .notes import tell
from .result import Screen
from .sources import COMPOSITION_KEYWORDS, FORMAT_KEYWORDS, Source, is_named, open_source, or_formula, sources, whole

if TYPE_CHECKING:
    from .workspace import Workspace


def suggest(
    workspace: "Workspace",
    source: Source,
    *,
    batch: int,
    metric: str | None = None,
    goal: str | None = None,
    learn_from: Source = None,
    pending: Source = None,
    model: str = DEFAULT_MODEL,
    mode: str = "elements",
    concepts: Sequence[str] | None = None,
    **options: Unpack[JobKeywords],
) -> Screen:
    """The next `batch` samples to measure, each with a predicted value and its uncertainty.

    The source's rows without a value are the candidates. `learn_from` names other libraries or files whose
    measurements count too, which lets a grid be the source. `pending` holds the samples that are being measured now,
    as row numbers, formulas, files or tables. With no measurement at all, this is `screen` with a budget.
    """
    batch, others = whole(batch, "batch"), sources(learn_from)
    reading = _reading_options(source, others, options)
    job = Job.open(workspace, source, **options)
    teachers = [_other_library(workspace, other, reading) for other in others]
    parameters: dict[str, Any] = {"batch": batch, "learn_from": [library.digest for library in teachers]}
    own = job.stored.data
    if isinstance(own, Library) and _teaches(own, metric, teachers):
        teachers.insert(0, own)
    elif isinstance(own, Library) and own.metrics:
        unused = ", ".join(own.metrics)
        tell("", [f'"{own.name}" has other metrics only ({unused}), so its samples all count as unmeasured.'])
    asked, (metric, goal) = metric, _target(teachers, metric, goal)
    measured = _measured(teachers, asked or metric) if metric else []
    waiting = _pending(workspace, own, pending, {"exclude": reading.get("exclude") or options.get("exclude")})
    count = sum(len(values) for _, values in measured)
    if measured:
        names = ", ".join(dict.fromkeys(library.name for library, _ in measured))
        tell(f"Learned from {count:,} value{'s' * (count > 1)} of {metric} in {names}.")
    else:
        tell("Nothing is measured yet, so this batch is chosen as `screen --budget` chooses.")
    method = job.method(model, mode, concepts)
    selection = select_batch(workspace.project, job.stored, method, job.constraints, batch, goal, measured, waiting)
    parameters |= {"metric": metric, "goal": goal, "measured": count, "pending": [one.digest for one in waiting]}
    return job.finish(
        method, "suggest", {name: value for name, value in parameters.items() if value}, selection, metric
    )


def _reading_options(source: Source, others: list[Source], options: Any) -> dict[str, Any]:
    """How to read the files to learn from. Options that a grid or a stored source has no use for are theirs."""
    if all(map(is_named, others)):
        return {}
    if is_named(source):
        keys = COMPOSITION_KEYWORDS + (() if options.get("measurements") else FORMAT_KEYWORDS)
        return {key: options.pop(key) for key in keys if key in options}
    if options.get("weight_percent"):
        raise InputError("--weight-percent could mean the source, the --learn-from files or both: `add` each one first")
    return {"exclude": options.get("exclude")}  # leaving oxygen out of one side alone would compare unlike things


def _other_library(workspace: "Workspace", source: Source, reading: dict[str, Any]) -> Library:
    """A file is read but not stored, so that its name never displaces or hides the source."""
    opened = open_source(workspace.project, source, **({} if is_named(source) else reading))
    if not isinstance(opened.stored.data, Library):
        raise InputError(f"{opened.stored.name} is a grid, but a file or library of samples is needed here")
    tell(opened.summary, opened.warnings)
    return opened.stored.data


def _teaches(own: Library, metric: str | None, others: list[Library]) -> bool:
    """Whether the source's own measurements count. Where they are the only ones, a wrong metric must be an error."""
    names = [metric] if metric else [name for other in others for name in other.metrics]
    return any(columns_called(own, name) for name in names) or bool(own.metrics and not others)


def _target(teachers: list[Library], metric: str | None, goal: str | None) -> tuple[str | None, str]:
    if not teachers:
        return None, check_goal(goal or "max")
    target = choose_target(teachers[0], metric, goal)
    if target is None:
        raise InputError(f"say what to improve, with --metric ({', '.join(teachers[0].metrics)}) and --goal")
    return target


def _measured(teachers: list[Library], metric: str) -> list[tuple[Library, Floats]]:
    columns = [(library, find_metric(library, metric)) for library in {one.digest: one for one in teachers}.values()]
    if len(units := {library.units[name] for library, name in columns if name in library.units}) > 1:
        raise InputError(f"the libraries give {metric} in different units ({', '.join(sorted(units))}): convert one")
    measured = []
    for library, name in columns:
        for column in library.columns:
            if not re.fullmatch(re.escape(name) + r"( repeat \d+)?", column):  # a later file's replicates count too
                continue
            values = library.values(find_metric(library, column))
            if (filled := ~np.isnan(values)).any():
                measured.append((library.take(filled), values[filled]))
    return measured


def _pending(workspace: "Workspace", own: Library | Grid, pending: Source, reading: dict[str, Any]) -> list[Library]:
    rows, libraries = [], []
    for item in sources(pending):
        if isinstance(item, Integral) or (isinstance(item, str) and re.fullmatch(r"[0-9][0-9,\s]*", item)):
            rows += [int(number) for number in re.findall(r"-?[0-9]+", str(item))]
        else:
            libraries.append(_other_library(workspace, or_formula(workspace.project, item), reading))
    if not rows:
        return libraries
    last = own.size if isinstance(own, Grid) else own.rows[-1]
    absent = [row for row in rows if not 1 <= row <= last or (isinstance(own, Library) and row not in own.rows)]
    if absent:
        raise InputError(f'row {absent[0]} is pending, but "{own.name}" has no such sample')
    numbers = np.unique(rows)
    return [own.library(numbers) if isinstance(own, Grid) else own.take(np.isin(own.rows, numbers)), *libraries]
