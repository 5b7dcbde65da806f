"""`screen`: which samples are worth measuring."""

from dataclasses import replace

import numpy as np

from compsieve.api.inputs.objective import choose_objective
from compsieve.api.inputs.sources import Source
from compsieve.api.notes import tell
from compsieve.api.requests.choosing import ScreenRequest
from compsieve.api.requests.keywords import taking
from compsieve.api.results.refusals import worded_refusals
from compsieve.api.results.screen import Screen
from compsieve.api.results.selection import Selection
from compsieve.api.stores import Stores
from compsieve.query.batches.front_confidence import confidence_of_fronts
from compsieve.query.batches.select_first import select_first
from compsieve.query.evaluation.chance import evaluate
from compsieve.query.fronts.select import front_picks, on_fronts, on_grid_fronts, system_fronts
from compsieve.store.errors import InputError
from compsieve.store.model.grid import STORED_GRID, Grid
from compsieve.store.model.library import Library
from compsieve.store.model.method import Method, Mode
from compsieve.store.model.objective import Objective
from compsieve.store.model.parameters import Parameters
from compsieve.store.wording import option

from .descriptors import descriptors
from .finish import ranked_selection, record_screen
from .job import Job


@taking(ScreenRequest)
def screen(stores: Stores, source: Source, *, request: ScreenRequest) -> Screen:
    """Select the samples worth measuring, and record the screen.

    `source` is a file, a stored library's name, a system such as "Ag-Pd-Pt", a DataFrame, or a list of formulas. The
    selection is the two Pareto fronts of similarity to two concepts or, with a budget, exactly that many samples.
    With a budget, `for_metric` says what the material is for, and the batch leans on what the literature has for that.
    Without one, it chooses the two concepts. Measurements never affect the selection: the metric and goal judge it.
    """
    _check(request)
    job = Job(stores, source, request, "screen")
    objective = _objective(job, request)
    if request.budget is None and not job.scoring.model.has_concepts:
        raise InputError(
            f"the Pareto fronts compare each composition with two concepts, and the element table {request.model} has "
            f"none: choose N samples with {option('budget')}, or use a text model such as {option('model', 'w2v')}"
        )
    if request.for_metric is not None and request.budget is None:
        _use_descriptors(job, request.for_metric)
    with worded_refusals("budget"):
        if request.budget is not None:
            method, selection = Method.BUDGET, _first_batch(job, request.budget)
        elif request.systems is not None:
            method, selection = Method.FRONTS, _system_fronts(job, request.systems)
        else:
            method, selection = Method.FRONTS, _fronts(job, request.confidence)
    parameters = Parameters(
        budget=request.budget, systems=request.systems, confidence=request.confidence and method is Method.FRONTS
    )
    evaluation = evaluate(selection.samples, selection.mask, objective) if objective else None
    return record_screen(job, method, parameters, selection, objective, evaluation)


def _check(request: ScreenRequest) -> None:
    if request.budget is None and request.concepts and request.for_metric:
        raise InputError("give either two concepts, or a metric to find them for, not both")
    if request.budget is None and (request.literature or request.no_phrase):
        raise InputError(f"{option('literature')} and {option('no_phrase')} are for a batch: add {option('budget')}")
    if request.systems is not None and (request.budget is not None or request.confidence):
        raise InputError(
            f"{option('systems')} takes no {option('budget')} or {option('confidence')}: use "
            f"{option('max_elements')} to choose across systems"
        )


def _objective(job: Job, request: ScreenRequest) -> Objective | None:
    if isinstance(job.stored.data, Library):
        return choose_objective(job.stored.data, request.metric, request.goal)
    if request.metric or request.goal:
        raise InputError("a grid has no measurements, so it takes no metric or goal")
    return None


def _use_descriptors(job: Job, phrase: str) -> None:
    found = descriptors(job.stores, phrase, model=job.request.model)
    tell(f'The descriptors for "{phrase}" are {" and ".join(found.pair)}.')
    job.scoring.model.encoded += found.encoded
    job.scoring = replace(job.scoring, concepts=found.pair)


def _first_batch(job: Job, budget: int) -> Selection:
    literature = job.consult_literature()
    selection = ranked_selection(job, select_first(job.pool, budget, literature))
    tell("Confidence is how often a pick stays chosen as inputs vary; where it is low, others would do as well.")
    return selection


def _fronts(job: Job, with_confidence: bool) -> Selection:
    """The union of the two Pareto fronts. Of a grid that is too large to keep, only they are scored and stored."""
    data = job.stored.data
    candidates = data.count(job.constraints) if isinstance(data, Grid) else len(job.pool)
    if isinstance(data, Library) or candidates <= STORED_GRID:
        samples = job.pool
    elif job.scoring.mode is Mode.PROMPT:
        samples = on_fronts(job.pool, job.scoring)
    else:
        samples = on_grid_fronts(data, job.scoring, job.constraints)
    scores = job.scores(samples)
    picks = front_picks(samples, scores, job.scoring.concepts)
    if with_confidence:
        positions = np.searchsorted(job.pool.rows, picks["row"].to_numpy())
        picks = picks.append_column("confidence", [confidence_of_fronts(job.pool, job.scoring, positions)])
    return Selection(samples, candidates, scores, picks)


def _system_fronts(job: Job, size: int) -> Selection:
    """The fronts over every system of `size` of a grid's elements, and each system's own."""
    grid = job.stored.data
    if not isinstance(grid, Grid) or job.scoring.mode is not Mode.ELEMENTS:
        raise InputError(
            f"{option('systems')} needs {option('mode', 'elements')}, and as the source a palette such as "
            "Ag-Au-Cu-Pd-Pt with no measurements"
        )
    found = system_fronts(grid, job.scoring, job.constraints, size)
    scores = job.scores(found.samples)
    picks = front_picks(found.samples, scores, job.scoring.concepts)
    return Selection(found.samples, found.candidates, scores, picks, found.fronts)
