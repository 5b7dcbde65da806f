"""How a library's earlier predictions compare with what was measured afterwards."""

from dataclasses import dataclass

import numpy as np

from compsieve.store.model.library import Library
from compsieve.store.workspace.project import Project
from compsieve.store.workspace.screens import Screens
from compsieve.store.workspace.stored import Stored

_FEWEST_MISSES = 3


@dataclass(frozen=True)
class TrackRecord:
    checked: int
    within_one: int
    within_two: int
    """Standard deviations of their prediction."""

    @property
    def is_poor(self) -> bool:
        """Whether so many missed by over two uncertainties that luck does not explain it."""
        missed = self.checked - self.within_two
        return missed >= _FEWEST_MISSES and missed > self.checked / 3

    @property
    def summary(self) -> str:
        return (
            f"Of the earlier predictions, {self.checked:,} can be checked: {self.within_one:,} came within one "
            f"uncertainty of the measurement and {self.within_two:,} within two, where about 68% and 95% should."
        )


def track_record(project: Project, stored: Stored, metric: str) -> TrackRecord | None:
    """Each measured sample is held to the latest prediction made for it. None while there is nothing to check."""
    library = stored.data
    if not isinstance(library, Library) or metric not in library.metrics:
        return None
    measured = np.isfinite(library.values(metric))
    forecasts = _forecasts(project, stored, metric)
    made = np.array([forecasts.get(serial, (np.nan, np.nan)) for serial in library.serial_numbers[measured].tolist()])
    predicted, uncertainty = made.reshape(-1, 2).T
    misses = np.abs(library.values(metric)[measured] - predicted)
    checked = int(np.isfinite(misses).sum())
    if not checked:
        return None
    return TrackRecord(checked, int(np.sum(misses <= uncertainty)), int(np.sum(misses <= 2 * uncertainty)))


def _forecasts(project: Project, stored: Stored, metric: str) -> dict[int, tuple[float, float]]:
    """By the samples' serial numbers, which outlast edits of the file: the latest prediction and its uncertainty."""
    forecasts: dict[int, tuple[float, float]] = {}
    screens = Screens(project.files)
    for screen in screens.all(project.forms(stored)):
        picks = screens.picks(screen.id) if screen.parameters.metric == metric else None
        if not picks or "uncertainty" not in picks.column_names or picks["uncertainty"].null_count:
            continue
        form = stored.data if screen.library == stored.key else project.by_key(screen.library).data
        rows = picks["row"].to_numpy()
        serials = form.serial_numbers[np.searchsorted(form.rows, rows)] if isinstance(form, Library) else rows
        made = zip(picks["predicted"].to_pylist(), picks["uncertainty"].to_pylist(), strict=True)
        forecasts |= dict(zip(serials.tolist(), made, strict=True))
    return forecasts
