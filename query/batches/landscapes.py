"""Properties that a library could have, simulated before anything is measured.

Each is a smooth shape, plus a trend along the literature score, plus one towards where the candidates crowd, plus
scatter. The sizes of those parts differ from one simulated property to the next.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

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
    """That slope's standard deviation. Where the literature is wrong it says nothing, so no slope is below 0."""
    crowding: float = 1.5
    """The mean slope towards where the candidates crowd, if they do."""
    families: float = 0.3
    """By what share that slope differs between crowds of different elements."""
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
        means = reference.mean(axis=1, keepdims=True)
        spreads = np.maximum(reference.std(axis=1, keepdims=True), 1e-6)
        # A peak on a composition that shares no element with the yardstick looks flat there, and would be scaled
        # without limit. But its top, 0, is one of the sample's n values, and those lie within √n deviations.
        peaked = slice(COUNT - len(centres), None)
        spreads[peaked] = np.maximum(spreads[peaked], -means[peaked] / len(self.sample) ** 0.5)
        values = shapes[:, len(yardstick) :] - means
        values *= np.float32(smoothness) / spreads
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
            self._add_literature(values, self.leaning, trends.at(compositions))
        if self.crowding.strength:
            self._add_crowding(values, compositions)
        levels = self.prior.scatter * np.random.default_rng(10).lognormal(0, 0.7, (COUNT, 1))
        normals = np.random.default_rng([3, trial]).standard_normal(values.shape, np.float32)
        values += levels.astype(np.float32) * normals
        return values

    def _add_literature(self, values: Vectors, leaning: Leaning, versions: Floats) -> None:
        mean = self.prior.literature * leaning.agreement
        slopes = np.random.default_rng(8).normal(mean, self.prior.literature_spread, (COUNT, 1))
        slopes = (leaning.confidence * np.maximum(slopes, 0)).astype(np.float32)
        values += slopes * versions.astype(np.float32)[np.arange(COUNT) % len(versions)]
        values /= np.sqrt(1 + slopes**2)  # so that no simulated property outweighs the others

    def _add_crowding(self, values: Vectors, compositions: Floats) -> None:
        """Each property favours the crowds of some elements over others, so a batch does not stay in the largest."""
        yardstick = self.sample[:_YARDSTICK]
        over_library = self.crowding.scores(yardstick)
        trend = (self.crowding.scores(compositions) - over_library.mean()) / max(over_library.std(), 1e-6)
        roots = np.sqrt(yardstick)
        contents = (np.sqrt(compositions) - roots.mean(axis=0)) / max(np.sqrt(roots.var(axis=0).sum()), 1e-6)
        element_effects = self.prior.families * np.random.default_rng(1).normal(size=(COUNT, roots.shape[1]))
        pulls = np.random.default_rng(9).exponential(self.prior.crowding * self.crowding.strength, (COUNT, 1))
        slopes = pulls * np.column_stack([np.ones(COUNT), element_effects])
        terms = np.column_stack([trend, np.maximum(trend, 0)[:, None] * contents])
        values += slopes.astype(np.float32) @ terms.astype(np.float32).T
