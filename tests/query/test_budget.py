from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up_libraries import candidates_at, grid, reordered, smooth_properties, wafer

from compsieve.api.results.refusals import worded_refusals
from compsieve.query.batches.candidates import Candidates
from compsieve.query.batches.expected_best import best_batch
from compsieve.query.batches.first_batch import choose
from compsieve.query.evaluation.chance import chance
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


@pytest.mark.parametrize("prompt", [False, True])
@pytest.mark.parametrize("fractions", [wafer(), grid(4, 10), grid(4, 4)], ids=["wafer", "grid", "past the shortlist"])
def test_the_order_of_rows_and_columns_changes_nothing(fractions, prompt):
    candidates = candidates_at(fractions, prompt)
    rows = np.random.default_rng(0).permutation(len(fractions))
    picks, again = choose(candidates, 12), choose(reordered(candidates, rows, [2, 0, 3, 1]), 12)
    assert rows[again.positions].tolist() == picks.positions.tolist()
    assert again.reasons == picks.reasons


def test_an_absent_element_and_the_scale_of_the_vectors_change_nothing():
    plain = candidates_at(wafer())
    wider = candidates_at(np.column_stack([wafer(), np.zeros(len(plain))]))
    scaled = replace(plain, vectors=plain.vectors * 1024, concepts=plain.concepts / 64)
    assert choose(wider, 10).positions.tolist() == choose(plain, 10).positions.tolist()
    assert choose(scaled, 10).positions.tolist() == choose(plain, 10).positions.tolist()


def test_a_model_that_cannot_tell_elements_apart_still_gives_a_spread():
    fractions = grid(3, 10)
    same = np.ones((3, 4), dtype=np.float32)
    picks = choose(Candidates(("Ag", "Pd", "Pt"), fractions, same, same[:2]), 6)
    assert fractions[picks.positions].max(axis=0).tolist() == [1, 1, 1]


@pytest.mark.parametrize("fractions", [wafer(), grid(3, 5), grid(5, 12.5)], ids=["wafer", "ternary", "quinary"])
def test_beats_chance_on_smooth_properties(fractions):
    picks = choose(candidates_at(fractions), 14).positions
    found = [(1 - values[picks].max(), chance(values, 14)) for values in smooth_properties(fractions, 100)]
    error, by_chance = np.mean(found, axis=0)
    assert error < 0.4 * by_chance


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
