"""Where samples are likely to fail, as learned from those that did and those that did not."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from compsieve.query.surrogate.model import Surrogate
from compsieve.query.surrogate.observations import Observations, Samples
from compsieve.store.model.composition import Floats, Mask
from compsieve.store.model.fit import ScaleChoice

from .candidates import Candidates
from .knowledge import fit_candidates

_LEAST = 0.01  # nothing is ever sure to fail
_AVERSION = 3


@dataclass(frozen=True, eq=False)
class Success:
    """The property's own kind of model, fitted to 1 for each sample that gave a reading and 0 for each that failed.

    Failures that lie at random are noise to it, and then every sample has about the same chance.
    """

    surrogate: Surrogate

    @classmethod
    def of(cls, candidates: Candidates, succeeded: Samples, failed: Samples) -> Self | None:
        """None unless there are samples of both kinds."""
        succeeded, failed = succeeded.distinct(), failed.distinct()
        if not (len(succeeded) and len(failed)):
            return None
        outcomes = Observations.of(succeeded.followed_by(failed), np.repeat([1, 0], [len(succeeded), len(failed)]))
        return cls(fit_candidates(replace(candidates, literature=None), outcomes, scale=ScaleChoice.LINEAR))

    def chances(self, samples: Samples) -> Floats:
        """That each sample gives a reading."""
        return self.surrogate.predict(samples).predicted.clip(_LEAST, 1 - _LEAST)

    def weights(self, samples: Samples) -> Floats:
        """What a gain counts for, beside that of the safest of these samples.

        A failure teaches the property's model nothing, so the gain that is hoped for there never fades. Weighed by
        the chance alone, it would draw one batch after another.
        """
        chances = self.chances(samples)
        return (chances / chances.max()) ** _AVERSION


def happens(chances: Floats, draws: int) -> Mask:
    """Draws × samples, true at random with each sample's chance."""
    return np.random.default_rng(11).random((draws, len(chances)), dtype=np.float32) < chances
