"""One guess at how the property varies: the covariance of a Gaussian process, and its mean."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from compsieve.store.model.composition import Floats

from .features import Points

Precision = type[np.float32] | type[np.float64]

FREE_MEAN = 100.0
"""The variance of a constant term, so large that the readings alone set the mean."""


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """The covariance of two points is

        variance · Matérn(r) · exp(−Σ view weight · city-block distance)  +  tilt · a·b  +  Σ slope² · trend · trend′

    where a and b are their coordinates times `inverse_lengths`, and r is √5 |a − b|.
    """

    inverse_lengths: Floats
    view_weights: Floats
    smoothness: float
    """The share of Matérn 5/2. The rest is Matérn 1/2, which allows kinks such as a phase boundary makes."""
    variance: float
    tilt: float
    slope_means: Floats
    slope_deviations: Floats
    noise_variance: float

    def means(self, points: Points) -> Floats:
        return points.trends @ self.slope_means

    def variances(self, points: Points) -> Floats:
        linear = self.tilt * (points.coordinates**2 @ self.inverse_lengths**2)
        return FREE_MEAN + self.variance + linear + points.trends**2 @ self.slope_deviations**2

    def covariance(self, left: Points, right: Points, view_distances: Floats | None, precision: Precision) -> Floats:
        """This is where the time goes, so sums are left to matrix products and the rest works in place."""
        a, b = left.coordinates * self.inverse_lengths, right.coordinates * self.inverse_lengths
        ones_a, ones_b = np.ones((len(a), 1)), np.ones((len(b), 1))
        squares_a, squares_b = np.einsum("ij,ij->i", a, a)[:, None], np.einsum("ij,ij->i", b, b)[:, None]
        squared_r = np.hstack([a, squares_a, ones_a]) @ (5 * np.hstack([-2 * b, ones_b, squares_b])).T
        r = squared_r.astype(precision, copy=False)
        np.sqrt(np.abs(r, out=r), out=r)
        curved = correlation(r, float(self.smoothness), view_distances)
        curved *= float(self.variance)
        slopes = np.hstack([self.tilt * b, right.trends * self.slope_deviations**2, FREE_MEAN * ones_b])
        covariance = np.hstack([a, left.trends, ones_a]) @ slopes.T
        covariance += curved
        return covariance


def correlation(r: Floats, smoothness: float | Floats, view_distances: Floats | None) -> Floats:
    """(1 + smoothness · (r + r²/3)) · exp(−r − view distances)."""
    polynomial = r * (smoothness / 3)
    polynomial += smoothness
    polynomial *= r
    polynomial += 1
    decay = -r
    if view_distances is not None:
        decay -= view_distances
    polynomial *= np.exp(decay, out=decay)
    return polynomial


def covariances(
    hypotheses: Sequence[Hypothesis], left: Points, right: Points, precision: Precision = np.float64
) -> Iterator[Floats]:
    """Each hypothesis's covariance. The city-block distances, which cost most, are computed once for all.

    Single precision takes half the time, and is enough for whatever is not going to be factorised.
    """
    if not left.views:
        return (hypothesis.covariance(left, right, None, precision) for hypothesis in hypotheses)
    from scipy.spatial.distance import cdist

    weights = np.array([hypothesis.view_weights for hypothesis in hypotheses])
    distances = np.zeros((len(hypotheses), len(left), len(right)))
    for view_weights, a, b in zip(weights.T, left.views, right.views, strict=True):
        distances += view_weights[:, None, None] * cdist(a, b, "cityblock")
    pairs = zip(hypotheses, distances, strict=True)
    return (hypothesis.covariance(left, right, each, precision) for hypothesis, each in pairs)
