"""The libraries of a study, each with what to judge it by."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from compsieve.api.notes import warn
from compsieve.api.requests.analysis import StudyRequest
from compsieve.query.evaluation.study import change_pct
from compsieve.store.arguments import listed
from compsieve.store.errors import InputError
from compsieve.store.model.library import Library
from compsieve.store.model.objective import Goal, Objective
from compsieve.store.wording import option
from compsieve.store.workspace.project import Project
from compsieve.store.workspace.stored import Stored

from .objective import choose_objective, find_metric
from .sources import open_source


@dataclass(frozen=True)
class Subject:
    stored: Stored
    library: Library
    """With any changes among its columns."""
    objectives: list[Objective]
    metrics: list[str]
    """Those of the objectives or, where only predictions are compared, one that was given no goal."""


def study_subjects(project: Project, libraries: Any, request: StudyRequest) -> list[Subject]:
    """`libraries` are sources, or a dict that gives each its (metric, goal). With none, the stored ones are used."""
    if any(isinstance(change, str) or len(change) != 2 for change in request.changes):
        raise InputError('each change is two columns, as in changes=[("onset", "after_1h")]')
    named = _with_requests(libraries, request)
    stored_ones = [] if named else [(one, request) for one in project.current() if isinstance(one.data, Library)]
    subjects: dict[str, Subject] = {}
    for source, own_request in named or stored_ones:
        opened = open_source(project, source)
        warn(*opened.warnings)
        name = opened.stored.name
        subject = _subject(opened.stored, own_request)
        lacking = f'"{name}" has no lone Current_at_* column to judge by'
        if not subject.metrics and named:
            raise InputError(f"{lacking}: give {option('metric')} and {option('goal')}, or {option('changes')}")
        if not subject.metrics:
            warn(f"{lacking}, and is skipped.")
        elif subjects.setdefault(name, subject).stored.key != opened.stored.key:
            raise InputError(f'two different libraries are called "{name}": `compsieve add` one with {option("name")}')
    if not subjects:
        raise InputError(
            f"a study needs measured libraries: name their files, and if need be "
            f"{option('metric')} and {option('goal')}"
        )
    return list(subjects.values())


def _with_requests(libraries: Any, request: StudyRequest) -> Sequence[tuple[Any, StudyRequest]]:
    if not isinstance(libraries, Mapping):
        return [(source, request) for source in listed(libraries)]
    if request.metric or request.goal or any(isinstance(own, str) or len(own) != 2 for own in libraries.values()):
        raise InputError("a dict of libraries gives each its own (metric, goal), so metric= and goal= must be left out")
    return [(source, replace(request, metric=metric, goal=goal)) for source, (metric, goal) in libraries.items()]


def _subject(stored: Stored, request: StudyRequest) -> Subject:
    library = stored.data
    if not isinstance(library, Library):
        raise InputError(f"{stored.name} is a grid, which has no measurements for a study to judge by")
    only_changes = request.changes and not (request.metric or request.goal)
    if _has_no_goal(library, request):
        metric = find_metric(library, request.metric or library.metrics[0])
        return Subject(stored, library, [], [metric])
    objective = None if only_changes else choose_objective(library, request.metric, request.goal)
    objectives = [objective] if objective else []
    for before, after in request.changes:
        library, change = _with_change(library, before, after)
        objectives.append(change)
    for objective in objectives:
        if not np.isfinite(library.values(objective.metric)).any():
            raise InputError(f'no sample of "{stored.name}" has a value for "{objective.metric}"')
    objectives = list(dict.fromkeys(objectives))
    return Subject(stored, library, objectives, [objective.metric for objective in objectives])


def _has_no_goal(library: Library, request: StudyRequest) -> bool:
    """Whether only a cross-validation is asked for, of a metric that is plain."""
    needs_goal = not request.validate or request.replay or request.goal or request.changes
    wants_fronts = request.pairs or request.for_metrics or request.random
    return not (needs_goal or wants_fronts) and bool(request.metric or len(library.metrics) == 1)


def _with_change(library: Library, before: str, after: str) -> tuple[Library, Objective]:
    """The library with a column for the change between two others, where less is more stable."""
    before, after = find_metric(library, before), find_metric(library, after)
    if before == after:
        raise InputError(f'a change needs two different columns, not "{before}" twice')
    name = f"change from {before} to {after}"
    column = pa.chunked_array([pa.array(change_pct(library.values(before), library.values(after)), from_pandas=True)])
    changed = replace(library, columns={**library.columns, name: column}, units={**library.units, name: "%"})
    return changed, Objective(name, Goal.MIN)
