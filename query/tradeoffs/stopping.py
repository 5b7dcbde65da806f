"""Whether it is worth going on, for one objective under limits."""

import numpy as np

from compsieve.query.batches.chances import CALIBRATION
from compsieve.query.batches.stopping import Stopping, stopping
from compsieve.store.model.composition import Floats

from .outlook import DRAWS, Axes, Outlook

_NOISE_SHARE = 0.5  # as without limits, which the calibration was fitted for


def stopping_within_limits(axes: Axes, remaining: Outlook, bests: Floats, margin: float | None) -> Stopping | None:
    """The chance that a remaining sample meets the limits and beats, by the margin, the best that does.

    `bests` holds the first criterion's values on the measured front. None unless that criterion is the only objective
    and has a model, and a measured sample meets the limits.
    """
    leading, *others = axes.criteria
    if leading.goal is None or any(one.goal for one in others) or not len(bests):
        return None
    if leading.surrogate is None or leading.surrogate.fitted is None:
        return None
    merit = leading.goal.merit
    values = remaining.draws()
    fitted = leading.surrogate.fitted
    scores = fitted.sample(remaining.samples, DRAWS, _NOISE_SHARE)
    drawn = fitted.scale.values(CALIBRATION.with_shared_error(scores))
    readings = np.where(np.isfinite(remaining.known[0]), values[0], drawn)
    without_limits = stopping(leading.surrogate, readings, merit, margin)
    if without_limits is None:
        return None
    is_better = merit(readings) > merit(bests).max() + without_limits.margin
    wins = (is_better & axes.meets_limits(values)).any(axis=1)
    return Stopping(without_limits.margin, float((wins.sum() + 0.5) / (DRAWS + 1)))
