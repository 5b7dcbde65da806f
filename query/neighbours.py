"""A composition's nearest samples in a model's vector space, by exact search."""

import numpy as np

from ..store.composition import Floats, Ints, Vectors
from ..store.library import Library
from .scoring import Method, composition_vectors
from .similarity import cosines, mixed_cosines

_VECTORS_IN_MEMORY = 50_000


def sample_cosines(library: Library, method: Method, target: Vectors) -> Floats:
    """Each sample's cosine to one vector."""
    if method.mode == "elements":
        basis = method.model.element_vectors(library.elements)
        return mixed_cosines(library.elements, library.fractions, basis, target[None])[:, 0]
    blocks = np.array_split(np.arange(len(library)), len(library) // _VECTORS_IN_MEMORY + 1)
    return np.concatenate([cosines(composition_vectors(library.take(b), method), target[None])[:, 0] for b in blocks])


def highest(scores: Floats, count: int) -> Ints:
    """The positions of the `count` highest scores, highest first. Of equal scores, the earlier wins."""
    cut = len(scores) - min(count, len(scores))
    contenders = np.flatnonzero(scores >= np.partition(scores, cut)[cut])
    return contenders[np.argsort(-scores[contenders], kind="stable")[:count]]


def difference(one: dict[str, float], other: dict[str, float]) -> float:
    """The at.% of atoms that would have to be replaced to turn one composition into the other."""
    return 50 * sum(abs(one.get(element, 0) - other.get(element, 0)) for element in sorted({*one, *other}))
