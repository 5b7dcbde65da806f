"""A library's next batch for several objectives, or under limits."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from compsieve.query.batches.measured import Learning, Measured, among, identities, measured_values
from compsieve.query.batches.pool import one_thread, samples_like
from compsieve.query.scoring import Scoring
from compsieve.query.surrogate.observations import Samples
from compsieve.store.model.composition import Floats, Mask
from compsieve.store.model.grid import Grid
from compsieve.store.model.library import FAINT, Library
from compsieve.store.model.objective import Goal, Limit
from compsieve.store.model.prices import Prices, price_of

from .batch import FrontBatch, front_batch
from .criteria import Criterion


@dataclass(frozen=True, eq=False)
class Aim:
    """A metric with its goal, its limit or both, and with its readings or else the prices that it follows from."""

    goal: Goal | None
    limit: Limit | None
    learning: Learning
    prices: Prices | None = None

    def values(self, pool: Library, source: Library | Grid) -> Floats:
        """Each candidate's own value, or NaN."""
        if self.prices is not None:
            return price_of(self.prices, pool.elements, pool.fractions)
        return measured_values(pool, source, self.learning.measured)

    def breaks_limit(self, pool: Library, source: Library | Grid) -> Mask:
        """The candidates that are known to lie outside the limit."""
        if self.limit is None:
            return np.zeros(len(pool), np.bool_)
        values = self.values(pool, source)
        return np.isfinite(values) & ~self.limit.holds(values)

    def criterion(self, pool: Library, source: Library | Grid, like: Samples, is_idle: Mask) -> Criterion:
        """As arrays, with the elements and process variables of `like`. `is_idle` is as `idle_twins` gives it."""
        at_candidates, learning = self.values(pool, source), self.learning
        if is_idle.any() and not np.isnan(at_candidates).any():
            measured = [_without(one, is_idle) if one.library is source else one for one in learning.measured]
            learning = replace(learning, measured=measured)
        return Criterion(
            goal=self.goal,
            limit=self.limit,
            observations=learning.observations(like),
            at_candidates=at_candidates,
            formula=None if self.prices is None else self._price,
            literature=self.learning.literature,
            scale=self.learning.scale,
            natural_limits=self.learning.limits,
        )

    def _price(self, samples: Samples) -> Floats:
        return price_of(self.prices or {}, samples.elements, samples.fractions)


def _without(measured: Measured, samples: Mask) -> Measured:
    return replace(measured, readings=measured.readings.take(~samples[measured.readings.samples]))


def idle_twins(source: Library | Grid, aims: Sequence[Aim]) -> Mask:
    """The rows that have fewer of the metrics than another of the same composition and settings.

    A compound may be listed at two prices. What was measured of one row goes with that row's price, not with the mean.
    """
    if isinstance(source, Grid):
        return np.empty(0, np.bool_)
    counts = np.zeros(len(source), np.int64)
    for one in (one for aim in aims for one in aim.learning.measured if one.library is source):
        counts[np.unique(one.readings.samples)] += 1
    _, groups = np.unique(identities([source])[0], return_inverse=True)
    most = np.zeros(len(source), np.int64)
    np.maximum.at(most, groups, counts)
    return np.asarray(counts < most[groups])


def select_for_front(
    pool: Library,
    source: Library | Grid,
    scoring: Scoring,
    size: int,
    aims: Sequence[Aim],
    pending: Sequence[Library] = (),
    failed: Sequence[Library] = (),
    margin: float | None = None,
    ruled_out: Collection[str] = (),
) -> FrontBatch:
    """The `size` samples to measure next. The pool is taken from the `source`."""
    measured = [one.library for aim in aims for one in aim.learning.measured]
    candidates = aims[0].learning.candidates(pool, scoring, *measured, *pending, *failed)
    barred = pool.marked(FAINT)
    for samples in (*pending, *failed):
        barred = barred | among(pool, samples)
    for aim in aims:
        barred = barred | aim.breaks_limit(pool, source)
    candidates = replace(candidates, barred=barred)
    like = candidates.samples
    is_idle = idle_twins(source, aims)
    criteria = [aim.criterion(pool, source, like, is_idle) for aim in aims]
    under_way, lost = samples_like(like, pending), samples_like(like, failed)
    with one_thread():
        return front_batch(candidates, criteria, size, under_way, lost, margin, ruled_out)
