"""A library as a campaign: its samples, its rounds, and how far each has come."""

from functools import cached_property

import numpy as np

from compsieve.api.inputs.candidates import all_samples
from compsieve.api.inputs.earlier_forms import earlier_forms
from compsieve.api.inputs.originals import original_of
from compsieve.api.inputs.screen_names import latest_screen
from compsieve.api.results.screen import Screen
from compsieve.api.stores import Stores
from compsieve.store.errors import NotFoundError
from compsieve.store.model.composition import Ints, Mask
from compsieve.store.model.library import Library
from compsieve.store.model.method import Method
from compsieve.store.model.objective import PRICE, Objective
from compsieve.store.model.readings import Kind
from compsieve.store.model.undoing import redone, undone
from compsieve.store.workspace.screens import ScreenRecord, Screens

from .phrase import last_batch
from .recorded import recorded
from .rounds import Batch, Round, round_numbers, rounds_among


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
    def objectives(self) -> list[Objective]:
        """Those of the latest batch that has any, less the price that is worked out from the elements'."""
        for batch in reversed(self._batches):
            asked = batch.parameters
            aims = [aim for aim in asked.all_objectives if not (asked.prices and aim.metric == PRICE)]
            if batch.library != self.stored.key:  # the edit may have taken a column away
                aims = [aim for aim in aims if aim.metric in self.metrics]
            if aims:
                return aims
        return []

    @cached_property
    def main_metric(self) -> str | None:
        """What the campaign measures: an objective, or else the metric that was added last, or else one of the file's.

        A column that every sample has already, such as a thickness, is taken only if no other is left.
        """
        library = self.stored.data
        if not isinstance(library, Library) or not library.metrics:
            return None
        aims = [one.metric for one in self.objectives if one.metric in library.metrics]
        likely = aims or (library.metrics[::-1] if library.has_joins else library.metrics)
        return next((metric for metric in likely if library.columns[metric].null_count), likely[0])

    @cached_property
    def measured_rows(self) -> Ints:
        """The rows with a reading of the main metric, failures included."""
        library = self.stored.data
        if not isinstance(library, Library) or self.main_metric is None:
            return np.empty(0, np.int64)
        return library.rows[np.unique(library.readings(self.main_metric).samples)]

    @property
    def failures(self) -> int:
        """How many of the measured rows have nothing but failures."""
        library = self.stored.data
        if not isinstance(library, Library) or self.main_metric is None:
            return 0
        readings = library.readings(self.main_metric)
        return len(self.measured_rows) - len(np.unique(readings.samples[readings.kinds != Kind.FAILED]))

    @property
    def came_complete(self) -> bool:
        """Whether the library's own file has a value for every sample, so that no round can have added any."""
        library = self.stored.data
        return isinstance(library, Library) and not library.has_joins and len(self.measured_rows) == len(library)

    @cached_property
    def _batches(self) -> list[ScreenRecord]:
        """Those of the library and of its earlier forms, the oldest first."""
        screens = Screens(self._stores.files).all([self.stored.key, *self.earlier_forms])
        return [one for one in screens if one.method is not Method.FRONTS]

    @cached_property
    def earlier_forms(self) -> dict[str, Ints]:
        return earlier_forms(self._stores.project, self.stored)

    def _rows_now(self, batch: ScreenRecord, rows: Ints) -> Ints:
        """The rows that a batch's samples have now, in their order. NONE for those that the library no longer has."""
        if self.is_own(batch):
            return rows
        return self.earlier_forms[batch.library][rows]

    def is_own(self, batch: ScreenRecord) -> bool:
        """Whether the batch was chosen from the library as it is now, so that its row numbers still hold."""
        return batch.library == self.stored.key

    @cached_property
    def _present_batches(self) -> list[Batch]:
        """Those that have a sample which the library still has, the oldest first."""
        screens = Screens(self._stores.files)
        batches = []
        for record in self._batches:
            picks = screens.picks(record.id)
            if picks is None:
                continue
            rows = picks["row"].to_numpy()
            pending = np.array([row for row in record.parameters.pending if isinstance(row, int)], np.int64)
            batches.append(Batch(record, self._rows_now(record, rows), self._rows_now(record, pending)))
        return [batch for batch in batches if len(batch.rows)]

    @cached_property
    def rounds(self) -> list[Round]:
        """The batches that count, the oldest first, with those of the library's earlier forms."""
        library = self.stored.data if isinstance(self.stored.data, Library) else None
        return rounds_among(self._present_batches, self.measured_rows, library, self.came_complete)

    def round_numbers(self, library: Library) -> Ints:
        """For each of the library's samples, its round, or 0 for none."""
        return round_numbers(self.rounds, library)

    def rounds_since_original(self, library: Library) -> tuple[Ints, list[str]]:
        """Like `round_numbers`, but first come the rounds whose readings a crossed library started with.

        Also returns each round's name: "2" for one of the library's own, and "2 of wafer" for one of the original's.
        """
        own = self.round_numbers(library)
        own_names = [str(one.number) for one in self.rounds]
        original = original_of(self._stores.project, self.stored)
        if original is None or not isinstance(original.data, Library):
            return own, own_names
        theirs, their_names = Campaign(self._stores, original.name).rounds_since_original(original.data)
        _, old, new = np.intersect1d(original.data.serial_numbers, library.serial_numbers, return_indices=True)
        earlier = np.zeros(len(library), np.int64)
        earlier[new] = theirs[old]
        earlier[(own > 0) | ~_measured_in_original(library, original.data)] = 0
        count = earlier.max()
        names = [f"{name} of {original.name}" if name.isdigit() else name for name in their_names[:count]]
        return np.where(own > 0, own + count, earlier), names + own_names

    @property
    def latest(self) -> ScreenRecord | None:
        """The batch whose phrase and limits still hold, which may be from before the library's file was edited."""
        return self._present_batches[-1].record if self._present_batches else last_batch(self._stores, self.stored)

    @property
    def latest_with_model(self) -> ScreenRecord | None:
        """The latest batch, if a model of the measurements chose it from the library as it is now."""
        latest = self.latest
        return latest if latest and self.is_own(latest) and (latest.fit or latest.further_fits) else None

    def round_from_before(self, key: str | None) -> Round | None:
        """The round with this id, or else the latest, if it was chosen before the library's file was edited."""
        fitting = [one for one in self.rounds if key in (None, one.record.id)]
        return fitting[-1] if fitting and not self.is_own(fitting[-1].record) else None

    @property
    def can_undo(self) -> bool:
        ledger = self.samples.measurements if self.samples else None
        return ledger is not None and undone(ledger) is not None

    @property
    def can_redo(self) -> bool:
        ledger = self.samples.measurements if self.samples else None
        return ledger is not None and redone(ledger) is not None

    def screen(self, key: str | None, method: Method | None = None) -> Screen | None:
        """The screen with this id, or else the latest round since any edit, if need be of one method."""
        if key is None:
            own = [one.record for one in self.rounds if self.is_own(one.record)]
            fitting = [one.id for one in own if method in (None, one.method)]
            return recorded(self._stores, fitting[-1]) if fitting else None
        screen = recorded(self._stores, key)
        if screen.record.library != self.stored.key:
            raise NotFoundError(f'"{self.name}" has no such batch')
        return screen

    def round_of(self, screen: Screen) -> int | None:
        return next((one.number for one in self.rounds if one.record.id == screen.id), None)


def _measured_in_original(crossing: Library, original: Library) -> Mask:
    """The samples of a crossed library that had a reading when it was made."""
    ledger = crossing.measurements
    if ledger is None or original.measurements is None:
        return np.zeros(len(crossing), np.bool_)
    shared = {step.id for step in original.measurements.steps}
    is_inherited = ledger.steps_where(lambda step: step.id in shared)[ledger.entries.steps]
    return np.isin(crossing.serial_numbers, ledger.entries.samples[is_inherited])


def screen_called(stores: Stores, name: str | None) -> str:
    """The screen that a name stands for. A library with none since its file was edited has its latest round."""
    try:
        return latest_screen(stores.project, name)
    except NotFoundError:
        rounds = Campaign(stores, name).rounds if name and stores.project.key_of(name) else []
        if not rounds:
            raise
        return rounds[-1].record.id
