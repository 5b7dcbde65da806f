"""`suggest`: the next batch to measure, given the measurements so far."""

import re
from collections.abc import Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Unpack

import numpy as np

from ..indexer.models import DEFAULT_MODEL
from ..query.choosing import select_batch
from ..query.evaluation import check_goal, choose_target, columns_called, find_metric
from ..store.composition import Floats
from ..store.errors import InputError
from ..store.grid import Grid
from ..store.library import Library
from ..store.stored import Stored
from .job import Job, JobKeywords
from .keeping import keep
from .notes import tell
from .result import Screen
from .sources import Opened, Source, listed, open_source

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
    measurements count too, which lets a grid be the source. `pending` holds the row numbers, or a file or table of
    the compositions, that are being measured now. With no measurement at all, this is `screen` with a budget.
    """
    job = Job.open(workspace, source, **options)
    others = [_other_library(workspace, other, options) for other in listed(learn_from)]
    own = job.stored.data
    teachers = [library for _, library in others]
    if isinstance(own, Library) and _teaches(own, metric, teachers):
        teachers.insert(0, own)
    asked, (metric, goal) = metric, _target(teachers, metric, goal)
    measured = _measured(teachers, asked or metric) if metric else []
    waiting = _pending(workspace, own, pending, options)
    if not measured:
        tell("Nothing is measured yet, so this batch is chosen as `screen --budget` chooses.")
    method = job.method(model, mode, concepts)
    selection = select_batch(workspace.project, job.stored, method, job.constraints, batch, goal, measured, waiting)
    for opened, _ in others:
        keep(workspace, opened)
    parameters = {
        "batch": batch,
        "metric": metric,
        "goal": goal,
        "measured": sum(len(values) for _, values in measured),
        "learn_from": [library.digest for _, library in others],
        "pending": [library.digest for library in waiting],
    }
    return job.finish(
        method, "suggest", {name: value for name, value in parameters.items() if value}, selection, metric
    )


def _other_library(workspace: "Workspace", source: Source, options: JobKeywords) -> tuple[Opened, Library]:
    # Leaving oxygen out of one side alone would compare unlike compositions.
    is_stored = isinstance(source, Stored) or (isinstance(source, str) and workspace.project.key_of(source))
    opened = open_source(workspace.project, source, exclude=None if is_stored else options.get("exclude"))
    if not isinstance(opened.stored.data, Library):
        raise InputError(f"{opened.stored.name} is a grid, but a file or library of samples is needed here")
    return opened, opened.stored.data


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


def _pending(workspace: "Workspace", own: Library | Grid, pending: Source, options: JobKeywords) -> list[Library]:
    rows, libraries = [], []
    for item in listed(pending.tolist() if getattr(pending, "ndim", None) == 1 else pending):
        if isinstance(item, Integral) or (isinstance(item, str) and re.fullmatch(r"[0-9][0-9,\s]*", item)):
            rows += [int(number) for number in re.findall(r"-?[0-9]+", str(item))]
        else:
            libraries.append(_other_library(workspace, item, options)[1])
    if not rows:
        return libraries
    last = own.size if isinstance(own, Grid) else own.rows[-1]
    absent = [row for row in rows if not 1 <= row <= last or (isinstance(own, Library) and row not in own.rows)]
    if absent:
        raise InputError(f'row {absent[0]} is pending, but "{own.name}" has no such sample')
    numbers = np.unique(rows)
    return [own.library(numbers) if isinstance(own, Grid) else own.take(np.isin(own.rows, numbers)), *libraries]
