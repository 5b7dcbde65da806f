"""Properties that a library could have, simulated before anything is measured.

Each is a smooth shape, plus a trend along the literature score, plus one towards where the candidates crowd, plus
scatter. The sizes of those parts differ from one simulated property to the next.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from compsieve.store.model.composition import Floats, Vectors

from .crowding import Crowding
from .leaning import Leaning
from .shapes import gaussian_processes, peaks

COUNT = 3072
_YARDSTICK = 256  # compositions on which a shape's spread is taken
_FEW_ELEMENTS, _MANY_ELEMENTS = 12, 24  # one system has up to the first; a list of unrelated formulas has the second
_SMOOTHNESS_OF_LISTS = 0.25


@dataclass(frozen=True)
class Prior:
    """The method's settings, in standard deviations of the smooth shape. scripts/score_controls.py varies them."""

    peaked: float = 0.4
    """The share of shapes that have a single optimum at one of the library's own compositions."""
    literature: float = 1.0
    """The mean slope along a well-founded literature score."""
    literature_spread: float = 0.6
    """That slope's standard deviation. The literature is sometimes wrong, so some slopes are negative."""
    crowding: float = 1.0
    """The mean slope towards where the candidates crowd, if they do."""
    scatter: float = 0.2
    """The median size of what no smooth function explains."""


PRIOR = Prior()


@dataclass(frozen=True, eq=False)
class Simulator:
    """The simulated properties of one library."""

    sample: Floats
    """Distinct compositions that stand for the library, in shuffled order."""
    crowding: Crowding
    leaning: Leaning | None
    prior: Prior
    seed: int = 0
    """Of the scatter."""

    @classmethod
    def of(cls, sample: Floats, leaning: Leaning | None = None, prior: Prior = PRIOR) -> Self:
        return cls(sample, Crowding.of(sample), leaning, prior)

    def varied(self, trial: int) -> Self:
        """The same with other scatter, and with a score that another corpus could have given."""
        leaning = self.leaning and self.leaning.varied(trial)
        return replace(self, leaning=leaning, seed=trial + 1)

    def landscapes(self, compositions: Floats) -> Vectors:
        """Simulated properties × compositions. But for their scatter, they are the same functions in every call."""
        values = self.shapes(compositions)
        self.add_trends(values, compositions)
        values += self.scatter(len(compositions), np.random.default_rng([3, self.seed]))
        return values

    def shapes(self, compositions: Floats) -> Vectors:
        """The smooth parts. They explain less among unrelated formulas, where no geometry leads to the best."""
        yardstick = self.sample[:_YARDSTICK]
        points = np.vstack([yardstick, compositions])
        peaked = round(COUNT * self.prior.peaked)
        shapes = np.vstack(
            [gaussian_processes(self.sample, points, COUNT - peaked), peaks(self.sample, points, peaked)]
        )
        reference = shapes[:, : len(yardstick)]
        smoothness = np.interp(self.sample.shape[1], (_FEW_ELEMENTS, _MANY_ELEMENTS), (1, _SMOOTHNESS_OF_LISTS))
        values = shapes[:, len(yardstick) :] - reference.mean(axis=1, keepdims=True)
        values *= np.float32(smoothness) / np.maximum(reference.std(axis=1, keepdims=True), 1e-6)
        return values

    def add_trends(self, values: Vectors, compositions: Floats) -> None:
        """Add the literature's and the crowding's trends to the shapes at these compositions."""
        if self.leaning is not None:
            random = np.random.default_rng(8)
            mean = self.prior.literature * self.leaning.agreement
            slopes = self.leaning.literature.confidence * random.normal(mean, self.prior.literature_spread, (COUNT, 1))
            trends = self.leaning.trends(compositions).astype(np.float32)
            values += slopes.astype(np.float32) * trends[np.arange(COUNT) % len(trends)]
            values /= np.sqrt(1 + slopes**2, dtype=np.float32)  # so that no simulated property outweighs the others
        if self.crowding.strength:
            over_library = self.crowding.scores(self.sample[:_YARDSTICK])
            trend = (self.crowding.scores(compositions) - over_library.mean()) / max(over_library.std(), 1e-6)
            slopes = np.random.default_rng(9).exponential(self.prior.crowding * self.crowding.strength, (COUNT, 1))
            values += slopes.astype(np.float32) * trend.astype(np.float32)

    def scatter(self, size: int, random: np.random.Generator) -> Vectors:
        """Independent noise for `size` compositions."""
        levels = self.prior.scatter * np.random.default_rng(10).lognormal(0, 0.7, (COUNT, 1))
        return levels.astype(np.float32) * random.standard_normal((COUNT, size), dtype=np.float32)
