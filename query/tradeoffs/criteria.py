"""A metric that a batch is judged by, with what is known of it and what is only predicted."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from compsieve.query.batches.candidates import Candidates
from compsieve.query.batches.knowledge import fit_candidates
from compsieve.query.literature.score import LiteratureScore
from compsieve.query.surrogate.model import Surrogate
from compsieve.query.surrogate.observations import OWN, Bound, Observations, Replicates, Samples
from compsieve.query.surrogate.prediction import Prediction
from compsieve.query.surrogate.scales import Limits
from compsieve.store.model.bounds import are_flattering
from compsieve.store.model.composition import Floats, Mask
from compsieve.store.model.fit import ScaleChoice
from compsieve.store.model.objective import Goal, Limit


@dataclass(frozen=True, eq=False)
class Criterion:
    """An objective, a limit, or both. Wherever a method takes `known` values, they are NaN where there is none."""

    goal: Goal | None
    limit: Limit | None
    observations: Observations
    at_candidates: Floats
    """Each candidate's own value, or NaN."""
    formula: Callable[[Samples], Floats] | None = None
    """What gives the value of any sample, as the elements' prices give its price."""
    literature: LiteratureScore | None = None
    scale: ScaleChoice = ScaleChoice.AUTO
    natural_limits: Limits | None = None
    surrogate: Surrogate | None = None
    """Set by `fitted`, unless nothing is measured or every candidate's value is known."""

    @property
    def is_known(self) -> bool:
        """Whether every candidate has a value, so that nothing is uncertain."""
        return not np.isnan(self.at_candidates).any()

    @property
    def is_modelled(self) -> bool:
        """Whether there is a model, of readings that differ."""
        return self.surrogate is not None and self.surrogate.fitted is not None

    @property
    def own_samples(self) -> Samples:
        """A sample for each of the library's own readings."""
        return self.observations.samples.take(self.observations.sources == OWN)

    def fitted(self, candidates: Candidates) -> Self:
        """With a surrogate of its readings, if it needs one and has any."""
        if self.is_known or not len(self.observations):
            return self
        merit = self.goal.merit if self.goal else None
        candidates = replace(candidates, literature=self.literature)
        surrogate = fit_candidates(candidates, self.observations, merit, self.scale, self.natural_limits)
        return replace(self, surrogate=surrogate)

    def known_at(self, samples: Samples) -> Floats:
        """The mean of each sample's own readings, as tables show it, without the wild ones.

        Bounds count only in a sample that has no exact value, and not if they flatter it.
        """
        if self.formula:
            return self.formula(samples)
        is_trusted = self.observations.sources == OWN
        if self.surrogate:
            is_trusted[self.surrogate.wild] = False
        readings = self.observations.take(is_trusted)
        if not len(readings):
            return np.full(len(samples), np.nan)
        is_exact = readings.bounds == Bound.EXACT
        sample_of = Replicates.of(readings.samples).sample_of
        readings = readings.take(is_exact | ~np.isin(sample_of, sample_of[is_exact]))
        replicates = Replicates.of(readings.samples)
        means = replicates.means(readings.values)
        if self.goal:
            means[are_flattering(self.goal.merit, means, readings.bounds[replicates.first_readings])] = np.nan
        measured = replicates.samples.keys()  # sorted
        wanted = samples.keys()
        places = np.searchsorted(measured, wanted).clip(max=len(measured) - 1)
        return np.where(measured[places] == wanted, means[places], np.nan)

    def has_wild_reading(self, samples: Samples) -> Mask:
        """Which samples have a reading of the library's own that the model takes for a slip."""
        if self.surrogate is None:
            return np.zeros(len(samples), np.bool_)
        wild = self.observations.take(self.surrogate.wild)
        return np.isin(samples.keys(), wild.samples.take(wild.sources == OWN).keys())

    def predict(self, samples: Samples, known: Floats) -> Prediction:
        """Each sample's predicted value. A known value is its own prediction, with no uncertainty."""
        is_known = np.isfinite(known)
        if self.surrogate is None:
            uncertainty = np.where(is_known, 0.0, np.nan)
            return Prediction(known, uncertainty, low=known, high=known, extrapolates=np.zeros(len(known), np.bool_))
        modelled = self.surrogate.predict(samples)
        return Prediction(
            predicted=np.where(is_known, known, modelled.predicted),
            uncertainty=np.where(is_known, 0, modelled.uncertainty),
            low=np.where(is_known, known, modelled.low),
            high=np.where(is_known, known, modelled.high),
            extrapolates=modelled.extrapolates & ~is_known,
        )

    def chances(self, samples: Samples, known: Floats) -> Floats:
        """Each sample's chance that it meets the limit. NaN where that cannot be told."""
        if self.limit is None:
            return np.ones(len(samples))
        predicted = self.surrogate.chance(samples, self.limit.holds) if self.surrogate else np.nan
        return np.where(np.isfinite(known), self.limit.holds(known), predicted)

    def draws(self, samples: Samples, known: Floats, count: int) -> Floats:
        """Joint draws × samples of readings."""
        if self.surrogate is None:
            return np.tile(known, (count, 1))
        return np.where(np.isfinite(known), known, self.surrogate.sample(samples, count))
