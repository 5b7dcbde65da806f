"""The samples that a screen chose, among those that it scored."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from compsieve.store.model.composition import Floats, Ints, Mask
from compsieve.store.model.library import Library


@dataclass(frozen=True)
class Selection:
    samples: Library
    """Every candidate or, from a large grid, only the selected ones."""
    candidates: int
    scores: Floats
    """Samples × concepts."""
    picks: pa.Table
    """One row for each selected sample, in the order to show them: `row`, and what the method says about it."""
    systems: pa.Table | None = None
    """For many systems at once, each one's own fronts: `system`, `row` and `front`."""
    literature: pa.Table | None = None
    """With a phrase, each sample's `literature_score` and the `literature_papers` that it rests on."""

    @property
    def positions(self) -> Ints:
        """Where each pick stands among the samples."""
        return np.searchsorted(self.samples.rows, self.picks["row"].to_numpy())

    @property
    def mask(self) -> Mask:
        selected = np.zeros(len(self.samples), dtype=np.bool_)
        selected[self.positions] = True
        return selected
