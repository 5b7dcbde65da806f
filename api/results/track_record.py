"""How a library's earlier predictions compare with what was measured afterwards."""

from dataclasses import dataclass

import numpy as np

from compsieve.store.model.library import Library
from compsieve.store.workspace.manifest import WorkspaceFiles
from compsieve.store.workspace.screens import Screens
from compsieve.store.workspace.stored import Stored


@dataclass(frozen=True)
class TrackRecord:
    checked: int
    within_one: int
    within_two: int
    """Standard deviations of their prediction."""

    @property
    def summary(self) -> str:
        return (
            f"Of the earlier predictions, {self.checked:,} can be checked: {self.within_one:,} came within one "
            f"uncertainty of the measurement and {self.within_two:,} within two, where about 68% and 95% should."
        )


def track_record(files: WorkspaceFiles, stored: Stored, metric: str) -> TrackRecord | None:
    """Each measured sample is held to the latest prediction made for it. None while there is nothing to check."""
    library = stored.data
    if not isinstance(library, Library) or metric not in library.metrics:
        return None
    forecasts: dict[int, tuple[float, float]] = {}
    screens = Screens(files)
    for screen in screens.all([stored.key]):
        picks = screens.picks(screen.id) if screen.parameters.metric == metric else None
        if picks and "predicted" in picks.column_names:
            forecasts |= {pick["row"]: (pick["predicted"], pick["uncertainty"]) for pick in picks.to_pylist()}
    predicted, uncertainty = np.array(list(forecasts.values())).reshape(-1, 2).T
    misses = np.abs(library.values(metric)[np.searchsorted(library.rows, list(forecasts))] - predicted)
    checked = int(np.isfinite(misses).sum())
    return TrackRecord(checked, *(int(np.sum(misses <= width * uncertainty)) for width in (1, 2))) if checked else None
