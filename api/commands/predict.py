"""`predict`: every candidate's value, with an interval."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from compsieve.api.inputs.candidates import holding, without
from compsieve.api.inputs.evidence import Evidence, gather, last_objective, measured_libraries
from compsieve.api.inputs.learn_from import OtherLibraries, other_libraries, split_reading_options
from compsieve.api.inputs.originals import remembered_screens
from compsieve.api.inputs.sources import Source
from compsieve.api.inputs.variables import unshared_variables
from compsieve.api.requests.choosing import PredictRequest
from compsieve.api.requests.keywords import taking
from compsieve.api.results.findings import fit_record, learned_from, own_rounds
from compsieve.api.results.fit_wording import about_model, fit_warnings
from compsieve.api.results.literature import topic_cautions
from compsieve.api.results.predictions import PredictedMap, Predictions
from compsieve.api.results.slips import possible_slip
from compsieve.api.stores import Stores
from compsieve.query.batches.measured import Learning, fit_library, measured_values, predict_library
from compsieve.query.surrogate.model import Surrogate
from compsieve.query.surrogate.prediction import Prediction
from compsieve.store.errors import InputError
from compsieve.store.model.library import Library
from compsieve.store.model.method import Method
from compsieve.store.model.objective import Goal
from compsieve.store.wording import counted, option
from compsieve.store.workspace.predictions import predictions_item, replace_predictions
from compsieve.store.workspace.screens import ScreenRecord

from .job import Job
from .ruled_out import predicted_although_ruled_out

_NAMED_ELEMENTS = 12


@dataclass(frozen=True)
class FittedMaps:
    job: Job
    others: OtherLibraries
    maps: tuple[PredictedMap, ...]


@taking(PredictRequest)
def predict(stores: Stores, source: Source, *, request: PredictRequest) -> Predictions:
    """Every candidate's predicted value with a 90% interval, for one metric or several, and how well that holds.

    Measured samples are predicted too, with their measurement beside. The metric, the phrase and the libraries to
    learn from default to those that the library had last. SQL's view `predictions` has the latest for each metric.
    """
    fitted = fit_maps(stores, source, request)
    job, others = fitted.job, fitted.others
    job.warn(*predicted_although_ruled_out(stores, job.stored, request, job.allowed, job.constraints))
    job.record(others.items, job.allowed)
    options = _options_to_repeat(job, request)
    items = [
        predictions_item(job.stored, others.stored_digests, options, job.scoring.model.fingerprint, one.fit, one.table)
        for one in fitted.maps
    ]
    replace_predictions(stores.files, items)
    return Predictions(
        library=job.stored.name,
        samples=job.allowed,
        maps=fitted.maps,
        model=job.scoring.model.name,
        phrase=job.topic.phrase if job.topic else None,
        reading=job.reading,
        notes=job.warnings,
        left_out=job.left_out,
    )


def fit_maps(stores: Stores, source: Source, request: PredictRequest, most: int | None = None) -> FittedMaps:
    """Each metric's map, of all candidates or of a fair sample of `most`. Nothing is recorded."""
    request, reading = split_reading_options(source, request)
    job = Job(stores, source, request, "suggest")
    project, stored = stores.project, job.stored
    others = other_libraries(project, stored, request, reading)
    job.tell("", others.notes)
    metrics: Sequence[str | None] = request.metric or _last_modelled(job) or [_usual_metric(job, others)]
    gathered = [gather(project, stored, others, metric) for metric in metrics]
    for evidence in gathered:
        _check_measured(evidence, stored.name)

    job.set_aside([evidence.metric for evidence in gathered if evidence.metric])
    job.tell("", unshared_variables(job.allowed, others.libraries))
    literature = job.consult_literature()
    job.tell("", topic_cautions(job.topic) if job.topic else [])
    samples = job.allowed
    if most is not None and len(samples) > most:
        samples = samples.take(np.sort(np.random.default_rng(0).choice(len(samples), most, replace=False)))
    by_metric = {evidence.metric: evidence for evidence in gathered}
    further = _further_objectives(job)
    maps = [
        _map(job, samples, one, others, one.learning(None if metric in further else literature, request.scale))
        for metric, one in by_metric.items()
    ]
    return FittedMaps(job, others, tuple(maps))


