"""The model of a metric over some candidates, with all that is known of them before any reading."""

import numpy as np

from compsieve.query.surrogate.features import Knowledge, Trend
from compsieve.query.surrogate.fitting import fit
from compsieve.query.surrogate.model import Merit, Surrogate
from compsieve.query.surrogate.observations import Observations
from compsieve.query.surrogate.scales import Limits, ScaleChoice
from compsieve.store.model.composition import Floats

from .candidates import Candidates, Space, shuffled
from .text_vectors import element_vectors

_LITERATURE = 0.4
"""The correlation with merit that is expected of its score, where it is at its most telling."""


def fit_candidates(
    candidates: Candidates,
    observations: Observations,
    merit: Merit | None = None,
    scale: ScaleChoice = ScaleChoice.AUTO,
    limits: Limits | None = None,
) -> Surrogate:
    """The model, from at least one reading.

    `merit` only says which way the literature points. Without it the readings alone find that out.

    Unlike a first batch, the model takes no hint from where the candidates crowd. Its readings would come from the
    crowds and confirm the hint, and later batches would not leave them.
    """
    distinct, _ = shuffled(candidates)
    space = Space.of(candidates, distinct, observations.samples.distinct().fractions)
    present_vectors = element_vectors(candidates, space, distinct)
    vectors = np.zeros((len(candidates.elements), present_vectors.shape[1]))
    vectors[space.columns] = present_vectors

    direction = 0 if merit is None else _direction(merit, observations.values)
    knowledge = Knowledge(vectors, _literature(candidates, direction))
    return fit(observations, candidates.samples, knowledge, scale, limits)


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
