"""Samples as the criteria see them, on axes that run from 0 at the reference point to 1 at the best value."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from compsieve.query.surrogate.observations import Samples
from compsieve.query.surrogate.prediction import Prediction
from compsieve.store.model.composition import Floats, Ints, Mask

from .criteria import Criterion

DRAWS = 1024

# As shares of the range of the values:
_BEHIND_WORST = 0.1  # where the reference point lies
_PAST_BEST = 0.25  # where the worth of passing the best levels off


@dataclass(frozen=True, eq=False)
class Outlook:
    """Some samples, with what is known and predicted of each criterion."""

    criteria: Sequence[Criterion]
    samples: Samples
    known: Floats
    """Criteria × samples, with NaN where a value is not known."""

    @classmethod
    def of_candidates(cls, criteria: Sequence[Criterion], samples: Samples, positions: Ints) -> Self:
        known = np.array([one.at_candidates[positions] for one in criteria])
        return cls(criteria, samples.take(positions), known)

    @classmethod
    def of_others(cls, criteria: Sequence[Criterion], samples: Samples) -> Self:
        """Of samples that need not be candidates."""
        return cls(criteria, samples, np.array([one.known_at(samples) for one in criteria]))

    def __len__(self) -> int:
        return len(self.samples)

    def take(self, which: Ints | Mask | slice) -> Self:
        return type(self)(self.criteria, self.samples.take(which), self.known[:, which])

    def followed_by(self, others: Self) -> Self:
        return type(self)(
            self.criteria, self.samples.followed_by(others.samples), np.hstack([self.known, others.known])
        )

    @cached_property
    def predictions(self) -> list[Prediction]:
        return [one.predict(self.samples, known) for one, known in zip(self.criteria, self.known, strict=True)]

    @property
    def predicted(self) -> Floats:
        """Criteria × samples."""
        return np.array([prediction.predicted for prediction in self.predictions])

    @cached_property
    def chances(self) -> Floats:
        """Criteria × samples: the chance of meeting each limit, 1 where there is none, and NaN where it is unknown."""
        return np.array(
            [one.chances(self.samples, known) for one, known in zip(self.criteria, self.known, strict=True)]
        )

    def draws(self) -> Floats:
        """Criteria × draws × samples. The criteria are independent of each other."""
        random = np.random.default_rng(4)
        pairs = zip(self.criteria, self.known, strict=True)
        return np.array([random.permutation(one.draws(self.samples, known, DRAWS)) for one, known in pairs])


@dataclass(frozen=True, eq=False)
class Axes:
    """The objectives and limits that can be judged, which leaves out those with no two readings that differ."""

    criteria: Sequence[Criterion]
    objectives: list[int]
    """Positions among the criteria."""
    limits: list[int]
    """Likewise."""
    origins: Floats
    """The reference point, as a merit in each objective."""
    spans: Floats
    """From there to the best merits."""

    @classmethod
    def of(cls, measured: Outlook, unmeasured: Outlook) -> Self:
        """The reference point lies behind the worst value that is measured or predicted, in each objective."""
        criteria = measured.criteria
        judged = [place for place, one in enumerate(criteria) if one.is_known or one.is_modelled]
        limits = [place for place in judged if criteria[place].limit]
        values = np.hstack([measured.known, unmeasured.predicted])
        objectives, ranges = [], []
        for place in judged:
            goal = criteria[place].goal
            if goal is None:
                continue
            merits = goal.merit(values[place][np.isfinite(values[place])])
            if np.ptp(merits):
                objectives.append(place)
                ranges.append((merits.min(), merits.max()))
        worst, best = np.reshape(ranges, (-1, 2)).T
        origins = worst - _BEHIND_WORST * (best - worst)
        return cls(criteria, objectives, limits, origins, spans=best - origins)

    def points(self, values: Floats) -> Floats:
        """From values with the criteria on their first axis, to points with the objectives on their last.

        With no objective to tell them apart, all points are 1.
        """
        goals = [self.criteria[place].goal for place in self.objectives]
        merits = [goal.merit(values[place]) for place, goal in zip(self.objectives, goals, strict=True) if goal]
        if not merits:
            return np.ones((*values.shape[1:], 1))
        points = (np.stack(merits, axis=-1) - self.origins) / self.spans
        # A draw far past the best so far is only the tail of an extrapolation, and should not decide the batch.
        excess = np.maximum(points - 1, 0)
        return np.minimum(points, 1 + _PAST_BEST * np.tanh(excess / _PAST_BEST))

    def chance_of_limits(self, outlook: Outlook) -> Floats:
        """Each sample's chance of meeting all the limits."""
        return outlook.chances[self.limits].prod(axis=0)

    def meets_limits(self, values: Floats) -> Mask:
        """Which samples meet all the limits, from values with the criteria on their first axis."""
        meets = np.ones(values.shape[1:], dtype=np.bool_)
        for place in self.limits:
            if limit := self.criteria[place].limit:
                meets &= limit.holds(values[place])
        return meets

    def is_complete(self, values: Floats) -> Mask:
        """Which samples have a value for every objective and limit."""
        needed = values[[*self.objectives, *self.limits]]
        return np.all(~np.isnan(needed), axis=0)