def _map(job: Job, samples: Library, evidence: Evidence, others: OtherLibraries, learning: Learning) -> PredictedMap:
    """Fit one metric's model, predict the samples, and tell the user what was found."""
    last = last_objective(job.stores.project, job.stored, evidence.metric)
    goal = last.goal if last else None
    surrogate, prediction = _fit_and_predict(job, samples, learning, goal)
    fit = fit_record(evidence, surrogate)

    warnings = [*evidence.warnings, *own_rounds(evidence, job.stored.name, others.libraries), *fit_warnings(fit)]
    warnings += possible_slip(evidence, surrogate)
    if count := int(np.sum(prediction.extrapolates)):
        seen = surrogate.measured_elements()
        elements = [element for element in samples.elements if element not in seen]
        unmeasured = ", ".join(elements[:_NAMED_ELEMENTS])
        if others_left := len(elements[_NAMED_ELEMENTS:]):
            unmeasured += f" or {counted(others_left, 'other element')}"
        warnings.append(
            f"No sample with {unmeasured} has a reading of {fit.metric}, so the predictions for "
            f"{counted(count, 'sample')} are extrapolated."
        )
    job.tell(f"{learned_from(evidence)} {about_model(fit)}".strip(), warnings)
    measured = measured_values(samples, job.stored.data, evidence.measured)
    name, candidates = job.stored.name, len(job.allowed)
    return PredictedMap(name, samples, candidates, prediction, measured, fit, surrogate, goal, job.constraints)


def _fit_and_predict(job: Job, samples: Library, learning: Learning, goal: Goal | None) -> tuple[Surrogate, Prediction]:
    """The model that `suggest` would fit, and the samples' predictions.

    A model adapts to its candidates, and `suggest` leaves out those with an element that the text model lacks. They
    get their predictions from a second model, so that they change nothing for the others.
    """
    unknown = job.scoring.model.unknown_elements(job.allowed.elements)
    is_unplaced = holding(job.allowed, unknown)
    if not isinstance(job.stored.data, Library) or not 0 < is_unplaced.mean() <= 0.5:
        surrogate = fit_library(job.allowed, job.scoring, learning, goal)
        return surrogate, predict_library(surrogate, samples)

    of_all = predict_library(fit_library(job.allowed, job.scoring, learning, goal), samples)
    surrogate = fit_library(without(job.allowed, unknown), job.scoring, learning, goal)
    of_placed = predict_library(surrogate, without(samples, unknown))
    is_placed = ~holding(samples, unknown)
    columns = {field.name: getattr(of_all, field.name).copy() for field in fields(Prediction)}
    for name, column in columns.items():
        column[is_placed] = getattr(of_placed, name)
    return surrogate, Prediction(**columns)


def _options_to_repeat(job: Job, request: PredictRequest) -> dict[str, Any]:
    """The keywords that give the same map of the stored library, as plain data."""
    model = {"model": job.scoring.model.name, "mode": request.mode, **json.loads(job.scoring.prompt.to_text())}
    phrase = {"for_metric": job.topic.phrase, "literature": job.topic.literature} if job.topic else {"no_phrase": True}
    return {**model, **phrase, **job.constraints.to_json(), **job.process_parameters, "scale": request.scale}


def _last_suggestion(job: Job) -> ScreenRecord | None:
    screens = remembered_screens(job.stores.project, job.stored)
    return next((screen for screen in reversed(screens) if screen.method is Method.SUGGEST), None)


def _further_objectives(job: Job) -> set[str]:
    """The metrics that the last suggestion modelled without this phrase, which informs only its first objective."""
    last = _last_suggestion(job)
    if last is None or job.topic is None or last.parameters.phrase != job.topic.phrase:
        return set()
    return {fit.metric for fit in (last.fit, *last.further_fits) if fit and fit.metric != last.parameters.metric}


def _last_modelled(job: Job) -> list[str]:
    """The metrics that the library's last suggestion had models of, if it weighed several."""
    last = _last_suggestion(job)
    if last is None or last.fit is None or not last.further_fits:
        return []
    return [fit.metric for fit in (last.fit, *last.further_fits)]


def _usual_metric(job: Job, others: OtherLibraries) -> str | None:
    """That of the library's last suggestion, or the only one that there is."""
    if last := last_objective(job.stores.project, job.stored):
        return last.metric
    libraries = measured_libraries(job.stored, others, None)
    if libraries and len(libraries[0].metrics) > 1:
        raise InputError(f"say what to predict, with {option('metric')} ({', '.join(libraries[0].metrics)})")
    return next((metric for library in libraries for metric in library.metrics), None)


def _check_measured(evidence: Evidence, library: str) -> None:
    if not evidence.measured:
        what = f"value of {evidence.metric}" if evidence.metric else "measurements"
        raise InputError(
            f"{library} has no {what} to predict from: join some with {option('measurements')}, or give another "
            f"library with {option('learn_from')}"
        )
