"""Two descriptors for a performance metric: the exact Pareto front of all word pairs, then one pair from it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from compsieve.query.similarity import cosines, unit
from compsieve.query.tradeoffs.hypervolume import on_front
from compsieve.store.model.composition import Floats, Ints, Vectors
from compsieve.store.model.method import PairRule

_RULES: dict[PairRule, Callable[..., Floats]] = {PairRule.MEAN: np.mean, PairRule.MIN: np.min, PairRule.MAX: np.max}
_BLOCK = 256  # words whose pairs are in memory at a time


@dataclass(frozen=True, eq=False)
class Pairs:
    """Word pairs with the three objectives."""

    words: Ints
    """Pairs × 2 positions in the vocabulary. The word that is nearer to the metric comes first."""
    low: Floats
    """The second word's similarity to the metric, to be minimised."""
    high: Floats
    """The first word's, to be maximised."""
    cosine: Floats
    """Between the two words, to be minimised."""

    def take(self, positions: Ints) -> "Pairs":
        return Pairs(self.words[positions], self.low[positions], self.high[positions], self.cosine[positions])


def measure(vectors: Vectors, metric: Vectors, words: Ints) -> Pairs:
    """The objectives of these pairs, in float64."""
    first, second = (unit(vectors[column]) for column in words.T)
    a, b = (cosines(vectors[column], metric[None])[:, 0] for column in words.T)
    ordered = np.where((a >= b)[:, None], words, words[:, ::-1])
    return Pairs(ordered, np.minimum(a, b), np.maximum(a, b), np.einsum("ij,ij->i", first, second))


def pair_front(vectors: Vectors, metric: Vectors) -> Pairs:
    """Every pair of different words that no other pair dominates. Equal pairs are all kept."""
    order = np.argsort(cosines(vectors, metric[None])[:, 0], kind="stable")
    directions = unit(vectors[order]).astype(np.float32)
    pairs = measure(vectors, metric, order[_contenders(directions)])
    costs = np.column_stack([pairs.cosine, pairs.low, -pairs.high])
    cheapest_first = np.lexsort(costs.T[::-1])
    return pairs.take(cheapest_first[on_front(-costs[cheapest_first])])


def ranked(front: Pairs, vectors: Vectors, anchor: Vectors, rule: PairRule) -> tuple[Pairs, Floats]:
    """The front with its scores, the chosen pair first. Of equal scores, the less alike pair wins."""
    to_anchor = cosines(vectors[front.words.ravel()], anchor[None]).reshape(-1, 2)
    scores = _RULES[rule](to_anchor, axis=1)
    order = np.lexsort([front.cosine, -scores])
    return front.take(order), scores[order]


def _contenders(directions: Vectors) -> Ints:
    """A few pairs (i, j), i < j, that include the front, given unit vectors in ascending similarity to the metric.

    In that order, (i, j) is dominated by any pair (i' ≤ i, j' ≥ j) with a smaller cosine: a running minimum over the
    table of cosines. The table is in float32, so a pair is dropped only if it loses by more than rounding explains.
    """
    count, dimension = directions.shape
    slack = (dimension + 4) * np.finfo(np.float32).eps
    lowest = np.full(count, 2, np.float32)  # at j, the smallest cosine of the earlier rows in any column from j on
    found = []
    for start in range(0, count - 1, _BLOCK):
        table = directions[start : start + _BLOCK] @ directions[start:].T
        table[np.tril_indices(len(table))] = np.inf
        least = table.min(axis=0)
        earlier = lowest[start:].copy()
        lowest[start:] = np.minimum(earlier, _from_right(least))
        columns = np.flatnonzero(least <= earlier + slack)
        table = table[:, columns]
        rivals = np.minimum(_from_right(np.minimum.accumulate(table)), earlier[columns])
        rows, kept = np.nonzero(table <= rivals + slack)
        found.append(np.column_stack([rows, columns[kept]]) + start)
    return np.concatenate(found)


def _from_right(values: Vectors) -> Vectors:
    """The running minimum along the last axis, from its end."""
    return np.minimum.accumulate(values[..., ::-1], axis=-1)[..., ::-1]
