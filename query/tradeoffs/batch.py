"""The next batch for several objectives or under limits: the one expected to add most to the front's hypervolume."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from compsieve.query.batches.candidates import Candidates, Space, open_samples
from compsieve.query.batches.chances import CALIBRATION
from compsieve.query.batches.coverage import covering_batch
from compsieve.query.batches.failures import Success
from compsieve.query.batches.first_batch import SHORTLIST
from compsieve.query.batches.picks import Picks, Reason, check_size, filled, places
from compsieve.query.batches.stopping import Stopping
from compsieve.query.surrogate.observations import Samples
from compsieve.store.model.composition import Floats, Ints

from .choice import most_improving, most_promising
from .criteria import Criterion
from .fronts import chances_of_joining, measured_front, predicted_front
from .outlook import DRAWS, Axes, Outlook
from .stopping import stopping_within_limits
from .tried import tried_and_taken

_SEARCHED = 6144  # candidates whose values are predicted, beside the extremes
_CONTENDERS = 384  # those of them whose readings are drawn
_MOST_UNFINISHED = 256
_LIKELY = 0.5


@dataclass(frozen=True, eq=False)
class FrontBatch:
    picks: Picks
    """A pick's chance is that of joining the measured front, within the limits."""
    picked: Outlook
    measured: Outlook
    """The library's own samples with a reading of anything that is not known beforehand."""
    measured_front: Ints
    """Positions in `measured`."""
    predicted_front: Ints
    """Positions of the open candidates that would be on the front if the predictions came true."""
    predicted: Outlook
    """Of those candidates."""
    is_guided: bool
    """False while no model tells the candidates apart, so that the batch only covers them."""
    growth: float | None = None
    """The share by which the batch is expected to enlarge the front's hypervolume, beyond the unfinished samples.

    None with fewer than two objectives, or while there is no measured front."""
    stopping: Stopping | None = None
    """The advice for a single objective under limits."""
    worth_finishing: tuple[int, ...] = ()
    """Positions in `measured` of the partly measured samples that are likely to join the front, the likeliest first."""


def front_batch(
    candidates: Candidates,
    criteria: Sequence[Criterion],
    size: int,
    pending: Samples,
    failed: Samples,
    margin: float | None = None,
    ruled_out: Collection[str] = (),
) -> FrontBatch:
    """The `size` candidates to measure next. Those that are known to break a limit must be barred already.

    With one objective, `margin` is the gain that is worth going on for. A measured sample that holds a `ruled_out`
    element teaches the models, but cannot be used, and so is on no front.
    """
    criteria = [criterion.fitted(candidates) for criterion in criteria]
    tried, taken = tried_and_taken(candidates, criteria, size, pending)
    distinct, repeats = open_samples(candidates, taken)
    check_size(size, len(distinct) + len(repeats))
    measured = Outlook.of_others(criteria, tried.take(~tried.holding(ruled_out)))
    if not any(criterion.is_modelled for criterion in criteria):
        return _unguided(candidates, measured, size, taken.followed_by(failed))

    # The axes, and the measured front on them.
    space = Space.of(candidates, distinct, taken.distinct().fractions)
    searched = space.shortlist(candidates.fractions, distinct, _SEARCHED)
    unmeasured = Outlook.of_candidates(criteria, candidates.samples, searched)
    axes = Axes.of(measured, unmeasured)
    on_measured_front = measured_front(axes, measured)
    front_values = measured.known[:, on_measured_front]
    front = axes.points(front_values)

    # The contenders, and the best batch of them.
    success = Success.of(candidates, tried, failed)
    weights = success.weights(unmeasured.samples) if success else np.ones(len(searched))
    contender_count = min(max(_CONTENDERS, 2 * size), SHORTLIST)
    promising = most_promising(axes, unmeasured, front, weights, contender_count)
    contenders = unmeasured.take(promising)
    unfinished = _unfinished(axes, measured, pending)
    best, growth = most_improving(axes, contenders, unfinished, front, weights[promising], size)
    chosen = searched[promising[best]]
    reasons = [Reason(place) for place in places(candidates, space, chosen)]
    picks = filled(Picks(chosen, reasons), distinct, repeats, size)

    # What is expected of the batch.
    picked = Outlook.of_candidates(criteria, candidates.samples, picks.positions)
    if len(measured):
        chances = chances_of_joining(axes, picked, front)
        has_best_to_beat = axes.objectives == [0] and criteria[0].is_modelled and len(front) > 0
        picks = _with_chances(picks, _calibrated(chances, picked) if has_best_to_beat else chances)
    if criteria[0].is_modelled:
        leading = picked.predictions[0]
        picks = replace(picks, predicted=leading.predicted, uncertainty=leading.uncertainty)
    if success:
        picks = replace(picks, success=success.chances(picked.samples))
    on_predicted_front = predicted_front(axes, unmeasured, front)
    has_trade_off = len(axes.objectives) > 1 and len(front) > 0
    return FrontBatch(
        picks=picks,
        picked=picked,
        measured=measured,
        measured_front=on_measured_front,
        predicted_front=searched[on_predicted_front],
        predicted=unmeasured.take(on_predicted_front),
        is_guided=True,
        growth=growth if has_trade_off else None,
        stopping=stopping_within_limits(axes, contenders.followed_by(unfinished), front_values[0], margin),
        worth_finishing=_worth_finishing(axes, measured, front),
    )


def _unguided(candidates: Candidates, measured: Outlook, size: int, taken: Samples) -> FrontBatch:
    """A batch that covers the candidates, with no fronts."""
    picks = covering_batch(candidates, size, taken)
    picked = Outlook.of_candidates(measured.criteria, candidates.samples, picks.positions)
    none = np.empty(0, np.int64)
    return FrontBatch(
        picks, picked, measured, measured_front=none, predicted_front=none, predicted=picked.take(none), is_guided=False
    )


def _unfinished(axes: Axes, measured: Outlook, pending: Samples) -> Outlook:
    """The pending samples, then the partly measured ones. Their outcome is drawn along with the batch's."""
    partly_measured = measured.take(~axes.is_complete(measured.known))
    unfinished = Outlook.of_others(measured.criteria, pending).followed_by(partly_measured)
    return unfinished.take(slice(_MOST_UNFINISHED))


def _calibrated(chances: Floats, picked: Outlook) -> Floats:
    """The chances of beating the best within limits, of which the part of beating it is calibrated as without them."""
    of_limits = np.maximum(np.nanprod(picked.chances, axis=0), chances)
    of_beating = np.minimum(chances / of_limits, 1 - 0.5 / DRAWS)
    return np.asarray(of_limits * CALIBRATION.of_picks(of_beating))


def _with_chances(picks: Picks, chances: Floats) -> Picks:
    reasons = [replace(reason, chance=chance) for reason, chance in zip(picks.reasons, chances.tolist(), strict=True)]
    return replace(picks, reasons=reasons)


def _worth_finishing(axes: Axes, measured: Outlook, front: Floats) -> tuple[int, ...]:
    """The partly measured samples that are likely to join the front once they have every metric, likeliest first."""
    partly_measured = np.flatnonzero(~axes.is_complete(measured.known))[:_MOST_UNFINISHED]
    chances = chances_of_joining(axes, measured.take(partly_measured), front)
    order = np.argsort(-chances, kind="stable")
    likely = order[chances[order] > _LIKELY]
    return tuple(partly_measured[likely].tolist())
