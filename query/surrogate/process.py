"""What measurements say about a property: the prior's Gaussian processes, each weighed by how well it explains them.

Averaging matters with the handful of measurements that a first round gives, where one fitted process is confidently
wrong. The mean and the amplitude are integrated out exactly, so each process predicts a Student's t.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from compsieve.query.batches.candidates import Space
from compsieve.query.batches.prior import Hypothesis, Points, Prior, locate
from compsieve.store.model.composition import Floats, Ints, Vectors

_HYPOTHESES = 256
_ROUNDS = ((64, 32), (160, 6), (640, 1))
"""Compositions that a round fits, and hypotheses that survive it: more data costs more and leaves fewer in doubt."""
_VOTES, _DRAWS = 24, 64
_FREE_MEAN = 1e4  # the variance of a constant term, so large that the data alone set the mean
_AMPLITUDE_WEIGHT = 3  # measurements' worth of belief that the property varies as much as the values so far
_DEEPEST = 30  # reaches below the median, past which values are all equally poor
_FAILED = 4  # robust standard deviations below what the other samples predict


@dataclass(frozen=True)
class Scale:
    """Standard units in which the poor half of the values is compressed, so failed samples cannot bend the fit."""

    median: float
    reach: float
    """From the median to the best value, or to the lower quartile where that is farther."""
    unit: float
    depth: float
    """Reaches from the median down to the worst value."""

    @classmethod
    def of(cls, merits: Floats) -> Self:
        median = float(np.median(merits))
        # Equal values give no scale but their own size.
        reach = float(
            max(merits.max() - median, median - np.quantile(merits, 0.25)) or np.ptp(merits) or abs(median) / 4 or 1
        )
        scale = cls(median, reach, 1, min((median - float(merits.min())) / reach, _DEEPEST))
        return replace(scale, unit=float(scale.standard(merits).std() or reach))

    def standard(self, merits: Floats) -> Floats:
        above = (merits - self.median) / self.reach
        return (np.maximum(above, 0) - np.log1p(np.clip(-above, 0, _DEEPEST))) * self.reach / self.unit

    def merits(self, standard: Floats) -> Floats:
        """The inverse. Below the worst value it goes on straight, since nothing says that the values plunge there."""
        above = standard * self.unit / self.reach
        curved = np.clip(-above, 0, np.log1p(self.depth))
        below = np.expm1(curved) + (np.maximum(-above, 0) - curved) * (1 + self.depth)
        return self.median + self.reach * (np.maximum(above, 0) - below)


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
    def fitted(cls, hypothesis: Hypothesis, measured: Points, values: Floats, doubt: Floats) -> Self:
        """`doubt` is a variance that each value has on top of the hypothesis's noise."""
        noise = hypothesis.noise**2 + doubt
        covariance = hypothesis.covariance(measured, measured) + _FREE_MEAN + np.diag(noise)
        cholesky = np.asarray(np.linalg.cholesky(covariance), dtype=np.float64)
        misfit = float(np.sum(np.linalg.solve(cholesky, values) ** 2)) + _AMPLITUDE_WEIGHT
        return cls(hypothesis, measured, values, noise, cholesky, misfit, len(values) - 1 + _AMPLITUDE_WEIGHT)

    @property
    def log_evidence(self) -> float:
        return float(-np.log(self.cholesky.diagonal()).sum() - self.freedom / 2 * np.log(self.misfit))

    @property
    def amplitude(self) -> float:
        """The expected factor on all the hypothesis's variances."""
        return self.misfit / (self.freedom - 2)

    def failures(self) -> Floats:
        """For a value far below what the others predict for it, the square of that gap, and otherwise 0."""
        gaps, variances = self._left_out()
        surprises = gaps / np.sqrt(variances)
        return np.where(surprises < -_FAILED * 1.48 * np.median(np.abs(surprises)), gaps**2, 0)

    def excess(self) -> float:
        """The variance missed among the best values. Noise often grows with the signal, and suggestions go there."""
        gaps, variances = self._left_out()
        best = np.argsort(-self.values, kind="stable")[: 1 + int(np.sqrt(len(gaps)))]
        return max(float(np.mean(gaps[best] ** 2 - variances[best])), 0)

    def predict(self, points: Points) -> tuple[Floats, Floats]:
        """The mean and variance of a new measurement."""
        links = self._links(points)
        unexplained = np.maximum(self.hypothesis.variances(points) + _FREE_MEAN - np.sum(links**2, axis=0), 0)
        variance = (unexplained + self.hypothesis.noise**2) * self.amplitude
        return self._root @ self.values @ links, variance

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
        return draws[:, known:] + (self.values - draws[:, :known]) @ self._root.T @ self._links(points)

    @cached_property
    def _root(self) -> Floats:
        """L⁻¹. SciPy's triangular solver would take longer to import than it saves."""
        return np.asarray(np.linalg.inv(self.cholesky), dtype=np.float64)

    def _left_out(self) -> tuple[Floats, Floats]:
        """Each value's gap to its prediction from the others, and the variance expected of that gap."""
        precision = np.sum(self._root**2, axis=0)
        return self._root @ self.values @ self._root / precision, self.amplitude / precision

    def _links(self, points: Points) -> Floats:
        return self._root @ (self.hypothesis.covariance(self.measured, points) + _FREE_MEAN)


@dataclass(frozen=True, eq=False)
class Surrogate:
    """Predictions are in the standard units of `scale`, where more is better."""

    scale: Scale
    best: float
    scatter: float
    """The variance of a measurement that the processes leave out."""
    processes: list[Process]
    votes: Ints

    def predict(self, points: Points) -> tuple[Floats, Floats]:
        """The mean and standard deviation of a new measurement, without `scatter`."""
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
    scatter = float(np.minimum(deviations**2, 4).sum() / max(len(merits) - len(counts), 1))

    hypotheses, doubt = Hypothesis.drawn(space, prior, _HYPOTHESES), scatter / counts
    for size, survivors in _ROUNDS:
        rows = _informative(values, size)
        measured = locate(space, compositions[rows])
        processes = _ranked(hypotheses, measured, values[rows], doubt[rows])
        if (failures := processes[0].failures()).any():
            doubt[rows] += failures
            processes = _ranked(hypotheses, measured, values[rows], doubt[rows])
        if len(rows) == len(values):
            break
        hypotheses = [process.hypothesis for process in processes[:survivors]]
    weights = np.cumsum([np.exp(process.log_evidence - processes[0].log_evidence) for process in processes])
    ballots = np.searchsorted(weights / weights[-1], (np.arange(_VOTES) + 0.5) / _VOTES)
    elected, votes = np.unique(ballots, return_counts=True)
    scatter += processes[0].excess()
    return Surrogate(scale, float(values.max()), scatter, [processes[place] for place in elected], votes)


def _ranked(hypotheses: list[Hypothesis], measured: Points, values: Floats, doubt: Floats) -> list[Process]:
    processes = [Process.fitted(hypothesis, measured, values, doubt) for hypothesis in hypotheses]
    return sorted(processes, key=lambda process: -process.log_evidence)


def _informative(values: Floats, size: int) -> Ints:
    """The best quarter of `size`, where detail matters, and an even sample of the rest."""
    best = np.argsort(-values, kind="stable")[: size // 4]
    return np.append(best, np.setdiff1d(np.arange(len(values)), best)[: size - len(best)])
