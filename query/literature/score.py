"""A signed score for any composition: how much more a topic's papers name what it is made of than other papers do."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from compsieve.indexer.literature.mentions.index import LiteratureIndex
from compsieve.indexer.literature.mentions.topics import Topic, find_topic
from compsieve.store.model.composition import Floats, alphabetical

_PRIOR_PAPERS = 1.0  # added to what is seen and to what is expected, so that few papers give a lift near 1


@dataclass(frozen=True, eq=False)
class LiteratureScore:
    """What an index says about one phrase."""

    index: LiteratureIndex
    topic: Topic
    log_lifts: dict[str, float]
    """For each element, the logarithm of its share of the topic's papers over its share of all."""
    element_papers: dict[str, float]
    """For each element, the topic's papers that name it."""

    @classmethod
    def of(cls, index: LiteratureIndex, phrase: str) -> Self:
        topic, elements = find_topic(index, phrase), index.elements
        emphasis = np.sqrt(elements.counts, dtype=np.float64)
        shares = emphasis / np.bincount(elements.papers, emphasis)[elements.papers]
        seen = np.bincount(elements.rows, shares * topic.weights[elements.papers], len(elements.names))
        overall = np.bincount(elements.rows, shares, len(elements.names))
        expected = overall * seen.sum() / max(overall.sum(), 1)
        log_lifts = np.log((seen + _PRIOR_PAPERS) / (expected + _PRIOR_PAPERS))
        papers = np.bincount(elements.rows, topic.weights[elements.papers], len(elements.names))
        by_element = [dict(zip(elements.names, values.tolist(), strict=True)) for values in (log_lifts, papers)]
        return cls(index, topic, *by_element)

    @property
    def confidence(self) -> float:
        """How well the corpus knows the phrase, from 0 (not at all: every score is 0) to 1."""
        return self.topic.confidence

    def scores(self, elements: Sequence[str], fractions: Floats) -> Floats:
        """For each row of atomic fractions, a natural logarithm of a lift: above 0 is more than elsewhere."""
        return _mixed(self.log_lifts, elements, fractions)

    def evidence(self, elements: Sequence[str], fractions: Floats) -> Floats:
        """For each row, about how many of the topic's papers its score rests on: its elements' geometric mean."""
        logarithms = {element: np.log1p(papers) for element, papers in self.element_papers.items()}
        return np.expm1(_mixed(logarithms, elements, fractions))


def _mixed(by_element: dict[str, float], elements: Sequence[str], fractions: Floats) -> Floats:
    total = np.zeros(len(fractions))
    for column in alphabetical(elements):
        total += fractions[:, column] * by_element.get(elements[column], 0.0)
    return total
