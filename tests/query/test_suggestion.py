import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up_libraries import candidates_at, grid, reordered, rough_properties, wafer

from compsieve.api.results.refusals import worded_refusals
from compsieve.query.batches import next_batch
from compsieve.query.batches.chances import CALIBRATION
from compsieve.query.batches.first_batch import choose
from compsieve.query.evaluation.chance import chance
from compsieve.query.surrogate.observations import Observations, Samples
from compsieve.store.errors import InputError
from compsieve.store.model.objective import Goal

GRID = grid(3, 5)
CANDIDATES = candidates_at(GRID)
OPTIMUM = np.array([0.5, 0.3, 0.2])
MEASURED = np.random.default_rng(0).dirichlet(np.ones(3), 30)  # as from another library


def suggest(candidates, fractions, values, goal, batch, pending=None):
    observations = Observations.of(Samples(candidates.elements, fractions), values)
    pending = None if pending is None else Samples(candidates.elements, pending)
    return next_batch.suggest(candidates, observations, goal.merit, batch, pending).picks


def dome(fractions):
    return 5 - 4 * np.sum((fractions - OPTIMUM) ** 2, axis=1)


def test_without_measurements_it_is_the_first_screen():
    found = suggest(CANDIDATES, GRID[:0], np.empty(0), Goal.MAX, 7)
    assert found.positions.tolist() == choose(CANDIDATES, 7).positions.tolist()
    assert found.predicted is None


@pytest.mark.parametrize(("goal", "sign"), [(Goal.MAX, 1), (Goal.MIN, -1), (Goal.MAX_ABS, 1), (Goal.MAX_ABS, -1)])
def test_finds_and_predicts_an_optimum_in_the_metrics_units(goal, sign):
    found = suggest(CANDIDATES, MEASURED, sign * 1000 * dome(MEASURED), goal, 3)
    assert np.abs(GRID[found.positions[0]] - OPTIMUM).max() < 0.051
    truth = sign * 1000 * dome(GRID[found.positions])
    assert found.predicted[0] == pytest.approx(truth[0], rel=0.01)
    assert 0 < found.uncertainty[0] < 100
    # Later picks may explore far from any measurement.
    assert (np.abs(found.predicted - truth) < 3 * found.uncertainty).all()


@pytest.fixture(scope="module", params=[wafer(), grid(4, 10)], ids=["wafer", "grid"])
def campaigns(request):
    """Rounds of 8, 5 and 5 picks on 24 rough properties, with a row for each pick that the model made."""
    fractions, random = request.param, np.random.default_rng(0)
    candidates, rows = candidates_at(fractions), []
    first = choose(candidates, 8).positions
    for number, truth in enumerate(rough_properties(fractions, 24)):
        values, picks = truth + random.normal(0, 0.02, len(truth)), first
        for _ in range(2):
            more = suggest(candidates, fractions[picks], values[picks], Goal.MAX, 5)
            best, readings = values[picks].max(), values[more.positions]
            picks = np.append(picks, more.positions)
            row = {"property": number, "shortfall": 1 - truth[picks].max(), "by_chance": chance(truth, len(picks))}
            row |= {"surprise": np.abs(readings - more.predicted) / more.uncertainty, "wins": readings > best}
            rows.append(pd.DataFrame(row | {"chance": [reason.chance for reason in more.reasons]}))
    return pd.concat(rows)


def test_three_rounds_beat_chance_on_rough_properties(campaigns):
    """Of 200 sets of random campaigns, under one in a hundred reached 0.6."""
    ends = campaigns.groupby("property").last()
    assert ends.shortfall.mean() < 0.6 * ends.by_chance.mean()


def test_the_picks_uncertainties_are_neither_too_narrow_nor_too_wide(campaigns):
    """A normal error is within one uncertainty in 68% of cases, and within two in 95%. Twice the width gives 95%."""
    assert 0.6 < np.mean(campaigns.surprise < 1) < 0.87
    assert np.mean(campaigns.surprise < 2) > 0.9


