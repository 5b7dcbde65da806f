"""Compositions in whole steps, counted and listed without visiting those that the constraints rule out."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .composition import Ints


@dataclass(frozen=True)
class Lattice:
    """The ways to share `total` steps among elements, with `low[i] <= steps[i] <= high[i]`."""

    total: int
    low: tuple[int, ...]
    high: tuple[int, ...]
    max_elements: int
    """How many elements may get a step at all."""

    def among(self, elements: list[int]) -> Self:
        """For a system of just these elements."""
        low, high = (tuple(ends[element] for element in elements) for ends in (self.low, self.high))
        return replace(self, low=low, high=high)

    def count(self) -> int:
        """How many compositions there are, however many that is."""
        if any(low > high for low, high in zip(self.low, self.high, strict=True)):
            return 0
        capped = self.max_elements < min(len(self.low), self.total)
        # ways[m, t]: the elements so far share t steps, and m of them are present. Python integers cannot overflow.
        ways = np.zeros((self.max_elements + 1 if capped else 1, self.total + 1), dtype=object)
        ways[0, 0] = 1
        totals = np.arange(self.total + 1)
        for low, high in zip(self.low, self.high, strict=True):
            below = np.concatenate([np.zeros_like(ways[:, :1]), ways.cumsum(axis=1)], axis=1)
            added = below[:, np.maximum(totals - max(low, 1) + 1, 0)] - below[:, np.maximum(totals - high, 0)]
            ways = np.zeros_like(ways) if low else ways
            ways[int(capped) :] += added[: len(ways) - capped]
        return int(ways[:, -1].sum())

    def steps(self) -> Ints:
        """Every composition, in ascending lexicographic order: compositions × elements."""
        left, places = np.array([self.total]), np.array([self.max_elements])
        choices = []
        for element, (low, high) in enumerate(zip(self.low, self.high, strict=True)):
            # Only choices that the later elements can complete are made, so no list outgrows the result.
            least, most = sum(self.low[element + 1 :]), self._capacity(element + 1)
            absent = (low == 0) & (least <= left) & (left <= most[places + 1])
            first = np.maximum(left - most[places], max(low, 1))
            options = absent + np.maximum(np.minimum(left - least, high) - first + 1, 0)
            parents = np.repeat(np.arange(len(left)), options)
            offset = np.arange(len(parents)) - (options.cumsum() - options + absent)[parents]
            chosen = np.where(offset < 0, 0, first[parents] + offset)
            left, places = left[parents] - chosen, places[parents] - (chosen > 0)
            choices.append((parents, chosen.astype(np.int16)))
        steps = np.empty((len(choices), len(left)), dtype=np.int64)
        line = np.arange(len(left))
        for column in steps[::-1]:
            parents, chosen = choices.pop()
            column[:], line = chosen[line], parents[line]
        return steps.T

    def _capacity(self, start: int) -> Ints:
        """At [m + 1], the most steps that m of the elements from `start` on can take; -1 if more must be present."""
        ranges = list(zip(self.low[start:], self.high[start:], strict=True))
        needed = [high for low, high in ranges if low]
        optional = sorted((high for low, high in ranges if not low), reverse=True)
        spares = range(-1 - len(needed), self.max_elements + 1 - len(needed))
        return np.array([sum(needed + optional[:spare]) if spare >= 0 else -1 for spare in spares])
