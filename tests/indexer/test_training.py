import random
import sys
from collections import Counter

import numpy as np
import pytest
from gensim.models import Word2Vec
from hypothesis import given
from hypothesis import strategies as st

from compsieve.indexer.literature.training import skipgram
from compsieve.indexer.literature.training.train import aligned_mean, train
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


def test_a_few_abstracts_hardly_move_the_default():
    np.testing.assert_allclose(similarities(train(corpus())), similarities(train(corpus()[6:])), atol=0.02)


def test_words_beyond_the_contexts_land_near_their_topic(monkeypatch):
    monkeypatch.setattr(skipgram, "CONTEXTS", 1)
    model = train(corpus())
    assert model.card["settings"]["contexts"] <= 7
    assert similarities(model).argmax(axis=1).tolist() == [0, 0, 1, 1]


def test_rare_words_do_not_look_alike_for_being_rare():
    vectors = np.random.default_rng(0).normal(size=(300, 20))
    vectors[10:, 0] += 10
    freed = skipgram.without_drift(vectors, np.arange(10))
    np.testing.assert_array_equal(freed[:10], vectors[:10])
    assert abs(cosines(freed[10:], freed[10:]).mean()) < 0.02
    np.testing.assert_array_equal(skipgram.without_drift(vectors[:12], np.arange(10)), vectors[:12])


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
    ("documents", "options", "error", "cause"),
    [
        ([], {}, InputError, "too little"),
        (["", "the of 12", "© 2020 Elsevier"], {}, InputError, "too little"),
        (["Oxides conduct heat."], {}, InputError, "too little"),
        (corpus(5), {"runs": 0}, InputError, "runs.* at least 1"),
        (corpus(5), {"seed": -1}, InputError, "seed.* at least 0"),
        (corpus(5), {"vocabulary": 10**9}, LimitError, "vocabulary.* at most"),
    ],
)
def test_bad_input(documents, options, error, cause):
    with pytest.raises(error, match=cause):
        train(documents, **options)


def test_alignment_undoes_a_rotation():
    draw = np.random.default_rng(0)
    run, rotation = draw.normal(size=(30, 5)), np.linalg.qr(draw.normal(size=(5, 5)))[0]
    np.testing.assert_allclose(aligned_mean([run, 3 * run @ rotation]), 2 * run, atol=1e-9)


def test_frequent_words_are_thinned_as_gensim_thins_them():
    counts = {"a": 9000, "b": 990, "c": 10}
    model = Word2Vec(min_count=1, sample=0.01, vector_size=1)
    model.build_vocab_from_freq(counts)
    seen = skipgram.count_pairs([["a", "c"], ["b", "c"]], counts, np.arange(2), np.array([2]), window=5, sample=0.01)
    np.testing.assert_allclose(seen[:, 0], model.wv.expandos["sample_int"][:2] / 2**32, rtol=1e-5)


@given(st.lists(st.lists(st.sampled_from("abcdef"), max_size=9), max_size=4), st.integers(0, 99))
def test_the_loss_is_that_of_negative_sampling(more, seed):
    sentences = [list("abc"), *more]
    counts = Counter(word for sentence in sentences for word in sentence)
    rows, contexts = {word: row for row, word in enumerate(counts)}, np.array([0, 2])
    vectors = np.random.default_rng(seed).normal(size=(len(rows), 3))
    noise = np.array([0.25, 0.75])
    seen = skipgram.count_pairs(sentences, counts, np.arange(len(rows)), contexts, window=5, sample=1)

    def pair_by_pair(vectors):
        total = 0.0
        for sentence in sentences:
            for at, word in enumerate(sentence):
                for other, neighbour in enumerate(sentence):
                    if 0 < abs(at - other) <= 5 and rows[neighbour] in contexts:
                        scores = vectors @ vectors[rows[word]]
                        loss = np.logaddexp(0, -scores[rows[neighbour]]) + noise @ np.logaddexp(0, scores[contexts])
                        total += (6 - abs(at - other)) / 5 * (loss - 2 * np.log(2))
        return total

    loss, gradient = skipgram.loss_and_gradient(vectors, contexts, seen, np.outer(seen.sum(axis=1), noise))
    step = 1e-6 * np.random.default_rng(0).normal(size=vectors.shape)
    assert loss == pytest.approx(pair_by_pair(vectors), abs=1e-3)
    slope = (pair_by_pair(vectors + step) - pair_by_pair(vectors - step)) / 2
    assert (gradient * step).sum() == pytest.approx(slope, abs=1e-9)


def test_only_runs_need_gensim(monkeypatch):
    for module in ["gensim", *(name for name in sys.modules if name.startswith("gensim."))]:
        monkeypatch.setitem(sys.modules, module, None)
    documents = ["Platinum films conduct well. Oxide films insulate well. Gold wires conduct heat."] * 20
    assert train(documents).knows("platinum")
    with pytest.raises(InputError, match="runs= trains with gensim"):
        train(documents, runs=1)
