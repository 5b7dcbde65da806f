import random
from collections import Counter

import numpy as np
import pytest
from gensim.models import Word2Vec
from hypothesis import given
from hypothesis import strategies as st

from compsieve.indexer.literature import skipgram
from compsieve.indexer.literature.training import aligned_mean, train
from compsieve.query.similarity import cosines
from compsieve.store.errors import InputError, LimitError

TOPICS = [
    ["Ag", "Cu", "Au", "conductivity", "metal", "wire", "current", "contact"],
    ["Hf", "Zr", "Ti", "dielectric", "insulator", "gate", "capacitor", "oxide"],
]


def corpus(size=600):
    draw = random.Random(0)
    return ["The " + " and ".join(draw.choices(TOPICS[number % 2], k=8)) + "." for number in range(size)]


def similarities(model):
    return cosines(model.encode(["Ag", "Cu", "Hf", "Zr"]), model.encode(["conductivity", "dielectric"]))


@pytest.mark.parametrize("runs", [None, 1, 2])
def test_elements_land_near_their_topic(runs):
    model = train(iter(corpus()), runs=runs)
    assert similarities(model).argmax(axis=1).tolist() == [0, 0, 1, 1]
    assert (model.vectors.shape, model.vectors.dtype) == ((16, 200), np.float32)
    assert (model.card["documents"], model.card["tokens"]) == (600, model.counts.sum())
    assert (np.diff(model.counts) <= 0).all()


def test_neither_seed_nor_order_moves_the_default():
    np.testing.assert_allclose(similarities(train(corpus())), similarities(train(corpus()[::-1], seed=1)), atol=2e-3)


def test_a_seed_reproduces_its_single_run():
    first, again, other = (train(corpus(50), runs=1, seed=seed) for seed in (0, 0, 1))
    np.testing.assert_array_equal(first.vectors, again.vectors)
    assert not np.array_equal(first.vectors, other.vectors)
    paper = {"sg": 1, "hs": 1, "vector_size": 200, "window": 5, "min_count": 1}
    assert paper.items() <= first.card["settings"].items()


def test_a_small_vocabulary_keeps_every_element():
    model = train([*corpus(50), "Rare ThO2 crystals"], vocabulary=2)
    assert set(model.words) == {*model.words[:2], "Ag", "Cu", "Au", "Hf", "Zr", "Ti", "Th", "O"}
    assert model.rare_elements()["Th"] == 1


def test_one_abstract_is_enough_for_usable_vectors():
    model = train(["Pt and Pd have high conductivity. TiO2 is a dielectric oxide."])
    assert cosines(model.encode(["Pt", "Ti"]), model.encode(["conductivity", "dielectric"])).argmax(1).tolist() == [
        0,
        1,
    ]


@pytest.mark.parametrize(
    ("documents", "options", "error"),
    [
        ([], {}, InputError),
        (["", "the of 12", "© 2020 Elsevier"], {}, InputError),
        (corpus(5), {"runs": 0}, InputError),
        (corpus(5), {"seed": -1}, InputError),
        (corpus(5), {"vocabulary": 10**9}, LimitError),
    ],
)
def test_bad_input(documents, options, error):
    with pytest.raises(error):
        train(documents, **options)


def test_alignment_undoes_a_rotation():
    draw = np.random.default_rng(0)
    run, rotation = draw.normal(size=(30, 5)), np.linalg.qr(draw.normal(size=(5, 5)))[0]
    np.testing.assert_allclose(aligned_mean([run, 3 * run @ rotation]), 2 * run, atol=1e-9)


@given(st.lists(st.lists(st.sampled_from("abcdef"), max_size=9), max_size=4), st.integers(0, 99))
def test_the_loss_is_skip_grams_negative_log_likelihood(more, seed):
    sentences = [list("abc"), *more]
    model = Word2Vec(sg=1, hs=1, negative=0, min_count=1, sample=0, vector_size=3)
    model.build_vocab_from_freq(Counter(word for sentence in sentences for word in sentence))
    size = len(model.wv)
    vectors = np.random.default_rng(seed).normal(size=(2 * size - 1, 3))
    visits, lean = skipgram.count_turns(sentences, model, np.arange(size))

    def pair_by_pair(vectors):
        total = 0.0
        for sentence in sentences:
            for at, word in enumerate(sentence):
                for other, neighbour in enumerate(sentence):
                    if 0 < abs(at - other) <= 5:
                        nodes = vectors[size + model.wv.get_vecattr(neighbour, "point")]
                        signs = (-1.0) ** model.wv.get_vecattr(neighbour, "code")
                        scores = signs * (nodes @ vectors[model.wv.get_index(word)])
                        total += (6 - abs(at - other)) / 5 * (np.logaddexp(0, -scores) - np.log(2)).sum()
        return total

    loss, gradient = skipgram.loss_and_gradient(vectors[:size], vectors[size:], visits, lean)
    step = 1e-6 * np.random.default_rng(0).normal(size=vectors.shape)
    assert loss == pytest.approx(pair_by_pair(vectors), abs=1e-3)
    slope = (pair_by_pair(vectors + step) - pair_by_pair(vectors - step)) / 2
    assert (gradient * step).sum() == pytest.approx(slope, abs=1e-9)
