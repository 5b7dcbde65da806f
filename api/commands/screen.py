"""`screen`: which samples are worth measuring."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Unpack

from compsieve.api.inputs.sources import Source
from compsieve.api.notes import tell
from compsieve.api.results.screen import Screen
from compsieve.indexer.registry import DEFAULT_MODEL
from compsieve.query.choosing import select_budget, with_confidence
from compsieve.query.evaluation.chance import evaluate
from compsieve.query.scoring import Method
from compsieve.query.selection import Selection, select_fronts, select_systems
from compsieve.query.target import choose_target
from compsieve.store.arguments import whole
from compsieve.store.errors import InputError
from compsieve.store.model.library import Library

from .job import Job, JobKeywords

if TYPE_CHECKING:
    from compsieve.api.workspace import Workspace


def screen(
    workspace: "Workspace",
    source: Source,
    *,
    model: str = DEFAULT_MODEL,
    mode: str = "elements",
    concepts: Sequence[str] | None = None,
    for_metric: str | None = None,
    budget: int | None = None,
    confidence: bool = False,
    systems: int | None = None,
    metric: str | None = None,
    goal: str | None = None,
    **options: Unpack[JobKeywords],
) -> Screen:
    """Select the samples worth measuring, and record the screen.

    `source` is a file, a stored library's name, a system such as "Ag-Pd-Pt" (with `step=` in at.%), a DataFrame, or a
    list of formulas. The selection is the two Pareto fronts of similarity to two `concepts`, or to the descriptors
    that the literature gives `for_metric`. With a `budget` it is exactly that many samples instead, ranked.
    `confidence` adds to the fronts the confidence that a budget always has. `systems=k` screens every k-element
    system of the source's elements. Measurements never affect the selection: `metric` and `goal` only judge it.
    """
    if concepts is not None and for_metric:
        raise InputError("give either two concepts, or a metric to find them for, not both")
    if systems is not None and (budget is not None or confidence):
        raise InputError("--systems takes no --budget or --confidence: use --max-elements to choose across systems")
    budget = None if budget is None else whole(budget, "budget")
    systems = None if systems is None else whole(systems, "size of a system")
    job = Job.open(workspace, source, "screen", **options)
    data = job.stored.data
    if not isinstance(data, Library) and (metric or goal):
        raise InputError("a grid has no measurements, so it takes no metric or goal")
    target = choose_target(data, metric, goal) if isinstance(data, Library) else None
    method = job.method(model, mode, concepts)
    if for_metric is not None:
        found = workspace.descriptors(for_metric, model=model)
        tell(f'The descriptors for "{for_metric}" are {" and ".join(found.pair)}.')
        method.model.encoded += found.encoded
        method = replace(method, concepts=tuple(found.pair))
    kind, parameters, selection = _select(job, method, budget, confidence, systems)
    evaluation = target and evaluate(selection.samples, selection.mask, *target)
    return job.finish(method, kind, parameters, selection, target, evaluation)


def _select(
    job: Job, method: Method, budget: int | None, confidence: bool, systems: int | None
) -> tuple[str, dict[str, Any], Selection]:
    project, given = job.workspace.project, (job.stored, method, job.constraints)
    if budget is not None:
        selection = select_budget(project, *given, budget)
        tell("Confidence is how often a pick stays chosen as inputs vary; where it is low, others would do as well.")
        return "budget", {"budget": budget}, selection
    if systems is not None:
        return "fronts", {"systems": systems}, select_systems(project, *given, systems)
    selection = select_fronts(project, *given)
    if confidence:
        return "fronts", {"confidence": True}, with_confidence(selection, *given)
    return "fronts", {}, selection
