"""The end of `screen` and `suggest`: picks become a selection, and the selection a recorded screen."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from compsieve.api.inputs.variables import lapsed_values
from compsieve.api.notes import warn
from compsieve.api.results.reasons import BEATING, picks_table
from compsieve.api.results.screen import Screen
from compsieve.api.results.selection import Selection
from compsieve.query.batches.picks import Picks
from compsieve.store.model.evaluation import Evaluation
from compsieve.store.model.fit import FitRecord
from compsieve.store.model.grid import STORED_GRID, Grid
from compsieve.store.model.method import Method
from compsieve.store.model.objective import Objective
from compsieve.store.model.parameters import Parameters
from compsieve.store.workspace.recording import Item
from compsieve.store.workspace.screens import (
    ScreenRecord,
    evaluation_item,
    screen_item,
    systems_item,
    trade_offs_item,
)

from .job import Job
from .scores import embedding_of


def ranked_selection(job: Job, picks: Picks, hope: str = BEATING) -> Selection:
    """These picks from the job's pool, with their reasons and scores. `hope` is what their chances are of."""
    pool, literature = job.pool, job.literature
    is_too_large = isinstance(job.stored.data, Grid) and len(pool) > STORED_GRID
    samples = pool.take(np.sort(picks.positions)) if is_too_large else pool
    scores = job.scores(samples)
    for_reasons = literature.score if literature and not literature.topic.is_hardly_known else None
    table = picks_table(pool, picks, for_reasons, hope)
    return Selection(samples, len(pool), scores, table, literature=job.literature_scores(samples))


def record_screen(
    job: Job,
    method: Method,
    parameters: Parameters,
    selection: Selection,
    objective: Objective | None = None,
    evaluation: Evaluation | None = None,
    fits: Sequence[FitRecord] = (),
    also: Sequence[Item] = (),
) -> Screen:
    """Record the library, its scores, the screen and what is to be recorded `also`, in one step."""
    job.warn(*lapsed_values(job.stores.project, job.stored, job.variables))
    leading_fit = next((fit for fit in fits if fit.metric == parameters.metric), None)
    record = ScreenRecord(
        library=job.stored.key,
        embedding=embedding_of(job.scoring),
        concepts=job.scoring.concepts,
        method=method,
        parameters=_completed(parameters, job),
        candidates=selection.candidates,
        digest=job.stored.digest if method is Method.SUGGEST else None,
        fit=leading_fit,
        further_fits=tuple(fit for fit in fits if fit is not leading_fit),
        topic=job.topic,
    )
    screen = screen_item(record, _with_similarities(selection))
    items = [screen]
    if evaluation:
        items.append(evaluation_item(screen.key, evaluation))
    if selection.systems is not None:
        items.append(systems_item(screen.key, selection.systems))
    if selection.trade_offs:
        items.append(trade_offs_item(screen.key, selection.trade_offs.table))
    job.record([*items, *also], selection.samples)

    result = Screen(
        record=replace(record, id=screen.key),
        library=job.stored.name,
        selection=selection,
        objective=objective,
        evaluation=evaluation,
        rare_elements=job.scoring.model.record.rare_elements,
        encoded=job.scoring.model.encoded,
        reading=job.reading,
        warnings=job.warnings,
        left_out=job.left_out,
    )
    warn(*map(str, result.cautions))
    return result


def _completed(parameters: Parameters, job: Job) -> Parameters:
    """The method's parameters with those of the job: its phrase, process variables and constraints."""
    if job.topic:
        parameters = replace(parameters, phrase=job.topic.phrase, literature=job.topic.literature)
    parameters = replace(parameters, **job.process_parameters)
    return replace(parameters, unknown_elements=job.unknown_elements, without=job.without, **job.constraints.to_json())


def _with_similarities(selection: Selection) -> pa.Table:
    """The picks with their similarities to the two concepts, which are null for a model that has none."""
    if selection.scores.shape[1]:
        first, second = np.array(selection.scores[selection.positions].T)
    else:
        first = second = pa.nulls(len(selection.picks), "float64")
    return selection.picks.append_column("similarity_a", [first]).append_column("similarity_b", [second])
