"""`suggest`: the next batch to measure, given the measurements so far."""

from dataclasses import replace
from typing import Any

from compsieve.api.inputs.candidates import without
from compsieve.api.inputs.evidence import gather
from compsieve.api.inputs.pending import at_rows, under_way
from compsieve.api.inputs.sources import Source, is_named, other_library
from compsieve.api.requests.choosing import SourceRequest, SuggestRequest
from compsieve.api.requests.groups import CompositionGroup, FormatGroup
from compsieve.api.requests.keywords import taking
from compsieve.api.results.refusals import worded_refusals
from compsieve.api.results.screen import Screen
from compsieve.api.results.track_record import track_record
from compsieve.api.stores import Stores
from compsieve.query.batches.select_next import select_next
from compsieve.store.errors import InputError
from compsieve.store.model.library import Library
from compsieve.store.model.method import Method
from compsieve.store.wording import option
from compsieve.store.workspace.screens import Parameters

from .job import Job


@taking(SuggestRequest)
def suggest(stores: Stores, source: Source, *, request: SuggestRequest) -> Screen:
    """The next samples to measure, each with a predicted value and its uncertainty.

    The source's rows without a value are the candidates. With libraries or files to learn from, a grid can be the
    source. The metric and the goal default to those of the library's last suggestion, and the phrase to that of its
    last batch. With no measurement at all, this is `screen` with a budget.
    """
    request, reading = _split_reading_options(source, request)
    job = Job(stores, source, request, "suggest")
    project = stores.project

    def placeable(library: Library) -> Library:
        return without(library, job.scoring.model.unknown_elements(library.elements))

    others = [other_library(project, other, reading) for other in request.learn_from]
    evidence = gather(project, job.stored, others, request.metric, request.goal, placeable)
    pending_reading = SourceRequest(exclude=reading.exclude or request.exclude)
    pending_rows, pending_others = under_way(project, job.stored.data, request.pending, pending_reading)
    pending = [at_rows(job.stored.data, pending_rows), *pending_others] if pending_rows else pending_others

    job.tell(evidence.summary, evidence.warnings)
    if evidence.metric and (record := track_record(stores.project, job.stored, evidence.metric)):
        job.tell(record.summary)
    with worded_refusals("batch"):
        picks = select_next(
            job.pool,
            job.scoring,
            request.batch,
            evidence.goal,
            evidence.measured,
            [placeable(library) for library in pending],
            evidence.failed,
            job.consult_literature(),
        ).picks
    parameters = Parameters(
        batch=request.batch,
        metric=evidence.metric,
        goal=evidence.goal,
        measured=evidence.count,
        learn_from=[library.digest for library in others],
        pending=[*pending_rows, *(library.digest for library in pending_others)],
    )
    best_chance = max((reason.chance for reason in picks.reasons if reason.chance is not None), default=None)
    return job.finish(Method.SUGGEST, parameters, job.ranked(picks), parameters.objective, best_chance=best_chance)


def _split_reading_options(source: Source, request: SuggestRequest) -> tuple[SuggestRequest, SourceRequest]:
    """The request for the source, and how to read the files to learn from.

    Options that a grid or a stored source has no use for are those files'.
    """
    if all(map(is_named, request.learn_from)):
        return request, SourceRequest()
    if is_named(source):
        groups = (CompositionGroup,) if request.measurements else (CompositionGroup, FormatGroup)
        theirs = request.given(*groups)
        unset: dict[str, Any] = dict.fromkeys(theirs)
        return replace(request, **unset), SourceRequest(**theirs)
    if request.weight_percent:
        raise InputError(
            f"{option('weight_percent')} could mean the source, the {option('learn_from')} files or both: "
            "`add` each one first"
        )
    return request, SourceRequest(exclude=request.exclude)  # oxygen left out of one side alone would mislead
