"""`screen`: which samples are worth measuring."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Unpack

from ..indexer.models import DEFAULT_MODEL
from ..query.evaluation import choose_target, evaluate
from ..query.selection import select_fronts
from ..store.errors import InputError
from ..store.library import Library
from .job import Job, JobKeywords
from .result import Screen
from .sources import Source

if TYPE_CHECKING:
    from .workspace import Workspace


def screen(
    workspace: "Workspace",
    source: Source,
    *,
    model: str = DEFAULT_MODEL,
    mode: str = "elements",
    concepts: Sequence[str] | None = None,
    metric: str | None = None,
    goal: str | None = None,
    **options: Unpack[JobKeywords],
) -> Screen:
    """Select the samples on the two Pareto fronts of similarity to two concepts, and record the screen.

    `source` is a file, a stored library's name, a system such as "Ag-Pd-Pt" (with `step=` in at.%), a DataFrame, or a
    list of formulas. Measurements never affect the selection: `metric` and `goal` only judge it afterwards.
    """
    job = Job.open(workspace, source, **options)
    data = job.stored.data
    if not isinstance(data, Library) and (metric or goal):
        raise InputError("a grid has no measurements, so it takes no metric or goal")
    target = choose_target(data, metric, goal) if isinstance(data, Library) else None
    method = job.method(model, mode, concepts)
    selection = select_fronts(workspace.project, job.stored, method, job.constraints)
    evaluation = target and evaluate(selection.samples, selection.mask, *target)
    return job.finish(method, "fronts", {}, selection, target and target[0], evaluation)
