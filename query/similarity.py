"""Cosine similarity of compositions to concepts, in float64.

No sum here goes through BLAS, whose rounding depends on a row's position in the matrix. Equal compositions
therefore get equal scores, to the last bit, wherever they stand and whatever is scored beside them.
"""

from collections.abc import Sequence

import numpy as np

from compsieve.store.model.composition import Floats, Vectors, alphabetical

_BLOCK = 16_384  # rows at a time, so that the working arrays stay in the processor's cache


def unit(vectors: Vectors | Floats) -> Floats:
    """Rows scaled to length one."""
    wide = np.ascontiguousarray(vectors, dtype=np.float64)
    return wide / np.sqrt(np.einsum("ij,ij->i", wide, wide))[:, None]


def cosines(vectors: Vectors | Floats, concepts: Vectors | Floats) -> Floats:
    """The cosine of each vector to each concept: vectors × concepts."""
    directions = unit(concepts)
    scores = np.empty((len(vectors), len(concepts)))
    for start in range(0, len(vectors), _BLOCK):
        scores[start : start + _BLOCK] = _dots(unit(vectors[start : start + _BLOCK]), directions)
    return scores


def gram_form(element_vectors: Vectors | Floats, concepts: Vectors | Floats) -> tuple[Floats, Floats]:
    """E Eᵀ (elements × elements) and E c (elements × concepts): all that scoring a mix needs."""
    basis = np.ascontiguousarray(element_vectors, dtype=np.float64)
    return _dots(basis, basis), _dots(basis, unit(concepts))


def mixed_cosines(
    elements: Sequence[str], fractions: Floats, element_vectors: Vectors, concepts: Vectors | Floats
) -> Floats:
    """The cosine of each mix Σ xᵢ·eᵢ to each concept, as x·(E c) / sqrt(xᵀ(E Eᵀ)x): samples × concepts."""
    order = alphabetical(elements)
    gram, projections = gram_form(element_vectors[order], concepts)
    scores = np.empty((len(concepts), len(fractions)))
    for start in range(0, len(fractions), _BLOCK):
        x = np.ascontiguousarray(fractions[start : start + _BLOCK].T[order])
        squared_length = sum(x[i] * _weighted_sum(gram[i], x) for i in range(len(x)))
        length = np.sqrt(squared_length)
        for concept, weights in enumerate(projections.T):
            scores[concept, start : start + _BLOCK] = _weighted_sum(weights, x) / length
    return scores.T


def _dots(left: Floats, right: Floats) -> Floats:
    dots = np.empty((len(left), len(right)))
    for place, vector in enumerate(right):
        dots[:, place] = np.einsum("ij,j->i", left, vector)
    return dots


def _weighted_sum(weights: Floats, rows: Floats) -> Floats:
    total = weights[0] * rows[0]
    for weight, row in zip(weights[1:], rows[1:], strict=True):
        total += weight * row
    return total
