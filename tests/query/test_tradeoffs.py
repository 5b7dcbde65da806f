import moocore
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from compsieve.query.batches.expected_best import best_batch
from compsieve.query.tradeoffs.hypervolume import directions, is_beaten, on_front, volumes_along
from compsieve.store.model.prices import price_of

SEEDS = st.integers(0, 2**32)


def hypervolume(points):
    return moocore.hypervolume(np.maximum(points, 0), ref=np.zeros(points.shape[1]), maximise=True)


@given(SEEDS, st.integers(2, 4), st.integers(1, 40))
def test_the_mean_reach_is_the_hypervolume_of_moocore(seed, objectives, count):
    points = np.random.default_rng(seed).uniform(0.1, 1.2, (count, objectives))
    points[1::3, 0] -= 0.5  # some lie behind the reference point
    estimate = volumes_along(points, directions(objectives, 4096)).max(axis=1).mean()
    assert estimate == pytest.approx(hypervolume(points), rel=0.03)


@given(SEEDS, st.integers(2, 4), st.integers(1, 60))
def test_the_front_is_that_of_moocore_with_ties_kept(seed, objectives, count):
    points = np.random.default_rng(seed).integers(0, 5, (count, objectives)).astype(float)
    front = on_front(points)
    assert np.array_equal(front, moocore.is_nondominated(points, maximise=True, keep_weakly=True))
    assert is_beaten(points, points[front]).all()
    assert not is_beaten(points[front] + 0.1, points[front]).any()


@pytest.mark.parametrize("objectives", [2, 3, 4])
def test_with_no_uncertainty_a_pick_adds_as_much_volume_as_any_could(objectives):
    front, candidates = np.split(np.random.default_rng(objectives).uniform(0.1, 1, (60, objectives)), [10])
    along = directions(objectives, 4096)
    (pick,) = best_batch(volumes_along(candidates, along), 1, volumes_along(front, along).max(axis=1))
    gains = np.array([hypervolume(np.vstack([front, point])) for point in candidates]) - hypervolume(front)
    assert gains[pick] > 0.97 * gains.max() > 0


def test_a_price_goes_by_mass_and_needs_every_element_that_is_present():
    fractions = np.array([[0.5, 0.5, 0], [1, 0, 0], [0.9, 0, 0.1]])
    prices = price_of({"Au": 100, "Li": 0}, ("Au", "Li", "Pt"), fractions)
    np.testing.assert_allclose(prices, [100 * 196.97 / (196.97 + 6.94), 100, np.nan], rtol=1e-4)
