"""How well a measured property is predicted from each model's vectors, on samples that were held out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from compsieve.query.batches.measured import Learning, Measured, fit_library, predict_library
from compsieve.query.composition_keys import keys
from compsieve.query.scoring import Scoring
from compsieve.store.model.composition import Floats, Ints, Vectors, alphabetical
from compsieve.store.model.library import Library
from compsieve.store.model.method import Mode, Statistic
from compsieve.store.model.readings import Readings

FOLDS = 5
MOST_SAMPLES = 3000

_STATISTICS = (Statistic.MEAN, Statistic.STD, Statistic.MIN, Statistic.MAX)
_TREES = 100


class HeldOut(StrEnum):
    """What never stands on both sides of a split."""

    COMPOSITIONS = "compositions"
    SYSTEMS = "systems"
    """Sets of elements."""


class Regressor(StrEnum):
    PREDICT = "predict"
    """compsieve's own, which has the fractions and the elements' physical properties beside any model."""
    TREES = "trees"
    """Extremely randomised trees on the model's vectors alone, as in a user's own pipeline."""


@dataclass(frozen=True, eq=False)
class Split:
    """Measured samples in an order that owes nothing to their file's, each in one fold."""

    samples: Library
    values: Floats
    groups: Ints
    folds: Ints

    @property
    def group_count(self) -> int:
        return len(np.unique(self.groups))

    def tests(self) -> Iterator[Ints]:
        return (np.flatnonzero(self.folds == fold) for fold in np.unique(self.folds))

    def known(self, test: Ints) -> Floats:
        """The values, with NaN in place of those that are held out."""
        values = self.values.copy()
        values[test] = np.nan
        return values


@dataclass(frozen=True)
class Error:
    scoring: Scoring | None
    """None for the atomic fractions, with no model."""
    regressor: Regressor
    error: float
    """The mean absolute error."""
    error_of_median: float
    """That of guessing the median of the other folds."""
    as_good_as_best: bool
    """Whether it is within two standard errors of the best under the same regressor."""


def split(library: Library, metric: str, held_out: HeldOut) -> Split:
    """Folds of nearly equal size. Of a long list, a fair sample of `MOST_SAMPLES` is taken."""
    values = library.values(metric)
    hashes = keys(library.elements, library.fractions)
    order = np.lexsort((values, hashes))
    order = order[np.isfinite(values[order])][:MOST_SAMPLES]
    fractions = library.fractions[order]
    labels = keys(library.elements, np.sign(fractions)) if held_out is HeldOut.SYSTEMS else hashes[order]
    _, groups, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    fold_of_group = np.zeros(len(sizes), np.int64)
    fold_sizes = np.zeros(FOLDS)
    for group in np.argsort(-sizes, kind="stable"):  # the largest first, each into the emptiest fold
        fold_of_group[group] = fold_sizes.argmin()
        fold_sizes[fold_of_group[group]] += sizes[group]
    columns = {header: column.take(order) for header, column in library.columns.items()}
    samples = Library(library.name, library.elements, fractions, np.arange(1, len(order) + 1), columns)
    return Split(samples, values[order], groups, fold_of_group[groups])


def predictions(folded: Split, scoring: Scoring | None, regressor: Regressor) -> Floats:
    """Each sample's value as predicted from the other folds."""
    predicted = np.empty(len(folded.values))
    features = _features(folded.samples, scoring) if regressor is Regressor.TREES else None
    for test in folded.tests():
        if features is not None:
            predicted[test] = _by_trees(features, folded.known(test), test)
        elif scoring is not None:
            learning = Learning([Measured(folded.samples, Readings.of_column(folded.known(test)))])
            surrogate = fit_library(folded.samples, scoring, learning)
            predicted[test] = predict_library(surrogate, folded.samples.take(test)).predicted
    return predicted


def errors(folded: Split, regressor: Regressor, predicted: Sequence[tuple[Scoring | None, Floats]]) -> list[Error]:
    """The errors of one regressor's predictions under each model, least first."""
    medians = np.empty(len(folded.values))
    for test in folded.tests():
        medians[test] = np.nanmedian(folded.known(test))
    baseline = float(np.abs(medians - folded.values).mean())
    misses = [(scoring, np.abs(values - folded.values)) for scoring, values in predicted]
    misses.sort(key=lambda pair: pair[1].mean())
    _, least_misses = misses[0]
    return [
        Error(scoring, regressor, float(own.mean()), baseline, _within_noise(own - least_misses, folded.groups))
        for scoring, own in misses
    ]


def _within_noise(gaps: Floats, groups: Ints) -> bool:
    """Whether the mean gap is within two standard errors of zero. A group's samples err together, and count as one."""
    by_group = np.bincount(groups, gaps - gaps.mean())
    standard_error = np.sqrt(np.sum(by_group**2) * len(by_group) / (len(by_group) - 1)) / len(gaps)
    return bool(gaps.mean() <= 2 * standard_error)


def _features(samples: Library, scoring: Scoring | None) -> Vectors:
    from compsieve.indexer.features import Featuriser, Pooled
    from compsieve.store.model.mixtures import Mixtures

    if scoring is None:
        return samples.fractions[:, alphabetical(samples.elements)].astype(np.float32)
    if scoring.mode is Mode.PROMPT:
        return scoring.composition_vectors(samples)
    scoring.model.cache_elements(samples.elements)
    return Featuriser([Pooled.of(scoring.model, samples.elements, _STATISTICS)]).vectors(Mixtures.of(samples))


def _by_trees(features: Vectors, known: Floats, test: Ints) -> Floats:
    from sklearn.ensemble import ExtraTreesRegressor

    is_known = np.isfinite(known)
    varies = np.ptp(features, axis=0) > 0
    # Trees take a feature that spans less than 1e-7 for constant, and a value likewise, so units must not reach them.
    columns = features[:, varies] / np.ptp(features[:, varies], axis=0)
    unit = np.ptp(known[is_known]) or 1
    trees = ExtraTreesRegressor(_TREES, max_features=min(columns.shape[1], 30), random_state=0)
    trees.fit(columns[is_known], known[is_known] / unit)
    by_tree = [tree.predict(columns[test]) for tree in trees.estimators_]
    return unit * np.median(by_tree, axis=0)  # which suits an absolute error, where their mean would chase outliers
