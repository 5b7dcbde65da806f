"""Whether it is worth going on: the chance that any remaining candidate beats the best by a margin that matters."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from compsieve.query.surrogate.model import Merit, Surrogate
from compsieve.query.surrogate.scales import Scale
from compsieve.store.model.bounds import are_flattering
from compsieve.store.model.composition import Floats

_MARGIN = 0.1  # of the way from the median reading to the best


@dataclass(frozen=True)
class Stopping:
    margin: float
    """In the metric's unit."""
    chance: float
    """That measuring every remaining candidate would give a reading that is better by more than the margin."""
    is_best_ruled_out: bool = False
    """Whether the best sample holds a ruled-out element, so that the chance is of beating the best of the others."""


def stopping(
    surrogate: Surrogate, draws: Floats, merit: Merit, margin: float | None = None, ruled_out: Collection[str] = ()
) -> Stopping | None:
    """The advice, from joint draws × the candidates that could turn out best. None until own readings differ.

    Unless it is given, the margin is a tenth of the way from the median reading to the best, taken on the model's own
    scale: where values span decades, that is a factor. A sample that holds a `ruled_out` element cannot be used, so it
    need not be beaten, and while every measured one does there is no advice.
    """
    is_flattering = are_flattering(merit, surrogate.sample_values, surrogate.observations.bounds)
    values = np.sort(surrogate.sample_values[~np.isnan(surrogate.sample_values) & ~is_flattering])
    merits = merit(values)
    if surrogate.fitted is None or not len(values) or not np.ptp(merits):
        return None
    if margin is None:
        margin = _usual_margin(surrogate.fitted.scale, values[np.argsort(merits, kind="stable")])
    best = surrogate.best(merit, ruled_out)
    if best is None:
        return None
    to_beat = merit(surrogate.sample_values[[best]])[0]
    wins = merit(draws).max(axis=1) > to_beat + margin
    return Stopping(margin, float((wins.sum() + 0.5) / (len(draws) + 1)), bool(to_beat < merits.max()))


def _usual_margin(scale: Scale, worst_to_best: Floats) -> float:
    """Where half of the readings equal the best, the worst stands in for the median."""
    worst, median, best = scale.scores(worst_to_best[[0, (len(worst_to_best) - 1) // 2, -1]])
    step = _MARGIN * (best - median or best - worst)
    behind, at_best, ahead = scale.values(best + np.array([-step, 0, step]))
    # A best that sits on a natural limit has nothing ahead of it.
    return float(abs(ahead - at_best) or abs(behind - at_best) or _MARGIN * np.ptp(worst_to_best))
