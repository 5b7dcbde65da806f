"""A composition's nearest samples in a model's vector space, by exact search."""

import numpy as np

from compsieve.store.model.composition import Floats, Ints


def highest(scores: Floats, count: int) -> Ints:
    """The positions of the `count` highest scores, highest first. Of equal scores, the earlier wins."""
    cut = len(scores) - min(count, len(scores))
    contenders = np.flatnonzero(scores >= np.partition(scores, cut)[cut])
    return contenders[np.argsort(-scores[contenders], kind="stable")[:count]]


def difference(one: dict[str, float], other: dict[str, float]) -> float:
    """The at.% of atoms that would have to be replaced to turn one composition into the other."""
    return 50 * sum(abs(one.get(element, 0) - other.get(element, 0)) for element in sorted({*one, *other}))
