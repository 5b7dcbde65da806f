"""How a library's earlier predictions compare with what was measured afterwards."""

import json
from dataclasses import dataclass

import numpy as np

from compsieve.store.model.library import Library
from compsieve.store.workspace.history import by_recency
from compsieve.store.workspace.project import Project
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


def track_record(project: Project, stored: Stored, metric: str) -> TrackRecord | None:
    """Each measured sample is held to the latest prediction made for it. None while there is nothing to check."""
    library = stored.data
    if not isinstance(library, Library) or metric not in library.metrics:
        return None
    forecasts: dict[int, tuple[float, float]] = {}
    for screen, entry in by_recency(project.files, project.files.manifest()["screens"]).items():
        predicts = entry["library"] == stored.key and json.loads(entry["parameters"]).get("metric") == metric
        if predicts and (picks := project.read("screens", screen)) and "predicted" in picks.column_names:
            forecasts |= {pick["row"]: (pick["predicted"], pick["uncertainty"]) for pick in picks.to_pylist()}
    predicted, uncertainty = np.array(list(forecasts.values())).reshape(-1, 2).T
    misses = np.abs(library.values(metric)[np.searchsorted(library.rows, list(forecasts))] - predicted)
    checked = int(np.isfinite(misses).sum())
    return TrackRecord(checked, *(int(np.sum(misses <= width * uncertainty)) for width in (1, 2))) if checked else None
