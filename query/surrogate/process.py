"""Gaussian processes conditioned on scores. The amplitude is integrated out, so each predicts a Student's t."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from compsieve.store.model.composition import Floats, Ints

from .features import Points
from .kernel import Hypothesis, covariances

AMPLITUDE_WEIGHT = 3
"""Readings' worth of belief that the property varies as much as the scores so far."""
_TAIL = 8  # degrees of freedom of a left-out error


@dataclass(frozen=True, eq=False)
class Targets:
    """What the processes are fitted to: one score for each sample."""

    points: Points
    scores: Floats
    noise_variances: Floats
    """What each score has on top of a hypothesis's own noise."""

    def __len__(self) -> int:
        return len(self.scores)

    def take(self, rows: Ints) -> Self:
        return type(self)(self.points.take(rows), self.scores[rows], self.noise_variances[rows])


def log_evidence(hypotheses: Sequence[Hypothesis], targets: Targets) -> Floats:
    """Hypotheses × sets of scores, up to a constant. Here the scores have a column for each scale that is tried."""
    from scipy.linalg.blas import dtrsm

    freedom = len(targets) - 1 + AMPLITUDE_WEIGHT
    evidence = np.empty((len(hypotheses), targets.scores.shape[1]))
    for row, covariance in enumerate(covariances(hypotheses, targets.points, targets.points)):
        cholesky = _cholesky(covariance, hypotheses[row].noise_variance + targets.noise_variances)
        residuals = targets.scores - hypotheses[row].means(targets.points)[:, None]
        misfit = np.sum(dtrsm(1.0, cholesky, residuals, lower=True) ** 2, axis=0) + AMPLITUDE_WEIGHT
        evidence[row] = -np.log(cholesky.diagonal()).sum() - freedom / 2 * np.log(misfit)
    return evidence


@dataclass(frozen=True, eq=False)
class Process:
    """One hypothesis, conditioned on the targets. With K = LLᵀ for their covariance:"""

    hypothesis: Hypothesis
    whitener: Floats
    """L⁻¹."""
    weights: Floats
    """K⁻¹ (scores − prior means)."""
    amplitude: float
    """The expected factor on all of the hypothesis's variances."""

    @classmethod
    def fitted(cls, hypothesis: Hypothesis, covariance: Floats, targets: Targets) -> Self:
        from scipy.linalg.lapack import dtrtri

        cholesky = _cholesky(covariance, hypothesis.noise_variance + targets.noise_variances)
        whitener, _ = dtrtri(cholesky, lower=True, overwrite_c=True)
        whitened = whitener @ (targets.scores - hypothesis.means(targets.points))
        amplitude = (whitened @ whitened + AMPLITUDE_WEIGHT) / (len(targets) - 3 + AMPLITUDE_WEIGHT)
        return cls(hypothesis, whitener, whitened @ whitener, float(amplitude))

    def predict(self, points: Points, cross: Floats) -> tuple[Floats, Floats]:
        """The mean and variance of a new reading. `cross` is the covariance of points × targets, and is overwritten."""
        mean = self.hypothesis.means(points) + cross @ self.weights
        links = self._links(cross)
        unexplained = np.maximum(self.hypothesis.variances(points) - np.einsum("ij,ij->j", links, links), 0)
        return mean, (unexplained + self.hypothesis.noise_variance) * self.amplitude

    def sample(self, points: Points, cross: Floats, among: Floats, normals: Floats, noise_share: float) -> Floats:
        """Joint draws × points. `among` is the points' prior covariance, and `normals` has the shape of the result."""
        mean = self.hypothesis.means(points) + cross @ self.weights
        links = self._links(cross)
        cholesky = _cholesky(among - links.T @ links, noise_share * self.hypothesis.noise_variance)
        return mean + np.sqrt(self.amplitude) * (normals @ cholesky.T)

    def left_out(self) -> tuple[Floats, Floats]:
        """Each score's gap to its prediction from the others, and the variance expected of that gap."""
        precisions = np.einsum("ij,ij->j", self.whitener, self.whitener)
        return self.weights / precisions, self.amplitude / precisions

    def _links(self, cross: Floats) -> Floats:
        from scipy.linalg.blas import dtrmm

        return dtrmm(1.0, self.whitener, cross.T, lower=True, overwrite_b=True)


@dataclass(frozen=True, eq=False)
class Mixture:
    """The processes of several hypotheses. With a handful of readings, any single one is confidently wrong."""

    points: Points
    processes: list[Process]
    shares: Floats

    @classmethod
    def fitted(cls, hypotheses: Sequence[Hypothesis], shares: Floats, targets: Targets) -> Self:
        pairs = zip(hypotheses, covariances(hypotheses, targets.points, targets.points), strict=True)
        return cls(targets.points, [Process.fitted(*pair, targets) for pair in pairs], shares)

    def predict(self, points: Points) -> tuple[Floats, Floats]:
        """The mean and variance of a new reading."""
        pairs = zip(self.processes, covariances(self._hypotheses, points, self.points, np.float32), strict=True)
        means, variances = np.stack([process.predict(points, cross) for process, cross in pairs], axis=1)
        return _mixed(self.shares[:, None], means, variances)

    def left_out(self) -> tuple[Floats, Floats]:
        """As `Process.left_out`. For each score, the hypotheses lose the credit that they got for explaining it."""
        gaps, variances = np.stack([process.left_out() for process in self.processes], axis=1)
        log_densities = -np.log(variances) / 2 - (_TAIL + 1) / 2 * np.log1p(gaps**2 / variances / _TAIL)
        shares = self.shares[:, None] * np.exp(log_densities.min(axis=0) - log_densities)
        return _mixed(shares / shares.sum(axis=0), gaps, variances)

    def sample(self, points: Points, count: int, noise_share: float, random: np.random.Generator) -> Floats:
        """Joint draws × points, each process giving its share of them."""
        normals = random.normal(size=((count + 1) // 2, len(points))).repeat(2, axis=0)[:count]
        normals[1::2] *= -1
        blocks = np.split(normals, np.rint(np.cumsum(self.shares)[:-1] * count).astype(np.int64))
        crosses = covariances(self._hypotheses, points, self.points)
        amongs = covariances(self._hypotheses, points, points)
        each = zip(self.processes, crosses, amongs, blocks, strict=True)
        return np.vstack([one.sample(points, cross, among, block, noise_share) for one, cross, among, block in each])

    @property
    def _hypotheses(self) -> list[Hypothesis]:
        return [process.hypothesis for process in self.processes]


def _mixed(shares: Floats, means: Floats, variances: Floats) -> tuple[Floats, Floats]:
    """The mean and variance of a mixture, from arrays with a row for each process."""
    mean = np.sum(shares * means, axis=0)
    return mean, np.sum(shares * (variances + (means - mean) ** 2), axis=0)


def _cholesky(covariance: Floats, noise_variances: Floats | float) -> Floats:
    """The lower factor of the covariance with noise on its diagonal. Overwrites the covariance."""
    from scipy.linalg import cholesky

    diagonal = np.einsum("ii->i", covariance)
    diagonal += noise_variances + 1e-7 * diagonal  # the second term covers rounding
    return cholesky(covariance.T, lower=True, overwrite_a=True, check_finite=False)
