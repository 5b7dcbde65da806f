"""A composition's nearest samples in a model's vector space, by exact search."""

from dataclasses import replace
from itertools import compress

import numpy as np

from compsieve.indexer.embedder import Model
from compsieve.store.model.composition import Floats, Ints, Mask, Vectors
from compsieve.store.model.library import Library
from compsieve.store.model.method import Mode

from .scoring import Scoring
from .similarity import unit

_BLOCK = 4096
_ROUGHNESS = 1e-9  # far more than the rounding of float64


def highest(scores: Floats, count: int) -> Ints:
    """The positions of the `count` highest scores, highest first. Of equal scores, the earlier wins."""
    cut = len(scores) - min(count, len(scores))
    contenders = np.flatnonzero(scores >= np.partition(scores, cut)[cut])
    return contenders[np.argsort(-scores[contenders], kind="stable")[:count]]


def difference(one: dict[str, float], other: dict[str, float]) -> float:
    """The at.% of atoms that would have to be replaced to turn one composition into the other."""
    return 50 * sum(abs(one.get(element, 0) - other.get(element, 0)) for element in sorted({*one, *other}))


def nearest(library: Library, among: Mask, scoring: Scoring, target: Vectors, count: int) -> tuple[Library, Floats]:
    """The `count` samples under the mask that are nearest to a unit vector, and their cosines, highest first.

    The model must know every element of those samples.
    """
    positions = np.flatnonzero(among)
    if scoring.mode is Mode.ELEMENTS and len(positions) > count:
        rough = _rough_cosines(library, scoring.model, target)[positions]
        last_place = rough[highest(rough, count)[-1]]
        positions = positions[rough >= last_place - _ROUGHNESS]
    shortlist = library.take(positions)
    is_present = shortlist.fractions.sum(axis=0) > 0
    elements = tuple(compress(library.elements, is_present))
    shortlist = replace(shortlist, elements=elements, fractions=shortlist.fractions[:, is_present])
    scores = scoring.cosines_to(shortlist, target[None])[:, 0]
    best = highest(scores, count)
    return library.take(positions[best]), scores[best]


def _rough_cosines(library: Library, model: Model, target: Vectors) -> Floats:
    """Every sample's cosine by BLAS, which is many times quicker than the exact sums but rounds as it likes."""
    unknown = model.unknown_elements(library.elements)
    is_known = ~np.isin(library.elements, unknown)
    vectors = np.zeros((len(library.elements), len(target)))
    vectors[is_known] = model.element_vectors(list(compress(library.elements, is_known)))
    gram = vectors @ vectors.T
    projections = vectors @ unit(target[None])[0]
    scores = np.empty(len(library))
    for start in range(0, len(library), _BLOCK):
        x = library.fractions[start : start + _BLOCK].T
        squared_lengths = np.einsum("es,es->s", gram @ x, x)
        scores[start : start + _BLOCK] = projections @ x / np.sqrt(np.maximum(squared_lengths, 1e-300))
    return scores
