"""From the readings of one library to its model."""

from dataclasses import dataclass, replace

import numpy as np

from compsieve.store.model.composition import Floats, Ints, Mask

from .evidence import Posterior, weigh, weigh_scales
from .features import Description, Features, Knowledge, Trend
from .model import Fitted
from .observations import Bound, Observations, Replicates, Samples
from .patches import Patchwork
from .prediction import Prediction, Validation
from .prior import Prior
from .process import Targets
from .readings import beyond_bounds, reading_variances
from .regression import Regression
from .scales import Limits, ScaleChoice, plausible_scales
from .trees import FEWEST_SAMPLES, Forest
from .wild import lone, misfits, strays

_BOUND_VARIANCE = 0.1  # of the score that stands in for a bound
_STRAY_VARIANCE = 9.0  # so that a batch checks a stray with about one pick
_BOUND_ROUNDS = 2
_FEWEST_JUDGED = 3


@dataclass(frozen=True, eq=False)
class Learned:
    fitted: Fitted
    wild: Ints
    """Positions among all the observations."""
    validation: Validation | None


@dataclass(frozen=True, eq=False)
class Learner:
    """What the models of a library and of the others that it learns from have in common."""

    present: Mask
    """The elements that may be asked about."""
    knowledge: Knowledge
    choice: ScaleChoice
    limits: Limits | None

    def learn(self, observations: Observations, rows: Ints, library: Samples, trends: tuple[Trend, ...]) -> Learned:
        """The model of the readings at these positions, which must not all be equal."""
        readings = observations.take(rows)
        replicates = Replicates.of(readings.samples)
        description = Description.of(library, self.present, self.knowledge, trends)
        described = description.points(library)
        features = Features.of(description, described)
        points = features.locate(replicates.samples)
        prior = Prior.of(description, features.scaled(described))

        # A stray stays, as a loose reading at the edge of the others, so a real discovery still draws picks to itself.
        stray = strays(readings.values, replicates)
        values = np.clip(readings.values, readings.values[~stray].min(), readings.values[~stray].max())
        medians = replicates.medians(values)
        sides = np.trunc(replicates.means(readings.bounds))  # a sample is bounded if all of its readings are
        looseness = _STRAY_VARIANCE * (replicates.means(stray) >= 0.5) + _BOUND_VARIANCE * np.abs(sides)
        scales = plausible_scales(np.sort(values), self.choice, self.limits)
        scale, posterior = weigh_scales(prior, Targets(points, medians, looseness), scales)

        # Replicates average away their own scatter, but not what sets a sample apart from its neighbours.
        variances = reading_variances(scale, values, readings.errors, replicates)
        targets = Targets(points, scale.scores(medians), looseness + variances / replicates.counts)
        scatter = float(np.median(variances))
        targets, patchwork, misfit = _settled(prior, posterior, targets, sides, reweigh=scatter > 0)
        forest = Forest.fitted(targets) if description.is_list and len(targets) >= FEWEST_SAMPLES else None
        fitted = Fitted(scale, features, Regression(patchwork, forest, scatter))

        wild = stray | (lone(misfit, patchwork.gaps) & (replicates.counts == 1))[replicates.sample_of]
        judged = np.flatnonzero(replicates.means(wild | (readings.bounds != Bound.EXACT)) < 0.5)
        if len(judged) < _FEWEST_JUDGED:
            return Learned(fitted, rows[wild], None)
        positions = rows[replicates.first_readings[judged]]
        measured = replicates.medians(readings.values)[judged]
        return Learned(fitted, rows[wild], Validation(positions, measured, _left_out(fitted, targets, judged)))


def _settled(
    prior: Prior, posterior: Posterior, targets: Targets, sides: Floats, reweigh: bool
) -> tuple[Targets, Patchwork, Mask]:
    """The targets once misfits are loosened and bounds resolved, their processes, and which were misfits.

    `reweigh` says that the targets have more noise than the posterior was found with.
    """
    patchwork = Patchwork.fitted(posterior.hypotheses, posterior.shares, targets)
    # Among unrelated formulas, a value that its neighbours do not share is no sign of a slip.
    is_list = bool(targets.points.views)
    misfit = np.zeros(len(targets), dtype=np.bool_)
    if not is_list:
        misfit = misfits(patchwork.gaps, patchwork.gap_variances, targets.points.coordinates) & (sides == Bound.EXACT)
    if misfit.any() or (reweigh and not is_list):
        targets = replace(targets, noise_variances=targets.noise_variances + misfit * patchwork.gaps**2)
        posterior = weigh(prior, targets)
        patchwork = Patchwork.fitted(posterior.hypotheses, posterior.shares, targets)
    bounds = targets.scores
    for _ in range(_BOUND_ROUNDS if sides.any() else 0):
        targets = beyond_bounds(targets, patchwork, bounds, sides)
        patchwork = Patchwork.fitted(posterior.hypotheses, posterior.shares, targets)
    return targets, patchwork, misfit


def _left_out(fitted: Fitted, targets: Targets, judged: Ints) -> Prediction:
    gaps, units = fitted.regression.left_out()
    interval = fitted.interval((targets.scores - gaps)[judged], units[judged])
    return Prediction(*interval, extrapolates=np.zeros(len(judged), dtype=np.bool_))
