"""A library's ledger of measurements, which is only ever appended to.

A step is one file that was read, or one `undo` or `redo`. Its entries each start a reading, or say something new about
an earlier one. Which entries count is derived in `Measurements.statuses`, and nowhere else.
"""

import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from enum import IntEnum, StrEnum
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from .composition import Ints, Mask
from .readings import Codes, Kind, Readings, Texts, texts
from .treatments import treatments_in

NEW = -1
"""Stands for the reading of an entry that starts one, until the entry has its number."""


class StepKind(StrEnum):
    TYPED = "typed"
    """The library's own file was read, for the first time or after an edit."""
    JOINED = "joined"
    UNDO = "undo"
    REDO = "redo"


@dataclass(frozen=True)
class Step:
    kind: StepKind
    file: str | None = None
    is_batch: bool = False
    """Whether compsieve wrote the file, so that its columns may only carry values along."""
    averaged: bool = False
    """Whether it comes from format version 1, which kept only the mean of a file's replicates."""
    continues: bool = False
    """Whether it belongs to the command of the step before it."""
    position: tuple[str, str] | None = None
    """The file's x and y columns, if they gave the samples their positions."""
    targets: tuple[str, ...] = ()
    """The ids of the steps that an undo or a redo is about."""
    id: str = field(default_factory=lambda: uuid.uuid4().hex[:16])
    time: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="milliseconds"))


class Action(IntEnum):
    MEASURED = 0
    CORRECTED = 1
    WITHDRAWN = 2
    COPIED = 3
    """Another file states the same reading. The copy counts only once nothing else is said about that reading."""
    CLEARED = 4
    """The cell was emptied in the library's own file, which takes back all that this file said about the reading."""


class Status(IntEnum):
    CURRENT = 0
    CORRECTED = 1
    WITHDRAWN = 2
    COPY = 3
    UNDONE = 4


@dataclass(frozen=True, eq=False)
class Entries(Readings):
    """Lines of the ledger. Their `samples` are serial numbers, which outlast edits of the library's file."""

    metrics: Texts
    actions: Codes
    readings: Ints
    """The number of the entry that started the reading."""
    steps: Ints
    notes: Texts

    @staticmethod
    def of(metric: str, new: Readings, action: Action | Codes = Action.MEASURED, about: Ints | int = NEW) -> "Entries":
        """Entries for the next step."""
        count = len(new)
        return Entries(
            *(new.samples, new.kinds, new.values, new.errors, new.conditions),
            metrics=texts(metric, count),
            actions=np.full(count, action, np.int8),
            readings=np.full(count, about, np.int64),
            steps=np.zeros(count, np.int64),
            notes=texts("", count),
        )

    def as_readings(self) -> Readings:
        return Readings(self.samples, self.kinds, self.values, self.errors, self.conditions)


class ShownMetric(NamedTuple):
    """A metric as one column shows it, which may be under one set of conditions only."""

    ledger_name: str
    readings: Readings
    """Those that count."""


