"""`recorded`: a screen that was made earlier, read back without any model."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from compsieve.api.inputs.candidates import allowed, without
from compsieve.api.inputs.earlier_forms import as_measured_now, present_name
from compsieve.api.inputs.variables import with_variables
from compsieve.api.results.screen import Screen
from compsieve.api.results.selection import Selection
from compsieve.api.stores import Stores
from compsieve.store.errors import StoreError
from compsieve.store.model.fit import FitRecord
from compsieve.store.model.grid import STORED_GRID, Grid
from compsieve.store.model.library import Library
from compsieve.store.model.objective import Objective
from compsieve.store.model.trade_offs import TradeOffs
from compsieve.store.workspace.literature_scores import read_literature_scores
from compsieve.store.workspace.scores import Scores
from compsieve.store.workspace.screens import ScreenRecord, Screens
from compsieve.store.workspace.stored import Stored, is_named_after


def recorded(stores: Stores, screen: str) -> Screen:
    """A recorded screen, with its latest evaluation and with its samples as they are measured now."""
    screens = Screens(stores.files)
    record = screens.get(screen)
    stored = as_measured_now(stores.project, record.library)
    selection = _read_selection(stores, record, stored.data)
    if selection is None:
        raise StoreError(f'the results of screen {screen} are damaged: screen "{stored.name}" again in the same way')

    evaluation = screens.evaluations().get(screen)
    model = stores.cache.model(record.embedding.model)
    is_same_model = model and model.fingerprint == record.embedding.fingerprint
    return Screen(
        record=_under_present_name(record, stored),
        library=stored.name,
        present_name=present_name(stores.project, stored),
        selection=selection,
        objective=Objective(evaluation.metric, evaluation.goal) if evaluation else _objective(record, stored),
        evaluation=evaluation,
        rare_elements=model.rare_elements if model and is_same_model else {},
        is_outdated=record.digest is not None and (record.digest != stored.digest or stored.has_new_steps),
    )


def _objective(record: ScreenRecord, stored: Stored) -> Objective | None:
    """None for a first batch whose metric, as it was typed then, is the header of no column."""
    asked = record.parameters
    is_header = isinstance(stored.data, Library) and asked.metric in stored.data.metrics
    return asked.objective if record.fit or asked.objectives or is_header else None


def _under_present_name(record: ScreenRecord, stored: Stored) -> ScreenRecord:
    """The record, whose wild readings name its library as it is called since its file was edited."""

    def renamed(fit: FitRecord) -> FitRecord:
        wild = [
            replace(one, library=stored.name) if is_named_after(stored.key, stored.name, one.library) else one
            for one in fit.wild
        ]
        return replace(fit, wild=tuple(wild))

    return replace(
        record, fit=record.fit and renamed(record.fit), further_fits=tuple(map(renamed, record.further_fits))
    )


def _read_selection(stores: Stores, record: ScreenRecord, data: Library | Grid) -> Selection | None:
    """The screen's picks among its scored samples. None if a part of them is lost."""
    screens = Screens(stores.files)
    picks = screens.picks(record.id)
    systems = screens.systems(record.id)
    trade_offs = screens.trade_offs(record.id)
    asked = record.parameters
    if picks is None or (asked.systems and systems is None) or (asked.objectives and trade_offs is None):
        return None
    samples = _scored_samples(data, record, picks, systems)
    scores = Scores(stores.files).read(record.library, record.embedding, record.concepts, samples.rows)
    if scores is None:
        return None
    topic = record.topic
    return Selection(
        samples=samples,
        candidates=record.candidates,
        scores=scores,
        picks=picks.drop_columns(["similarity_a", "similarity_b"]),
        systems=systems,
        literature=read_literature_scores(stores.files, record.library, topic, samples.rows) if topic else None,
        trade_offs=None if trade_offs is None else TradeOffs(trade_offs),
    )


def _scored_samples(data: Library | Grid, record: ScreenRecord, picks: pa.Table, systems: pa.Table | None) -> Library:
    """Every candidate or, of a large grid or a palette, those on its fronts."""
    rows = np.unique((systems or picks)["row"].to_numpy())
    if isinstance(data, Grid) and (systems or record.candidates > STORED_GRID):
        return data.library(rows)
    if isinstance(data, Library) and systems:  # a grid that has been measured since
        return data.take(rows - 1)
    candidates = allowed(data, record.parameters.constraints, record.embedding.mode)
    candidates = with_variables(candidates, record.parameters.variables, record.parameters.no_process)
    return without(candidates, record.parameters.unknown_elements)
