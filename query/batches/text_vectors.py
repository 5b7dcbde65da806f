"""The text model's view of a library's elements."""

import numpy as np

from compsieve.query.similarity import unit
from compsieve.store.model.composition import Floats, Ints

from .candidates import SAMPLE, Candidates, Space


def element_vectors(candidates: Candidates, space: Space, distinct: Ints) -> Floats:
    """A row for each of the space's elements. `distinct` are the shuffled positions that the space was made of."""
    if candidates.vectors is None:
        return np.eye(len(space.columns))
    if not callable(candidates.vectors):
        return candidates.vectors[space.columns].astype(np.float64)
    rows = distinct[:SAMPLE]
    return _element_effects(space.compositions(candidates.fractions[rows]), unit(candidates.vectors(rows)))


def _element_effects(compositions: Floats, vectors: Floats) -> Floats:
    """The element vectors whose mixes come closest to the prompts' vectors.

    The rest is the model's response to digits, which says nothing about a material and cannot be carried to a
    composition that has no prompt yet.
    """
    mean = vectors.mean(axis=0)
    return mean + np.linalg.lstsq(compositions, vectors - mean, rcond=1e-2)[0]
