"""The model of a metric over some candidates, with all that is known of them before any reading."""

import numpy as np

from compsieve.query.surrogate.features import Knowledge, Trend
from compsieve.query.surrogate.fitting import LIBRARY_SAMPLE, fit
from compsieve.query.surrogate.model import Merit, Surrogate
from compsieve.query.surrogate.observations import OWN, Observations
from compsieve.query.surrogate.scales import Limits, ScaleChoice
from compsieve.store.model.composition import Floats

from .candidates import Candidates, Space, shuffled
from .crowding import Crowding
from .text_vectors import element_vectors

_LITERATURE = 0.4
_CROWDING = 0.4
"""The correlations with merit that are expected of each, where it is at its most telling."""


def fit_candidates(
    candidates: Candidates,
    observations: Observations,
    merit: Merit | None = None,
    scale: ScaleChoice = ScaleChoice.AUTO,
    limits: Limits | None = None,
) -> Surrogate:
    """The model, from at least one reading.

    `merit` only says which way the literature and the crowding point. Without it the readings alone find that out.
    """
    samples = candidates.samples
    distinct, _ = shuffled(candidates)
    own = observations.samples.take(observations.sources == OWN)
    library = samples.take(distinct[:LIBRARY_SAMPLE]).followed_by(own).distinct(LIBRARY_SAMPLE)
    space = Space.of(candidates, distinct, observations.samples.distinct().fractions)
    present_vectors = element_vectors(candidates, space, distinct)
    vectors = np.zeros((len(candidates.elements), present_vectors.shape[1]))
    vectors[space.columns] = present_vectors

    direction = 0 if merit is None else _direction(merit, observations.values)
    crowding = Crowding.of(space.compositions(library.fractions)).for_purpose(candidates.literature, space.elements)
    by_crowding = Trend(
        lambda some: crowding.scores(space.compositions(some.fractions)), direction * _CROWDING * crowding.strength
    )
    knowledge = Knowledge(vectors, _literature(candidates, direction), (by_crowding,) if crowding.strength else ())
    return fit(observations, samples, knowledge, scale, limits)


def _literature(candidates: Candidates, direction: float) -> Trend | None:
    literature = candidates.literature
    if literature is None or not literature.confidence:
        return None
    expected = direction * _LITERATURE * literature.confidence
    return Trend(lambda samples: literature.scores(samples.elements, samples.fractions), expected)


def _direction(merit: Merit, values: Floats) -> float:
    """1 where higher readings are better, −1 where lower ones are, and in between for a goal that lies among them."""
    steps = np.diff(merit(np.unique(values)))
    return float(steps.sum() / np.abs(steps).sum()) if steps.any() else 0.0
