import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from compsieve.query.surrogate.observations import Replicates, Samples
from compsieve.query.surrogate.scales import natural_limits, plausible_scales
from compsieve.query.surrogate.wild import strays
from compsieve.store.model.fit import ScaleChoice

READINGS = st.lists(st.integers(-300, 100) | st.sampled_from([0, 100]), min_size=2, max_size=20)


@given(
    READINGS,
    st.sampled_from([np.positive, np.abs]),
    st.sampled_from([1e-12, 0.01, 1.0, -1e9]),
    st.sampled_from(ScaleChoice),
)
def test_every_scale_can_be_undone_rises_and_keeps_to_its_limits(numbers, signs, unit, choice):
    values = signs(np.array(numbers)) * unit
    assume(np.ptp(values))
    for scale in plausible_scales(values, choice):
        assert scale.values(scale.scores(values)) == pytest.approx(values, abs=1e-9 * np.abs(values).max())
        far = scale.values(np.linspace(-12, 12, 97))
        assert (np.diff(far) >= 0).all()
        assert scale.limits[0] <= far[0]
        assert far[-1] <= scale.limits[1]


def test_slopes_are_the_derivatives_of_the_scores():
    values = np.array([2.0, 30, 55, 96, 97, 99])
    scales = plausible_scales(values, ScaleChoice.AUTO)
    assert len(scales) == 6
    for scale in scales:
        numeric = (scale.scores(values + 1e-5) - scale.scores(values - 1e-5)) / 2e-5
        assert scale.slopes(values) == pytest.approx(numeric, rel=1e-4)


@pytest.mark.parametrize(
    ("values", "limits"),
    [
        ([-1, 2], (-np.inf, np.inf)),
        ([-3, -2], (-np.inf, 0)),
        ([5, 40, 97], (0, np.inf)),
        ([5, 40, 97, 99, 100], (0, 100)),
        ([0.2, 0.96, 0.98, 0.99], (0, 1)),
        ([5, 97, 99, 100, 101], (0, np.inf)),
    ],
)
def test_natural_limits(values, limits):
    assert natural_limits(np.array(values, dtype=float)) == limits


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([-0.19, -0.39, -0.54, -129, -0.22, -0.61, -0.35], [3]),
        ([5.1, 5.3, 4.9, 0, 5.0, 5.2], [3]),
        ([1e-9, 1e-8, 1e-6, 1e-5, 1e-4, 1e-3, 1], []),
        ([0, 0, 0, 0, 0, 0, 0, 7], []),
        ([1, 2, 900], []),
    ],
    ids=["a slip of the unit", "a dead sample", "decades", "one hit among zeros", "too few to tell"],
)
def test_strays(values, expected):
    shares = np.linspace(0, 1, len(values))
    replicates = Replicates.of(Samples(("Ag", "Pd"), np.column_stack([shares, 1 - shares])))
    assert np.flatnonzero(strays(np.array(values, dtype=float), replicates)).tolist() == expected
