"""From the readings of one library to a scale and a regression: replicates, stated errors, bounds and wild readings."""

from dataclasses import dataclass, replace

import numpy as np

from compsieve.store.model.composition import Floats, Mask

from .evidence import weigh
from .features import Points
from .observations import Bound, Observations, Replicates
from .patches import Patchwork
from .prior import Prior
from .process import Targets
from .regression import Regression
from .scales import Limits, Scale, ScaleChoice, plausible_scales
from .trees import FEWEST_SAMPLES, Forest
from .wild import misfits, strays

_BOUND_VARIANCE = 0.1  # of a bound that is taken for a value, until the other samples say how far beyond it lies
_STRAY_VARIANCE = 1.0
_BOUND_ROUNDS = 2
_MOST_WILD = 0.01  # a greater share of misfits is the property's own heavy tail


@dataclass(frozen=True, eq=False)
class Learned:
    scale: Scale
    regression: Regression
    scores: Floats
    """That were fitted, one for each sample."""
    wild: Mask
    """For each reading."""


def learn(
    readings: Observations,
    replicates: Replicates,
    points: Points,
    prior: Prior,
    choice: ScaleChoice,
    limits: Limits | None,
) -> Learned:
    """`points` are those of the replicates' samples. The readings must not all be equal."""
    # A stray is kept as a loose reading at the edge of the others, so a real discovery still draws picks to itself.
    stray = strays(readings.values, replicates)
    values = np.clip(readings.values, readings.values[~stray].min(), readings.values[~stray].max())
    medians = replicates.medians(values)
    lone_stray = replicates.means(stray.astype(np.float64)) >= 0.5
    sides = np.trunc(replicates.means(readings.bounds.astype(np.float64)))  # a bound if all its readings are
    looseness = _STRAY_VARIANCE * lone_stray + _BOUND_VARIANCE * (sides != Bound.EXACT)

    scales = plausible_scales(np.sort(values), choice, limits)
    scores = np.column_stack([scale.scores(medians) for scale in scales])
    log_slopes = np.column_stack([scale.log_slopes(medians) for scale in scales])
    verdict = weigh(prior, Targets(points, scores, looseness), log_slopes)
    scale = scales[verdict.scale]

    scatter, mean_variances = _scatter(scale, values, readings.errors, replicates)
    targets = Targets(points, scale.scores(medians), looseness + mean_variances)
    patchwork = Patchwork.fitted(verdict.hypotheses, verdict.shares, targets)
    # Among unrelated formulas, a value that its neighbours do not share is no sign of a slip.
    misfit = misfits(patchwork.gaps, patchwork.gap_variances) & (sides == Bound.EXACT) & (not points.views)
    if misfit.any() or np.median(mean_variances) > 0:
        targets = replace(targets, noise_variances=targets.noise_variances + misfit * patchwork.gaps**2)
        verdict = weigh(prior, replace(targets, scores=targets.scores[:, None]), np.zeros((len(targets), 1)))
        patchwork = Patchwork.fitted(verdict.hypotheses, verdict.shares, targets)
    for _ in range(_BOUND_ROUNDS if sides.any() else 0):
        targets = _beyond_bounds(targets, patchwork, scale.scores(medians), sides)
        patchwork = Patchwork.fitted(verdict.hypotheses, verdict.shares, targets)

    forest = Forest.fitted(targets) if points.views and len(targets) >= FEWEST_SAMPLES else None
    is_lone = misfit.sum() <= 1 + _MOST_WILD * len(misfit)
    wild = stray | (misfit & is_lone & (replicates.counts == 1))[replicates.sample_of]
    return Learned(scale, Regression(patchwork, forest, scatter), targets.scores, wild)


def _scatter(scale: Scale, values: Floats, errors: Floats, replicates: Replicates) -> tuple[float, Floats]:
    """The variance of a new reading about its sample's score, and that of each sample's score, from what is stated.

    Replicates average away their own scatter, but not what sets a sample apart from its neighbours.
    """
    scores = scale.scores(values)
    squares = np.minimum((scores - replicates.medians(scores)[replicates.sample_of]) ** 2, 4)
    repeated = replicates.means(squares) @ replicates.counts / max(len(values) - len(replicates.counts), 1)
    stated = np.minimum(scale.slopes(values) * np.nan_to_num(errors), 3) ** 2
    variances = replicates.means(np.maximum(stated, repeated))
    return float(np.median(variances)), variances / replicates.counts


def _beyond_bounds(targets: Targets, patchwork: Patchwork, bounds: Floats, sides: Floats) -> Targets:
    """Move each bounded score to where the other samples expect it, given that it lies beyond its bound."""
    from scipy.special import erfcx

    expected, deviations = targets.scores - patchwork.gaps, np.sqrt(patchwork.gap_variances)
    distances = np.clip(sides * (bounds - expected) / deviations, -20, None)
    # The mean of a normal distribution that is cut off at the bound.
    beyond = expected + sides * deviations * np.sqrt(2 / np.pi) / erfcx(distances / np.sqrt(2))
    return replace(targets, scores=np.where(sides == Bound.EXACT, targets.scores, beyond))
