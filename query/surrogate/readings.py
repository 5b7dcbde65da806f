"""From readings to one target for each sample: replicates, stated errors and bounds."""

from dataclasses import replace

import numpy as np

from compsieve.store.model.composition import Floats

from .observations import Bound, Replicates
from .patches import Patchwork
from .process import Targets
from .scales import Scale

_LARGEST_DEVIATION = 2  # in scores, so that one slip among replicates does not set the scatter of all


def reading_variances(scale: Scale, values: Floats, errors: Floats, replicates: Replicates) -> Floats:
    """For each sample, the variance of the score of one reading: as stated, or as replicates show if that is more."""
    scores = scale.scores(values)
    deviations = scores - replicates.medians(scores)[replicates.sample_of]
    squares = np.minimum(np.abs(deviations), _LARGEST_DEVIATION) ** 2
    repeats = max(len(values) - len(replicates.counts), 1)
    shown = replicates.means(squares) @ replicates.counts / repeats
    stated = np.minimum(scale.slopes(values) * np.abs(np.nan_to_num(errors)), _LARGEST_DEVIATION) ** 2
    return replicates.means(np.maximum(stated, shown))


def beyond_bounds(targets: Targets, patchwork: Patchwork, bounds: Floats, sides: Floats) -> Targets:
    """Move each bounded score to where the other samples expect it, given that it lies beyond its bound."""
    from scipy.special import erfcx

    expected, deviations = targets.scores - patchwork.gaps, np.sqrt(patchwork.gap_variances)
    distances = np.maximum(sides * (bounds - expected) / deviations, -20)
    # The mean of a normal distribution that is cut off at the bound.
    beyond = expected + sides * deviations * np.sqrt(2 / np.pi) / erfcx(distances / np.sqrt(2))
    return replace(targets, scores=np.where(sides == Bound.EXACT, targets.scores, beyond))
