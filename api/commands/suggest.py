"""`suggest`: the next batch to measure, given the measurements so far."""

from collections.abc import Sequence
from dataclasses import replace
from math import isfinite

import pyarrow as pa

from compsieve.api.inputs.aims import dropped_aims, several_aims
from compsieve.api.inputs.evidence import Evidence, find_objective, gather
from compsieve.api.inputs.learn_from import OtherLibraries, other_libraries, split_reading_options
from compsieve.api.inputs.pending import at_rows, under_way
from compsieve.api.inputs.sources import Source
from compsieve.api.inputs.variables import unshared_variables
from compsieve.api.requests.choosing import SourceRequest, SuggestRequest
from compsieve.api.requests.keywords import taking
from compsieve.api.results.allowed import allowed_in_words, only_ruled_out
from compsieve.api.results.findings import best_so_far, fit_record, learned_from, own_rounds, prediction_columns
from compsieve.api.results.fit_wording import about_model, fit_warnings
from compsieve.api.results.reasons import BEATING
from compsieve.api.results.refusals import worded_refusals
from compsieve.api.results.screen import Screen
from compsieve.api.results.selection import Selection
from compsieve.api.results.slips import possible_slip
from compsieve.api.results.systems import SystemBatch
from compsieve.api.results.track_record import track_record
from compsieve.api.stores import Stores
from compsieve.query.batches.measured import predict_library
from compsieve.query.batches.next_batch import Suggestion
from compsieve.query.batches.select_next import select_next
from compsieve.query.surrogate.model import Surrogate
from compsieve.store.errors import InputError
from compsieve.store.model.fit import FitRecord, ScaleChoice, StoppingAdvice
from compsieve.store.model.library import Library
from compsieve.store.model.method import Method
from compsieve.store.model.objective import Goal
from compsieve.store.model.parameters import Parameters
from compsieve.store.wording import option

from .finish import ranked_selection, record_screen
from .job import Job
from .suggest_systems import suggest_systems
from .suggest_trade_offs import suggest_trade_offs


@taking(SuggestRequest)
def suggest(stores: Stores, source: Source, *, request: SuggestRequest) -> Screen | SystemBatch:
    """The next samples to measure, each with a predicted value and a 90% interval.

    With lists of metrics and goals, or with limits, the batch is the one that improves the Pareto front most.

    The source's rows without a value are the candidates. With libraries or files to learn from, a grid can be the
    source. The metric, the goal, the phrase and the libraries to learn from default to those that the library had
    last. With no measurement at all, this is `screen` with a budget. With `systems`, the batch is of systems.
    """
    if request.margin is not None and not (isfinite(request.margin) and request.margin >= 0):
        raise InputError(f"{option('margin')} is a gain in the metric's unit, so it must be 0 or more")
    request, reading = split_reading_options(source, request)
    job = Job(stores, source, request, "suggest")
    project, stored = stores.project, job.stored

    others = other_libraries(project, stored, request, reading)
    if request.systems is not None:
        return suggest_systems(job, request, request.systems, others)
    job.warn(*others.notes, *dropped_aims(project, stored, request))
    pending_reading = SourceRequest(exclude=reading.exclude or request.exclude)
    in_lab = [one.to_frame() if isinstance(one, Screen) else one for one in request.pending]
    pending_rows, pending_others = under_way(project, stored, in_lab, pending_reading)
    pending = [at_rows(stored.data, pending_rows), *pending_others] if pending_rows else pending_others
    asked = Parameters(
        batch=request.batch,
        learn_from=[library.digest for library in others.libraries],
        pending=[*pending_rows, *(library.digest for library in pending_others)],
        scale=None if request.scale is ScaleChoice.AUTO else request.scale,
        margin=request.margin,
    )
    if aims := several_aims(project, stored, others, request):
        return suggest_trade_offs(job, request, aims, others, pending, asked)
    return _suggest_best(job, request, others, pending, asked)


