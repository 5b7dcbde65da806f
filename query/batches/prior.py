"""What a property may look like before it is measured: a mixture of Gaussian processes over composition."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from compsieve.store.model.composition import Floats, Vectors

from .candidates import Space

_WAVES = 64  # random Fourier features for each hypothesis
_SIMPLEX_SPREAD = 0.4  # root mean square distance from the centre of a full ternary or quaternary


@dataclass(frozen=True)
class Prior:
    """The method's settings. scripts/score.py varies them; nothing else does."""

    length: float = 1.0
    """Median distance over which a property changes its course, on a full simplex, in atomic fractions."""
    noise: float = 0.1
    """Median scatter about the smooth property, as a share of its spread over the library."""
    text: float = 0.1
    """The largest share of a distance that comes from the text model."""
    mixing: float = 0.3
    """Typical effect of one nat of mixing entropy, of either sign, in standard deviations of the process."""
    fitted_mixing: float = 1.0
    """The same once there are measurements. It can be wider then, since they decide its size and sign."""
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
class Points:
    """Compositions as the processes see them."""

    coordinates: Floats
    """Fractions, their square roots (which magnify small additions) and the text embedding."""
    trends: Floats
    """Mixing entropy and the similarities to the concepts, centred on the library."""


def locate(space: Space, compositions: Floats) -> Points:
    x = np.vstack([space.sample, compositions])
    sample, rest = slice(len(space.sample)), slice(len(space.sample), None)
    mixes, similarities = space.text(x)
    entropy = -np.sum(x * np.log(np.maximum(x, 1e-12)), axis=1)
    # Models differ by orders of magnitude in how far apart they place elements, so each is scaled to the library.
    mixes *= _spread(x[sample]) / _spread(mixes[sample])
    coordinates = np.hstack([x, np.sqrt(x), mixes])
    trends = np.column_stack([entropy, similarities / _spread(similarities[sample])])
    return Points(coordinates[rest] - coordinates[sample].mean(axis=0), trends[rest] - trends[sample].mean(axis=0))


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """One Gaussian process: Matérn 5/2 plus linear trends, scaled to vary by about 1 over the library."""

    inverse_lengths: Floats
    variance: float
    slopes: Floats
    noise: float

    @classmethod
    def drawn(cls, space: Space, prior: Prior, count: int) -> list[Self]:
        """Hypotheses from the prior. The same space gives the same ones."""
        variances = locate(space, space.sample).coordinates.var(axis=0)
        random, elements = np.random.default_rng(1), len(space.columns)
        hypotheses = []
        for _ in range(count):
            root, text = random.uniform(), random.uniform(0, prior.text)
            relevance = random.lognormal(0, 0.4, elements)
            by_element = np.outer(np.sqrt([(1 - root) * (1 - text), root * (1 - text)]), relevance)
            weights = np.append(by_element, np.full(elements, np.sqrt(text)))
            spread = max(np.sqrt(weights**2 @ variances), 1e-4)
            # Whoever made a narrow library expects change within it: lengths shrink, but less than the library does.
            length = prior.length * random.lognormal(0, 0.7) * np.sqrt(spread / _SIMPLEX_SPREAD)
            variance = 1 / (1 - _matern(np.array([2 * (spread / length) ** 2]))[0])
            slopes = np.append(prior.mixing * np.sqrt(variance), np.full(len(space.concepts), text))
            slopes *= random.lognormal(0, 0.5)
            hypotheses.append(cls(weights / length, variance, slopes, prior.noise * random.lognormal(0, 1)))
        return hypotheses

    def covariance(self, left: Points, right: Points) -> Floats:
        a, b = left.coordinates * self.inverse_lengths, right.coordinates * self.inverse_lengths
        squared = np.sum(a * a, axis=1)[:, None] + np.sum(b * b, axis=1) - 2 * a @ b.T
        return self.variance * _matern(squared) + (left.trends * self.slopes**2) @ right.trends.T

    def variances(self, points: Points) -> Floats:
        return self.variance + points.trends**2 @ self.slopes**2

    def landscapes(self, points: Points, count: int, random: np.random.Generator) -> Vectors:
        """Simulated properties × points, in pairs of opposite sign. A seed gives the same functions at any points."""
        # The spectrum of Matérn 5/2 is Student's t with five degrees of freedom.
        waves = random.normal(size=(_WAVES, len(self.inverse_lengths))) / np.sqrt(random.chisquare(5, (_WAVES, 1)) / 5)
        phases = ((waves * self.inverse_lengths) @ points.coordinates.T).astype(np.float32)
        features = np.vstack([np.cos(phases), np.sin(phases), points.trends.T], dtype=np.float32)
        scales = np.append(np.full(2 * _WAVES, np.sqrt(self.variance / _WAVES)), self.slopes)
        half = (random.normal(size=(count // 2, len(scales))) * scales).astype(np.float32) @ features
        return np.vstack([half, -half])


def _matern(squared_distance: Floats) -> Floats:
    r = np.sqrt(5 * np.maximum(squared_distance, 0))
    return (1 + r + r * r / 3) * np.exp(-r)


def _spread(rows: Floats) -> float:
    return max(float(np.sqrt(rows.var(axis=0).sum())), 1e-6)