def test_the_likelier_half_of_the_picks_win_at_least_as_often_as_stated(campaigns):
    """Chances are calibrated on measured libraries, whose best is harder to beat than that of these shapes."""
    likelier = campaigns[campaigns.chance > campaigns.chance.median()]
    assert 0.9 < likelier.wins.mean() / likelier.chance.mean() < 2


def test_the_uncertainty_comes_down_to_the_noise_of_the_readings():
    random = np.random.default_rng(0)
    measured = random.dirichlet(np.ones(3), 60)
    found = suggest(CANDIDATES, measured, dome(measured) + random.normal(0, 0.1, 60), Goal.MAX, 3)
    assert found.uncertainty == pytest.approx(0.125, abs=0.025), "the noise, and a little for the unknown property"


def test_never_repeats_a_measured_or_pending_composition():
    small = grid(3, 20)
    twice = np.vstack([small, small])
    given = candidates_at(twice), small[:10] + 1e-12, dome(small[:10]), Goal.MAX
    found = suggest(*given, 6, small[10:15])
    assert sorted(found.positions % len(small)) == list(range(15, 21))
    with pytest.raises(InputError, match="between 1 and the 12 candidates"), worded_refusals():
        suggest(*given, 13, small[10:15])
    with pytest.raises(InputError, match="no candidate is left"), worded_refusals():
        suggest(*given, 1, small[10:])


def test_pending_samples_move_the_batch_elsewhere():
    fine = grid(3, 1)
    given = candidates_at(fine), MEASURED[:6], dome(MEASURED[:6]), Goal.MAX, 1
    first = fine[suggest(*given).positions]
    assert np.abs(fine[suggest(*given, first).positions] - first).max() > 0.05


@pytest.mark.parametrize("prompt", [False, True])
def test_the_order_of_rows_columns_and_measurements_changes_nothing(prompt):
    candidates, random = candidates_at(GRID, prompt), np.random.default_rng(0)
    measured = np.vstack([MEASURED[:8]] * 3)
    values = dome(measured) + random.normal(0, 0.1, 24)
    rows, order, columns = random.permutation(len(GRID)), random.permutation(24), [1, 2, 0]
    found = suggest(candidates, measured, values, Goal.MAX, 5)
    again = suggest(reordered(candidates, rows, columns), measured[order][:, columns], values[order], Goal.MAX, 5)
    assert rows[again.positions].tolist() == found.positions.tolist()
    assert again.predicted.tolist() == found.predicted.tolist()


def test_replicates_that_agree_count_once_and_those_that_scatter_widen_the_uncertainty():
    few, values = MEASURED[:10], dome(MEASURED[:10])
    once = suggest(CANDIDATES, few, values, Goal.MAX, 4)
    agreeing, scattered = (
        suggest(CANDIDATES, np.vstack([few] * 3), np.concatenate([values - by, values, values + by]), Goal.MAX, 4)
        for by in (0, 0.5)
    )
    assert agreeing.predicted == pytest.approx(once.predicted)
    assert scattered.uncertainty.mean() > 1.5 * once.uncertainty.mean()


@pytest.mark.parametrize("failed", [0, -1e9])
def test_a_failed_sample_does_not_hide_the_optimum(failed):
    values = dome(MEASURED)
    values[np.argsort(values)[10]] = failed
    found = suggest(CANDIDATES, MEASURED, values, Goal.MAX, 4)
    assert dome(GRID[found.positions]).max() > 4.95
    assert found.predicted == pytest.approx(dome(GRID[found.positions]), abs=1)


def test_a_mistyped_reading_in_a_poor_corner_draws_at_most_one_pick_more_than_none_there():
    measured, corner = MEASURED[MEASURED[:, 2] < 0.4][:9], np.array([[0.05, 0.05, 0.9]])

    def picks_near_the_corner(fractions, values):
        return np.sum(GRID[suggest(CANDIDATES, fractions, values, Goal.MAX, 6).positions, 2] > 0.6)

    mistyped = picks_near_the_corner(np.vstack([measured, corner]), np.append(dome(measured), 10 * dome(corner)))
    assert mistyped <= picks_near_the_corner(measured, dome(measured)) + 1


