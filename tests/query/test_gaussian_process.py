"""The Gaussian process against scikit-learn's."""

import numpy as np
import pytest
from scipy.stats import multivariate_t
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, DotProduct, Matern, WhiteKernel
from sklearn.metrics.pairwise import laplacian_kernel

from compsieve.query.surrogate.features import Points
from compsieve.query.surrogate.kernel import FREE_MEAN, Hypothesis, covariances
from compsieve.query.surrogate.patches import Patchwork
from compsieve.query.surrogate.process import AMPLITUDE_WEIGHT, Mixture, Targets, log_evidence

RANDOM = np.random.default_rng(0)
KNOWN, ASKED = RANDOM.uniform(-1, 1, (30, 3)), RANDOM.uniform(-1, 1, (12, 3))
SCORES = np.sin(2 * KNOWN[:, 0]) + KNOWN[:, 1] * KNOWN[:, 2] + RANDOM.normal(0, 0.1, 30)
NOISE = RANDOM.uniform(0, 0.05, 30)
INVERSE_LENGTHS = np.array([1.2, 0.5, 0.8])
ONE = np.ones(1)


def points(coordinates, views=()):
    return Points(coordinates, views, np.zeros((len(coordinates), 1)))


def hypothesis(variance=2.0, view_weights=()):
    return Hypothesis(INVERSE_LENGTHS, np.array(view_weights), 0.7, variance, 0.4, np.zeros(1), ONE, 0.02)


def kernel(variance=2.0):
    curved = ConstantKernel(0.7 * variance) * Matern(1, nu=2.5) + ConstantKernel(0.3 * variance) * Matern(
        5**-0.5, nu=0.5
    )
    return curved + ConstantKernel(0.4) * DotProduct(0) + ConstantKernel(FREE_MEAN) + WhiteKernel(0.02)


def reference(rows=slice(None)):
    regressor = GaussianProcessRegressor(kernel(), alpha=NOISE[rows], optimizer=None)
    with np.errstate(divide="ignore"):
        return regressor.fit(KNOWN[rows] * INVERSE_LENGTHS, SCORES[rows])


TARGETS = Targets(points(KNOWN), SCORES, NOISE)
MIXTURE = Mixture.fitted([hypothesis()], ONE, TARGETS)
AMPLITUDE = MIXTURE.processes[0].amplitude


def test_means_and_variances():
    means, deviations = reference().predict(ASKED * INVERSE_LENGTHS, return_std=True)
    found_means, found_variances = MIXTURE.predict(points(ASKED))
    assert found_means == pytest.approx(means, abs=1e-3)
    assert found_variances == pytest.approx(AMPLITUDE * deviations**2, rel=1e-3)


def test_joint_draws_have_the_posteriors_covariance():
    means, covariance = reference().predict(ASKED * INVERSE_LENGTHS, return_cov=True)
    draws = MIXTURE.sample(points(ASKED), 40_000, 1.0, np.random.default_rng(1))
    assert draws.mean(axis=0) == pytest.approx(means, abs=1e-3)
    assert np.cov(draws.T) == pytest.approx(AMPLITUDE * covariance, abs=0.03 * AMPLITUDE * covariance.max())


@pytest.mark.parametrize("row", [0, 17])
def test_a_left_out_gap_is_that_of_a_fit_without_the_sample(row):
    mean, deviation = reference(np.arange(30) != row).predict(KNOWN[[row]] * INVERSE_LENGTHS, return_std=True)
    gaps, variances = MIXTURE.left_out()
    assert gaps[row] == pytest.approx(SCORES[row] - mean[0], abs=1e-3)
    assert variances[row] == pytest.approx(AMPLITUDE * (deviation[0] ** 2 + NOISE[row]), rel=1e-3)


def test_evidence_differs_between_hypotheses_as_students_t_says():
    freedom = AMPLITUDE_WEIGHT - 1  # one degree goes to the mean
    expected = []
    for variance in (0.3, 2.0):
        shape = (kernel(variance)(KNOWN * INVERSE_LENGTHS) + np.diag(NOISE)) * AMPLITUDE_WEIGHT / freedom
        expected.append(multivariate_t(shape=shape, df=freedom).logpdf(SCORES))
    found = log_evidence([hypothesis(0.3), hypothesis(2.0)], Targets(points(KNOWN), SCORES[:, None], NOISE))
    assert np.diff(found[:, 0]) == pytest.approx(np.diff(expected), abs=0.01)


def test_views_multiply_the_covariance_by_a_laplace_kernel():
    at_one_place = points(np.zeros((30, 3)), (KNOWN[:, :2], KNOWN[:, 2:]))
    (found,) = covariances([hypothesis(view_weights=(0.5, 2.0))], at_one_place, at_one_place)
    assert found == pytest.approx(FREE_MEAN + 2 * laplacian_kernel(KNOWN * [0.5, 0.5, 2.0], gamma=1))


def test_patches_predict_as_one_process_of_all_samples_would():
    random = np.random.default_rng(2)
    known = random.uniform(-1, 1, (900, 3)) * [1, 1, 0]
    targets = Targets(points(known), np.sin(3 * known[:, 0]) + random.normal(0, 0.1, 900), np.zeros(900))
    patchwork, asked = Patchwork.fitted([hypothesis()], ONE, targets), points(ASKED * [1, 1, 0])
    whole = Mixture.fitted([hypothesis()], ONE, targets)
    assert len(patchwork.mixtures) > 4
    assert patchwork.predict(asked)[0] == pytest.approx(whole.predict(asked)[0], abs=0.01)
    assert patchwork.gaps == pytest.approx(whole.left_out()[0], abs=0.03)
