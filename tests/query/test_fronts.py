import duckdb
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from compsieve.api.results.refusals import worded_refusals
from compsieve.query.fronts.dual import BOTH, FRONT_A, FRONT_B, dual_front
from compsieve.store.errors import InputError

# Few distinct values, so that ties are common, and neighbours that differ in the last bit alone.
coordinate = st.sampled_from([-1.0, -0.0, 0.0, 0.3, np.nextafter(0.3, 1), 0.5, 1.0]) | st.floats(-1, 1)
points = st.lists(st.tuples(coordinate, coordinate), min_size=1, max_size=40).map(np.array)


def brute_force(points):
    def undominated(p):
        return [not any((other >= own).all() and (other > own).any() for other in p) for own in p]

    return FRONT_A * np.array(undominated(points * [1, -1])) + FRONT_B * np.array(undominated(points * [-1, 1]))


@given(points)
def test_the_front_is_that_of_brute_force(points):
    assert dual_front(points).tolist() == brute_force(points).tolist()


@given(points)
def test_parts_do_not_compete(points):
    parts = np.arange(len(points)) % 2
    codes = dual_front(points, parts)
    assert codes[parts == 0].tolist() == brute_force(points[parts == 0]).tolist()


def test_equal_points_are_all_kept_and_count_once():
    assert dual_front(np.array([[0.2, 0.1]] * 3)).tolist() == [BOTH] * 3


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_score_that_is_not_finite_is_an_error(bad, workspace):
    with pytest.raises(InputError, match="finite"), worded_refusals():
        dual_front(np.array([[0.1, 0.2], [bad, 0.3]]))
    with workspace.connect() as connection, pytest.raises(duckdb.Error, match="finite"):
        connection.register("t", pd.DataFrame({"a": [0.1, bad], "b": [0.2, 0.3]})).sql("FROM dual_front(t, a, b)").df()


@pytest.mark.parametrize("arguments", ["t, b, a", "'t', 'b', 'a'", "'t', b * 2, t_a"])
def test_the_macro_returns_the_rows_on_either_front(arguments, workspace):
    values = np.random.default_rng(0).integers(0, 9, (80, 2)) / 7
    table = pd.DataFrame({"part": range(80), "b": values[:, 0], "a": values[:, 1], "t_a": values[:, 1]})
    found = workspace.sql(f"FROM dual_front({arguments}) ORDER BY part", t=table)
    pd.testing.assert_frame_equal(found, table[brute_force(values) > 0].reset_index(drop=True))
