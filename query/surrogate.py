"""What measurements say about a property: the prior's Gaussian processes, each weighed by how well it explains them.

Averaging matters with the handful of measurements that a first round gives, where one fitted process is confidently
wrong. The mean and the amplitude are integrated out exactly, so each process predicts a Student's t.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..store.composition import Floats, Ints, Vectors
from .candidates import Space
from .prior import Hypothesis, Points, Prior, locate

_HYPOTHESES = 256
_ROUNDS = ((64, 32), (160, 6), (640, 1))
"""Compositions that a round fits, and hypotheses that survive it: more data costs more and leaves fewer in doubt."""
_VOTES, _DRAWS = 24, 64
_FREE_MEAN = 1e4  # the variance of a constant term, so large that the data alone set the mean
_AMPLITUDE_WEIGHT = 3  # measurements' worth of belief that the property varies as much as the values so far


@dataclass(frozen=True)
class Scale:
    """Standard units in which the poor half of the values is compressed, so failed samples cannot bend the fit."""

    median: float
    reach: float
    """From the median to the best value."""
    unit: float

    @classmethod
    def of(cls, merits: Floats) -> Self:
        median = float(np.median(merits))
        # Equal values give no scale but their own size.
        reach = float(merits.max() - median or np.ptp(merits) or abs(median) / 4 or 1)
        return cls(median, reach, float(cls(median, reach, 1).standard(merits).std() or reach))

    def standard(self, merits: Floats) -> Floats:
        above = (merits - self.median) / self.reach
        return (np.maximum(above, 0) - np.log1p(np.maximum(-above, 0))) * self.reach / self.unit

    def merits(self, standard: Floats) -> Floats:
        above = standard * self.unit / self.reach
        return self.median + self.reach * (np.maximum(above, 0) - np.expm1(np.clip(-above, 0, 30)))


@dataclass(frozen=True, eq=False)
class Process:
    """One hypothesis, conditioned on the measurements."""

    hypothesis: Hypothesis
    measured: Points
    values: Floats
    noise: Floats
    """A variance for each measured composition."""
    cholesky: Floats
    misfit: float
    freedom: int

    @classmethod
    def fitted(cls, hypothesis: Hypothesis, measured: Points, values: Floats, scatter: Floats) -> Self:
        noise = hypothesis.noise**2 + scatter
        cholesky = np.linalg.cholesky(hypothesis.covariance(measured, measured) + _FREE_MEAN + np.diag(noise))
        misfit = float(np.sum(_whiten(cholesky, values) ** 2)) + _AMPLITUDE_WEIGHT
        return cls(hypothesis, measured, values, noise, cholesky, misfit, len(values) - 1 + _AMPLITUDE_WEIGHT)

    @property
    def log_evidence(self) -> float:
        return float(-np.log(self.cholesky.diagonal()).sum() - self.freedom / 2 * np.log(self.misfit))

    def predict(self, points: Points) -> tuple[Floats, Floats]:
        """The mean and variance of a new measurement."""
        links = self._links(points)
        unexplained = np.maximum(self.hypothesis.variances(points) + _FREE_MEAN - np.sum(links**2, axis=0), 0)
        variance = (unexplained + self.hypothesis.noise**2) * self.misfit / (self.freedom - 2)
        return _whiten(self.cholesky, self.values) @ links, variance

    def landscapes(self, points: Points, count: int, random: np.random.Generator) -> Floats:
        """Simulated measurements × points: draws from the prior, corrected to fit the data (Matheron's rule)."""
        known = len(self.values)
        both = Points(
            np.vstack([self.measured.coordinates, points.coordinates]), np.vstack([self.measured.trends, points.trends])
        )
        draws = self.hypothesis.landscapes(both, count, random).astype(np.float64)
        # Half the noise: a lucky reading counts, but noise alone should not send a whole batch to one spot.
        deviations = np.append(np.sqrt(self.noise), np.full(len(points.trends), self.hypothesis.noise / 2))
        draws += deviations * random.normal(size=draws.shape)
        draws *= np.sqrt(self.misfit / random.chisquare(self.freedom, (count, 1)))
        return draws[:, known:] + _whiten(self.cholesky, (self.values - draws[:, :known]).T).T @ self._links(points)

    def _links(self, points: Points) -> Floats:
        return _whiten(self.cholesky, self.hypothesis.covariance(self.measured, points) + _FREE_MEAN)


@dataclass(frozen=True, eq=False)
class Surrogate:
    """Predictions are in the standard units of `scale`, where more is better."""

    scale: Scale
    best: float
    processes: list[Process]
    votes: Ints

    def predict(self, points: Points) -> tuple[Floats, Floats]:
        """The mean and standard deviation of a new measurement."""
        means, variances = np.stack([process.predict(points) for process in self.processes], axis=1)
        mean = self.votes @ means / _VOTES
        return mean, np.sqrt(self.votes @ (variances + (means - mean) ** 2) / _VOTES)

    def landscapes(self, points: Points) -> Vectors:
        random = np.random.default_rng(3)
        pairs = zip(self.processes, self.votes, strict=True)
        return np.vstack([each.landscapes(points, votes * _DRAWS, random) for each, votes in pairs], dtype=np.float32)


def fit(space: Space, compositions: Floats, groups: Ints, merits: Floats, prior: Prior) -> Surrogate:
    """`compositions` are distinct and shuffled, and `groups` says which of them each merit was measured at."""
    counts = np.bincount(groups)
    merits, groups = merits[order := np.lexsort((merits, groups))], groups[order]
    starts = np.cumsum(counts) - counts
    medians = (merits[starts + (counts - 1) // 2] + merits[starts + counts // 2]) / 2
    scale = Scale.of(medians)
    values = scale.standard(medians)
    # Repeats average away their own scatter, but not what sets a sample apart from its neighbours.
    deviations = scale.standard(merits) - values[groups]
    scatter = np.minimum(deviations**2, 4).sum() / max(len(merits) - len(counts), 1) / counts

    hypotheses = Hypothesis.drawn(space, prior, _HYPOTHESES)
    for size, survivors in _ROUNDS:
        rows = _informative(values, size)
        measured = locate(space, compositions[rows])
        processes = [Process.fitted(each, measured, values[rows], scatter[rows]) for each in hypotheses]
        evidence = np.array([process.log_evidence for process in processes])
        if len(rows) == len(values):
            break
        hypotheses = [hypotheses[place] for place in np.argsort(-evidence)[:survivors]]
    weights = np.cumsum(np.exp(evidence - evidence.max()))
    elected, votes = np.unique(
        np.searchsorted(weights / weights[-1], (np.arange(_VOTES) + 0.5) / _VOTES), return_counts=True
    )
    return Surrogate(scale, float(values.max()), [processes[place] for place in elected], votes)


def _informative(values: Floats, size: int) -> Ints:
    """The best quarter of `size`, where detail matters, and an even sample of the rest."""
    best = np.argsort(-values, kind="stable")[: size // 4]
    return np.append(best, np.setdiff1d(np.arange(len(values)), best)[: size - len(best)])


def _whiten(cholesky: Floats, columns: Floats) -> Floats:
    from scipy.linalg import solve_triangular

    return solve_triangular(cholesky, columns, lower=True, check_finite=False)
