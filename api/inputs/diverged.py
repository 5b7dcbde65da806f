"""Notes on what an original has gained or lost since it was crossed, which its crossing does not follow."""

from dataclasses import dataclass

import numpy as np

from compsieve.store.model.derived import ledger_of
from compsieve.store.model.grid import Grid
from compsieve.store.model.library import Library
from compsieve.store.model.measurements import Status, StepKind
from compsieve.store.wording import listing, option, some_rows
from compsieve.store.workspace.libraries import library_records
from compsieve.store.workspace.project import Project
from compsieve.store.workspace.stored import Stored

from .objective import columns_called
from .originals import original_of, undamaged


@dataclass(frozen=True)
class Value:
    """A number in a library's ledger."""

    composition: bytes
    number: float
    row: int
    status: Status
    has_conditions: bool
    entry: tuple[str, int, float]
    """Its step's id, its sample's serial number and itself, all of which a crossing inherits."""

    @property
    def statement(self) -> tuple[bytes, float]:
        """What is equal in two libraries that were given the same measurement."""
        return self.composition, self.number


def crossings_left_behind(project: Project, stored: Stored) -> list[str]:
    """For a library that has just got measurements or edits, notes on its crossings, which do not get them."""
    notes = []
    for record in library_records(project.files).values():
        is_alike = (record.source, record.elements) == (stored.source, stored.data.elements)
        may_be_crossing = record.name.startswith(f"{stored.name}_") or (is_alike and record.samples > stored.size)
        if record.is_displaced or not may_be_crossing:
            continue
        crossing = undamaged(project, record.name)
        original = original_of(project, crossing) if crossing else None
        if not (crossing and original and original.name == stored.name and isinstance(crossing.data, Library)):
            continue
        notes += _other_compositions(stored, crossing)
        if _has_other_readings(stored.data, crossing.data):
            notes.append(
                f'"{crossing.name}" was made from "{stored.name}" and has its own measurements, which this does not '
                f"change. To use these there, add them to it too, with {_columns_needed(crossing.data)}."
            )
    return notes


def _has_other_readings(original: Library | Grid, crossing: Library) -> bool:
    """Whether the original's last change brought measurements, or its values differ. An edit may only move samples."""
    if not isinstance(original, Library):
        return False
    steps = ledger_of(original).steps
    if steps and steps[-1].kind == StepKind.JOINED:
        return True
    return any(_rows_with_other_values(_values(original, one), _values(crossing, one)) for one in original.metrics)


def changes_in_original(project: Project, stored: Stored, metric: str | None) -> list[str]:
    """A note if the original has gained, corrected or withdrawn values of a metric, and this library has not."""
    original = original_of(project, stored) if metric else None
    if not (metric and original and isinstance(original.data, Library) and isinstance(stored.data, Library)):
        return []
    theirs, ours = _values(original.data, metric), _values(stored.data, metric)
    made_from = f'"{original.name}", which "{stored.name}" was made from,'
    notes = []
    if rows := _rows_with_other_values(theirs, ours):
        notes.append(
            f"{made_from} has since had {metric} added, corrected or withdrawn in {some_rows(np.unique(rows))}. That "
            f'is not used here: add it to "{stored.name}" too, with {_columns_needed(stored.data)}, and with '
            f"{option('remeasured')} where it changes a value."
        )
    return notes + _other_compositions(original, stored)


def _other_compositions(original: Stored, crossing: Stored) -> list[str]:
    """A note on the original's samples, measured or not, that were corrected or added after it was crossed."""
    theirs, ours = original.data, crossing.data
    if not (isinstance(theirs, Library) and isinstance(ours, Library)):
        return []
    # A library that only has such a name, as the user's own file `w_anneal.csv` may, need not have all the samples.
    has_same_file = bool(original.source) and original.source == crossing.source
    if not (has_same_file or _step_ids(theirs) & _step_ids(ours)):
        return []
    known = {composition.tobytes() for composition in ours.fractions}
    now = [composition.tobytes() for composition in theirs.fractions]
    rows = theirs.rows[[composition not in known for composition in now]]
    if not len(rows):
        return []
    change, effect = (
        ("a further sample", "lacks it") if known <= set(now) else ("another composition", "keeps the earlier one")
    )
    advice = f'give "{original.name}" the process values again'
    if theirs.metrics:  # under the old name, a measured library goes on with the crossing as it is
        advice += f" under a new {option('name')}, and add {option('measurements', crossing.name)} to that"
    return [
        f'"{original.name}", which "{crossing.name}" was made from, now has {change} in {some_rows(rows)}. '
        f'"{crossing.name}" {effect}. To catch up, {advice}.'
    ]


def _step_ids(library: Library) -> set[str]:
    return {step.id for step in ledger_of(library).steps} if library.metrics else set()


def _rows_with_other_values(theirs: list[Value], ours: list[Value]) -> list[int]:
    """The original's rows with a value that the crossing never had, or without one that the crossing still counts."""
    inherited = {value.entry: value for value in ours}
    ever_ours = {value.statement for value in ours}
    now_ours = {value.statement for value in ours if value.status == Status.CURRENT}
    now_theirs = {value.statement for value in theirs if value.status == Status.CURRENT}
    rows = []
    for value in theirs:
        statement = inherited.get(value.entry, value).statement  # the original's composition may have been corrected
        if value.status == Status.CURRENT:
            differs = statement not in ever_ours
        else:
            # A batch of the crossing that went to the original by mistake, and was taken back, is no correction.
            # Nor is a value that the crossing has as taken back too, whatever it was given afterwards.
            if value.entry in inherited:
                is_change = inherited[value.entry].status == Status.CURRENT
            else:
                is_change = not (value.status == Status.UNDONE or value.has_conditions)
            differs = is_change and value.statement not in now_theirs and statement in now_ours
        if differs:
            rows.append(value.row)
    return rows


def _columns_needed(crossing: Library) -> str:
    return f"the {'column' if len(crossing.process) == 1 else 'columns'} {listing(crossing.process)}"


def _values(library: Library, metric: str) -> list[Value]:
    """All values that the metric has ever had."""
    ledger = ledger_of(library)
    entries = ledger.entries
    positions = library.positions_of_serials[entries.samples]
    is_wanted = np.isin(entries.metrics, columns_called(library, metric)) & np.isfinite(entries.values)
    return [
        Value(
            composition=library.fractions[positions[number]].tobytes(),
            number=float(entries.values[number]),
            row=int(library.rows[positions[number]]),
            status=Status(ledger.statuses[number]),
            has_conditions=bool(entries.conditions[number]),
            entry=(ledger.steps[entries.steps[number]].id, int(entries.samples[number]), float(entries.values[number])),
        )
        for number in np.flatnonzero(is_wanted & (positions >= 0))
    ]
