"""Notes on the readings that an original or its crossing has gained or lost since they parted."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from compsieve.store.model.derived import ledger_of
from compsieve.store.model.grid import Grid
from compsieve.store.model.library import Library
from compsieve.store.model.measurements import Measurements, Status, StepKind, name_under
from compsieve.store.wording import counted, listing, option, some_rows
from compsieve.store.workspace.project import Project
from compsieve.store.workspace.stored import Stored

from .objective import columns_called
from .originals import crossings_of, first_original, original_of


@dataclass(frozen=True)
class Value:
    """A number in a library's ledger."""

    composition: bytes
    number: float
    row: int
    status: Status
    has_conditions: bool
    split_by: str
    """Its conditions, if they make it a metric of its own."""
    entry: tuple[str, int, float]
    """Its step's id, its sample's serial number and itself, all of which a crossing inherits."""

    @property
    def statement(self) -> tuple[bytes, float]:
        """What is equal in two libraries that were given the same measurement."""
        return self.composition, self.number

    @property
    def shown(self) -> tuple[bytes, float, str]:
        """What is equal in two libraries that show the same measurement under the same metric."""
        return *self.statement, self.split_by


def crossings_left_behind(project: Project, stored: Stored) -> list[str]:
    """For a library that has just got measurements, notes on its crossings, which do not get them."""
    return [
        f'"{crossing.name}" was made from "{stored.name}" and has its own measurements, which this does not '
        f"change. To use these there, add them to it too, with {_columns_needed(crossing.data)}."
        for crossing in crossings_of(project, stored)
        if isinstance(crossing.data, Library) and _has_other_readings(stored.data, crossing.data)
    ]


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
    rows = _rows_with_other_values(_values(original.data, metric), _values(stored.data, metric))
    if not rows:
        return []
    return [
        f'"{original.name}", which "{stored.name}" was made from, has since had {metric} added, corrected or withdrawn '
        f'in {some_rows(np.unique(rows))}. That is not used here: add it to "{stored.name}" too, with '
        f"{_columns_needed(stored.data)}, and with {option('remeasured')} where it changes a value."
    ]


def further_in_crossings(project: Project, learner: Stored, names: Collection[str]) -> list[str]:
    """Notes on the crossings that have values which the stored libraries to learn from, of these names, lack."""
    notes = []
    own_family = first_original(project, learner)
    for name in filter(project.key_of, names):
        source = project.open(name)
        if not isinstance(source.data, Library) or first_original(project, source) == own_family:
            continue
        for crossing in crossings_of(project, source):
            if crossing.name in names or not isinstance(crossing.data, Library):
                continue
            if count := _count_further(source.data, crossing.data):
                notes.append(
                    f'"{crossing.name}" was made from "{name}" and has {counted(count, "further value")}, which this '
                    f"does not learn from. To use all values, give {option('learn_from', crossing.name)} in place of "
                    f'"{name}".'
                )
    return notes


def _count_further(original: Library, crossing: Library) -> int:
    """How many of a crossing's current values are neither inherited nor given to the original as well.

    Each of the original's values stands for one at most, since a treatment may leave a value as it was.
    """
    count = 0
    for metric in ledger_of(crossing).numbers_by_metric:
        theirs, ours = _values(original, metric), _values(crossing, metric)
        inherited = {value.entry for value in theirs} & {value.entry for value in ours}
        given = Counter(value.shown for value in theirs if value.entry not in inherited and _was_meant(value))
        gained = Counter(one.shown for one in ours if one.entry not in inherited and one.status == Status.CURRENT)
        count += (gained - given).total()
    return count


def _was_meant(value: Value) -> bool:
    """Whether an original's value counts or was corrected, unlike a crossing's batch that it got by mistake."""
    is_changed = value.status in (Status.CORRECTED, Status.WITHDRAWN)
    return value.status == Status.CURRENT or (is_changed and not value.has_conditions)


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


def _split_by(ledger: Measurements, number: int) -> str:
    conditions: str = ledger.entries.conditions[number]
    return conditions if name_under(ledger.entries.metrics[number], conditions) in ledger.current else ""


def _values(library: Library, metric: str) -> list[Value]:
    """All values that the metric has ever had."""
    ledger = ledger_of(library)
    entries = ledger.entries
    positions = library.positions_of_serials[entries.samples]
    is_wanted = np.isin(entries.metrics, [metric, *columns_called(library, metric)]) & np.isfinite(entries.values)
    return [
        Value(
            composition=library.fractions[positions[number]].tobytes(),
            number=float(entries.values[number]),
            row=int(library.rows[positions[number]]),
            status=Status(ledger.statuses[number]),
            has_conditions=bool(entries.conditions[number]),
            split_by=_split_by(ledger, int(number)),
            entry=(ledger.steps[entries.steps[number]].id, int(entries.samples[number]), float(entries.values[number])),
        )
        for number in np.flatnonzero(is_wanted & (positions >= 0))
    ]
