from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from compsieve.indexer.encoders.word2vec.model import WordVectors
from compsieve.query.descriptors import pairs as descriptors
from compsieve.query.descriptors.pairs import measure, pair_front, ranked
from compsieve.query.descriptors.vocabulary import WordFilter


def brute_force(vectors, metric):
    pairs = measure(vectors, metric, np.array(list(combinations(range(len(vectors)), 2))))
    costs = np.column_stack([pairs.low, -pairs.high, pairs.cosine])
    beaten = [((costs <= own).all(axis=1) & (costs < own).any(axis=1)).any() for own in costs]
    return unordered(pairs.words[~np.array(beaten)])


def unordered(words):
    return sorted(map(sorted, words.tolist()))


@st.composite
def vocabularies(draw):
    """Ordinary vectors, ones with exact ties, and ones that differ by less than float32 can resolve in a cosine."""
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    shape = draw(st.integers(2, 30)) + 1, draw(st.sampled_from([2, 3, 8, 200]))
    kinds = {
        "ordinary": random.normal(size=shape),
        "tied": random.choice([-1, 1, 2], shape),
        "crowded": 1 + 3e-4 * random.normal(size=shape),
    }
    rows = kinds[draw(st.sampled_from(list(kinds)))].astype(np.float32)
    return rows[1:], rows[0]


@given(vocabularies(), st.sampled_from([1, 3, 7, 256]))
def test_the_front_equals_brute_force(vocabulary, block):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(descriptors, "_BLOCK", block)
        assert unordered(pair_front(*vocabulary).words) == brute_force(*vocabulary)


def test_the_objectives_are_the_papers():
    vectors = np.array([[0, 2], [3, 4], [-5, 0]], np.float32)
    pairs = measure(vectors, np.array([7, 0], np.float32), np.array([[0, 1], [0, 2]]))
    assert pairs.words.tolist() == [[1, 0], [0, 2]]
    assert np.allclose([pairs.high, pairs.low, pairs.cosine], [[0.6, 0], [0, -1], [0.8, 0]])


@pytest.mark.parametrize("rule", ["mean", "min", "max"])
def test_the_second_stage_ranks_by_the_anchor(rule):
    metric, anchor, *words = np.random.default_rng(0).normal(size=(80, 6)).astype(np.float32)
    vectors = np.array(words)
    front, scores = ranked(pair_front(vectors, metric), vectors, anchor, rule)
    to_anchor = vectors @ anchor / np.linalg.norm(vectors, axis=1) / np.linalg.norm(anchor)
    assert np.allclose(scores, getattr(np, rule)(to_anchor[front.words], axis=1), atol=1e-6)
    assert len(scores) > 3 and (np.diff(scores) <= 0).all()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"min_count": 50}, ["stable", "porous"]),
        ({}, ["stable", "porous", "rhombic"]),
        ({"min_count": 1, "max_words": 2, "avoid": ["Stable"]}, ["porous"]),
        ({"vocabulary": ["band gap", " Pt ", "", "band gap"]}, ["band gap", "Pt"]),
    ],
)
def test_the_filter_keeps_frequent_plain_words(options, words):
    known = ["the", "Pt", "stable", "TiO2", "XRD", "nm", "porous", "rhombic"]
    corpus = WordVectors(known, np.ones((8, 2), np.float32), np.array([900, 800, 700, 600, 500, 400, 50, 49]))
    assert WordFilter(**options).apply(corpus) == words


def test_the_filter_drops_verbs_adverbs_and_units():
    dropped = ["slowly", "indeed", "demonstrate", "remain", "passivize", "centimeter", "millivolts", "kcal", "rpm"]
    kept = ["anomaly", "strain", "size", "parameter", "hardness", "porous"]
    corpus = WordVectors(dropped + kept, np.ones((len(dropped + kept), 2), np.float32))
    assert WordFilter().apply(corpus) == kept
