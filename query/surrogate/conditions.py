"""Process variables, such as an annealing temperature or a support, as coordinates beside the composition's."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from compsieve.store.model.composition import Floats, Ints

from .observations import Samples


@dataclass(frozen=True, eq=False)
class Conditions:
    """Each variable spans about 1 over the library. An unknown number lies in the middle of its range."""

    middles: Floats
    ranges: Floats
    levels: Ints
    """The number of codes of each categorical variable."""

    @classmethod
    def of(cls, samples: Samples) -> Self:
        numbers = np.empty((1, 0)) if samples.numbers is None else samples.numbers
        least, most = np.nan_to_num(np.fmin.reduce(numbers)), np.nan_to_num(np.fmax.reduce(numbers))
        levels = np.empty(0, dtype=np.int64) if samples.categories is None else samples.categories.max(axis=0) + 1
        return cls((least + most) / 2, np.where(most > least, most - least, 1), levels)

    @property
    def variables(self) -> Ints:
        """The variable that each coordinate belongs to."""
        widths = np.append(np.ones(len(self.middles), dtype=np.int64), self.levels)
        return np.repeat(np.arange(len(widths)), widths)

    def coordinates(self, samples: Samples) -> Floats:
        blocks = [np.empty((len(samples), 0))]
        if samples.numbers is not None:
            blocks.append(np.nan_to_num((samples.numbers - self.middles) / self.ranges))
        if samples.categories is not None:
            for codes, count in zip(samples.categories.T, self.levels, strict=True):
                blocks.append((codes[:, None] == np.arange(count)) / 2)
        return np.hstack(blocks)
