from itertools import combinations

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from compsieve.api.inputs.objective import choose_objective
from compsieve.query.evaluation.chance import evaluate, iqr_narrowing
from compsieve.store.errors import InputError
from compsieve.store.model.library import Library
from compsieve.store.model.objective import NAMED_GOALS, Goal, Objective

GOALS = st.sampled_from([*NAMED_GOALS, 1.5]).map(Goal)


def library(**metrics):
    size = len(next(iter(metrics.values())))
    share = np.linspace(0, 1, size)
    columns = {name: pa.chunked_array([pa.array(values, pa.float64())]) for name, values in metrics.items()}
    return Library("a", ("Ag", "Pd"), np.c_[share, 1 - share], np.arange(1, size + 1), columns, tuple(metrics))


@given(st.lists(st.tuples(st.integers(-4, 4), st.booleans()), min_size=1, max_size=9), GOALS)
def test_chance_is_that_of_enumerating_every_subset(samples, goal):
    values, selected = np.array([value for value, _ in samples], float), np.array([pick for _, pick in samples])
    selected[0] = True
    result = evaluate(library(m=values), selected, Objective("m", goal))
    merits = goal.merit(values)
    errors = np.array([merits.max() - max(subset) for subset in combinations(merits, selected.sum())])
    assert result.error_abs == merits.max() - merits[selected].max()
    assert result.chance_error_abs == pytest.approx(errors.mean())
    assert result.chance_probability == pytest.approx(np.mean(errors <= result.error_abs))


def test_a_worked_example():
    result = evaluate(library(m=[-4, -3, -2, 1]), np.array([False, False, True, True]), Objective("m", Goal.MAX_ABS))
    assert (result.best, result.best_selected, result.best_selected_rank) == (-4, -2, 3)
    assert (result.error_pct, result.retained_pct) == (50, 50)


def test_the_relative_error_is_undefined_when_the_best_is_zero():
    result = evaluate(library(m=[0, 1, 2]), np.array([False, True, False]), Objective("m", Goal.MIN))
    assert (result.error_pct, result.chance_error_pct, result.error_abs) == (None, None, 1)


def test_unmeasured_samples_are_not_zeros():
    measured = library(m=[None, 5, 7, None])
    result = evaluate(measured, np.array([True, False, True, False]), Objective("m", Goal.MIN))
    assert (result.best, result.best_selected, result.measured, result.measured_selected) == (5, 7, 2, 1)
    assert evaluate(measured, np.array([True, False, False, False]), Objective("m", Goal.MIN)) is None


def test_iqr_narrowing_skips_elements_that_do_not_vary():
    fractions = np.c_[np.linspace(0, 0.8, 9), np.full(9, 0.2)]
    assert iqr_narrowing(fractions, np.arange(9) < 5) == pytest.approx(50)


@pytest.mark.parametrize(
    ("metrics", "metric", "goal", "expected"),
    [
        ({"Current_at_1V": [-1, 0.01], "R": [1, 2]}, None, None, ("Current_at_1V", "max-abs")),
        ({"Current_at_1V": [-1, 0.8]}, None, None, None),
        ({"Current_at_1V": [-1, 0.8]}, None, "min", ("Current_at_1V", "min")),
        ({"Current_at_1V": [1, 2], "Current_at_2V": [1, 2]}, None, None, None),
        ({"R": [1, 2]}, None, None, None),
        ({"Rho": [1, 2], "T": [1, 2]}, "rho", "min", ("Rho", "min")),
    ],
)
def test_the_default_target(metrics, metric, goal, expected):
    assert choose_objective(library(**metrics), metric, goal) == (expected and Objective(*expected))


@pytest.mark.parametrize(
    ("metric", "goal", "cause"), [("R", None, "--goal"), ("Q", "min", "it has R, T"), (None, "min", "--metric")]
)
def test_an_unclear_target_is_refused(metric, goal, cause, flags):
    with pytest.raises(InputError, match=cause):
        choose_objective(library(R=[1, 2], T=[1, 2]), metric, goal)
