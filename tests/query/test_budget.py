from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up_libraries import candidates_at, grid, reordered, rough_properties, wafer

from compsieve.api.results.refusals import worded_refusals
from compsieve.query.batches.expected_best import best_batch
from compsieve.query.batches.first_batch import choose
from compsieve.query.batches.twins import twins_among
from compsieve.store.errors import InputError


@settings(max_examples=25)
@given(st.lists(st.tuples(*[st.integers(0, 3)] * 3).filter(any), min_size=1, max_size=25), st.data())
def test_picks_exactly_the_budget_and_repeats_a_composition_last(amounts, data):
    fractions = np.array(amounts) / np.sum(amounts, axis=1, keepdims=True)
    budget = data.draw(st.integers(1, len(fractions)))
    picks = choose(candidates_at(fractions), budget)
    assert len(set(picks.positions)) == len(picks.positions) == len(picks.reasons) == budget
    first = min(budget, len(np.unique(fractions, axis=0)))
    assert len(np.unique(fractions[picks.positions[:first]], axis=0)) == first


@pytest.mark.parametrize("fractions", [wafer(), grid(4, 10), grid(4, 4)], ids=["wafer", "grid", "past the shortlist"])
def test_the_order_of_rows_and_columns_changes_nothing(fractions):
    candidates = candidates_at(fractions)
    rows = np.random.default_rng(0).permutation(len(fractions))
    picks, again = choose(candidates, 12), choose(reordered(candidates, rows, [2, 0, 3, 1]), 12)
    assert rows[again.positions].tolist() == picks.positions.tolist()
    assert again.reasons == picks.reasons


def test_an_absent_element_changes_nothing():
    wider = candidates_at(np.column_stack([wafer(), np.zeros(len(wafer()))]))
    assert choose(wider, 10).positions.tolist() == choose(candidates_at(wafer()), 10).positions.tolist()


@pytest.mark.parametrize("fractions", [wafer(), grid(3, 5), grid(5, 12.5)], ids=["wafer", "ternary", "quinary"])
def test_beats_nineteen_in_twenty_random_batches_on_rough_properties(fractions):
    properties, random = np.array(list(rough_properties(fractions, 200))), np.random.default_rng(0)

    def mean_best(picks):
        return properties[:, picks].max(axis=1).mean()

    by_chance = [mean_best(random.choice(len(fractions), 14, replace=False)) for _ in range(200)]
    assert mean_best(choose(candidates_at(fractions), 14).positions) > np.quantile(by_chance, 0.95)


def doping_series(host, count):
    """One composition with ever more of the fourth element, up to 0.2 at.% more."""
    series = np.array(host) + np.outer(np.linspace(0, 0.002, count), [0, 0, 0, 1])
    return series / series.sum(axis=1, keepdims=True)


def test_a_doping_series_gives_one_pick_and_none_if_one_of_it_is_pending():
    series = doping_series([0.52, 0.27, 0.18, 0.03], 60)
    candidates = candidates_at(np.vstack([series[1:], grid(4, 25)]))
    assert np.sum(choose(candidates, 8).positions < 59) == 1
    assert np.sum(choose(candidates, 8, series[:1]).positions < 59) == 0
    assert len(set(choose(candidates, 50).positions)) == 50, "twins fill a batch when nothing else is left"


def test_a_library_that_is_one_doping_series_has_few_twins():
    series = doping_series([0.52, 0.27, 0.18, 0.03], 30)
    assert twins_among(series, series).sum() == 30


def test_traces_of_different_elements_are_no_twins():
    supported = np.array([[0.99, 0.01, 0, 0], [0.99, 0, 0.01, 0], [0.989, 0, 0.011, 0]])
    assert twins_among(supported, grid(4, 10))[1].tolist() == [False, True, True]


def test_a_large_grid_keeps_its_corners_and_its_inside():
    fractions = grid(4, 2)
    picks = choose(candidates_at(fractions), 12)
    assert {reason.place.rich_in for reason in picks.reasons if reason.place.is_pure} == {"Ag", "Pd", "Pt", "Ru"}
    assert (fractions[picks.positions].min(axis=1) > 0.1).any()


def test_a_budget_past_the_shortlist_is_met():
    picks = choose(candidates_at(grid(4, 4)), 3000)
    assert len(set(picks.positions)) == len(picks.reasons) == 3000


def test_picks_keep_away_from_pending_compositions():
    fractions = grid(3, 5)
    corners = fractions[fractions.max(axis=1) == 1]
    assert fractions[choose(candidates_at(fractions), 4, corners).positions].max() < 0.8


@pytest.mark.parametrize("budget", [0, -1, 67])
def test_an_impossible_budget_is_refused(budget):
    with pytest.raises(InputError, match="between 1 and the 66 candidates"), worded_refusals():
        choose(candidates_at(grid(3, 10)), budget)


@given(st.integers(0, 2**32), st.integers(1, 5))
def test_a_batch_is_close_to_the_best_possible(seed, size):
    landscapes = np.random.default_rng(seed).normal(size=(200, 8)).astype(np.float32)

    def worth(batch):
        return np.maximum(landscapes[:, list(batch)].max(axis=1), 0).sum()

    batch = best_batch(landscapes, size, np.zeros(200, dtype=np.float32))
    assert len(set(batch)) == size
    assert worth(batch) >= 0.97 * max(map(worth, combinations(range(8), size)))
