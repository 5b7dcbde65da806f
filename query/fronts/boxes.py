"""Boxes of a grid's compositions, and the highest scores that a box can hold.

Arrays here have a row for each element and a column for each box or composition, and count whole steps.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from compsieve.query.refusals import UndefinedScoreError
from compsieve.query.similarity import gram_form
from compsieve.store.model.composition import Floats, Ints, Mask, Vectors
from compsieve.store.model.lattice import Lattice

from .staircase import Staircase

_ROUNDING = 1e-12  # over ten times the worst rounding error of a cosine summed over all 118 elements


@dataclass(frozen=True, eq=False)
class Mixing:
    """Fast, slightly inexact scores of mixes, signed so that one of the two fronts wants both high."""

    gram: Floats
    projections: Floats
    """Scores × elements."""
    total: int
    """The steps in every composition."""

    @classmethod
    def of(cls, element_vectors: Vectors, concepts: Vectors, total: int) -> Self:
        gram, projections = gram_form(element_vectors, concepts)
        if not (np.isfinite(gram).all() and np.isfinite(projections).all() and gram.diagonal().all()):
            raise UndefinedScoreError
        scale = gram.diagonal().max() * total**2  # cosines do not change, and no mix is longer than 1
        return cls(gram / scale, (projections * [1, -1]).T / np.sqrt(scale), total)

    def opposite(self) -> Self:
        """For the other front."""
        return replace(self, projections=-self.projections)

    def among(self, elements: list[int]) -> Self:
        return replace(self, gram=self.gram[elements][:, elements], projections=self.projections[:, elements])

    def scores(self, steps: Floats) -> tuple[Floats, Floats]:
        """Both scores, and the slack within which they equal `mixed_cosines`. It grows as the vectors cancel."""
        inverse = 1 / _squared(_dot(self.gram @ steps, steps))
        return self.projections @ steps * np.sqrt(inverse), _ROUNDING * inverse

    def scores_in_systems(self, systems: Ints, shares: Floats) -> tuple[Floats, Floats]:
        """As `scores`, for each row of `shares` divided among the elements of each row of `systems` in turn."""
        grams = self.gram[systems[:, :, None], systems[:, None, :]].reshape(len(systems), -1)
        products = (shares[:, :, None] * shares[:, None, :]).reshape(len(shares), -1)
        inverse = 1 / _squared((grams @ products.T).ravel())
        projected = (self.projections[:, systems] @ shares.T).reshape(2, -1)
        return projected * np.sqrt(inverse), _ROUNDING * inverse

    @cached_property
    def stretch(self) -> float:
        """The largest |Σ δᵢ·eᵢ|² / Σ δᵢ² over changes δ that add up to zero. Small for nearly parallel vectors."""
        centring = np.eye(len(self.gram)) - 1 / len(self.gram)
        return float(np.linalg.eigvalsh(centring @ self.gram @ centring)[-1])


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
        high[elements, boxes], low[elements, boxes + len(self)] = middle, middle + 1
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
    alive = _reaches(stairs, np.array(corners), bounds, mixing)
    single = bounds.spare == 0
    wide = np.flatnonzero(alive & ~single)

    # Cut where the scores vary most. The added mean keeps a box from staying wide where only its curvature matters.
    width = bounds.width[:, wide]
    sway = sum(np.abs(slope[:, wide] - _dot(slope[:, wide], width) / width.sum(axis=0)) for slope in slopes)
    cuts = np.argmax(width * (sway + 0.3 * np.mean(sway, axis=0) + np.finfo(float).tiny), axis=0)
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
        pull = mixing.gram @ self.centre
        self.length = np.sqrt(_squared(_dot(pull, self.centre)))
        self.along = pull / self.length
        least = np.minimum(_dot(self.along, boxes.low) - self._most(-self.along), self.length)
        self.shortest = np.sqrt(_squared(np.maximum(least, 0) ** 2))

    def highest(self, projection: Floats) -> tuple[Floats, Floats]:
        """The bound for each box, and the slope g."""
        value = (projection * self.centre).sum(axis=0) / self.length
        slope = projection - value * self.along
        # Curvature raises only a negative score. With z = x − low, (z − offset)² lies under its secant on [0, width].
        bend = np.maximum(-value, 0) * self.stretch / (2 * self.shortest)
        gain = self._most(slope + bend * (self.width - 2 * self.offset)) + _dot(bend * self.offset - slope, self.offset)
        return value + np.maximum(gain, 0) / self.shortest + _ROUNDING / self.shortest**2, slope

    def _most(self, rates: Floats) -> Floats:
        """The largest rates·z for 0 <= z <= width with Σ z = spare: fill the elements with the best rates first."""
        left, most = self.spare.copy(), np.zeros_like(self.spare)
        for cells in np.argsort(rates, axis=0)[::-1] * len(left) + np.arange(len(left)):
            given = np.minimum(self.width.take(cells), left)
            most += given * rates.take(cells)
            left -= given
        return most


def _reaches(stairs: Staircase, corners: Floats, bounds: _Bounds, mixing: Mixing) -> Mask:
    """Whether each box may hold an unbeaten point.

    Like concepts make a box's scores a sliver along the front, far inside the corner that bounds each score alone.
    So the score across the front is bounded too.
    """
    weights, heights = stairs.support(corners)
    return ~stairs.beats(corners) & (bounds.highest(mixing.projections.T @ weights)[0] >= heights)


def _dot(left: Floats, right: Floats) -> Floats:
    return np.einsum("ij,ij->j", left, right)


def _squared(squared_length: Floats) -> Floats:
    """Kept off zero. So short a mix gets a slack wider than the range of a cosine, and is never given up."""
    return np.maximum(squared_length, _ROUNDING / 1000)
