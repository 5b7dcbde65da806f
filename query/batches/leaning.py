"""How far a first batch leans on the literature, for one library."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from compsieve.query.literature.score import VIEW_WEIGHTS, LiteratureScore
from compsieve.store.model.composition import Floats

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

    @classmethod
    def of(cls, literature: LiteratureScore, elements: tuple[str, ...], sample: Floats) -> Self:
        scores = _VERSIONS @ literature.views(elements, sample).T
        means = scores.mean(axis=1, keepdims=True)
        spreads = np.maximum(scores.std(axis=1, keepdims=True), _NO_SPREAD)
        return cls(literature, elements, means, spreads, (scores - means) / spreads)

    def at(self, compositions: Floats) -> Floats:
        """Versions × compositions."""
        return (_VERSIONS @ self.literature.views(self.elements, compositions).T - self.means) / self.spreads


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
