"""Fit the model: what the literature says + what related libraries showed + this library's readings."""

from dataclasses import dataclass, replace

import numpy as np

from compsieve.store.model.composition import Floats, Ints, Mask

from .features import Features, Knowledge, Trend
from .learning import Learned, learn
from .model import Fitted, Surrogate
from .observations import OWN, Bound, Observations, Replicates, Samples
from .prediction import Prediction, Validation
from .prior import SETTINGS, Prior, Settings
from .scales import Limits, ScaleChoice

_LIBRARY = 1024  # samples that stand for a library in its means and spreads
_RELATED = 0.6  # the correlation that is expected of the other libraries together, since the user chose them
_NEW_LIBRARY_VARIANCE = 0.5


def fit(
    observations: Observations,
    candidates: Samples,
    knowledge: Knowledge | None = None,
    scale: ScaleChoice = ScaleChoice.AUTO,
    limits: Limits | None = None,
    settings: Settings = SETTINGS,
) -> Surrogate:
    """The model of a metric, from at least one reading. The order of rows and columns changes nothing.

    `candidates` are the samples that will be asked about: they set the distances over which the property is expected
    to change. `limits` are those that the metric's unit implies, such as 0 and 100 for a share in percent.

    Each other library gets a model of its own, whose map is one more trend. So it has its own offset and scale, and
    the library's own readings decide how far it is followed. Until these differ, the other libraries are fitted as one.
    """
    knowledge = knowledge or Knowledge()
    present = candidates.fractions.any(axis=0) | observations.samples.fractions.any(axis=0)
    fitter = _Fitter(observations, present, knowledge, scale, limits, settings)
    own = np.flatnonzero(observations.sources == OWN)
    library = candidates.distinct(_LIBRARY).followed_by(observations.samples.take(own)).distinct(_LIBRARY)
    if not np.ptp(observations.values):
        return Surrogate(observations, library, None, own[:0], None, {}, None)

    sources = {}
    for source in np.setdiff1d(observations.sources, OWN):
        rows = np.flatnonzero(observations.sources == source)
        if np.ptp(observations.values[rows]):
            sources[int(source)] = fitter.fit(rows, observations.samples.take(rows).distinct(_LIBRARY), ())
    trends = {source: _as_trend(model.fitted, len(sources)) for source, model in sources.items()}
    literature = () if knowledge.literature is None else (knowledge.literature,)
    known = literature if knowledge.crowding is None else (*literature, knowledge.crowding)
    if len(own) and np.ptp(observations.values[own]):
        model = fitter.fit(own, library, (*known, *trends.values()))
    else:
        model = fitter.fit_together(library, literature)

    wild = np.unique(np.concatenate([model.wild, *(source.wild for source in sources.values())]))
    maps = [model.fitted.scores(library)[0] if trends or literature else np.empty(0)]
    relatedness = {source: _correlation(maps[0], trend.score(library)) for source, trend in trends.items()}
    agreement = _correlation(maps[0], literature[0].score(library)) if literature else None
    return Surrogate(observations, library, model.fitted, wild, model.validation, relatedness, agreement)


@dataclass(frozen=True, eq=False)
class _Model:
    fitted: Fitted
    wild: Ints
    validation: Validation | None


@dataclass(frozen=True, eq=False)
class _Fitter:
    observations: Observations
    present: Mask
    knowledge: Knowledge
    scale: ScaleChoice
    limits: Limits | None
    settings: Settings

    def fit(self, rows: Ints, library: Samples, trends: tuple[Trend, ...]) -> _Model:
        """The model of the readings at these positions, taken as one library."""
        readings = self.observations.take(rows)
        replicates = Replicates.of(readings.samples)
        features = Features.of(library, self.present, self.knowledge, trends)
        prior = Prior.of(features, features.locate(library), self.settings)
        learned = learn(readings, replicates, features.locate(replicates.samples), prior, self.scale, self.limits)
        fitted = Fitted(learned.scale, features, learned.regression)
        return _Model(fitted, rows[learned.wild], _validation(fitted, learned, readings, replicates, rows))

    def fit_together(self, library: Samples, trends: tuple[Trend, ...]) -> _Model:
        """One model of all readings, in which each library may differ as if by a process variable."""
        everything = np.arange(len(self.observations))
        model = self.fit(everything, library.followed_by(self.observations.samples).distinct(_LIBRARY), trends)
        regression = model.fitted.regression
        regression = replace(regression, unseen_variance=regression.unseen_variance + _NEW_LIBRARY_VARIANCE)
        return replace(model, fitted=replace(model.fitted, regression=regression))


def _as_trend(source: Fitted, sources: int) -> Trend:
    return Trend(lambda samples: source.scores(samples)[0], _RELATED / sources)


def _validation(
    fitted: Fitted, learned: Learned, readings: Observations, replicates: Replicates, rows: Ints
) -> Validation | None:
    doubtful = learned.wild | (readings.bounds != Bound.EXACT)
    judged = np.flatnonzero(replicates.means(doubtful.astype(np.float64)) < 0.5)
    if len(judged) < 3:
        return None
    gaps, units = learned.regression.left_out()
    interval = fitted.interval((learned.scores - gaps)[judged], units[judged])
    first_readings = np.unique(replicates.sample_of, return_index=True)[1]
    prediction = Prediction(*interval, extrapolates=np.zeros(len(judged), dtype=np.bool_))
    return Validation(rows[first_readings[judged]], replicates.medians(readings.values)[judged], prediction)


def _correlation(first: Floats, second: Floats) -> float:
    """0 where either does not vary."""
    return float(np.corrcoef(first, second)[0, 1]) if min(np.ptp(first), np.ptp(second)) > 1e-9 else 0.0
