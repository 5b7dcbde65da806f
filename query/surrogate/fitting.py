"""Fit the model: what the literature says + what related libraries showed + this library's readings."""

from dataclasses import replace

import numpy as np

from compsieve.store.model.composition import Floats

from .features import Knowledge, Trend
from .learning import Learned, Learner
from .model import Fitted, Surrogate
from .observations import OWN, Observations, Samples
from .scales import Limits, ScaleChoice

LIBRARY_SAMPLE = 1024
"""Samples that stand for a library in its means and spreads."""

_RELATED = 0.7  # the correlation that is expected of the other libraries together, since the user chose them
_NEW_LIBRARY_VARIANCE = 0.5  # of the level of a library without readings, in scores


def fit(
    observations: Observations,
    candidates: Samples,
    knowledge: Knowledge | None = None,
    scale: ScaleChoice = ScaleChoice.AUTO,
    limits: Limits | None = None,
) -> Surrogate:
    """The model of a metric, from at least one reading. The order of rows and columns changes nothing.

    `candidates` are the samples that will be asked about: they set the distances over which the property is expected
    to change. `limits` are those that the metric's unit implies, such as 0 and 100 for a share in percent.

    Each other library gets a model of its own, whose map is one more trend. So it has its own offset and scale, and
    the library's own readings decide how far it is followed. Until those differ, the other libraries speak alone.
    """
    knowledge = knowledge or Knowledge()
    present = candidates.fractions.any(axis=0) | observations.samples.fractions.any(axis=0)
    learner = Learner(present, knowledge, scale, limits)
    own = np.flatnonzero(observations.sources == OWN)
    library = candidates.distinct(LIBRARY_SAMPLE).followed_by(observations.samples.take(own)).distinct(LIBRARY_SAMPLE)
    if not np.ptp(observations.values):
        return Surrogate(observations, library, None, own[:0], None, {}, {}, None)

    others = _other_libraries(learner, observations)
    sources = {number: other.fitted for number, other in others.items()}
    literature = () if knowledge.literature is None else (knowledge.literature,)
    if len(own) and np.ptp(observations.values[own]):
        trends = (*literature, *knowledge.other_trends, *_as_trends(list(sources.values()), library))
        model = learner.learn(observations, own, library, trends)
    else:
        model = _from_others_alone(learner, observations, library, others)

    wild = np.unique(np.concatenate([model.wild, *(other.wild for other in others.values())]))
    own_map = model.fitted.scores(library)[0] if sources or literature else np.empty(0)
    relatedness = {number: _correlation(own_map, source.scores(library)[0]) for number, source in sources.items()}
    agreement = _correlation(own_map, literature[0].score(library)) if literature else None
    return Surrogate(observations, library, model.fitted, wild, model.validation, sources, relatedness, agreement)


def _other_libraries(learner: Learner, observations: Observations) -> dict[int, Learned]:
    """A model of each. One whose readings are all equal has nothing to tell."""
    models = {}
    for source in np.setdiff1d(observations.sources, OWN):
        rows = np.flatnonzero(observations.sources == source)
        if np.ptp(observations.values[rows]):
            library = observations.samples.take(rows).distinct(LIBRARY_SAMPLE)
            models[int(source)] = learner.learn(observations, rows, library, ())
    return models


def _as_trends(sources: list[Fitted], library: Samples) -> list[Trend]:
    """The sources' maps. They share the expected correlation by how much each knows of this library."""
    insights = np.array([source.insight(library) for source in sources])
    correlations = _RELATED * insights / max(insights.sum(), 1)
    return [Trend(source.centres, float(each)) for source, each in zip(sources, correlations, strict=True)]


def _from_others_alone(
    learner: Learner, observations: Observations, library: Samples, others: dict[int, Learned]
) -> Learned:
    """One model of all readings, in the unit of the other library that knows this one best.

    The rest are first brought to that one's scale, and to its level over this library.
    """
    values = observations.values.copy()
    closest = max(others.values(), key=lambda other: other.fitted.insight(library), default=None)
    for source, other in others.items():
        if closest is not None and other is not closest:
            rows = observations.sources == source
            shift = closest.fitted.centres(library).mean() - other.fitted.centres(library).mean()
            scores = np.clip(other.fitted.scale.scores(values[rows]) + shift, -6, 6)
            values[rows] = closest.fitted.scale.values(scores)
    if closest is not None and np.all(observations.sources == observations.sources[0]):
        model = closest
    else:
        everything = observations.samples.distinct(LIBRARY_SAMPLE)
        model = learner.learn(replace(observations, values=values), np.arange(len(values)), everything, ())
    regression = model.fitted.regression
    regression = replace(regression, unseen_variance=regression.unseen_variance + _NEW_LIBRARY_VARIANCE)
    fitted = replace(model.fitted, regression=regression)
    return Learned(fitted, model.wild[:0], (closest or model).validation)


def _correlation(first: Floats, second: Floats) -> float:
    """0 where either does not vary."""
    return float(np.corrcoef(first, second)[0, 1]) if min(np.ptp(first), np.ptp(second)) > 1e-9 else 0.0
