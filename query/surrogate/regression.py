"""Scores from points: the processes, the trees where there are any, and errors as large as they turn out to be."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from compsieve.store.model.composition import Floats

from .features import Points
from .patches import Patchwork
from .process import AMPLITUDE_WEIGHT
from .trees import Forest

_KNOTS = np.linspace(-4, 4, 33)
_HALF_TRUSTED = 50  # left-out errors that count for as much as the theory
_WIDER = 1.15
"""Later samples lie farther from the measured ones than these do from each other, and the scale was chosen to fit."""


@dataclass(frozen=True, eq=False)
class Regression:
    patchwork: Patchwork
    forest: Forest | None
    unseen_variance: float
    """What a new reading has beyond the processes' noise, such as the scatter of replicates."""

    def predict(self, points: Points) -> tuple[Floats, Floats]:
        """The likeliest score of a new reading, and the unit of its error."""
        trees = self.forest.predict(points) if self.forest else None
        centres, variances = _blended(self.patchwork.predict(points), trees)
        return centres, np.sqrt(variances + self.unseen_variance)

    def left_out(self) -> tuple[Floats, Floats]:
        """Each target's gap to its prediction from the others, and the unit of that gap."""
        trees = (self.forest.gaps, self.forest.gap_variances) if self.forest else None
        gaps, variances = _blended((self.patchwork.gaps, self.patchwork.gap_variances), trees)
        return gaps, np.sqrt(variances)

    def sample(self, points: Points, count: int, noise_share: float, random: np.random.Generator) -> Floats:
        """Joint draws × points, which are correlated as the processes say and spread as `predict` says."""
        means, variances = self.patchwork.predict(points)
        normals = (self.patchwork.sample(points, count, noise_share, random) - means) / np.sqrt(variances)
        centres, units = self.predict(points)
        return centres + units * self.errors(normals)

    def errors(self, normals: Floats) -> Floats:
        """The errors, in their units, that are as rare as these standard normal numbers."""
        return np.interp(normals, _KNOTS, self._quantiles)

    @cached_property
    def _quantiles(self) -> Floats:
        """Student's t while readings are few, and more and more the errors that were really made."""
        from scipy.special import ndtr, stdtrit

        gaps, units = self.left_out()
        levels, freedom = ndtr(_KNOTS), len(gaps) - 1 + AMPLITUDE_WEIGHT
        expected = _WIDER * stdtrit(freedom, levels) * np.sqrt((freedom - 2) / freedom)
        made = np.quantile(gaps / units, levels) - np.median(gaps / units)
        trust = len(gaps) ** 2 / (len(gaps) ** 2 + _HALF_TRUSTED**2)
        return trust * made + (1 - trust) * expected


def _blended(processes: tuple[Floats, Floats], trees: tuple[Floats, Floats] | None) -> tuple[Floats, Floats]:
    """The average of two pairs of centres and variances."""
    if trees is None:
        return processes
    return (processes[0] + trees[0]) / 2, (processes[1] + trees[1]) / 2