def test_thousands_of_measurements_find_the_optimum_of_a_fine_grid():
    random, fine = np.random.default_rng(0), grid(3, 0.5)
    measured = random.dirichlet(np.ones(3), 3000)
    found = suggest(candidates_at(fine), measured, dome(measured) + random.normal(0, 0.01, 3000), Goal.MAX, 5)
    assert np.abs(fine[found.positions[0]] - OPTIMUM).max() < 0.03
    assert (found.uncertainty < 0.03).all()


@settings(max_examples=15)
@given(
    st.lists(st.sampled_from([0.0, 1.0, -2.5, 1e-12, 1e15]), min_size=1, max_size=6),
    st.sampled_from([Goal.MIN, Goal.MAX, Goal.MAX_ABS]),
)
def test_few_equal_or_wild_values_give_a_full_and_finite_batch(values, goal):
    found = suggest(CANDIDATES, GRID[::40][: len(values)], np.array(values), goal, 5)
    assert len(set(found.positions)) == len(found.reasons) == 5
    assert np.isfinite(found.predicted).all()
    assert (np.isfinite(found.uncertainty) if len(set(values)) > 1 else np.isnan(found.uncertainty)).all()


@pytest.mark.parametrize("values", [[2.0, 2.5], [3.2, 6.8, 6.5, 6.6]])
def test_the_uncertainty_of_a_few_values_stays_on_their_scale(values):
    fractions = grid(3, 5)
    found = suggest(candidates_at(fractions), fractions[100 : 100 + len(values)], np.array(values), Goal.MAX, 4)
    assert (found.uncertainty > 0.5 * np.std(values)).all()
    assert (found.uncertainty < 10 * np.ptp(values)).all()


def test_a_pick_that_is_predicted_to_equal_the_best_has_under_one_chance_in_three():
    assert CALIBRATION.of_picks(np.array([0.01, 0.5, 0.999])) == pytest.approx([0.02, 0.29, 0.91], abs=0.01)


def test_many_candidates_that_err_together_do_not_make_a_gain_sure():
    draws = np.random.default_rng(0).normal(size=(1024, 200))
    assert np.mean(draws.max(axis=1) > 2) > 0.98
    assert np.mean(CALIBRATION.with_shared_error(draws).max(axis=1) > 2) == pytest.approx(0.72, abs=0.04)


def test_two_best_values_that_happen_to_agree_do_not_make_it_sure():
    found = suggest(CANDIDATES, MEASURED[:3], np.array([1, 5, 5.001]), Goal.MAX, 3)
    assert (found.uncertainty > 0.3).all()


def test_a_target_number_needs_only_its_merit():
    observations = Observations.of(Samples(CANDIDATES.elements, MEASURED), dome(MEASURED))
    found = next_batch.suggest(CANDIDATES, observations, lambda values: -np.abs(values - 3.5), 3).picks
    assert dome(GRID[found.positions]) == pytest.approx(3.5, abs=0.1)


def test_stopping_is_advised_once_the_optimum_is_measured_and_not_before():
    def advice(fractions):
        observations = Observations.of(Samples(CANDIDATES.elements, fractions), dome(fractions))
        return next_batch.suggest(CANDIDATES, observations, Goal.MAX.merit, 2).stopping

    assert advice(MEASURED[dome(MEASURED) < 4.6]).chance > 0.75
    assert advice(np.vstack([MEASURED, OPTIMUM])).chance < 0.2
    assert advice(np.vstack([MEASURED, GRID[::8], OPTIMUM])).chance < 0.1


def test_another_library_alone_leads_the_first_batch_to_its_optimum():
    observations = Observations.of(Samples(CANDIDATES.elements, MEASURED), dome(MEASURED), sources=np.ones(30, int))
    found = next_batch.suggest(CANDIDATES, observations, Goal.MAX.merit, 6)
    values = dome(GRID[found.picks.positions])
    assert values.max() > 4.95
    assert values.min() < 4, "some picks allow for the other library being unrelated"
    assert found.stopping is None
