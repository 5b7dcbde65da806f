"""The papers on a topic, found by the phrase's words and by its vector together.

A paper's weight is the likelihood of the phrase under it: a product over the phrase's words and their pairs, so that
a paper needs all of them, and the rare ones most. Its vector's similarity and its agreement in degree multiply that.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from compsieve.store.model.composition import Floats, Mask

from .index import LiteratureIndex, Mentions, idf, pair_name
from .phrases import Word, paper_count, words_of

_PAIR_WEIGHT = 0.5  # of a pair, where a word has 1
_VECTOR_WEIGHT = 0.5  # nats for each standard deviation of similarity
_MOST_SIMILAR = 4.0  # standard deviations, past which similarity adds nothing
_DEGREE_WEIGHT = 3.0  # nats for saying `high` where the phrase does, and against saying `low`

_RAREST = 0.002  # no word counts as rarer than this share of the papers, so that one missing word can be made up for
_FULL_WEIGHTS = 10  # the number of best papers that have weight 1
_LEAST_PAPERS = 60  # a topic whose weights sum to less is widened to the most similar other papers
_HALF_KNOWN = 10  # matching papers that give a confidence of one half
_NEAR_MATCH = 0.1  # what a paper that lacks one of three or more words adds to those


@dataclass(frozen=True, eq=False)
class Topic:
    """What a search found. Only papers that name an element count."""

    phrase: str
    unknown_words: tuple[str, ...]
    """Those that the corpus has in no form."""
    matches: int
    """The number of papers that have all of the known words."""
    weights: Floats
    """For each paper of the index, how much it counts in scores, from 0 to 1."""
    on_topic: Mask
    """The papers that are counted and shown as sources: those with the whole phrase, and those of high weight."""
    confidence: float
    """How well the corpus knows the phrase, from 0 to 1."""


def find_topic(index: LiteratureIndex, phrase: str) -> Topic:
    """Weigh each paper by how well it matches the phrase."""
    words = words_of(index, phrase)
    known = [word for word in words if any(paper_count(index, term) for term in word.terms)]
    unknown = tuple(word.written for word in words if word not in known)
    eligible = index.names_an_element
    weights = np.zeros(len(index))
    on_topic = np.zeros(len(index), dtype=np.bool_)
    if not known or not eligible.any():
        return Topic(phrase, unknown, 0, weights, on_topic, 0.0)

    word_counts, pair_counts = (counts[:, eligible] for counts in _mention_counts(index, known))
    agreement = _agreement(index, known)[eligible]
    idfs = idf(np.count_nonzero(word_counts, axis=1), int(eligible.sum()))
    similarity = _standardised(_cosines(index, known, idfs)[eligible])
    relevance = _log_likelihood(word_counts) + _PAIR_WEIGHT * _log_likelihood(pair_counts)
    relevance += _VECTOR_WEIGHT * np.minimum(similarity, _MOST_SIMILAR) + _DEGREE_WEIGHT * agreement

    missing = np.count_nonzero(word_counts == 0, axis=0)
    matches = int(np.sum(missing == 0))
    near_matches = np.sum(missing == 1) if len(known) > 2 else 0
    support = matches + _NEAR_MATCH * near_matches
    confidence = support / (support + _HALF_KNOWN) * (len(known) / len(words)) ** 2
    if confidence:
        weights[eligible] = _weights(relevance)
        has_the_phrase = (missing == 0) & (2 * np.count_nonzero(pair_counts, axis=0) >= len(pair_counts))
        is_close = (weights[eligible] >= 0.5) & (missing < len(known))
        on_topic[eligible] = (has_the_phrase | is_close) & (agreement >= 0)
    return Topic(phrase, unknown, matches, weights, on_topic, float(confidence))


def _mention_counts(index: LiteratureIndex, words: list[Word]) -> tuple[Floats, Floats]:
    """Words × papers, and pairs of neighbouring words × papers. A relative counts half, and `bandgap` for all three."""
    singles = np.array([_counts(index, index.words, [word.term, *word.terms]) / 2 for word in words])
    pairs = np.zeros((len(words) - 1, len(index)))
    for position, (first, second) in enumerate(pairwise(words)):
        joined = _counts(index, index.words, [first.term + second.term])
        singles[position : position + 2] += joined
        pairs[position] = _near(index, first.terms, second.terms) + joined
    return singles, pairs


def _agreement(index: LiteratureIndex, words: list[Word]) -> Floats:
    """For each paper, near 1 if it has the phrase's `high` or `low` at the same word, and near -1 for the opposite."""
    same = np.zeros(len(index))
    opposite = np.zeros(len(index))
    for position, word in enumerate(words):
        if word.degree is not None:
            terms = (*word.terms, "".join(each.term for each in words[position : position + 2]))
            same += _near(index, word.degree.value, terms)
            opposite += _near(index, word.degree.opposite.value, terms)
    return (same - opposite) / (same + opposite + 0.5)


def _near(index: LiteratureIndex, terms: tuple[str, ...], others: tuple[str, ...]) -> Floats:
    """How often each paper has one of the terms close to one of the others."""
    return _counts(index, index.pairs, {pair_name(term, other) for term in terms for other in others})


def _counts(index: LiteratureIndex, mentions: Mentions, names: Iterable[str]) -> Floats:
    """How often each paper mentions any of the names."""
    total = np.zeros(len(index))
    for name in names:
        papers, counts = mentions.of(name)
        total[papers] += counts
    return total


def _log_likelihood(counts: Floats) -> Floats:
    """Each paper's log likelihood of all the rows' terms.

    One mention gives half of what many give, and none gives half of the row's base rate.
    """
    base_rates = np.maximum(np.mean(counts > 0, axis=1, keepdims=True), _RAREST)
    return np.log((counts > 0) * (counts + 1) / (counts + 3) + base_rates / 2).sum(axis=0)


def _cosines(index: LiteratureIndex, words: list[Word], idfs: Floats) -> Floats:
    """The cosine of each paper's vector and the phrase's, up to a factor. No paper's vector is formed for it."""
    directions = index.directions
    phrase = np.zeros(directions.unit_vectors.shape[1], dtype=np.float32)
    for word, weight in zip(words, idfs, strict=True):
        terms = [term for term in word.terms if term in directions.rows]
        uses = np.array([index.names_an_element[index.words.of(term)[0]].sum() + 1 for term in terms])
        vector = uses @ directions.unit_vectors[[directions.rows[term] for term in terms]]
        phrase += weight * vector / max(np.linalg.norm(vector), 1e-12)
    similarities = np.append(directions.unit_vectors @ phrase, 0)[index.vector_rows]
    by_word = similarities * idf(index.words.paper_counts, len(index))
    sums = np.bincount(index.words.papers, np.repeat(by_word, index.words.paper_counts), len(index))
    return sums / np.maximum(index.vector_lengths, 1e-6)


def _standardised(values: Floats) -> Floats:
    return (values - values.mean()) / max(values.std(), 1e-12)


def _weights(relevance: Floats) -> Floats:
    """exp(relevance) on the scale of the best papers, flattened until the topic has enough of them."""
    best_count = min(_FULL_WEIGHTS, len(relevance) // 10 + 1)
    below_best = np.minimum(relevance - np.sort(relevance)[-best_count], 0)
    enough = min(_LEAST_PAPERS, len(relevance) / 20)
    while np.exp(below_best).sum() < enough:
        below_best *= 0.9
    return np.exp(below_best)
