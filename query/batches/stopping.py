"""Whether it is worth going on: the chance that any remaining candidate beats the best by a margin that matters."""

from dataclasses import dataclass

import numpy as np

from compsieve.query.surrogate.model import Merit, Surrogate
from compsieve.query.surrogate.observations import OWN, Samples

_MARGIN = 0.1  # of the way from the median reading to the best
_DRAWS = 512


@dataclass(frozen=True)
class Stopping:
    margin: float
    """In the metric's unit."""
    chance: float
    """That measuring every remaining candidate would give a reading that is better by more than the margin."""


def stopping(surrogate: Surrogate, contenders: Samples, merit: Merit, margin: float | None = None) -> Stopping | None:
    """The advice, judged on the candidates that could turn out best. None until the library's own readings differ.

    Unless it is given, the margin is a tenth of the way from the median reading to the best, or else of their range.
    """
    best = surrogate.best(merit)
    own = np.setdiff1d(np.flatnonzero(surrogate.observations.sources == OWN), surrogate.wild)
    merits = merit(surrogate.observations.values[own])
    if best is None or not np.ptp(merits):
        return None
    if margin is None:
        margin = _MARGIN * float(merits.max() - np.median(merits) or np.ptp(merits))
    wins = merit(surrogate.sample(contenders, _DRAWS)).max(axis=1) > merits.max() + margin
    return Stopping(margin, float((wins.sum() + 0.5) / (_DRAWS + 1)))
