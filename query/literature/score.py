"""A signed score for any composition: how much more a topic's papers name what it is made of than other papers do."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Self

import numpy as np

from compsieve.indexer.encoders.element_tables.properties import element_properties
from compsieve.indexer.literature.mentions.index import LiteratureIndex
from compsieve.indexer.literature.mentions.topics import Topic, find_topic
from compsieve.store.model.composition import SYMBOLS, Floats, alphabetical

from .named import NamedFormulas
from .pairs import PairVotes, log_lifts, pair_scores
from .trend import Discriminant, ranked, statistics

VIEW_WEIGHTS = np.array([1.0, 0.2, 0.4])
"""Of the lifts of elements and pairs, the named formulas and the physical trend."""

_BLOCK = 4096  # compositions at a time
_KNOWN_ELEMENTS = SYMBOLS.index("Fm")


class _Background:
    """What all of an index's papers name, whatever the topic."""

    def __init__(self, index: LiteratureIndex) -> None:
        self.pair_votes = PairVotes.of(index)
        self.pairs = self.pair_votes.table(np.ones(len(index)))
        self.formula_shares = index.formulas.shares()
        self.formulas = np.bincount(index.formulas.rows, self.formula_shares, len(index.formulas.names))
        self.formula_roots = np.sqrt(index.formula_fractions)
        by_symbol = ranked(element_properties().standardised[:_KNOWN_ELEMENTS])
        self.properties = dict(zip(SYMBOLS, by_symbol, strict=False))
        properties = self.properties_of(index.elements.names)
        self.discriminant = Discriminant.of(statistics(index.formula_fractions, properties), self.formulas)

    def properties_of(self, elements: Sequence[str]) -> Floats:
        average = np.zeros_like(self.properties["H"])
        return np.array([self.properties.get(element, average) for element in elements]).reshape(-1, len(average))


_background = lru_cache(maxsize=2)(_Background)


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
        """For each row of atomic fractions, about the natural logarithm of a lift: above 0 is more than elsewhere."""
        return np.round(self.views(elements, fractions) @ VIEW_WEIGHTS, 5)

    def views(self, elements: Sequence[str], fractions: Floats) -> Floats:
        """Rows × the three parts of the score, in the order of `VIEW_WEIGHTS`."""
        order = alphabetical(elements)
        symbols = [elements[column] for column in order]
        # Elements × the index's elements, with 1 where they are the same. One that no paper names has no effect.
        same = np.array([[symbol == name for name in self.index.elements.names] for symbol in symbols], dtype=float)
        lifts = same @ self._pair_lifts @ same.T
        named = self._named.among(same)
        background = _background(self.index)
        properties = background.properties_of(symbols)
        offset = background.discriminant.centre @ self._direction
        views = np.empty((len(fractions), len(VIEW_WEIGHTS)))
        for start in range(0, len(fractions), _BLOCK):
            rows = slice(start, start + _BLOCK)
            block = fractions[rows][:, order]
            roots = np.sqrt(block)
            views[rows, 0] = pair_scores(lifts, roots)
            views[rows, 1] = named.scores(roots)
            views[rows, 2] = statistics(block, properties) @ self._direction - offset
        return views

    def evidence(self, elements: Sequence[str], fractions: Floats) -> Floats:
        """For each row, about how many of the topic's papers its score rests on: its elements' geometric mean."""
        logarithms = np.zeros(len(fractions))
        for column in alphabetical(elements):
            papers, _ = self.index.elements.of(elements[column])
            logarithms += fractions[:, column] * np.log1p(self.topic.on_topic[papers].sum())
        return np.expm1(logarithms)

    def resampled(self, random: np.random.Generator) -> Self:
        """The score that another corpus could have given: a Bayesian bootstrap of the topic's papers."""
        weights = self.topic.weights * random.exponential(size=len(self.index))
        return replace(self, topic=replace(self.topic, weights=weights))

    @cached_property
    def _pair_lifts(self) -> Floats:
        background = _background(self.index)
        return log_lifts(background.pair_votes.table(self.topic.weights), background.pairs)

    @cached_property
    def _formula_votes(self) -> Floats:
        formulas = self.index.formulas
        votes = _background(self.index).formula_shares * self.topic.weights[formulas.papers]
        return np.bincount(formulas.rows, votes, len(formulas.names))

    @cached_property
    def _named(self) -> NamedFormulas:
        background = _background(self.index)
        return NamedFormulas.of(background.formula_roots, self._formula_votes, background.formulas)

    @cached_property
    def _direction(self) -> Floats:
        return _background(self.index).discriminant.direction(self._formula_votes)
