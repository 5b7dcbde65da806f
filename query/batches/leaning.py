"""How far a first batch leans on the literature, for one library."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from compsieve.query.literature.score import VIEW_WEIGHTS, LiteratureScore
from compsieve.store.model.composition import Floats, Mask

_SHUNNED = np.log(2)  # how far below the usual score a composition is named half as often
_NO_SPREAD = 1e-4  # scores that differ by less over a library say nothing about it
# Any one of the score's three parts can be the one that is wrong, so each version weighs them in its own way.
_VERSIONS = VIEW_WEIGHTS * np.random.default_rng(7).exponential(size=(32, len(VIEW_WEIGHTS)))


@dataclass(frozen=True, eq=False)
class Trends:
    """Versions of a literature score, each in standard deviations over a library."""

    literature: LiteratureScore
    elements: tuple[str, ...]
    means: Floats
    spreads: Floats
    over_library: Floats
    """Versions × the compositions that stand for the library."""
    median_score: float

    @classmethod
    def of(cls, literature: LiteratureScore, elements: tuple[str, ...], sample: Floats) -> Self:
        views = literature.views(elements, sample)
        versions = _VERSIONS @ views.T
        means = versions.mean(axis=1, keepdims=True)
        spreads = np.maximum(versions.std(axis=1, keepdims=True), _NO_SPREAD)
        median_score = float(np.median(literature.scores_of(views)))
        return cls(literature, elements, means, spreads, (versions - means) / spreads, median_score)

    def at(self, compositions: Floats) -> tuple[Floats, Floats]:
        """Versions × compositions, and by how much each composition's score lies below those worth a hedge.

        Papers are often wrong about the order of the materials that they study, and seldom about those that they shun:
        those named less than half as often as in other papers, and as the library's typical composition.
        """
        views = self.literature.views(self.elements, compositions)
        least_score = min(self.median_score, 0) - _SHUNNED
        shunned_by = np.maximum(least_score - self.literature.scores_of(views), 0)
        return (_VERSIONS @ views.T - self.means) / self.spreads, shunned_by

    def are_hedges(self, compositions: Floats) -> Mask:
        """Whether each is scored below most of the library."""
        return self.literature.scores(self.elements, compositions) < self.median_score - _NO_SPREAD


@dataclass(frozen=True, eq=False)
class Leaning:
    trends: Trends
    resampled: tuple[Trends, ...]
    """Those that other corpora could have given."""

    @classmethod
    def of(cls, literature: LiteratureScore, elements: tuple[str, ...], sample: Floats) -> Self:
        resampled = tuple(Trends.of(other, elements, sample) for other in literature.resamples)
        return cls(Trends.of(literature, elements, sample), resampled)

    @property
    def confidence(self) -> float:
        """How well the corpus knows the phrase, from 0 to 1."""
        return self.trends.literature.confidence

    @property
    def agreement(self) -> float:
        """How steady the score is over this library: its mean correlation with the resampled ones, at least 0."""
        correlations = [np.mean(self.trends.over_library * other.over_library) for other in self.resampled]
        return max(float(np.mean(correlations)), 0.0)