def _suggest_best(
    job: Job, request: SuggestRequest, others: OtherLibraries, pending: Sequence[Library], asked: Parameters
) -> Screen:
    """The batch for one objective."""
    project, stored = job.stores.project, job.stored
    objective = find_objective(project, stored, others, request.first_metric, request.first_goal)
    evidence = gather(project, stored, others, objective.metric if objective else request.first_metric)
    goal = objective.goal if objective else request.first_goal or Goal.MAX
    job.set_aside([evidence.metric] if evidence.metric else [])
    job.warn(*evidence.warnings, *own_rounds(evidence, stored.name, others.libraries))

    pool = job.pool
    job.warn(*unshared_variables(pool, others.libraries))
    learning = evidence.learning(job.consult_literature(), request.scale)
    ruled_out = job.constraints.absent
    with worded_refusals("batch"):
        suggestion = select_next(
            pool, job.scoring, request.batch, goal, learning, pending, evidence.failed, request.margin, ruled_out
        )
    fit = _tell_findings(job, evidence, goal, suggestion)
    selection = ranked_selection(job, suggestion.picks, _hope(job, suggestion))
    if suggestion.surrogate:
        selection = _with_predictions(selection, suggestion.surrogate)
    metric = evidence.metric or (request.first_metric if request.first_goal else None)  # as typed, until it is measured
    parameters = replace(asked, metric=metric, goal=goal, measured=evidence.count)
    fits = [fit] if fit else []
    pursued = parameters.objective if evidence.metric else None
    return record_screen(job, Method.SUGGEST, parameters, selection, pursued, fits=fits, also=others.items)


def _hope(job: Job, suggestion: Suggestion) -> str:
    """What the chance in a pick's reason is of. It names the same sample as the advice on stopping."""
    if not suggestion.is_best_ruled_out:
        return BEATING
    return f"beating the best {allowed_in_words(only_ruled_out(job.constraints))}"


def _tell_findings(job: Job, evidence: Evidence, goal: Goal, suggestion: Suggestion) -> FitRecord | None:
    """Tell the user what the batch rests on. Returns the record of its model, or None while nothing is measured."""
    surrogate = suggestion.surrogate
    if surrogate is None:
        job.tell(f"Nothing is measured yet, so this batch is chosen as `screen` with {option('budget')} chooses.")
        return None
    fit = fit_record(evidence, surrogate)
    best = best_so_far(evidence, surrogate, goal, job.stored.name, job.constraints)
    job.tell(f"{learned_from(evidence)} {best} {about_model(fit)}".strip(), fit_warnings(fit))
    job.warn(*possible_slip(evidence, surrogate))
    if record := track_record(job.stores.project, job.stored, fit.metric):
        job.tell(record.summary)
    advice = suggestion.stopping
    if advice is None:
        return fit
    return replace(fit, stopping=StoppingAdvice(advice.margin, advice.chance, advice.is_best_ruled_out))


def _with_predictions(selection: Selection, surrogate: Surrogate) -> Selection:
    """The picks with their intervals, and with a word in the reason of each that holds an element never measured."""
    picked = selection.samples.take(selection.positions)
    prediction = predict_library(surrogate, picked)
    reasons = selection.picks["reason"].to_pylist()
    for position in prediction.extrapolates.nonzero()[0].tolist():
        reasons[position] += f"; extrapolates to {_unmeasured_in(picked, position, surrogate)}"
    columns = {name: selection.picks[name] for name in ("row", "rank")} | prediction_columns(prediction)
    if "chance_success" in selection.picks.column_names:
        columns["chance_success"] = selection.picks["chance_success"]
    return replace(selection, picks=pa.table(columns | {"reason": reasons}))


def _unmeasured_in(samples: Library, position: int, surrogate: Surrogate) -> str:
    amounts = dict(zip(samples.elements, samples.fractions[position], strict=True))
    return ", ".join(element for element in surrogate.unmeasured_elements() if amounts.get(element))
