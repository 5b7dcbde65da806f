"""Processes for any number of readings: the samples are cut into patches, and each has a process of its own.

An exact process costs the cube of its samples. Far samples say little that near ones do not, so each patch is fitted
to its own samples and the nearest ones around it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from compsieve.store.model.composition import Floats, Ints

from .features import Points
from .kernel import Hypothesis
from .process import Mixture, Targets

_SYSTEM_SIZES = (256, 256)
_LIST_SIZES = (4096, 1024)
"""The samples up to which one process takes all, and those of a patch with its surroundings. A list needs more,
since it has more dimensions."""
_CACHED = 2**16  # covariances that are computed at once, few enough to stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Patchwork:
    hypothesis: Hypothesis
    """The one whose distances decide what is near."""
    centres: Floats
    mixtures: list[Mixture]
    gaps: Floats
    """Of each target, from its prediction by the others."""
    gap_variances: Floats

    @classmethod
    def fitted(cls, hypotheses: Sequence[Hypothesis], shares: Floats, targets: Targets) -> Self:
        places = _places(hypotheses[0], targets.points)
        whole, size = _LIST_SIZES if targets.points.views else _SYSTEM_SIZES
        everything = np.arange(len(targets))
        patches = [everything] if len(targets) <= whole else list(_halved(places, everything, size // 2))
        centres = np.array([places[patch].mean(axis=0) for patch in patches])
        squares = np.sum(places**2, axis=1)
        mixtures, gaps, gap_variances = [], np.empty(len(targets)), np.empty(len(targets))
        for patch, centre in zip(patches, centres, strict=True):
            distances = squares - 2 * places @ centre
            distances[patch] = -np.inf
            rows = np.argsort(distances, kind="stable")[: max(size, len(patch))]
            mixtures.append(Mixture.fitted(hypotheses, shares, targets.take(rows)))
            gaps[patch], gap_variances[patch] = (each[: len(patch)] for each in mixtures[-1].left_out())
        return cls(hypotheses[0], centres, mixtures, gaps, gap_variances)

    def predict(self, points: Points) -> tuple[Floats, Floats]:
        """The mean and variance of a new reading."""
        means, variances = np.empty(len(points)), np.empty(len(points))
        for mixture, rows in self._assigned(points):
            step = max(_CACHED // len(mixture.points), 256)
            for start in range(0, len(rows), step):
                block = rows[start : start + step]
                means[block], variances[block] = mixture.predict(points.take(block))
        return means, variances

    def sample(self, points: Points, count: int, noise_share: float, random: np.random.Generator) -> Floats:
        """Joint draws × points. Those of different patches are independent."""
        draws = np.empty((count, len(points)))
        for mixture, rows in self._assigned(points):
            draws[:, rows] = mixture.sample(points.take(rows), count, noise_share, random)
        return draws

    def _assigned(self, points: Points) -> Iterator[tuple[Mixture, Ints]]:
        """Each patch that is the nearest to some of the points, with their positions."""
        nearest = np.zeros(len(points), dtype=np.int64)
        if len(self.mixtures) > 1:
            distances = np.sum(self.centres**2, axis=1) - 2 * _places(self.hypothesis, points) @ self.centres.T
            nearest = distances.argmin(axis=1)
        for patch in np.unique(nearest):
            yield self.mixtures[patch], np.flatnonzero(nearest == patch)


def _places(hypothesis: Hypothesis, points: Points) -> Floats:
    """Coordinates in which Euclidean distance is roughly the hypothesis's."""
    weighted = zip(hypothesis.view_weights, points.views, strict=True)
    views = [view * np.sqrt(weight * view.shape[1]) for weight, view in weighted]
    return np.hstack([points.coordinates * hypothesis.inverse_lengths, *views])


def _halved(places: Floats, rows: Ints, most: int) -> Iterator[Ints]:
    """The rows, halved across their widest direction until no part has more than `most`. Each part is sorted."""
    if len(rows) <= most:
        yield np.sort(rows)
        return
    centred = places[rows] - places[rows].mean(axis=0)
    direction = centred[np.sum(centred**2, axis=1).argmax()]
    for _ in range(4):  # power iteration
        direction = centred.T @ (centred @ direction)
        direction /= max(np.linalg.norm(direction), 1e-300)
    for half in np.array_split(rows[np.argsort(centred @ direction, kind="stable")], 2):
        yield from _halved(places, half, most)
