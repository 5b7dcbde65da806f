import numpy as np
import pytest
from made_up_libraries import CONCEPTS, candidates_at, grid, reordered, wafer

from compsieve.query.batches.confidence import confidence, jittered, share_kept
from compsieve.query.batches.first_batch import choose
from compsieve.query.batches.front_confidence import front_confidence
from compsieve.query.fronts.dual import dual_front
from compsieve.query.similarity import cosines


def front(candidates):
    given = candidates.vectors
    vectors = given(np.arange(len(candidates))) if callable(given) else candidates.fractions @ given
    return np.flatnonzero(dual_front(cosines(vectors, CONCEPTS)))


def on_front_confidence(candidates, picks):
    return front_confidence(candidates, picks, CONCEPTS)


def first_batch(candidates):
    return choose(candidates, 8).positions


METHODS = pytest.mark.parametrize(("select", "rate"), [(first_batch, confidence), (front, on_front_confidence)])


def test_corners_are_certain_and_interchangeable_picks_are_not():
    fractions = grid(3, 5)
    picks = choose(candidates_at(fractions), 10).positions
    shares, pure = confidence(candidates_at(fractions), picks), fractions[picks].max(axis=1) == 1
    assert shares[pure].tolist() == [1, 1, 1]
    assert 0.1 < shares[~pure].mean() < 0.8


@METHODS
@pytest.mark.parametrize("prompt", [False, True])
def test_shares_differ_between_picks_and_not_between_orders_of_rows(select, rate, prompt):
    candidates = candidates_at(wafer(), prompt)
    rows = np.random.default_rng(0).permutation(len(candidates))
    picks = select(candidates)
    shares = rate(candidates, picks)
    assert 0 <= shares.min() < shares.max() <= 1
    assert rate(reordered(candidates, rows, [3, 1, 0, 2]), np.argsort(rows)[picks]).tolist() == shares.tolist()


@METHODS
def test_a_library_of_one_composition_is_certain(select, rate):
    candidates = candidates_at(np.tile([0.2, 0.8], (8, 1)))
    assert rate(candidates, select(candidates)).tolist() == [1] * 8


def test_samples_on_the_front_stay_there_more_often_than_others_arrive():
    candidates = candidates_at(grid(4, 10))
    on_front = np.isin(np.arange(len(candidates)), front(candidates))
    shares = on_front_confidence(candidates, np.arange(len(candidates)))
    assert shares[on_front].mean() > 3 * shares[~on_front].mean()


@pytest.mark.parametrize(
    ("library", "twins"), [(wafer(), 2), (grid(2, 1), 2), (grid(2, 5), 4), (grid(2, 10), 5), (grid(2, 25), 2)]
)
def test_the_same_means_within_two_atomic_percent_or_one_step_of_a_grid(library, twins):
    selections = [np.array([[0.5 + gap, 0.5 - gap]]) for gap in (0, 0.02, 0.021, 0.05, 0.1, 0.25)]
    assert share_kept(np.array([[0.5, 0.5]]), selections, library.round(6)).tolist() == [twins / 6]


def test_remeasuring_moves_by_about_one_atomic_percent_and_adds_no_element():
    moved = jittered(np.tile([0.3, 0.3, 0.4, 0], (1000, 1)), np.random.default_rng(0))
    assert moved.sum(axis=1) == pytest.approx(1)
    assert moved.std(axis=0) == pytest.approx([0.01, 0.01, 0.01, 0], rel=0.25)
