"""Libraries and their readings, as the arrays that the model takes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from compsieve.query.literature.score import LiteratureScore
from compsieve.query.process import Variable, encoded
from compsieve.query.scoring import Scoring
from compsieve.query.surrogate.model import Surrogate
from compsieve.query.surrogate.observations import OWN, Bound, Observations, Samples
from compsieve.query.surrogate.prediction import Prediction
from compsieve.query.surrogate.scales import Limits
from compsieve.store.model.composition import Floats, Mask
from compsieve.store.model.fit import ScaleChoice
from compsieve.store.model.grid import Grid
from compsieve.store.model.library import Library
from compsieve.store.model.objective import Goal
from compsieve.store.model.readings import Kind, Readings
from compsieve.store.model.variables import header_of

from .candidates import Candidates
from .knowledge import fit_candidates
from .pool import candidates_of, one_thread, samples_like, with_vectors


@dataclass(frozen=True, eq=False)
class Measured:
    """One library's readings of a metric: values and bounds, but no failures."""

    library: Library
    readings: Readings
    source: int = OWN
    """`OWN`, or the number of another library, which has its own offset and scale."""

    @property
    def samples(self) -> Library:
        """A sample for each reading."""
        return self.library.take(self.readings.samples)


@dataclass(frozen=True, eq=False)
class Learning:
    """All that a model of one metric is fitted to."""

    measured: Sequence[Measured] = ()
    literature: LiteratureScore | None = None
    scale: ScaleChoice = ScaleChoice.AUTO
    limits: Limits | None = None
    """What the metric's unit lets no value pass."""

    def candidates(self, pool: Library, scoring: Scoring, *more: Library) -> Candidates:
        """The pool under all the elements that it, the measured samples and any `more` samples have."""
        others = [*(one.library for one in self.measured), *more]
        candidates = with_vectors(candidates_of(pool, others), pool, scoring)
        return replace(candidates, literature=self.literature)

    def observations(self, like: Samples) -> Observations:
        """All readings, in the order of `measured`, and with the columns of the candidates' samples."""
        samples = samples_like(like, [one.samples for one in self.measured])
        if not self.measured:
            return Observations.of(samples, np.empty(0))
        readings = Readings.concatenated([one.readings for one in self.measured])
        bounds = np.select([readings.kinds == Kind.BELOW, readings.kinds == Kind.ABOVE], [Bound.BELOW, Bound.ABOVE])
        sources = np.concatenate([np.full(len(one.readings), one.source) for one in self.measured])
        starts = np.cumsum([0, *(len(one.library) for one in self.measured[:-1])])
        specimens = readings.samples + np.repeat(starts, [len(one.readings) for one in self.measured])
        return Observations.of(samples, readings.values, bounds, readings.errors, sources, specimens)

    def reading_at(self, position: int) -> tuple[Library, int]:
        """The library that an observation comes from, and its sample's position there."""
        for one in self.measured:
            if position < len(one.readings):
                return one.library, int(one.readings.samples[position])
            position -= len(one.readings)
        raise IndexError(position)


def fit_library(pool: Library, scoring: Scoring, learning: Learning, goal: Goal | None = None) -> Surrogate:
    """The model of a metric over the pool, from at least one reading. A goal says which way the literature points."""
    candidates = learning.candidates(pool, scoring)
    observations = learning.observations(candidates.samples)
    with one_thread():
        return fit_candidates(candidates, observations, goal.merit if goal else None, learning.scale, learning.limits)


def predict_library(surrogate: Surrogate, samples: Library) -> Prediction:
    """For samples whose elements are among those of the pool that the model was fitted over."""
    with one_thread():
        return surrogate.predict(samples_like(surrogate.library, [samples]))


def among(samples: Library, others: Library) -> Mask:
    """Which of the samples have the composition of one of the others, and its settings as far as both state them."""
    ours, theirs = identities([samples, others])
    return np.isin(ours, theirs)


def identities(libraries: Sequence[Library]) -> list[NDArray[np.uint64]]:
    """For each library, a hash of each sample's composition and of the process variables that all of them state."""
    names = dict.fromkeys(name for library in libraries for name in library.process)
    shared = [name for name in names if all(header_of(library, name) for library in libraries)]
    variables = [Variable.of(name, libraries) for name in shared]
    return [Samples(one.elements, one.fractions, *encoded(one, variables)).keys() for one in libraries]


def measured_values(pool: Library, source: Library | Grid, measured: Sequence[Measured]) -> Floats:
    """The mean of each candidate's own values, or NaN. Those in files other than its `source` go by identity."""
    own = [one for one in measured if one.source == OWN]
    if len(own) == 1 and own[0].library is source:
        library = own[0].library
        return own[0].readings.means(len(library))[np.searchsorted(library.rows, pool.rows)]
    if not own:
        return np.full(len(pool), np.nan)
    wanted, *hashes = identities([pool, *(one.samples for one in own)])
    distinct, sample_of = np.unique(np.concatenate(hashes), return_inverse=True)
    readings = replace(Readings.concatenated([one.readings for one in own]), samples=sample_of)
    places = np.searchsorted(distinct, wanted).clip(max=len(distinct) - 1)
    return np.where(distinct[places] == wanted, readings.means(len(distinct))[places], np.nan)
