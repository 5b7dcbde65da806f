"""Process variables, such as an annealing temperature or a support, as coordinates beside the composition's."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from compsieve.store.model.composition import Floats, Ints, Mask

from .observations import Samples


@dataclass(frozen=True, eq=False)
class Conditions:
    """Each variable spans about 1 over the library. An unknown number lies in the middle of its range.

    A variable that the library does not vary, or does not state, is left out. Its readings give that no scale and no
    effect, so the library's map holds at whichever value another library asks about.
    """

    varied_numbers: Mask
    varied_categories: Mask
    middles: Floats
    ranges: Floats
    levels: Ints
    """The number of codes of each categorical variable."""

    @classmethod
    def of(cls, samples: Samples) -> Self:
        numbers = np.empty((1, 0)) if samples.numbers is None else samples.numbers
        least, most = np.nan_to_num(np.fmin.reduce(numbers)), np.nan_to_num(np.fmax.reduce(numbers))
        codes = np.empty((1, 0), dtype=np.int64) if samples.categories is None else samples.categories
        varied_numbers, varied_categories = most > least, np.ptp(codes, axis=0) > 0
        least, most = least[varied_numbers], most[varied_numbers]
        levels = codes.max(axis=0)[varied_categories] + 1
        return cls(varied_numbers, varied_categories, (least + most) / 2, most - least, levels)

    @property
    def variables(self) -> Ints:
        """The variable that each coordinate belongs to."""
        widths = np.append(np.ones(len(self.middles), dtype=np.int64), self.levels)
        return np.repeat(np.arange(len(widths)), widths)

    def coordinates(self, samples: Samples) -> Floats:
        blocks = [np.empty((len(samples), 0))]
        if samples.numbers is not None:
            blocks.append(np.nan_to_num((samples.numbers[:, self.varied_numbers] - self.middles) / self.ranges))
        if samples.categories is not None:
            for codes, count in zip(samples.categories.T[self.varied_categories], self.levels, strict=True):
                blocks.append((codes[:, None] == np.arange(count)) / 2)
        return np.hstack(blocks)
