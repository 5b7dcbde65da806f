"""The fitted model of one property. It knows nothing of the goal."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from compsieve.store.model.bounds import are_flattering
from compsieve.store.model.composition import Floats, Ints, Mask
from compsieve.store.threads import map_blocks

from .features import Features
from .observations import OWN, Bound, Observations, Samples
from .prediction import NINETY, Prediction, Validation
from .regression import Regression
from .scales import Scale

Merit = Callable[[Floats], Floats]
"""A goal, as a function of values of any shape that is greater where they are better."""

_BLOCK = 16_384
_TRACE = 0.005  # an atomic fraction below which an unmeasured element is overlooked
_QUANTILES = 400
_JUDGED = 128


@dataclass(frozen=True, eq=False)
class Fitted:
    """What it takes to predict. Readings that are all equal give none of it."""

    scale: Scale
    features: Features
    regression: Regression

    def scores(self, samples: Samples) -> tuple[Floats, Floats]:
        """The likeliest score of a new reading of each sample, and the unit of its error."""

        def of_block(start: int) -> tuple[Floats, Floats]:
            block = samples.take(slice(start, start + _BLOCK))
            return self.regression.predict(self.features.locate(block))

        centres, units = np.hstack([np.empty((2, 0)), *map_blocks(of_block, range(0, len(samples), _BLOCK))])
        return centres, units

    def centres(self, samples: Samples) -> Floats:
        return self.scores(samples)[0]

    def insight(self, library: Samples) -> float:
        """How much it can tell of the differences within a library: the share of their variance that its map holds."""
        some = library.take(slice(_JUDGED))
        mapped = self.centres(some).var()
        return float(mapped / max(self.sample(some, _JUDGED, noise_share=0).var(axis=1).mean(), mapped, 1e-12))

    def sample(self, samples: Samples, count: int, noise_share: float) -> Floats:
        """Joint draws of scores × samples. The same samples in the same order give the same draws."""
        return self.regression.sample(self.features.locate(samples), count, noise_share, np.random.default_rng(3))

    def interval(self, centres: Floats, units: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """The predicted value, its uncertainty, and the low and high values for these scores."""
        errors = self.regression.errors(np.array([-NINETY, -1, 1, NINETY]))
        low, below, above, high = (self.scale.values(centres + error * units) for error in errors)
        return self.scale.values(centres), (above - below) / 2, low, high


@dataclass(frozen=True, eq=False)
class Surrogate:
    observations: Observations
    library: Samples
    """A fair sample of the candidates and of the library's own measured samples."""
    fitted: Fitted | None
    """None while all readings are equal. Then that value is predicted everywhere, with an unknown uncertainty."""
    wild: Ints
    """Positions among the observations of the readings that look like slips. They bend only their neighbourhood."""
    validation: Validation | None
    """None with fewer than three samples to judge."""
    sources: dict[int, Fitted]
    """The model of each other library whose readings differ."""
    relatedness: dict[int, float]
    """For each other library, the correlation between its predicted map and this one's, over these candidates."""
    literature_agreement: float | None
    """The same for the literature's score."""

    @property
    def scale(self) -> Scale | None:
        return self.fitted.scale if self.fitted else None

    def predict(self, samples: Samples) -> Prediction:
        unmeasured = [samples.elements.index(element) for element in self.unmeasured_elements()]
        extrapolates = samples.fractions[:, unmeasured].max(axis=1, initial=0) > _TRACE
        if self.fitted is None:
            unknown = np.full(len(samples), np.nan)
            constant = np.full(len(samples), self.observations.values[0])
            return Prediction(constant, unknown, unknown, unknown, extrapolates)
        return Prediction(*self.fitted.interval(*self.fitted.scores(samples)), extrapolates)

    def sample(self, samples: Samples, count: int) -> Floats:
        """Joint draws × samples of new readings. The cost grows with the cube of the samples: pass a few thousand."""
        if self.fitted is None:
            return np.full((count, len(samples)), np.nan)
        return self.fitted.scale.values(self.fitted.sample(samples, count, noise_share=1))

    def chance(self, samples: Samples, event: Callable[[Floats], Mask]) -> Floats:
        """For each sample, the chance of a reading for which `event` is true. It is never quite 0 or 1."""
        from scipy.special import ndtri

        if self.fitted is None:
            return np.full(len(samples), np.nan)
        errors = self.fitted.regression.errors(ndtri((np.arange(_QUANTILES) + 0.5) / _QUANTILES))
        centres, units = self.fitted.scores(samples)
        happens = np.zeros(len(samples))
        for some in np.split(errors, _QUANTILES // 20):
            happens += event(self.fitted.scale.values(centres + some[:, None] * units)).sum(axis=0)
        return (happens + 0.5) / (_QUANTILES + 1)

    @cached_property
    def sample_values(self) -> Floats:
        """For each own reading that is not wild, the mean of its sample's. NaN for all other observations.

        A bound stands for itself, and only in a sample that has no exact value.
        """
        seen = self.observations
        is_trusted = seen.sources == OWN
        is_trusted[self.wild] = False
        exact = np.flatnonzero(is_trusted & (seen.bounds == Bound.EXACT))
        exact = exact[np.argsort(seen.values[exact])]  # summed by size, so that their order changes no digit
        _, sample_of, counts = np.unique(seen.specimens[exact], return_inverse=True, return_counts=True)
        is_only_bound = is_trusted & ~np.isin(seen.specimens, seen.specimens[exact])
        values = np.where(is_only_bound, seen.values, np.nan)
        values[exact] = (np.bincount(sample_of, seen.values[exact]) / counts)[sample_of]
        return values

    def best(self, merit: Merit, ruled_out: Collection[str] = ()) -> int | None:
        """The position of a reading of the library's best sample, by `sample_values`. None if it has no reading.

        A sample that holds a `ruled_out` element does not count.
        """
        return self.best_among(merit, ~self.observations.samples.holding(ruled_out))

    def best_among(self, merit: Merit, readings: Mask) -> int | None:
        """As `best`, among some of the observations."""
        values = np.where(readings, self.sample_values, np.nan)
        trusted = np.flatnonzero(~np.isnan(values) & ~are_flattering(merit, values, self.observations.bounds))
        return int(trusted[merit(values[trusted]).argmax()]) if len(trusted) else None

    def measured_elements(self) -> list[str]:
        """Those that a reading, of any library, has been taken with."""
        measured = self.observations.samples
        return [measured.elements[column] for column in np.flatnonzero(measured.fractions.any(axis=0))]

    def unmeasured_elements(self) -> list[str]:
        """The samples' columns that no reading, of any library, has been taken with."""
        measured = self.observations.samples.fractions.any(axis=0)
        return [self.library.elements[column] for column in np.flatnonzero(~measured)]
