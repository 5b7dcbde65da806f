"""Quick proofs that points are not on a front, which spare `dual_front` all but a few of them.

Here a point is a column of two scores, and higher is better in both. A point is given up only when another is
strictly better in both after allowing for rounding, so ties and near ties always reach `dual_front`.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from compsieve.store.model.composition import Floats, Ints, Mask

_FLOOR = -2.0  # below every cosine
_POINTS_PER_BIN = 16


def outermost(points: Floats) -> Ints:
    """The positions of the points that span the staircase, by rising first score. Of equal points, the first."""
    order = np.argsort(-points[0], kind="stable")
    record = np.maximum.accumulate(points[1, order])
    return np.concatenate([order[:1], order[1:][record[1:] > record[:-1]]])[::-1]


@dataclass(frozen=True, eq=False)
class Staircase:
    """The edge of the region that some known points beat."""

    notches: Floats
    """Its inner corners, by rising first score. An unbeaten point is at least as good as one of them in both scores."""

    @classmethod
    def under(cls, points: Floats) -> Self:
        tips = np.maximum(points.take(outermost(points), axis=1), _FLOOR)
        notches = np.full((2, tips.shape[1] + 1), _FLOOR)
        notches[0, 1:], notches[1, :-1] = tips
        return cls(notches)

    def __len__(self) -> int:
        return self.notches.shape[1]

    def raised_by(self, points: Floats) -> Self:
        return self.under(np.hstack([[self.notches[0, 1:], self.notches[1, :-1]], points]))

    def beats(self, points: Floats) -> Mask:
        return self.notches[1, np.searchsorted(self.notches[0, 1:], points[0], side="right")] > points[1]

    def support(self, corners: Floats) -> tuple[Floats, Floats]:
        """A line along the staircase near each unbeaten corner, as two weights and a height.

        Every unbeaten point that is no better than the corner in either score has weights·point >= height.
        """
        first = len(self) - np.searchsorted(self._rising_seconds, corners[1], side="right")
        last = np.searchsorted(self.notches[0], corners[0], side="right") - 1
        level = np.frexp(np.maximum(last - first - 1, 0))[1]  # the least with last - first <= 2**level
        starts, weights, heights = self._lines
        window = starts[level] + (first >> level)
        return weights[:, window], heights[window]

    @cached_property
    def _rising_seconds(self) -> Floats:
        return self.notches[1, ::-1].copy()

    @cached_property
    def _lines(self) -> tuple[Ints, Floats, Floats]:
        """Under each window of 2·2**level notches that starts at a multiple of 2**level, a line along its chord."""
        weights, heights = [], []
        for level in range(len(self).bit_length() + 1):
            padded = np.pad(self.notches, ((0, 0), (0, (2 << level) - 1)), mode="edge")
            windows = sliding_window_view(padded, 2 << level, axis=1)[:, :: 1 << level]
            normal = np.abs(windows[::-1, :, -1] - windows[::-1, :, 0]) + np.finfo(float).tiny
            weights.append(normal / normal.sum(axis=0))
            heights.append(np.einsum("sw,swn->wn", weights[-1], windows).min(axis=1))
        return np.cumsum([0, *map(len, heights)]), np.hstack(weights), np.hstack(heights)


def unbeaten(points: Floats, slack: Floats) -> Ints:
    """The positions of the points that may be on the front, when each score may be off by that point's slack."""
    # Binning by the first score thins the points in linear time. Two bins apart is better in spite of the slack.
    margin, bins = 2 * slack.max(), 1 + len(slack) // _POINTS_PER_BIN
    rise = points[0] - points[0].min()
    index = (rise * (1 / max(rise.max() / bins, margin))).astype(np.int64)
    best = np.full(bins + 3, -np.inf)
    np.maximum.at(best, index, points[1])
    ahead = np.maximum.accumulate(best[::-1])[::-1][2:] - margin
    kept = np.flatnonzero(points[1] >= ahead.take(index))

    points, slack = points.take(kept, axis=1), slack[kept]
    return kept[~Staircase.under(points - slack).beats(points + slack)]
