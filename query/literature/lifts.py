"""Lifts of elements and of pairs of elements: their share of a topic's papers over their share of all papers."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from compsieve.indexer.literature.mentions.index import LiteratureIndex
from compsieve.store.model.composition import Floats, Ints

PRIOR_PAPERS = 1.0  # added to what is seen and to what is expected, so that few papers give a lift near 1


@dataclass(frozen=True, eq=False)
class PairMentions:
    """An entry for each paper and each ordered pair of its elements. An element also pairs with itself."""

    size: int
    cells: Ints
    """The pair's place in a flattened table of the index's elements × its elements."""
    papers: Ints
    counts: Floats
    """The geometric mean of the two elements' shares of the paper."""

    @classmethod
    def of(cls, index: LiteratureIndex) -> Self:
        mentions = index.elements
        by_paper = np.argsort(mentions.papers, kind="stable")
        papers = mentions.papers[by_paper].astype(np.int64)
        elements = mentions.rows[by_paper]
        roots = np.sqrt(mentions.shares()[by_paper])
        # Each mention is repeated as `first` once for each mention of its paper, which is then `second`.
        partners = np.bincount(papers)[papers]
        first = np.repeat(np.arange(len(papers)), partners)
        within_paper = np.arange(len(first)) - np.repeat(np.cumsum(partners) - partners, partners)
        second = np.searchsorted(papers, papers)[first] + within_paper
        size = len(mentions.names)
        return cls(size, elements[first] * size + elements[second], papers[first], roots[first] * roots[second])

    def table(self, weights: Floats) -> Floats:
        """Elements × elements: the sum of the counts, each times its paper's weight."""
        sums = np.bincount(self.cells, self.counts * weights[self.papers], self.size**2)
        return sums.reshape(self.size, self.size).astype(np.float64)


def log_lifts(seen: Floats, overall: Floats) -> Floats:
    """For the tables of a topic's counts and of all counts. The diagonal has the elements' own lifts."""
    expected = overall * np.trace(seen) / max(np.trace(overall), 1)
    return np.log((seen + PRIOR_PAPERS) / (expected + PRIOR_PAPERS))


def pair_scores(lifts: Floats, fractions: Floats) -> Floats:
    """The mean log lift over each composition's pairs.

    An element counts by the fourth root of its fraction: abstracts tell which elements go together, hardly how much.
    """
    weights = np.sqrt(np.sqrt(fractions))
    return np.einsum("ij,ij->i", weights @ lifts, weights) / weights.sum(axis=1) ** 2
