"""What all of an index's papers name, whatever the topic. A topic's papers are compared with this.

Counts are fractional: a paper is shared out among the elements or the formulas that it names.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from compsieve.indexer.encoders.element_tables.properties import element_properties
from compsieve.indexer.literature.mentions.index import LiteratureIndex, bundled_index
from compsieve.store.model.composition import SYMBOLS, Floats, Vectors

from .lifts import PairMentions
from .trend import Discriminant, ranked, statistics


@dataclass(frozen=True, eq=False)
class Background:
    pair_mentions: PairMentions
    pairs: Floats
    """Each pair's count in all papers: the index's elements × its elements."""
    formula_shares: Floats
    """What each of the index's mentions of a formula counts for."""
    formulas: Floats
    """Each formula's count in all papers."""
    formula_roots: Vectors
    """√fractions, formulas × elements."""
    discriminant: Discriminant


@lru_cache(maxsize=3)
def background_of(index: LiteratureIndex, *, with_bundled: bool) -> Background:
    """`with_bundled` adds the bundled corpus's papers, for a corpus that has too few besides the topic's."""
    pair_mentions = PairMentions.of(index)
    pairs = pair_mentions.table(np.ones(len(index)))
    shares = index.formulas.shares()
    formulas = np.bincount(index.formulas.rows, shares, len(index.formulas.names)).astype(np.float64)
    compared = _formula_statistics(index)
    counts = formulas
    if with_bundled:
        bundled = background_of(bundled_index(), with_bundled=False)
        same = same_elements(index.elements.names, bundled_index().elements.names)
        pairs = pairs + same @ bundled.pairs @ same.T
        compared = np.vstack([compared, _formula_statistics(bundled_index())])
        counts = np.append(counts, bundled.formulas)
    roots = np.sqrt(index.formula_fractions)
    return Background(pair_mentions, pairs, shares, formulas, roots, Discriminant.of(compared, counts))


def same_elements(rows: Sequence[str], columns: Sequence[str]) -> Floats:
    """A matrix with 1 where the row's element is the column's."""
    return np.equal.outer(np.array(rows, dtype=str), np.array(columns, dtype=str)).astype(np.float64)


def properties_of(elements: Sequence[str]) -> Floats:
    """Elements × physical properties, as standardised ranks. An element from fermium on is taken as average."""
    return same_elements(elements, SYMBOLS[: len(_ranked_properties())]) @ _ranked_properties()


@cache
def _ranked_properties() -> Floats:
    return ranked(element_properties().standardised[: SYMBOLS.index("Fm")])


def _formula_statistics(index: LiteratureIndex) -> Floats:
    return statistics(index.formula_fractions.astype(np.float64), properties_of(index.elements.names))