@dataclass(frozen=True, eq=False)
class Measurements:
    """The ledger. An entry's number is its position in `entries`."""

    steps: tuple[Step, ...] = ()
    entries: Entries = field(default_factory=lambda: Entries.of("", Readings.empty()))
    units: Mapping[str, str] = field(default_factory=dict)

    def extended(self, step: Step, parts: Sequence[Entries] = (), units: Mapping[str, str] | None = None) -> Self:
        """The ledger with a further step and its entries. A metric keeps the unit that it has."""
        entries = Entries.concatenated([self.entries, *parts])
        numbers = np.arange(len(entries))
        entries = replace(
            entries,
            readings=np.where(entries.readings == NEW, numbers, entries.readings),
            steps=np.where(numbers < len(self.entries), entries.steps, len(self.steps)),
        )
        return replace(self, steps=(*self.steps, step), entries=entries, units={**(units or {}), **self.units})

    @property
    def has_joins(self) -> bool:
        return any(step.kind == StepKind.JOINED for step in self.steps)

    @cached_property
    def undone(self) -> set[str]:
        """The ids of the steps that are taken back."""
        undone: set[str] = set()
        for step in self.steps:
            if step.kind == StepKind.UNDO:
                undone.update(step.targets)
            else:
                undone.difference_update(step.targets)
        return undone

    def steps_where(self, test: Callable[[Step], bool]) -> Mask:
        """The steps that pass a test. Indexed with the entries' `steps`, it gives the entries of those steps."""
        return np.array([test(step) for step in self.steps], bool)

    @cached_property
    def typed(self) -> Mask:
        """The entries that come from the library's own file."""
        return self.steps_where(lambda step: step.kind == StepKind.TYPED)[self.entries.steps]

    @cached_property
    def statuses(self) -> Codes:
        """Each entry's status. Of a reading's entries that are neither undone nor cleared, the last one decides."""
        actions = self.entries.actions
        numbers = np.arange(len(self.entries))
        undone = self.steps_where(lambda step: step.id in self.undone)[self.entries.steps]
        if not actions.any():  # every reading has one entry
            return np.where(undone, Status.UNDONE, Status.CURRENT).astype(np.int8)
        cleared = self.typed & (numbers <= self.last_of_reading(actions == Action.CLEARED))
        standing = ~undone & ~cleared
        deciding = self.last_of_reading(standing & (actions != Action.COPIED))
        deciding = np.where(deciding >= 0, deciding, self.last_of_reading(standing))
        cases = {
            Status.UNDONE: undone,
            Status.WITHDRAWN: cleared | (actions == Action.WITHDRAWN) | (actions[deciding] == Action.WITHDRAWN),
            Status.CURRENT: numbers == deciding,
            Status.COPY: actions == Action.COPIED,
        }
        return np.select(list(cases.values()), list(cases), Status.CORRECTED).astype(np.int8)

    def last_of_reading(self, among: Mask) -> Ints:
        """For each entry, the number of its reading's last entry under the mask, or -1."""
        readings = self.entries.readings
        last = np.full(readings.max(initial=0) + 1, -1)
        np.maximum.at(last, readings[among], np.flatnonzero(among))
        return last[readings]

    @cached_property
    def numbers_by_metric(self) -> dict[str, Ints]:
        """The numbers of the entries under each header, notes aside, in the order of first appearance."""
        return group_by_text(self.entries.metrics, self.entries.kinds != Kind.NOTE)

    def numbers_of(self, metric: str, serials: Ints | None = None) -> Ints:
        """The numbers of a metric's entries: all of them, or those of the samples with these serial numbers."""
        numbers = self.numbers_by_metric.get(metric, np.empty(0, np.int64))
        return numbers if serials is None else numbers[np.isin(self.entries.samples[numbers], serials)]

    @cached_property
    def current(self) -> dict[str, ShownMetric]:
        """The readings that count, under each metric's name as it is shown."""
        shown = {}
        for metric, numbers in self.numbers_by_metric.items():
            current = numbers[self.statuses[numbers] == Status.CURRENT]
            readings = self.entries.as_readings().take(current)
            for conditions, part in _split_by_conditions(readings).items():
                shown[name_under(metric, conditions)] = ShownMetric(metric, part)
        return shown


def _split_by_conditions(readings: Readings) -> dict[str, Readings]:
    """The readings under each set of conditions, if a sample has several sets or the treatments differ.

    Otherwise all of them, under none.
    """
    if not readings.conditions.any():
        return {"": readings}
    groups = group_by_text(readings.conditions)
    samples = np.concatenate([np.unique(readings.samples[group]) for group in groups.values()])
    are_treated_alike = len({treatments_in(conditions) for conditions in groups}) == 1
    if np.bincount(samples).max() == 1 and are_treated_alike:
        return {"": readings}
    return {conditions: readings.take(group) for conditions, group in groups.items()}


def name_under(metric: str, conditions: str) -> str:
    """`R (ohm) at T=77 K`."""
    return f"{metric} at {conditions}" if conditions else metric


def group_by_text(labels: Texts, among: Mask | None = None) -> dict[str, Ints]:
    """The positions of each text, in the order of first appearance."""
    positions = np.arange(len(labels)) if among is None else np.flatnonzero(among)
    coded = pa.array(labels[positions], pa.string()).dictionary_encode()
    codes = coded.indices.to_numpy()
    groups = np.split(positions[np.argsort(codes, kind="stable")], np.cumsum(np.bincount(codes))[:-1])
    return dict(zip(coded.dictionary.to_pylist(), groups, strict=False))
