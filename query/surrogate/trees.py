"""Randomised trees, a second opinion on long lists, where a property jumps between families of compounds."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from compsieve.store.model.composition import Floats, Vectors

from .features import Points
from .process import Targets

FEWEST_SAMPLES = 100
_TREES, _FOLDS = 96, 8
_MOST_ROWS = 12_000  # that one tree is grown on


@dataclass(frozen=True, eq=False)
class Forest:
    """Each tree leaves out one fold of the targets, so that every target can be predicted without itself."""

    trees: list[Any]
    gaps: Floats
    """Of each target, from its prediction by the trees that left it out."""
    gap_variances: Floats

    @classmethod
    def fitted(cls, targets: Targets) -> Self:
        from sklearn.tree import ExtraTreeRegressor

        columns, folds = _columns(targets.points), np.arange(len(targets)) % _FOLDS
        random = np.random.default_rng(5)
        trees, predictions = [], np.empty((_TREES // _FOLDS, len(targets)))
        for seed in range(_TREES):
            turn, fold = divmod(seed, _FOLDS)
            rows = random.permutation(np.flatnonzero(folds != fold))[:_MOST_ROWS]
            tree = ExtraTreeRegressor(max_features=0.25, random_state=seed).fit(columns[rows], targets.scores[rows])
            predictions[turn, folds == fold] = tree.predict(columns[folds == fold])
            trees.append(tree)
        return cls(trees, targets.scores - np.median(predictions, axis=0), predictions.var(axis=0, ddof=1))

    def predict(self, points: Points) -> tuple[Floats, Floats]:
        """The median and variance over the trees. A mean would fall between two families, where nothing is."""
        columns = _columns(points)
        predictions = np.array([tree.predict(columns, check_input=False) for tree in self.trees])
        return np.median(predictions, axis=0), predictions.var(axis=0, ddof=1)


def _columns(points: Points) -> Vectors:
    return np.ascontiguousarray(points.columns(), dtype=np.float32)
