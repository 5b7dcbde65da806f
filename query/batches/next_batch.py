"""The next batch to measure: the one expected to improve most on the best value so far."""

from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from compsieve.query.surrogate.process import Surrogate, fit
from compsieve.query.target import merit
from compsieve.store.errors import InputError
from compsieve.store.model.composition import Floats, Ints, Mask

from .candidates import Candidates, Space, keys, shuffled
from .expected_best import best_batch
from .first_batch import SHORTLIST, Picks, check_size, choose, describe, distinct_rows, filled, percent
from .prior import PRIOR, Prior, locate

_SEARCHED = 6144  # candidates whose value is predicted, beside the extremes and the neighbours of the best
_NEIGHBOURS = 256
_CONTENDERS = 768
_BLOCK = 8192


@dataclass(frozen=True, eq=False)
class Suggestions(Picks):
    predicted: Floats
    """In the metric's unit. NaN while nothing is measured, as is the uncertainty."""
    uncertainty: Floats
    """One standard deviation of the coming measurement."""


def suggest(
    candidates: Candidates,
    measured_fractions: Floats,
    measured_values: Floats,
    goal: str,
    batch: int,
    pending_fractions: Floats | None = None,
    prior: Prior = PRIOR,
) -> Suggestions:
    """The `batch` candidates to measure next, none with a measured or pending composition.

    All fractions have the candidates' columns. A composition that is measured several times has several rows.
    """
    if not np.isfinite(measured_values).all():
        raise InputError("a measured value is not a finite number: leave its cell empty, or correct it")
    pending, measured = distinct_rows(candidates, pending_fractions), distinct_rows(candidates, measured_fractions)
    taken = distinct_rows(candidates, np.vstack([measured, pending]))
    distinct, repeats = shuffled(candidates, taken)
    check_size("batch", batch, len(distinct) + len(repeats))
    if not len(measured):
        picks = choose(candidates, batch, pending, prior)
        return Suggestions(picks.positions, picks.reasons, np.full(batch, np.nan), np.full(batch, np.nan))

    space = Space.of(candidates, distinct, taken)
    groups = np.unique(keys(candidates.elements, measured_fractions), return_inverse=True)[1]
    prior = replace(prior, mixing=prior.fitted_mixing)
    surrogate = fit(space, space.compositions(measured), groups, merit(measured_values, goal), prior)
    pool = _contenders(candidates, space, distinct, surrogate, min(max(_CONTENDERS, 2 * batch), SHORTLIST))
    compositions = space.compositions(np.vstack([candidates.fractions[pool], pending[:SHORTLIST]]))
    simulated = surrogate.landscapes(locate(space, compositions))
    chosen = best_batch(simulated[:, : len(pool)], batch, simulated[:, len(pool) :].max(axis=1, initial=surrogate.best))
    picks = filled(Picks(pool[chosen], describe(candidates, space, pool[chosen])), distinct, repeats, batch)

    fractions = candidates.fractions[picks.positions]
    mean, deviation = _predict(space, surrogate, fractions)
    deviation = np.sqrt(deviation**2 + surrogate.scatter)
    chances = map(NormalDist().cdf, (mean - surrogate.best) / deviation)
    reasons = [
        f"{place}; {percent(chance)} chance of beating the best so far"
        for place, chance in zip(picks.reasons, chances, strict=True)
    ]
    low, predicted, high = (surrogate.scale.merits(mean + step * deviation) for step in (-1, 0, 1))
    if goal == "max-abs":
        negative = np.bincount(groups, measured_values) < 0
        predicted = np.maximum(predicted, 0) * _signs(space, fractions, measured, negative)
    return Suggestions(picks.positions, reasons, -predicted if goal == "min" else predicted, (high - low) / 2)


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
