"""The outcome of matching a file's rows to a library's samples."""

from dataclasses import dataclass, field

import numpy as np

from compsieve.store.model.composition import Ints

# What stands in place of a sample's position for a row that has none.
NONE = -1
SEVERAL = -2
ELSEWHERE = -3
"""The row names another wafer or library."""
OTHER_SETTING = -4
"""The row's key finds samples, but none with its values of the process variables."""


@dataclass(frozen=True)
class Match:
    samples: Ints
    """For each row, its sample's 0-based position in the library, or one of the codes above."""
    key: str
    """What the rows were matched by, for messages."""
    option: str
    """The value of the option `join` that asks for this."""
    redirected: dict[int, str] = field(default_factory=dict)
    """For each sample that a batch's row went to because its setting was changed, a sentence that says so."""

    def count(self) -> int:
        """How many rows found a sample."""
        return int(np.count_nonzero(self.samples >= 0))

    def most_replicates(self) -> int:
        """The most rows that any one sample has."""
        return int(np.bincount(self.samples[self.samples >= 0]).max())
