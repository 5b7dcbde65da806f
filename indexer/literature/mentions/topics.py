"""The papers on a topic, found by the phrase's words and by its vector together."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from compsieve.store.model.composition import Floats, Mask

from .index import LiteratureIndex, Mentions, pair_name, rarity
from .phrases import Word, words_of

_LEAST_PAPERS = 100  # a topic with fewer takes in the most similar others
_VECTOR_WEIGHT = 0.15  # of one standard deviation of similarity, where the words' match runs from 0 to 1


@dataclass(frozen=True, eq=False)
class Topic:
    """What a search found. Only papers that name an element count."""

    phrase: str
    unknown_words: tuple[str, ...]
    """Those that the corpus has in no form."""
    matches: int
    """The number of papers that have all of the known words."""
    weights: Floats
    """For each paper of the index, how far it counts as one on the topic, from 0 to 1."""
    confidence: float
    """How well the corpus knows the phrase, from 0 to 1."""


def find_topic(index: LiteratureIndex, phrase: str) -> Topic:
    """Weigh each paper by how well it matches the phrase."""
    words = words_of(index, phrase)
    known = [word for word in words if word.terms]
    unknown = tuple(word.written for word in words if not word.terms)
    if not known:
        return Topic(phrase, unknown, 0, np.zeros(len(index)), 0.0)
    eligible = np.bincount(index.elements.papers, minlength=len(index)) > 0
    word_counts = np.array([_counts(index, index.words, word.terms) for word in known])
    rarities = rarity(np.count_nonzero(word_counts, axis=1), len(index))
    match = np.average(word_counts / (word_counts + 1), axis=0, weights=rarities)
    complete = word_counts.all(axis=0) & eligible
    size = float(complete.sum())
    if len(known) > 1:
        pair_counts = np.array([_counts(index, index.pairs, _pairs(*pair)) for pair in pairwise(known)])
        match = (match + np.average(pair_counts / (pair_counts + 1), axis=0, weights=rarities[1:] + rarities[:-1])) / 2
        size = np.sqrt(size * max(1, np.sum(complete & pair_counts.any(axis=0))))
    relevance = match + _VECTOR_WEIGHT * _similarity(index, known, rarities)
    weights = _by_rank(relevance, eligible, max(size, _LEAST_PAPERS))
    matches = int(complete.sum())
    return Topic(phrase, unknown, matches, weights, matches / (matches + 10) * len(known) / len(words))


def _counts(index: LiteratureIndex, mentions: Mentions, names: Iterable[str]) -> Floats:
    """How often each paper mentions any of the names."""
    total = np.zeros(len(index))
    for name in names:
        papers, counts = mentions.of(name)
        total[papers] += counts
    return total


def _pairs(first: Word, second: Word) -> set[str]:
    return {pair_name(one, other) for one in first.terms for other in second.terms}


def _similarity(index: LiteratureIndex, words: list[Word], rarities: Floats) -> Floats:
    """The cosine between each paper's vector and the phrase's, in standard deviations over the papers."""
    directions = index.directions
    phrase = np.zeros(directions.unit_vectors.shape[1])
    for word, weight in zip(words, rarities, strict=True):
        rows = [directions.rows[term] for term in word.terms if term in directions.rows]
        phrase += weight * directions.unit_vectors[rows[:1]].sum(axis=0)
    rows = [directions.rows.get(name, -1) for name in index.words.names]
    by_word = np.append(directions.unit_vectors @ phrase, 0)[rows] * rarity(index.words.paper_counts, len(index))
    sums = np.bincount(index.words.papers, np.repeat(by_word, index.words.paper_counts), len(index))
    cosines = sums / np.maximum(index.vector_lengths, 1e-6)
    return (cosines - cosines.mean()) / max(cosines.std(), 1e-12)


def _by_rank(relevance: Floats, eligible: Mask, size: float) -> Floats:
    """Weights near 1 for the `size` most relevant papers, and falling quickly after them."""
    ordered = np.sort(-relevance[eligible])
    ranks = np.searchsorted(ordered, -relevance)
    return eligible / (1 + (ranks / size) ** 4)
