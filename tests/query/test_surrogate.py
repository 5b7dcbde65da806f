import numpy as np
import pytest
from made_up_libraries import grid

from compsieve.query.surrogate.features import Knowledge, Trend
from compsieve.query.surrogate.fitting import fit
from compsieve.query.surrogate.observations import Bound, Observations, Samples
from compsieve.query.surrogate.scales import Shape
from compsieve.query.surrogate.slopes import element_effects
from compsieve.store.model.fit import ScaleChoice

ELEMENTS = ("Pd", "Ag", "Ru")
GRID = Samples(ELEMENTS, np.random.default_rng(0).permutation(grid(3, 5)))


def wave(samples):
    """From about −1 to 1."""
    return np.sin(4 * samples.fractions[:, 0]) * (1 - samples.fractions[:, 1]) - 0.5 * samples.fractions[:, 2]


TRUTH = wave(GRID)


def fitted(values, count, **options):
    """From the first samples of the grid."""
    return fit(Observations.of(GRID.take(slice(count)), values[:count]), GRID, **options)


def with_others(own_count, *others):
    """The wave at a few samples, and other libraries' values at many."""
    rows = np.concatenate([np.arange(own_count), *[np.arange(100, 160)] * len(others)])
    values = np.concatenate([TRUTH[:own_count], *(other[100:160] for other in others)])
    sources = np.repeat(np.arange(len(others) + 1), [own_count, *[60] * len(others)])
    return fit(Observations.of(GRID.take(rows), values, sources=sources), GRID)


def error(surrogate, truth=TRUTH):
    return np.abs(surrogate.predict(GRID).predicted - truth).mean()


def test_values_across_decades_are_fitted_as_logarithms():
    found, by_hand = fitted(10 ** (4 * TRUTH), 20), fitted(4 * TRUTH, 20, scale=ScaleChoice.LINEAR)
    prediction = found.predict(GRID)
    assert found.scale.shape is Shape.LOG
    assert (prediction.low > 0).all()
    assert np.log10(prediction.predicted) == pytest.approx(by_hand.predict(GRID).predicted, abs=0.01)


def test_a_stated_scale_overrides_the_evidence():
    assert fitted(10 ** (4 * TRUTH), 20, scale=ScaleChoice.LINEAR).predict(GRID).low.min() < 0
    assert fitted(5 + TRUTH, 20, scale=ScaleChoice.LOG).scale.shape is Shape.LOG


def test_many_zeros_are_predicted_as_zeros_and_a_share_stays_within_its_limits():
    shares = np.clip(250 * TRUTH, 0, 100)
    prediction = fitted(shares, 60).predict(GRID)
    assert (prediction.low.min(), prediction.high.max()) == (0, 100)
    assert np.mean(prediction.predicted[shares == 0] == 0) > 0.9


@pytest.mark.parametrize(
    "slip", [lambda value: 1000 * value, lambda value: value + 1.2], ids=["far", "inside the range"]
)
def test_a_lone_wild_reading_is_pointed_out_and_bends_little(slip):
    values, row = 2 + TRUTH, int(np.argsort(TRUTH[:60])[10])
    values[row] = slip(values[row])
    found = fitted(values, 60)
    assert found.wild.tolist() == [row]
    assert found.best(np.positive) != row
    assert error(found, 2 + TRUTH) < 0.03


def test_equal_readings_give_no_precision():
    found = fitted(np.zeros(len(GRID)), 16)
    prediction = found.predict(GRID)
    assert not prediction.predicted.any()
    assert np.isnan([prediction.low, prediction.high, prediction.uncertainty, found.chance(GRID, np.isfinite)]).all()
    assert found.validation is None


def test_a_bound_is_not_taken_for_a_value():
    limit = np.quantile(TRUTH, 0.7)
    samples, values = GRID.take(slice(50)), np.minimum(TRUTH, limit)[:50]
    bounds = np.where(TRUTH[:50] > limit, Bound.ABOVE, Bound.EXACT)
    as_bounds, as_values = (fit(Observations.of(samples, values, each), GRID) for each in (bounds, None))
    assert error(as_bounds) < 0.7 * error(as_values)
    assert len(as_bounds.validation.measured) == np.sum(bounds == Bound.EXACT)


def test_a_reading_with_a_large_stated_error_counts_for_less():
    errors = np.where(np.arange(40) % 4, 0.01, 0.4)
    values = TRUTH[:40] + errors * np.random.default_rng(1).normal(size=40)
    told, untold = (fit(Observations.of(GRID.take(slice(40)), values, errors=each), GRID) for each in (errors, None))
    assert error(told) < 0.7 * error(untold)


@pytest.mark.parametrize(("count", "tolerance"), [(12, 0.09), (1500, 0.03)])
def test_intervals_hold_about_nine_in_ten(count, tolerance):
    random = np.random.default_rng(2)
    samples = Samples(ELEMENTS, random.dirichlet(np.ones(3), count + 1000))
    values = wave(samples) + 0.1 * random.standard_t(4, len(samples))
    found = fit(Observations.of(samples.take(slice(count)), values[:count]), samples)
    prediction, later = found.predict(samples.take(slice(count, None))), values[count:]
    assert np.mean((prediction.low <= later) & (later <= prediction.high)) == pytest.approx(0.9, abs=tolerance)


