"""The next batch for several objectives or under limits: the one expected to add most to the front's hypervolume."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from compsieve.query.batches.candidates import Candidates, Space, open_samples
from compsieve.query.batches.coverage import covering_batch
from compsieve.query.batches.expected_best import best_batch
from compsieve.query.batches.failures import Success, happens
from compsieve.query.batches.first_batch import SHORTLIST
from compsieve.query.batches.picks import Picks, Reason, check_size, filled, places
from compsieve.query.batches.stopping import Stopping
from compsieve.query.surrogate.observations import Samples
from compsieve.store.model.composition import Floats, Ints

from .criteria import Criterion
from .hypervolume import directions, is_beaten, on_front, reach
from .outlook import Axes, Outlook
from .stopping import stopping_within_limits

_SEARCHED = 6144  # candidates whose values are predicted, beside the extremes
_CONTENDERS = 384
_SCOUTS = 64  # directions in which contenders are looked for
_DRAWS = 1024
_TURNS = 4  # directions in which each draw is judged
_LIKELY = 0.5
_UNFINISHED = 256  # partly measured and pending samples whose outcome is drawn too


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
) -> FrontBatch:
    """The `size` candidates to measure next. Those that are known to break a limit must be barred already.

    With one objective, `margin` is the gain that is worth going on for.
    """
    criteria = [criterion.fitted(candidates) for criterion in criteria]
    tried, taken = _tried_and_taken(candidates, criteria, size, pending)
    distinct, repeats = open_samples(candidates, taken)
    check_size(size, len(distinct) + len(repeats))

    space = Space.of(candidates, distinct, taken.distinct().fractions)
    searched = space.shortlist(candidates.fractions, distinct, _SEARCHED)
    measured = Outlook.of_others(criteria, tried)
    unmeasured = Outlook.of_candidates(criteria, candidates.samples, searched)
    axes = Axes.of(measured, unmeasured)
    is_complete = axes.is_complete(measured.known)
    eligible = np.flatnonzero(is_complete & axes.meets_limits(measured.known))
    measured_front = eligible[on_front(axes.points(measured.known[:, eligible]))]
    front = axes.points(measured.known[:, measured_front])

    if not any(criterion.is_modelled for criterion in criteria):
        picks = covering_batch(candidates, size, taken.followed_by(failed))
        picked = Outlook.of_candidates(criteria, candidates.samples, picks.positions)
        return FrontBatch(
            picks, picked, measured, measured_front[:0], searched[:0], picked.take(slice(0)), is_guided=False
        )

    success = Success.of(candidates, tried, failed)
    weights = success.weights(unmeasured.samples) if success else np.ones(len(searched))
    pool = _contenders(axes, unmeasured, front, weights, min(max(_CONTENDERS, 2 * size), SHORTLIST))
    unfinished = Outlook.of_others(criteria, pending).followed_by(measured.take(~is_complete))
    unfinished = unfinished.take(slice(_UNFINISHED))
    contenders = unmeasured.take(pool)
    order, growth = _most_improving(axes, contenders, unfinished, front, weights[pool], size)
    advice = stopping_within_limits(axes, contenders.followed_by(unfinished), measured.known[0, measured_front], margin)
    chosen = searched[pool[order]]
    reasons = [Reason(place) for place in places(candidates, space, chosen)]
    picks = filled(Picks(chosen, reasons), distinct, repeats, size)

    picked = Outlook.of_candidates(criteria, candidates.samples, picks.positions)
    if len(measured):
        picks = _with_chances(picks, axes, picked, front)
    if criteria[0].is_modelled:
        picks = replace(picks, predicted=picked.predictions[0].predicted, uncertainty=picked.predictions[0].uncertainty)
    if success:
        picks = replace(picks, success=success.chances(picked.samples))
    unbeaten = _predicted_front(axes, unmeasured, front)
    predicted = unmeasured.take(unbeaten)
    has_trade_off = len(axes.objectives) > 1 and len(front) > 0
    return FrontBatch(
        picks,
        picked,
        measured,
        measured_front,
        searched[unbeaten],
        predicted,
        is_guided=True,
        growth=growth if has_trade_off else None,
        stopping=advice,
        worth_finishing=_worth_finishing(axes, measured, front),
    )


def _tried_and_taken(
    candidates: Candidates, criteria: Sequence[Criterion], size: int, pending: Samples
) -> tuple[Samples, Samples]:
    """The samples that have had their turn, and with the pending ones those that are not proposed.

    A metric that most candidates have, and twice as many as the sparsest, is a quick test that was made beforehand, so
    a reading of it takes no turn. Partly measured samples are proposed only when the untried ones run out.
    """
    measurable = [criterion for criterion in criteria if criterion.formula is None]
    shares = np.array([np.isfinite(criterion.at_candidates).mean() for criterion in measurable])
    least = shares.min(initial=1)
    is_beforehand = (shares > least) & ((shares == 1) | (shares >= max(0.5, 2 * least)))
    slow = [criterion.own_samples for criterion, skip in zip(measurable, is_beforehand, strict=True) if not skip]
    tried = reduce(Samples.followed_by, slow, pending.take(slice(0))).distinct()
    taken = tried.followed_by(pending)
    if slow and sum(map(len, open_samples(candidates, taken))) < size:
        is_finished = np.all([np.isin(tried.keys(), samples.keys()) for samples in slow], axis=0)
        taken = tried.take(is_finished).followed_by(pending)
    return tried, taken


def _contenders(axes: Axes, outlook: Outlook, front: Floats, weights: Floats, size: int) -> Ints:
    """The positions that a lucky reading would take furthest past the front, taking each direction in turn."""
    if len(outlook) <= size:
        return np.arange(len(outlook))
    ends = np.array([[one.low, one.predicted, one.high] for one in outlook.predictions])
    hoped = axes.points(ends).max(axis=0)
    along = directions(hoped.shape[1], _SCOUTS)
    volumes = reach(hoped, along)
    gains = np.maximum(volumes - reach(front, along).max(axis=1, initial=0, keepdims=True), 0) + 1e-3 * volumes
    gains = gains * weights * outlook.chances[axes.limits].prod(axis=0)
    by_turns = np.argsort(-gains, axis=1, kind="stable")[:, :size].T.ravel()
    return by_turns[np.sort(np.unique(by_turns, return_index=True)[1])[:size]]


def _most_improving(
    axes: Axes, pool: Outlook, unfinished: Outlook, front: Floats, weights: Floats, size: int
) -> tuple[Ints, float | None]:
    """The positions in the pool that add most volume to the front and to the unfinished samples, over the draws.

    With them comes what they are expected to add, as a share of the volume without them.
    """
    values = pool.followed_by(unfinished).draws(_DRAWS)
    points = np.nan_to_num(axes.points(values)) * axes.meets_limits(values)[..., None]
    along = directions(points.shape[2], _DRAWS * _TURNS)
    volumes = np.vstack([reach(points, some) for some in np.split(along, _TURNS)])
    floor = np.hstack([volumes[:, len(pool) :], reach(front, along)]).max(axis=1, initial=0)
    volumes = volumes[:, : len(pool)] * happens(weights, len(volumes))
    # Where no draw adds anything, the batch is filled in this order.
    promise = np.argsort(-volumes.mean(axis=0) - 1e-6 * pool.chances[axes.limits].prod(axis=0), kind="stable")
    chosen = promise[best_batch(volumes[:, promise], size, floor)]
    added = np.maximum(volumes[:, chosen].max(axis=1, initial=0) - floor, 0)
    return chosen, float(added.sum() / floor.sum()) if floor.any() else None


def _with_chances(picks: Picks, axes: Axes, picked: Outlook, front: Floats) -> Picks:
    chances = _chances_of_joining(axes, picked, front).tolist()
    reasons = [replace(reason, chance=chance) for reason, chance in zip(picks.reasons, chances, strict=True)]
    return replace(picks, reasons=reasons)


def _worth_finishing(axes: Axes, measured: Outlook, front: Floats) -> tuple[int, ...]:
    """The partly measured samples that are likely to join the front once they have every metric."""
    partial = np.flatnonzero(~axes.is_complete(measured.known))[:_UNFINISHED]
    chances = _chances_of_joining(axes, measured.take(partial), front)
    likeliest = np.argsort(-chances, kind="stable")
    return tuple(partial[likeliest[chances[likeliest] > _LIKELY]].tolist())


def _chances_of_joining(axes: Axes, outlook: Outlook, front: Floats) -> Floats:
    """That each sample meets the limits, and that none on the front matches or beats it."""
    counts = np.zeros(len(outlook))
    for start in range(0, len(outlook), _CONTENDERS):  # a joint draw's cost grows with the cube of the samples
        some = slice(start, start + _CONTENDERS)
        values = outlook.take(some).draws(_DRAWS)
        joins = axes.meets_limits(values) & ~is_beaten(axes.points(values), front)
        counts[some] = joins.sum(axis=0)
    return (counts + 0.5) / (_DRAWS + 1)


def _predicted_front(axes: Axes, outlook: Outlook, front: Floats) -> Ints:
    points = axes.points(outlook.predicted)
    eligible = np.flatnonzero(axes.meets_limits(outlook.predicted) & ~is_beaten(points, front))
    return eligible[on_front(points[eligible])] if axes.objectives else eligible[:0]
