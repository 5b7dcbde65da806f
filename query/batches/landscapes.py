"""Properties that a library could have, simulated before anything is measured.

Each is a smooth shape, plus a trend along the literature score, plus one towards where the candidates crowd, plus
scatter. The sizes of those parts differ from one simulated property to the next.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from compsieve.store.model.composition import Floats, Vectors

from .crowding import Crowding
from .leaning import Leaning, Trends
from .shapes import gaussian_processes, peaks

COUNT = 3072
_YARDSTICK = 256  # compositions on which the spread of a shape or of the crowding is taken
_POINTS_AT_A_TIME = 2048
_FEW_ELEMENTS, _MANY_ELEMENTS = 12, 24  # one system has up to the first; a list of unrelated formulas has the second
_SMOOTHNESS_OF_LISTS = 0.25


@dataclass(frozen=True)
class Prior:
    """The method's settings, in standard deviations of the smooth shape. scripts/score_controls.py varies them."""

    peaked: float = 0.3
    """The share of shapes that have a single optimum at one of the library's own compositions."""
    literature: float = 1.0
    """The mean slope along a well-founded literature score."""
    literature_spread: float = 0.6
    """That slope's standard deviation. The literature is sometimes wrong, so some slopes are negative."""
    crowding: float = 1.5
    """The mean slope towards where the candidates crowd, if they do."""
    scatter: float = 0.2
    """The median size of what no smooth function explains."""


PRIOR = Prior()


@dataclass(frozen=True, eq=False)
class Simulator:
    """The simulated properties of one library. But for their scatter, they are the same functions in every call."""

    sample: Floats
    """Distinct compositions that stand for the library, in shuffled order."""
    crowding: Crowding
    leaning: Leaning | None
    prior: Prior

    @classmethod
    def of(cls, sample: Floats, leaning: Leaning | None = None, prior: Prior = PRIOR) -> Self:
        return cls(sample, Crowding.of(sample), leaning, prior)

    def landscapes(self, compositions: Floats) -> Vectors:
        """Simulated properties × compositions."""
        trends = self.leaning.trends if self.leaning else None
        return self._completed(self._shapes(compositions), compositions, trends, trial=0)

    def trials(self, compositions: Sequence[Floats]) -> Iterator[Vectors]:
        """The landscapes of equally large sets, each with other scatter and a score that another corpus could give."""
        together = max(1, _POINTS_AT_A_TIME // len(compositions[0]))  # drawing the shapes is the slow part
        for first in range(0, len(compositions), together):
            sets = compositions[first : first + together]
            shapes = np.split(self._shapes(np.vstack(sets)), len(sets), axis=1)
            for trial, (values, rows) in enumerate(zip(shapes, sets, strict=True), first + 1):
                trends = self.leaning.resampled[trial % len(self.leaning.resampled)] if self.leaning else None
                yield self._completed(values.copy(), rows, trends, trial)

    def _shapes(self, compositions: Floats) -> Vectors:
        """The smooth parts. They explain less among unrelated formulas, where no geometry leads to the best."""
        yardstick = self.sample[:_YARDSTICK]
        points = np.vstack([yardstick, compositions])
        centres = self._optima(round(COUNT * self.prior.peaked))
        shapes = np.vstack([gaussian_processes(self.sample, points, COUNT - len(centres)), peaks(centres, points)])
        reference = shapes[:, : len(yardstick)]
        smoothness = np.interp(self.sample.shape[1], (_FEW_ELEMENTS, _MANY_ELEMENTS), (1, _SMOOTHNESS_OF_LISTS))
        values = shapes[:, len(yardstick) :] - reference.mean(axis=1, keepdims=True)
        values *= np.float32(smoothness) / np.maximum(reference.std(axis=1, keepdims=True), 1e-6)
        return values

    def _optima(self, count: int) -> Floats:
        """Compositions of the sample, each as often as it is likely to be the best: more so where papers point."""
        chances = np.ones(len(self.sample))
        if self.leaning:
            slope = self.prior.literature * self.leaning.confidence * self.leaning.agreement
            odds = np.exp(slope * self.leaning.trends.over_library)
            chances = np.sum(odds / odds.sum(axis=1, keepdims=True), axis=0)
        evenly_spaced = (np.arange(count) + 0.5) / count
        return self.sample[np.searchsorted(np.cumsum(chances) / chances.sum(), evenly_spaced)]

    def _completed(self, values: Vectors, compositions: Floats, trends: Trends | None, trial: int) -> Vectors:
        """The shapes at these compositions with the trends and the scatter added, in place."""
        if self.leaning and trends:
            mean = self.prior.literature * self.leaning.agreement
            slopes = np.random.default_rng(8).normal(mean, self.prior.literature_spread, (COUNT, 1))
            slopes = (self.leaning.confidence * slopes).astype(np.float32)
            versions = trends.at(compositions).astype(np.float32)
            values += slopes * versions[np.arange(COUNT) % len(versions)]
            values /= np.sqrt(1 + slopes**2)  # so that no simulated property outweighs the others
        if self.crowding.strength:
            over_library = self.crowding.scores(self.sample[:_YARDSTICK])
            trend = (self.crowding.scores(compositions) - over_library.mean()) / max(over_library.std(), 1e-6)
            pulls = np.random.default_rng(9).exponential(self.prior.crowding * self.crowding.strength, (COUNT, 1))
            values += pulls.astype(np.float32) * trend.astype(np.float32)
        levels = self.prior.scatter * np.random.default_rng(10).lognormal(0, 0.7, (COUNT, 1))
        values += levels.astype(np.float32) * np.random.default_rng([3, trial]).standard_normal(
            values.shape, np.float32
        )
        return values
