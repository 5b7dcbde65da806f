"""A library's next batch for several objectives, or under limits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from compsieve.query.batches.measured import Learning, among, measured_values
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

    def criterion(self, pool: Library, source: Library | Grid, like: Samples) -> Criterion:
        """As arrays, with the elements and process variables of `like`."""
        return Criterion(
            goal=self.goal,
            limit=self.limit,
            observations=self.learning.observations(like),
            at_candidates=self.values(pool, source),
            formula=None if self.prices is None else self._price,
            literature=self.learning.literature,
            scale=self.learning.scale,
            natural_limits=self.learning.limits,
        )

    def _price(self, samples: Samples) -> Floats:
        return price_of(self.prices or {}, samples.elements, samples.fractions)


def select_for_front(
    pool: Library,
    source: Library | Grid,
    scoring: Scoring,
    size: int,
    aims: Sequence[Aim],
    pending: Sequence[Library] = (),
    failed: Sequence[Library] = (),
    margin: float | None = None,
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
    criteria = [aim.criterion(pool, source, like) for aim in aims]
    with one_thread():
        return front_batch(candidates, criteria, size, samples_like(like, pending), samples_like(like, failed), margin)
