"""What other libraries together say of one that has no readings to go by."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from compsieve.store.model.composition import Floats

from .model import Fitted
from .observations import Samples

_NEW_LIBRARY_VARIANCE = 0.5  # in scores: nothing says that the new library will have the others' level


@dataclass(frozen=True, eq=False)
class Consensus(Fitted):
    """The weighted mean of the libraries' maps, at the level and on the scale of the one that can tell most."""

    sources: list[Fitted]
    weights: Floats
    offset: float

    @classmethod
    def of(cls, sources: list[Fitted], insights: Floats, library: Samples) -> Self:
        closest = sources[int(insights.argmax())]
        weights = np.sqrt(insights + 1e-12) / np.sqrt(insights + 1e-12).sum()
        levels = np.array([source.centres(library).mean() for source in sources])
        offset = float(levels[insights.argmax()] - weights @ levels)
        unseen = closest.regression.unseen_variance + _NEW_LIBRARY_VARIANCE
        regression = replace(closest.regression, unseen_variance=unseen)
        return cls(closest.scale, closest.features, regression, sources, weights, offset)

    def scores(self, samples: Samples) -> tuple[Floats, Floats]:
        centres, units = super().scores(samples)
        maps = [centres if source.features is self.features else source.centres(samples) for source in self.sources]
        return self.offset + self.weights @ np.array(maps), units

    def sample(self, samples: Samples, count: int, noise_share: float) -> Floats:
        closest_centres, _ = super().scores(samples)
        return super().sample(samples, count, noise_share) - closest_centres + self.centres(samples)
