"""A library as a campaign: its samples, its rounds, and how far each has come."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from compsieve.api.commands.recorded import recorded
from compsieve.api.inputs.candidates import all_samples
from compsieve.api.results.screen import Screen
from compsieve.api.stores import Stores
from compsieve.store.errors import NotFoundError
from compsieve.store.model.composition import Ints
from compsieve.store.model.library import Library
from compsieve.store.model.method import Method
from compsieve.store.model.objective import Objective
from compsieve.store.model.undoing import redone, undone
from compsieve.store.workspace.screens import ScreenRecord, Screens


@dataclass(frozen=True)
class Round:
    number: int
    record: ScreenRecord
    rows: Ints
    waiting: Ints
    """The rows that have no reading yet."""


class Campaign:
    def __init__(self, stores: Stores, library: str) -> None:
        self._stores = stores
        self.stored = stores.project.open(library)
        self.name = self.stored.name
        self.elements = self.stored.data.elements
        self.metrics = self.stored.data.metrics if isinstance(self.stored.data, Library) else ()

    @cached_property
    def samples(self) -> Library | None:
        """None for a grid that is too large to keep."""
        return all_samples(self.stored)

    @cached_property
    def measured_rows(self) -> Ints:
        """The rows with a reading of any metric, failures included."""
        library = self.stored.data
        if not isinstance(library, Library):
            return np.empty(0, np.int64)
        is_measured = np.zeros(len(library), bool)
        for metric in library.metrics:
            is_measured[library.readings(metric).samples] = True
        return library.rows[is_measured]

    @cached_property
    def rounds(self) -> list[Round]:
        """The batches that count, the oldest first.

        People try several sizes and phrases before they measure. So besides the latest batch, only those count that
        have a sample of their own which was measured, or which a later batch was told to wait for.
        """
        screens = Screens(self._stores.files)
        batches = [one for one in screens.all([self.stored.key]) if one.method is not Method.FRONTS]
        kept: list[tuple[ScreenRecord, Ints]] = []
        unclaimed = set(self.measured_rows.tolist())
        for batch in reversed(batches):
            picks = screens.picks(batch.id)
            if picks is None:
                continue
            rows = picks["row"].to_numpy()
            if not kept or unclaimed.intersection(rows.tolist()):
                kept.append((batch, rows))
                unclaimed -= set(rows.tolist())
                unclaimed |= {row for row in batch.parameters.pending if isinstance(row, int)}
        return [
            Round(number, batch, rows, np.setdiff1d(rows, self.measured_rows))
            for number, (batch, rows) in enumerate(reversed(kept), start=1)
        ]

    @property
    def latest(self) -> ScreenRecord | None:
        return self.rounds[-1].record if self.rounds else None

    @property
    def objectives(self) -> list[Objective]:
        """Those of the latest round that has any."""
        aims = (one.record.parameters.objective for one in reversed(self.rounds))
        return list(filter(None, aims))[:1]

    @property
    def main_metric(self) -> str | None:
        """The first objective's, or else the one that was added last, or else the file's first."""
        aims = [one.metric for one in self.objectives if one.metric in self.metrics]
        if aims or not self.metrics:
            return aims[0] if aims else None
        data = self.stored.data
        return self.metrics[-1] if isinstance(data, Library) and data.has_joins else self.metrics[0]

    @property
    def can_undo(self) -> bool:
        ledger = self.samples.measurements if self.samples else None
        return ledger is not None and undone(ledger) is not None

    @property
    def can_redo(self) -> bool:
        ledger = self.samples.measurements if self.samples else None
        return ledger is not None and redone(ledger) is not None

    def screen(self, key: str | None, method: Method | None = None) -> Screen | None:
        """The screen with this id, or else the latest round, if need be of one method."""
        if key is None:
            fitting = [one.record.id for one in self.rounds if method in (None, one.record.method)]
            return recorded(self._stores, fitting[-1]) if fitting else None
        screen = recorded(self._stores, key)
        if screen.record.library != self.stored.key:
            raise NotFoundError(f'"{self.name}" has no such batch')
        return screen

    def round_of(self, screen: Screen) -> int | None:
        return next((one.number for one in self.rounds if one.record.id == screen.id), None)
