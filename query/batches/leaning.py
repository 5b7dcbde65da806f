"""How far a first batch leans on the literature, for one library."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from compsieve.query.literature.score import VIEW_WEIGHTS, LiteratureScore
from compsieve.store.model.composition import Floats

_RESAMPLES = 4
_MIXTURES = 32
_NO_SPREAD = 1e-4  # scores that differ by less over a library say nothing about it


@dataclass(frozen=True, eq=False)
class Leaning:
    """A literature score, with its scale and its steadiness over a library."""

    literature: LiteratureScore
    elements: tuple[str, ...]
    sample: Floats
    """Compositions that stand for the library."""
    resamples: tuple[LiteratureScore, ...]
    """Scores that other corpora could have given."""
    agreement: float
    """The mean correlation of those with the score over the library, or 0 if that is negative."""

    @classmethod
    def of(cls, literature: LiteratureScore, elements: tuple[str, ...], sample: Floats) -> Self:
        random = np.random.default_rng(6)
        resamples = tuple(literature.resampled(random) for _ in range(_RESAMPLES))
        own, *others = (_standardised(each.scores(elements, sample)) for each in (literature, *resamples))
        agreement = np.mean([own * other for other in others])
        return cls(literature, elements, sample, resamples, max(float(agreement), 0.0))

    def varied(self, trial: int) -> Self:
        """With one of the resampled scores in place of the score."""
        return replace(self, literature=self.resamples[trial % len(self.resamples)])

    def trends(self, compositions: Floats) -> Floats:
        """Versions of the score × compositions, each in standard deviations over the library.

        The versions weigh the score's three parts differently, since any one of them can be the one that is wrong.
        """
        weights = VIEW_WEIGHTS * np.random.default_rng(7).exponential(size=(_MIXTURES, len(VIEW_WEIGHTS)))
        over_library = weights @ self.literature.views(self.elements, self.sample).T
        scores = weights @ self.literature.views(self.elements, compositions).T
        spread = np.maximum(over_library.std(axis=1, keepdims=True), _NO_SPREAD)
        return (scores - over_library.mean(axis=1, keepdims=True)) / spread


def _standardised(scores: Floats) -> Floats:
    return (scores - scores.mean()) / max(scores.std(), _NO_SPREAD)
