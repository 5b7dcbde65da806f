"""The next batch to measure: the one expected to improve most on the best value so far."""

from dataclasses import replace
from statistics import NormalDist

import numpy as np

from compsieve.query.surrogate.process import Surrogate, fit
from compsieve.store.model.composition import Floats, Ints, Mask
from compsieve.store.model.objective import Goal

from .candidates import Candidates, Space, keys, shuffled
from .expected_best import best_batch
from .first_batch import SHORTLIST, choose, distinct_rows
from .picks import Picks, Reason, check_size, filled, places
from .prior import PRIOR, Prior, locate

_SEARCHED = 6144  # candidates whose value is predicted, beside the extremes and the neighbours of the best
_NEIGHBOURS = 256
_CONTENDERS = 768
_BLOCK = 8192


def suggest(
    candidates: Candidates,
    measured_fractions: Floats,
    measured_values: Floats,
    goal: Goal,
    batch: int,
    pending_fractions: Floats | None = None,
    prior: Prior = PRIOR,
) -> Picks:
    """The `batch` candidates to measure next, none with a measured or pending composition.

    All fractions have the candidates' columns. A composition that is measured several times has several rows.
    """
    pending, measured = distinct_rows(candidates, pending_fractions), distinct_rows(candidates, measured_fractions)
    taken = distinct_rows(candidates, np.vstack([measured, pending]))
    distinct, repeats = shuffled(candidates, taken)
    check_size(batch, len(distinct) + len(repeats))
    if not len(measured):
        return choose(candidates, batch, pending, prior)

    space = Space.of(candidates, distinct, taken)
    groups = np.unique(keys(candidates.elements, measured_fractions), return_inverse=True)[1]
    prior = replace(prior, mixing=prior.fitted_mixing)
    surrogate = fit(space, space.compositions(measured), groups, goal.merit(measured_values), prior)
    pool = _contenders(candidates, space, distinct, surrogate, min(max(_CONTENDERS, 2 * batch), SHORTLIST))
    compositions = space.compositions(np.vstack([candidates.fractions[pool], pending[:SHORTLIST]]))
    simulated = surrogate.landscapes(locate(space, compositions))
    chosen = best_batch(simulated[:, : len(pool)], batch, simulated[:, len(pool) :].max(axis=1, initial=surrogate.best))
    reasons = [Reason(place) for place in places(candidates, space, pool[chosen])]
    picks = filled(Picks(pool[chosen], reasons), distinct, repeats, batch)

    fractions = candidates.fractions[picks.positions]
    mean, deviation = _predict(space, surrogate, fractions)
    deviation = np.sqrt(deviation**2 + surrogate.scatter)
    chances = map(NormalDist().cdf, (mean - surrogate.best) / deviation)
    reasons = [replace(reason, chance=chance) for reason, chance in zip(picks.reasons, chances, strict=True)]
    low, predicted, high = (surrogate.scale.merits(mean + step * deviation) for step in (-1, 0, 1))
    if goal is Goal.MAX_ABS:
        negative = np.bincount(groups, measured_values) < 0
        predicted = np.maximum(predicted, 0) * _signs(space, fractions, measured, negative)
    return Picks(
        picks.positions, reasons, predicted=-predicted if goal is Goal.MIN else predicted, uncertainty=(high - low) / 2
    )


def _contenders(candidates: Candidates, space: Space, distinct: Ints, surrogate: Surrogate, size: int) -> Ints:
    """The candidates that could turn out best, most promising first."""
    pool = space.shortlist(candidates.fractions, distinct, _SEARCHED)
    mean, deviation = _predict(space, surrogate, candidates.fractions[pool])
    if len(pool) < len(distinct):
        centre = space.compositions(candidates.fractions[pool[[mean.argmax()]]])
        blocks = (space.compositions(candidates.fractions[block]) for block in _blocks(distinct))
        distances = np.concatenate([np.sum((block - centre) ** 2, axis=1) for block in blocks])
        near = np.setdiff1d(
            np.argpartition(distances, _NEIGHBOURS)[:_NEIGHBOURS], np.flatnonzero(np.isin(distinct, pool))
        )
        pool = np.append(pool, distinct[near])
        mean, deviation = np.hstack(
            [(mean, deviation), _predict(space, surrogate, candidates.fractions[distinct[near]])]
        )
    return pool[np.argsort(-(mean + 2 * deviation), kind="stable")[:size]]


def _predict(space: Space, surrogate: Surrogate, fractions: Floats) -> Floats:
    """A row of means and a row of standard deviations."""
    blocks = _blocks(np.arange(len(fractions)))
    return np.hstack([surrogate.predict(locate(space, space.compositions(fractions[block]))) for block in blocks])


def _signs(space: Space, fractions: Floats, measured: Floats, negative: Mask) -> Floats:
    """The surrogate models a magnitude, so a prediction borrows the sign of the nearest measurement."""
    known = space.compositions(measured)
    nearest = [np.sum((known - x) ** 2, axis=1).argmin() for x in space.compositions(fractions)]
    return np.where(negative[nearest], -1.0, 1.0)


def _blocks(positions: Ints) -> list[Ints]:
    return np.array_split(positions, len(positions) // _BLOCK + 1)
