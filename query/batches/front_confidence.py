"""How often a sample of the fronts stays on them when the compositions and the text model vary."""

from dataclasses import replace

import numpy as np

from compsieve.query.fronts.dual import dual_front
from compsieve.query.scoring import Scoring
from compsieve.query.similarity import cosines, gram_form
from compsieve.store.model.composition import Floats, Ints, Vectors
from compsieve.store.model.library import Library

from .candidates import Candidates, Space, shuffled
from .confidence import TRIALS, jittered, once_each, share_kept
from .pool import candidates_of, with_vectors
from .text_vectors import element_vectors

_RIVALS = 8192


def confidence_of_fronts(pool: Library, scoring: Scoring, positions: Ints) -> Floats:
    """How often each of these samples of the fronts stays selected. Fronts bar no sample."""
    candidates = replace(with_vectors(candidates_of(pool), pool, scoring), barred=None)
    return front_confidence(candidates, positions, scoring.concept_vectors())


def front_confidence(candidates: Candidates, picks: Ints, concepts: Vectors) -> Floats:
    """For each sample of the dual front, the share of trials whose front holds it or one like it."""
    distinct, _ = shuffled(candidates)
    space = Space.of(candidates, distinct)
    vectors = element_vectors(candidates, space, distinct)
    pool = once_each(candidates, np.append(picks, space.shortlist(candidates.fractions, distinct, _RIVALS)))
    compositions = space.compositions(candidates.fractions[pool])
    random = np.random.default_rng(4)
    scores = np.empty((TRIALS, len(pool), len(concepts)))
    for trial in range(TRIALS):
        # A bootstrap of the vectors' dimensions stands in for another model and other descriptors.
        weights = np.sqrt(random.exponential(size=concepts.shape[1]))
        scores[trial] = _similarities(jittered(compositions, random), vectors * weights, concepts * weights)
    if callable(candidates.vectors):
        # A moved composition has no prompt vector, so its score moves as much as the elements' mix does.
        scores += cosines(candidates.vectors(pool), concepts) - _similarities(compositions, vectors, concepts)
    trials = np.repeat(np.arange(TRIALS), len(pool))
    on_front = dual_front(scores.reshape(-1, 2), trials).reshape(TRIALS, -1) > 0
    fronts = [compositions[kept] for kept in on_front]
    return share_kept(space.compositions(candidates.fractions[picks]), fronts, space.sample)


def _similarities(compositions: Floats, vectors: Floats, concepts: Floats | Vectors) -> Floats:
    """`mixed_cosines` by matrix products, which is quicker and need not be the same to the last digit here."""
    gram, projections = gram_form(vectors, concepts)
    squared_lengths = np.sum(compositions @ gram * compositions, axis=1, keepdims=True)
    return compositions @ projections / np.sqrt(np.maximum(squared_lengths, np.finfo(np.float64).tiny))
