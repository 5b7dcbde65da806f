"""Compositions in whole steps, counted and listed without visiting those that the constraints rule out."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from compsieve.store.errors import LimitError

from .composition import Floats, Ints, Mask

MOST_SPLITS = 2_000_000
"""The ways to share the steps among the groups of elements that bounded sums tell apart."""

Ways = NDArray[Any]
"""Counts as Python integers, which cannot overflow. There is a row for each number of elements that are present, or
just one if that number is not limited."""


@dataclass(frozen=True)
class Sum:
    """Bounds on the steps that several elements have together."""

    members: tuple[int, ...]
    low: int
    high: int

    def among(self, elements: list[int]) -> Self:
        return replace(self, members=tuple(elements.index(one) for one in self.members if one in elements))

    def holds(self, steps: Floats | Ints) -> Mask:
        """For elements × compositions."""
        together = steps[list(self.members)].sum(axis=0)
        return (self.low <= together) & (together <= self.high)


@dataclass(frozen=True)
class Lattice:
    """The ways to share `total` steps among elements, with `low[i] <= steps[i] <= high[i]`."""

    total: int
    low: tuple[int, ...]
    high: tuple[int, ...]
    max_elements: int
    """How many elements may get a step at all."""
    sums: tuple[Sum, ...] = ()

    def among(self, elements: list[int]) -> Self:
        """For a system of just these elements."""
        low, high = (tuple(ends[element] for element in elements) for ends in (self.low, self.high))
        return replace(self, low=low, high=high, sums=tuple(one.among(elements) for one in self.sums))

    def meets_sums(self, steps: Floats | Ints) -> Mask:
        """Which columns of elements × compositions keep the bounds of every sum."""
        return np.all([np.ones(steps.shape[1], bool), *(one.holds(steps) for one in self.sums)], axis=0)

    def count(self) -> int:
        """How many compositions there are, however many that is.

        Elements that are in the same sums form a group. Each allowed split of the steps among the groups counts as
        often as the groups can share out their parts.
        """
        if any(low > high for low, high in zip(self.low, self.high, strict=True)):
            return 0
        groups = self._groups()
        splits = self._splits(groups)
        ways = self._ways(groups[0])[:, splits[:, 0]]
        for group, parts in zip(groups[1:], splits.T[1:], strict=True):
            further = self._ways(group)[:, parts]
            before = ways
            ways = np.zeros_like(before)
            for present in range(len(ways)):
                ways[present:] += before[: len(ways) - present] * further[present]
        return int(ways.sum())

    def steps(self) -> Ints:
        """Every composition, in ascending lexicographic order: compositions × elements.

        Compositions grow by one element at a time. Only choices that the later elements can complete are made, so no
        list outgrows the result.
        """
        # For each unfinished composition: the steps that are left, how many more elements may be present, and its sums.
        left = np.array([self.total])
        places = np.array([self.max_elements])
        summed = np.zeros((len(self.sums), 1), dtype=np.int64)
        choices = []
        for element in range(len(self.low)):
            parents, chosen = self._choices(element, left, places)
            left = left[parents] - chosen
            places = places[parents] - (chosen > 0)
            if self.sums:
                summed = summed[:, parents] + np.outer([element in one.members for one in self.sums], chosen)
                kept = self._can_meet_sums(summed, left, element + 1)
                parents, chosen, left, places = parents[kept], chosen[kept], left[kept], places[kept]
                summed = summed[:, kept]
            choices.append((parents, chosen.astype(np.int16)))

        # Follow each finished composition back through its parents.
        steps = np.empty((len(choices), len(left)), dtype=np.int64)
        ancestors = np.arange(len(left))
        for column in steps[::-1]:
            parents, taken = choices.pop()
            column[:] = taken[ancestors]
            ancestors = parents[ancestors]
        return steps.T

    def _choices(self, element: int, left: Ints, places: Ints) -> tuple[Ints, Ints]:
        """Each way to go on with this element: the unfinished composition that it extends, and the element's steps."""
        low = self.low[element]
        later_least = sum(self.low[element + 1 :])
        later_most = self._capacity(element + 1)
        may_be_absent = (low == 0) & (later_least <= left) & (left <= later_most[places + 1])
        fewest = np.maximum(left - later_most[places], max(low, 1))
        most = np.minimum(left - later_least, self.high[element])
        counts = may_be_absent + np.maximum(most - fewest + 1, 0)
        parents = np.repeat(np.arange(len(left)), counts)
        above_fewest = np.arange(len(parents)) - (counts.cumsum() - counts + may_be_absent)[parents]  # -1 for absent
        return parents, np.where(above_fewest < 0, 0, fewest[parents] + above_fewest)

    def _can_meet_sums(self, summed: Ints, left: Ints, start: int) -> Mask:
        """Whether the elements from `start` on can take the steps that are left, and bring each sum into its bounds."""
        possible = np.ones(len(left), dtype=np.bool_)
        later = np.arange(len(self.low)) >= start
        low, high = np.array(self.low) * later, np.array(self.high) * later
        for one, so_far in zip(self.sums, summed, strict=True):
            inside = np.isin(np.arange(len(low)), one.members)
            least = np.maximum(low[inside].sum(), left - high[~inside].sum())
            most = np.minimum(high[inside].sum(), left - low[~inside].sum())
            possible &= np.maximum(so_far + least, one.low) <= np.minimum(so_far + most, one.high)
        return possible

    def _groups(self) -> list[list[int]]:
        """The elements, grouped by the sums that they are in."""
        by_sums = defaultdict(list)
        for element in range(len(self.low)):
            by_sums[tuple(element in one.members for one in self.sums)].append(element)
        return list(by_sums.values())

    def _splits(self, groups: list[list[int]]) -> Ints:
        """The ways to share the steps among the groups that keep every sum in its bounds: splits × groups."""
        if not self.sums:
            return np.array([[self.total]])
        sums = tuple(one.among([group[0] for group in groups]) for one in self.sums)
        high = [min([self.total, *(one.high for one in sums if place in one.members)]) for place in range(len(groups))]
        of_groups = Lattice(self.total, (0,) * len(groups), tuple(high), len(groups))
        if of_groups.count() > MOST_SPLITS:
            raise LimitError(
                f"{len(sums)} summed bounds can be met in more than {MOST_SPLITS:,} ways at this step, which is the "
                "limit: use a coarser step or fewer sums"
            )
        return replace(of_groups, sums=sums).steps()

    def _ways(self, elements: Sequence[int]) -> Ways:
        """At [m, t], the ways for these elements to share t steps with m of them present."""
        capped = self.max_elements < min(len(self.low), self.total)
        ways = np.zeros((self.max_elements + 1 if capped else 1, self.total + 1), dtype=object)
        ways[0, 0] = 1
        totals = np.arange(self.total + 1)
        for element in elements:
            low, high = self.low[element], self.high[element]
            # The ways in which it is present: those of the others, summed over the steps that it may take.
            below = np.concatenate([np.zeros_like(ways[:, :1]), ways.cumsum(axis=1)], axis=1)
            added = below[:, np.maximum(totals - max(low, 1) + 1, 0)] - below[:, np.maximum(totals - high, 0)]
            ways = np.zeros_like(ways) if low else ways
            ways[int(capped) :] += added[: len(ways) - capped]
        return ways

    def _capacity(self, start: int) -> Ints:
        """At [m + 1], the most steps that m of the elements from `start` on can take; -1 if more must be present."""
        ranges = list(zip(self.low[start:], self.high[start:], strict=True))
        needed = [high for low, high in ranges if low]
        optional = sorted((high for low, high in ranges if not low), reverse=True)
        spares = range(-1 - len(needed), self.max_elements + 1 - len(needed))
        return np.array([sum(needed + optional[:spare]) if spare >= 0 else -1 for spare in spares])
