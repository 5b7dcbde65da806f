"""`recorded`: a screen that was made earlier, read back without any model."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from compsieve.api.inputs.candidates import allowed, without
from compsieve.api.inputs.variables import with_variables
from compsieve.api.results.screen import Screen
from compsieve.api.results.selection import Selection
from compsieve.api.stores import Stores
from compsieve.store.errors import StoreError
from compsieve.store.model.derived import with_ledger
from compsieve.store.model.grid import STORED_GRID, Grid
from compsieve.store.model.library import Library
from compsieve.store.model.measurements import Measurements, StepKind
from compsieve.store.model.objective import Objective
from compsieve.store.model.trade_offs import TradeOffs
from compsieve.store.workspace.libraries import library_records
from compsieve.store.workspace.literature_scores import read_literature_scores
from compsieve.store.workspace.scores import Scores
from compsieve.store.workspace.screens import ScreenRecord, Screens
from compsieve.store.workspace.stored import Stored


def recorded(stores: Stores, screen: str) -> Screen:
    """A recorded screen, with its latest evaluation."""
    screens = Screens(stores.files)
    record = screens.get(screen)
    stored = stores.project.open(library_records(stores.files)[record.library].name)
    selection = _read_selection(stores, record, stored.data)
    if selection is None:
        raise StoreError(f'the results of screen {screen} are damaged: screen "{stored.name}" again in the same way')

    evaluation = screens.evaluations().get(screen)
    model = stores.cache.model(record.embedding.model)
    is_same_model = model and model.fingerprint == record.embedding.fingerprint
    return Screen(
        record=record,
        library=stored.name,
        selection=selection,
        objective=Objective(evaluation.metric, evaluation.goal) if evaluation else record.parameters.objective,
        evaluation=evaluation,
        rare_elements=model.rare_elements if model and is_same_model else {},
        is_outdated=record.digest not in (None, stored.digest),
    )


def with_later_readings(stores: Stores, screen: Screen) -> Screen:
    """The screen with what was measured or corrected after its library's file was edited, too."""
    samples = screen.selection.samples
    ledger = _later_ledger(stores, screen.record.library, samples)
    if ledger is None:
        return screen
    selection = replace(screen.selection, samples=with_ledger(samples, ledger))
    return replace(screen, selection=selection, is_outdated=screen.record.digest is not None)


def library_with_later_readings(stores: Stores, stored: Stored) -> Stored | None:
    """An earlier form of a library with the readings that came after it. None if there are none."""
    if not isinstance(stored.data, Library):
        return None
    ledger = _later_ledger(stores, stored.key, stored.data)
    return None if ledger is None else replace(stored, data=with_ledger(stored.data, ledger))


def _later_ledger(stores: Stores, key: str, samples: Library) -> Measurements | None:
    """The ledger of the library that has taken this one's name, if it goes on from theirs and has changed since."""
    records = library_records(stores.files)
    own = records[key]
    heirs = [one for one in records.values() if one.lineage == own.lineage and not one.is_displaced]
    if not own.is_displaced or len(heirs) != 1:
        return None
    latest = stores.project.open(heirs[0].name).data
    if not isinstance(latest, Library) or latest.measurements is None:
        return None
    ledger = latest.measurements
    own_steps = {step.id for step in samples.measurements.steps} if samples.measurements else set()
    if not own_steps <= {step.id for step in ledger.steps}:
        return None  # the earlier form was given measurements of its own since
    has_later_entries = ledger.steps_where(lambda step: step.id not in own_steps)[ledger.entries.steps].any()
    was_undone_since = any(
        step.kind in (StepKind.UNDO, StepKind.REDO) for step in ledger.steps if step.id not in own_steps
    )
    return ledger if has_later_entries or was_undone_since else None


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
