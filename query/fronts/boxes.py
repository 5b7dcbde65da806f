"""Boxes of a grid's compositions, and the highest scores that a box can hold.

Arrays here have a row for each element and a column for each box or composition, and count whole steps.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from compsieve.store.model.composition import Floats, Ints, Mask
from compsieve.store.model.lattice import Lattice

from .mixing import ROUNDING, Mixing, dots, off_zero
from .staircase import Staircase


@dataclass(frozen=True, eq=False)
class Boxes:
    """Each box is the compositions with low <= steps <= high."""

    low: Floats
    high: Floats

    def __len__(self) -> int:
        return self.low.shape[1]

    def take(self, which: Ints) -> Self:
        return type(self)(self.low.take(which, axis=1), self.high.take(which, axis=1))

    def tightened(self, lattice: Lattice) -> Self:
        """Shrunk to what the total, the sums and the number of elements leave, without the boxes found empty."""
        low, high = self.low, self.high
        high = np.where((low == 0) & (np.count_nonzero(low, axis=0) >= lattice.max_elements), 0, high)
        for one in lattice.sums:
            inside = np.isin(np.arange(len(low)), one.members)
            low, high = _within(low, high, inside, one.low, one.high)
            low, high = _within(low, high, ~inside, lattice.total - one.high, lattice.total - one.low)
        high = np.minimum(high, low + lattice.total - low.sum(axis=0))
        low = np.maximum(low, high + lattice.total - high.sum(axis=0))
        alive = (low <= high).all(axis=0) & (np.count_nonzero(low, axis=0) <= lattice.max_elements)
        if lattice.sums:  # a box that has shrunk to one composition is not tightened again
            alive &= (low.sum(axis=0) < lattice.total) | lattice.meets_sums(low)
        return type(self)(low, high).take(np.flatnonzero(alive))

    def halved(self, elements: Ints) -> Self:
        """Each box cut in two across its entry in `elements`."""
        boxes = np.arange(len(self))
        middle = (self.low[elements, boxes] + self.high[elements, boxes] - 1) // 2
        low, high = np.tile(self.low, 2), np.tile(self.high, 2)
        high[elements, boxes] = middle
        low[elements, boxes + len(self)] = middle + 1
        return type(self)(low, high)


def _within(low: Floats, high: Floats, members: Mask, least: int, most: int) -> tuple[Floats, Floats]:
    """The boxes' ends, shrunk so that these elements can have from `least` to `most` steps together."""
    low, high = low.copy(), high.copy()
    high[members] = np.minimum(high[members], low[members] + most - low[members].sum(axis=0))
    low[members] = np.maximum(low[members], high[members] + least - high[members].sum(axis=0))
    return low, high


def narrow(boxes: Boxes, lattice: Lattice, mixing: Mixing, stairs: Staircase) -> tuple[Floats, Boxes]:
    """One round of branch and bound: the unbeaten single compositions, and the halves of other unbeaten boxes."""
    boxes = boxes.tightened(lattice)
    bounds = _Bounds(boxes, mixing)
    corners, slopes = zip(*(bounds.highest(row[:, None]) for row in mixing.projections), strict=True)
    alive = _may_be_unbeaten(stairs, np.array(corners), bounds, mixing)
    single = bounds.spare == 0
    wide = np.flatnonzero(alive & ~single)

    # Cut where the scores vary most. The added mean keeps a box from staying wide where only its curvature matters.
    width = bounds.width[:, wide]
    sensitivity = sum(np.abs(slope[:, wide] - dots(slope[:, wide], width) / width.sum(axis=0)) for slope in slopes)
    cuts = np.argmax(width * (sensitivity + 0.3 * np.mean(sensitivity, axis=0) + np.finfo(float).tiny), axis=0)
    return boxes.low[:, alive & single], boxes.take(wide).halved(cuts)


class _Bounds:
    """Upper bounds on f(x) = p·x / |y|, with y = Σ xᵢ·eᵢ, from an expansion about each box's centre x₀.

    Let l·x be the part of y along y₀, so that l·x <= |y| <= l·x + |y − y₀|² / (2 l·x). Exactly,
    f(x) − f(x₀) = (g·x − f(x₀)·(|y| − l·x)) / |y| with the slope g = p − f(x₀)·l, and g·x₀ = 0.
    """

    def __init__(self, boxes: Boxes, mixing: Mixing) -> None:
        self.stretch = mixing.stretch
        self.width = boxes.high - boxes.low
        self.spare = mixing.total - boxes.low.sum(axis=0)
        self.offset = self.width * (self.spare / np.maximum(self.width.sum(axis=0), 1))
        self.centre = boxes.low + self.offset
        gram_centre = mixing.gram @ self.centre
        self.length = np.sqrt(off_zero(dots(gram_centre, self.centre)))
        self.along = gram_centre / self.length
        least = np.minimum(dots(self.along, boxes.low) - self._most(-self.along), self.length)
        self.shortest = np.sqrt(off_zero(np.maximum(least, 0) ** 2))

    def highest(self, projection: Floats) -> tuple[Floats, Floats]:
        """The bound for each box, and the slope g."""
        value = (projection * self.centre).sum(axis=0) / self.length
        slope = projection - value * self.along
        # Curvature raises only a negative score. With z = x − low, (z − offset)² lies under its secant on [0, width].
        curvature = np.maximum(-value, 0) * self.stretch / (2 * self.shortest)
        gain = self._most(slope + curvature * (self.width - 2 * self.offset)) + dots(
            curvature * self.offset - slope, self.offset
        )
        return value + np.maximum(gain, 0) / self.shortest + ROUNDING / self.shortest**2, slope

    def _most(self, rates: Floats) -> Floats:
        """The largest rates·z for 0 <= z <= width with Σ z = spare: fill the elements with the best rates first."""
        left, most = self.spare.copy(), np.zeros_like(self.spare)
        for cells in np.argsort(rates, axis=0)[::-1] * len(left) + np.arange(len(left)):
            given = np.minimum(self.width.take(cells), left)
            most += given * rates.take(cells)
            left -= given
        return most


def _may_be_unbeaten(stairs: Staircase, corners: Floats, bounds: _Bounds, mixing: Mixing) -> Mask:
    """Whether each box may hold an unbeaten point.

    Like concepts make a box's scores a sliver along the front, far inside the corner that bounds each score alone.
    So the score across the front is bounded too.
    """
    weights, heights = stairs.support(corners)
    return ~stairs.beats(corners) & (bounds.highest(mixing.projections.T @ weights)[0] >= heights)
