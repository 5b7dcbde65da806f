"""Fit the model: what the literature says + what related libraries showed + this library's readings."""

import numpy as np

from compsieve.store.model.composition import Floats

from .consensus import Consensus
from .features import Knowledge, Trend
from .learning import Learned, Learner
from .model import Fitted, Surrogate
from .observations import OWN, Observations, Samples
from .scales import Limits, ScaleChoice

LIBRARY_SAMPLE = 1024
"""Samples that stand for a library in its means and spreads."""

_RELATED = 0.7  # the correlation that is expected of the other libraries together, since the user chose them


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
    present = candidates.fractions.sum(axis=0) + observations.samples.fractions.sum(axis=0) > 0
    learner = Learner(present, knowledge, scale, limits)
    own = np.flatnonzero(observations.sources == OWN)
    library = candidates.distinct(LIBRARY_SAMPLE).followed_by(observations.samples.take(own)).distinct(LIBRARY_SAMPLE)
    if not np.ptp(observations.values):
        return Surrogate(observations, library, None, own[:0], None, {}, {}, None)

    others = _other_libraries(learner, observations)
    sources = {number: other.fitted for number, other in others.items()}
    literature = () if knowledge.literature is None else (knowledge.literature,)
    insights = np.array([source.insight(library) for source in sources.values()])
    if len(own) and np.ptp(observations.values[own]):
        trends = (*literature, *_as_trends(list(sources.values()), insights))
        model = learner.learn(observations, own, library, trends)
    elif sources:
        validation = list(others.values())[insights.argmax()].validation
        model = Learned(Consensus.of(list(sources.values()), insights, library), own[:0], validation)
    else:  # no library has two different readings, so their levels are all there is to go by
        model = learner.learn(observations, np.arange(len(observations)), library, literature)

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


def _as_trends(sources: list[Fitted], insights: Floats) -> list[Trend]:
    """The sources' maps. They share the expected correlation by how much each can tell of this library."""
    weights = np.sqrt(insights)
    correlations = _RELATED * weights / max(weights.sum(), 1)
    return [Trend(source.centres, float(each)) for source, each in zip(sources, correlations, strict=True)]


def _correlation(first: Floats, second: Floats) -> float:
    """0 where either does not vary."""
    return float(np.corrcoef(first, second)[0, 1]) if min(np.ptp(first), np.ptp(second)) > 1e-9 else 0.0
