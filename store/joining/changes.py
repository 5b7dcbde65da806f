"""The entries that a step adds to the ledger, found by comparing each sample's new cells with its entries."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from compsieve.store.model.composition import Ints, Mask
from compsieve.store.model.measurements import NEW, Action, Entries, Measurements
from compsieve.store.model.readings import Cell, Readings

from .rounding import is_exactly, is_same


class LedgerEntry(NamedTuple):
    """An entry of the ledger."""

    cell: Cell
    number: int
    reading: int
    step: int
    action: int
    status: int
    is_typed: bool


class Pairing(NamedTuple):
    pairs: list[tuple[Cell, LedgerEntry]]
    unmatched_cells: list[Cell]
    unmatched_entries: list[LedgerEntry]


class _Change(NamedTuple):
    sample: int
    cell: Cell
    action: Action
    reading: int


@dataclass
class Changes:
    """The entries that a step will add under one metric."""

    metric: str
    _bulk: list[Entries] = field(default_factory=list)
    _single: list[_Change] = field(default_factory=list)

    def add_all(self, readings: Readings, action: Action = Action.MEASURED, about: Ints | int = NEW) -> None:
        self._bulk.append(Entries.of(self.metric, readings, action, about))

    def add_first_readings(self, new: Readings, ledger: Measurements) -> Readings:
        """Add the readings of the samples that have no entry of this metric yet, and return the others."""
        entered = ledger.entries.samples[ledger.numbers_of(self.metric)]
        is_first = ~np.isin(new.samples, entered)
        self.add_all(new.take(is_first))
        return new.take(~is_first)

    def add(self, sample: int, cell: Cell, action: Action = Action.MEASURED, about: LedgerEntry | None = None) -> None:
        self._single.append(_Change(sample, cell, action, NEW if about is None else about.reading))

    def restate(self, sample: int, old: Sequence[LedgerEntry], new: Sequence[Cell], removal: Action) -> None:
        """Correct the old readings to the new ones, in order. What is left over is removed or added."""
        for entry, cell in zip(old, new, strict=False):
            self.add(sample, cell, Action.CORRECTED, entry)
        for entry in old[len(new) :]:
            self.add(sample, entry.cell, removal, entry)
        for cell in new[len(old) :]:
            self.add(sample, cell)

    def entries(self) -> Entries:
        readings = Readings.of_cells([each.sample for each in self._single], [each.cell for each in self._single])
        actions = np.array([each.action for each in self._single], np.int8)
        about = np.array([each.reading for each in self._single], np.int64)
        return Entries.concatenated([*self._bulk, Entries.of(self.metric, readings, actions, about)])


def entries_by_sample(ledger: Measurements, numbers: Ints) -> dict[int, list[LedgerEntry]]:
    """These entries under their samples' serial numbers, oldest first."""
    entries = ledger.entries.take(numbers)
    statuses = ledger.statuses[numbers]
    fields = (numbers, entries.readings, entries.steps, entries.actions, statuses, ledger.typed[numbers])
    listed = map(LedgerEntry, entries.cells(), *(field.tolist() for field in fields))
    found = defaultdict(list)
    for sample, entry in zip(entries.samples.tolist(), listed, strict=True):
        found[sample].append(entry)
    return found


def cells_by_sample(readings: Readings) -> dict[int, list[Cell]]:
    found = defaultdict(list)
    for sample, cell in zip(readings.samples.tolist(), readings.cells(), strict=True):
        found[sample].append(cell)
    return found


def pair_up(
    cells: Sequence[Cell], entries: Sequence[LedgerEntry], alike: Callable[[Cell, Cell], bool] = is_same
) -> Pairing:
    """Match cells to entries one to one: the equal ones first, then those that are alike."""
    pairs = []
    cells_left = list(cells)
    entries_left = list(entries)
    for test in (is_exactly, alike):
        waiting = cells_left
        cells_left = []
        for cell in waiting:
            place = next((place for place, entry in enumerate(entries_left) if test(cell, entry.cell)), None)
            if place is None:
                cells_left.append(cell)
            else:
                pairs.append((cell, entries_left.pop(place)))
    return Pairing(pairs, cells_left, entries_left)


def unchanged(new: Readings, old: Readings) -> tuple[Mask, Ints]:
    """The new readings that are their sample's only one and equal its only old one; and where those old ones are.

    Most samples are such when a large file comes again, and they are then spared the comparison one by one.
    """
    if not len(new) or not len(old):
        return np.zeros(len(new), bool), np.empty(0, np.int64)
    size = max(new.samples.max(), old.samples.max()) + 1
    is_single = (np.bincount(new.samples, minlength=size) == 1) & (np.bincount(old.samples, minlength=size) == 1)
    places = np.zeros(size, np.int64)
    places[old.samples] = np.arange(len(old))
    places = places[new.samples]
    earlier = old.take(places)
    same = is_single[new.samples] & (new.kinds == earlier.kinds) & (new.conditions == earlier.conditions)
    same &= (new.values == earlier.values) & np.isclose(new.errors, earlier.errors, 0, 0, equal_nan=True)
    return same, places[same]