def test_the_stated_error_is_that_of_later_readings():
    values = TRUTH + np.random.default_rng(2).normal(0, 0.1, len(GRID))
    found = fitted(values, 100)
    later = np.abs(found.predict(GRID).predicted - values)[100:].mean()
    assert found.validation.error == pytest.approx(later, rel=0.2)
    assert found.validation.error_of_mean == pytest.approx(np.abs(values - values.mean()).mean(), rel=0.2)


def test_the_literature_helps_when_right_and_is_overruled_when_wrong():
    right, wrong = (Knowledge(literature=Trend(wave, correlation)) for correlation in (0.4, -0.4))
    assert error(fitted(TRUTH, 5, knowledge=right)) < 0.8 * error(fitted(TRUTH, 5))
    assert fitted(TRUTH, 20, knowledge=wrong).literature_agreement > 0.95


def test_a_related_library_helps_whatever_its_offset_and_scale_and_an_unrelated_one_does_no_harm():
    unrelated = np.cos(9 * GRID.fractions[:, 2])
    both = with_others(8, 300 + 40 * TRUTH, unrelated)
    assert error(both) < 0.6 * error(fitted(TRUTH, 8))
    assert both.relatedness[1] > 0.9 > 0.5 > abs(both.relatedness[2])
    assert error(with_others(20, unrelated)) < 1.25 * error(fitted(TRUTH, 20))


def test_other_libraries_alone_give_a_map_but_no_best():
    found = with_others(0, 300 + 40 * TRUTH, -5 + TRUTH)
    assert np.corrcoef(found.predict(GRID).predicted, TRUTH)[0, 1] > 0.98
    assert found.best(np.positive) is None


@pytest.mark.parametrize(
    ("kind", "earlier", "values"),
    [("numbers", np.nan, [25.0, 300, 500]), ("numbers", 25.0, [25.0, 300, 500]), ("categories", 0, [1, 2, 3])],
)
def test_another_library_that_does_not_vary_the_process_gives_its_map_at_every_value(kind, earlier, values):
    measured = Samples(ELEMENTS, GRID.fractions[:60], **{kind: np.full((60, 1), earlier)})
    asked = Samples(ELEMENTS, np.tile(GRID.fractions, (3, 1)), **{kind: np.repeat(values, len(GRID))[:, None]})
    prediction = fit(Observations.of(measured, TRUTH[:60], sources=np.ones(60, dtype=int)), asked).predict(asked)
    assert np.abs(prediction.predicted - np.tile(TRUTH, 3)).mean() < 0.05
    assert prediction.uncertainty.max() < 1


def test_an_unmeasured_element_is_marked_and_uncertain():
    measured = Samples((*ELEMENTS, "Hg"), np.column_stack([GRID.fractions[:40], np.zeros(40)]))
    asked = Samples(measured.elements, np.array([[0.4, 0.3, 0.3, 0], [0, 0, 0, 1]]))
    found = fit(Observations.of(measured, TRUTH[:40]), asked)
    prediction = found.predict(asked)
    assert prediction.extrapolates.tolist() == [False, True]
    assert prediction.uncertainty[1] > 5 * prediction.uncertainty[0]
    assert found.unmeasured_elements() == ["Hg"]


def test_element_effects_are_the_slopes_of_a_plane():
    per_element = np.array([3.0, 0.0, -1.0])
    predicted = fitted(GRID.fractions @ per_element, 30).predict(GRID).predicted
    effects = element_effects(ELEMENTS, GRID.fractions, predicted)
    assert [effects[element] for element in ELEMENTS] == pytest.approx(0.1 * (per_element - 2 / 3), abs=0.01)


def test_process_variables_tell_samples_of_one_composition_apart():
    random = np.random.default_rng(3)
    celsius, support = random.choice([25.0, 300, 600], (len(GRID), 1)), random.integers(3, size=(len(GRID), 1))
    samples = Samples(ELEMENTS, GRID.fractions, celsius, support)
    values = TRUTH * celsius[:, 0] / 600 + np.array([0, 1, 0.2])[support[:, 0]]
    found = fit(Observations.of(samples.take(slice(60)), values[:60]), samples)
    assert np.abs(found.predict(samples).predicted - values).mean() < 0.3 * error(fitted(values, 60), values)


def test_chemistry_carries_a_list_over_to_an_element_that_was_never_measured():
    metals = ("Li", "Na", "K", "Rb", "Mg", "Ca", "Sr", "Ba", "Zn", "Cd", "Cu", "Ag", "Al", "Ga", "In", "Sn", "Pb")
    electronegativities = {"F": 3.98, "O": 3.44, "Cl": 3.16, "Br": 2.96, "I": 2.66, "S": 2.58, "Se": 2.55, "Te": 2.1}
    elements = (*metals, *electronegativities)
    pairs = [(metal, anion) for metal in metals for anion in electronegativities]
    samples = Samples(elements, np.array([[0.5 * (element in pair) for element in elements] for pair in pairs]))
    values = np.array([electronegativities[anion] for _, anion in pairs])
    hidden = np.array([anion == "Cl" for _, anion in pairs])
    found = fit(Observations.of(samples.take(~hidden), values[~hidden]), samples)
    assert found.fitted.regression.forest is not None
    assert found.predict(samples.take(hidden)).predicted == pytest.approx(values[hidden], abs=0.25)
