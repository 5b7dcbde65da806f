"""How a topic's formulas differ from other formulas in their elements' physical properties.

This carries the literature over to elements and mixtures that it does not name: if a topic's formulas mix large and
small atoms, so should a candidate. It is Fisher's linear discriminant on each property's mean and spread.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from compsieve.store.model.composition import Floats

RIDGE = 0.2  # added to the correlations' diagonal, since many properties say nearly the same


def ranked(properties: Floats) -> Floats:
    """Each column as standardised ranks, so that no outlying element decides a trend. Equal values share a rank."""
    ranks = np.sign(properties[:, None, :] - properties[None, :, :]).sum(axis=1)
    return ranks / np.maximum(ranks.std(axis=0), 1e-12)


def statistics(fractions: Floats, properties: Floats) -> Floats:
    """Each composition's mean and standard deviation of each property."""
    means = fractions @ properties
    variances = fractions @ properties**2 - means**2
    return np.hstack([means, np.sqrt(np.maximum(variances, 1e-6))])


@dataclass(frozen=True, eq=False)
class Discriminant:
    """The statistics of all of an index's formulas."""

    centre: Floats
    centred: Floats
    """Formulas × statistics."""
    inverse: Floats
    """Of their covariance, with the ridge."""
    damping: Floats
    """A factor on each formula's counts, so that one with a hundred papers counts as ten with one each."""

    @classmethod
    def of(cls, formulas: Floats, counts: Floats) -> Self:
        """From the formulas' statistics and their counts in all papers."""
        weights = np.sqrt(counts) / max(np.sqrt(counts).sum(), 1e-12)
        centre = weights @ formulas
        centred = formulas - centre
        covariance = (centred.T * weights) @ centred
        inverse = np.linalg.inv(covariance + np.diag(RIDGE * np.diag(covariance) + 1e-3))
        return cls(centre, centred, inverse, 1 / np.sqrt(np.maximum(counts, 1e-12)))

    def direction(self, seen: Floats) -> Floats:
        """The slopes of the log odds that a formula is the topic's, given the first formulas' counts in the topic."""
        weights = seen * self.damping[: len(seen)]
        return self.inverse @ (weights @ self.centred[: len(seen)] / (weights.sum() + 1))
