"""A signed score for any composition: how much more a topic's papers name what it is made of than other papers do."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from compsieve.indexer.literature.mentions.index import LiteratureIndex
from compsieve.indexer.literature.mentions.topics import Topic, find_topic
from compsieve.store.model.composition import Floats, alphabetical

from .background import Background, background_of, properties_of, same_elements
from .formulas import NamedFormulas
from .lifts import log_lifts, pair_scores
from .trend import statistics

VIEW_WEIGHTS = np.array([1.0, 0.2, 0.3])
"""Of the lifts of elements and pairs, the named formulas and the physical trend."""

_RESAMPLES = 4
_BLOCK = 4096  # compositions at a time


@dataclass(frozen=True, eq=False)
class LiteratureScore:
    """What an index says about one phrase."""

    index: LiteratureIndex
    topic: Topic

    @classmethod
    def of(cls, index: LiteratureIndex, phrase: str) -> Self:
        return cls(index, find_topic(index, phrase))

    @property
    def confidence(self) -> float:
        """How well the corpus knows the phrase, from 0 (not at all: every score is 0) to 1."""
        return self.topic.confidence

    @cached_property
    def log_lifts(self) -> dict[str, float]:
        """For each element, the logarithm of its share of the topic's papers over its share of all."""
        return dict(zip(self.index.elements.names, np.diag(self._pair_lifts).tolist(), strict=True))

    def scores(self, elements: Sequence[str], fractions: Floats) -> Floats:
        """For each row of atomic fractions, about the natural logarithm of a lift: above 0 is more than elsewhere.

        It shrinks towards 0 with the confidence.
        """
        return np.round(self.confidence * self.views(elements, fractions) @ VIEW_WEIGHTS, 6) + 0.0  # no -0.0

    def views(self, elements: Sequence[str], fractions: Floats) -> Floats:
        """Rows × the three parts of the score, in the order of `VIEW_WEIGHTS`."""
        order = alphabetical(elements)
        symbols = [elements[column] for column in order]
        same = same_elements(symbols, self.index.elements.names)  # an element that no paper names has no lift
        lifts = same @ self._pair_lifts @ same.T
        named = self._named.among(same)
        properties = properties_of(symbols)
        offset = self._background.discriminant.centre @ self._direction
        views = np.empty((len(fractions), len(VIEW_WEIGHTS)))
        for start in range(0, len(fractions), _BLOCK):
            rows = slice(start, start + _BLOCK)
            block = fractions[rows][:, order]
            views[rows, 0] = pair_scores(lifts, block)
            views[rows, 1] = named.scores(np.sqrt(block))
            views[rows, 2] = statistics(block, properties) @ self._direction - offset
        return views

    def evidence(self, elements: Sequence[str], fractions: Floats) -> Floats:
        """For each row, about how many of the topic's papers its score rests on: its elements' geometric mean."""
        logarithms = np.zeros(len(fractions))
        for column in alphabetical(elements):
            papers, _ = self.index.elements.of(elements[column])
            logarithms += fractions[:, column] * np.log1p(self.topic.on_topic[papers].sum())
        return np.expm1(logarithms)

    @cached_property
    def resamples(self) -> list[Self]:
        """Scores that other corpora could have given: a Bayesian bootstrap of the topic's papers."""
        factors = np.random.default_rng(6).exponential(size=(_RESAMPLES, len(self.index)))
        return [replace(self, topic=replace(self.topic, weights=weights)) for weights in factors * self.topic.weights]

    @cached_property
    def _background(self) -> Background:
        fills_the_corpus = 2 * self.topic.on_topic.sum() > self.index.names_an_element.sum()
        return background_of(self.index, with_bundled=bool(fills_the_corpus))

    @cached_property
    def _pair_lifts(self) -> Floats:
        return log_lifts(self._background.pair_mentions.table(self.topic.weights), self._background.pairs)

    @cached_property
    def _formula_counts(self) -> Floats:
        formulas = self.index.formulas
        counts = self._background.formula_shares * self.topic.weights[formulas.papers]
        return np.bincount(formulas.rows, counts, len(formulas.names)).astype(np.float64)

    @cached_property
    def _named(self) -> NamedFormulas:
        return NamedFormulas.of(self._background.formula_roots, self._formula_counts, self._background.formulas)

    @cached_property
    def _direction(self) -> Floats:
        return self._background.discriminant.direction(self._formula_counts)
