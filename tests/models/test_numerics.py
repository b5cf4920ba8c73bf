"""Hand-derived gradients and shortcuts, against the slow and obvious calculation."""

from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.stats import multivariate_normal

from designer.contracts.registry import create
from designer_ensemble import process
from designer_ensemble.adam import descend
from designer_ensemble.dynamics import STEPS, Dynamics, Parameters
from designer_ensemble.ensemble import blend
from designer_ensemble.gp import tilt_of
from designer_ensemble.kernel import Kernel, describe
from designer_ensemble.members import deal, loss_slope


def test_the_replicators_gradient_matches_finite_differences(communities_of):
    rng, strains = np.random.default_rng(0), 3
    present = communities_of(6, strains).T[None].astype(float)
    measured = present * rng.random(present.shape)
    flat = rng.normal(0, 0.15, (2, sum(rows * columns for rows, columns in Parameters.shapes(strains))))
    jolts = rng.normal(0, 0.1, (STEPS, 2, *present.shape[1:]))

    def loss(point):
        error = np.sqrt(Dynamics(point.reshape(flat.shape), strains).run(present, jolts) + 0.01)
        error -= np.sqrt(measured + 0.01)
        return (2 * 0.15**2 * np.sqrt(1 + (error / 0.15) ** 2)).sum()

    dynamics, trace = Dynamics(flat, strains), []
    final = dynamics.run(present, jolts, trace)
    found = dynamics.gradient(trace, final, loss_slope(final, measured))
    assert np.abs(found).max() > 0.1
    np.testing.assert_allclose(found.ravel(), approx_fprime(flat.ravel(), loss, 1e-7), atol=2e-5, rtol=1e-4)


@pytest.mark.parametrize("tilt", [0.0, 1.0])
def test_the_kernels_gradient_matches_finite_differences(communities_of, tilt):
    rng, features = np.random.default_rng(1), describe(communities_of(20, 5))
    values, weights, logs = rng.normal(size=20), rng.uniform(1, 3, 20), rng.normal(-2, 0.5, 13)

    def loss(point):
        kernel = Kernel(point, tilt)
        return -multivariate_normal(cov=kernel(features, features) + np.diag(kernel.noise / weights)).logpdf(values)

    found = Kernel(logs, tilt).gradient(features, values, weights)
    np.testing.assert_allclose(found, approx_fprime(logs, loss, 1e-6), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("name", ["walsh", "walsh-unweighted", "taylor"])
def test_the_tilt_gives_a_bases_kernel_over_all_terms(communities_of, name):
    basis, communities = create("basis", name), communities_of(7, 3)
    terms = [term for order in range(4) for term in combinations(range(3), order)]
    columns = basis.columns(["a", "b", "c"], communities, terms)
    absent, present = basis.levels
    weight = np.log((1 + absent**2) * (1 + present**2)) / 2 - np.log(1 + absent * present + 1e-300)
    size = Kernel(np.log([weight] * 7 + [1, 1]), tilt_of(basis)).size(describe(communities))
    expected = np.outer(size, size) * np.exp(-weight * (communities[:, None] != communities).sum(axis=2))
    np.testing.assert_allclose(columns @ columns.T / (1 + absent**2) ** 3, expected, atol=1e-12)


@pytest.fixture(scope="module")
def problem(communities_of):
    rng, features = np.random.default_rng(2), describe(communities_of(60, 8))
    kernel = Kernel(np.log([0.03] * 17 + [1, 0.1]), 0.0)
    return kernel, features, rng.uniform(0.05, 0.2, 60), rng.normal(size=(60, 1))


@pytest.mark.parametrize("centres", [None, np.arange(0, 60, 3)])
def test_leave_one_out_errors_equal_refitting(problem, centres):
    kernel, features, noise, values = problem
    full = kernel(features, features)
    if centres is None:
        signal, (solve, precision) = full, process.exact(kernel, features, noise)
    else:
        signal = full[:, centres] @ np.linalg.solve(full[np.ix_(centres, centres)], full[centres])
        solve, precision = process.low_rank(kernel, features, noise, centres)
    covariance = signal + np.diag(noise + (full - signal).diagonal())
    coefficients, solved = solve(values)
    fitted = (full if centres is None else full[:, centres]) @ coefficients
    np.testing.assert_allclose(fitted, signal @ np.linalg.solve(covariance, values), atol=1e-4)
    for row in (0, 17, 59):
        rest = np.arange(60) != row
        predicted = covariance[row, rest] @ np.linalg.solve(covariance[np.ix_(rest, rest)], values[rest, 0])
        assert solved[row, 0] / precision[row] == pytest.approx(values[row, 0] - predicted, abs=1e-4)


def test_draws_have_the_posteriors_variance(communities_of):
    features = describe(communities_of(150, 10))
    known, asked = features[:50], features[50:]
    values = np.sin(known[:, :4].sum(axis=1)) + np.random.default_rng(0).normal(0, 0.1, 50)
    fitted, _ = process.fit_process(known, values, np.ones(50), 0.0, seed=3)
    kernel, between = fitted.prior.kernel, fitted.prior.kernel(asked, known)
    explained = between @ np.linalg.solve(kernel(known, known) + kernel.noise * np.eye(50), between.T)
    expected = fitted.scale**2 * (kernel(asked, asked) - explained).diagonal()
    drawn = fitted.sample(asked, known, np.arange(128))
    np.testing.assert_allclose(drawn[:, 1:].mean(axis=1), drawn[:, 0], atol=1e-4)
    assert drawn[:, 1:].var(axis=1).mean() == pytest.approx(expected.mean(), rel=0.35)


def test_many_communities_are_fitted_through_a_few(communities_of, monkeypatch):
    monkeypatch.setattr(process, "_MOST_EXACT", 100)
    monkeypatch.setattr(process, "_MOST_CENTRES", 80)
    features = describe(communities_of(400, 10))
    values = features[:, 0] * features[:, 1] - features[:, 2]
    fitted, _ = process.fit_process(features[:300], values[:300], np.ones(300), 0.0, seed=0)
    assert len(fitted.centres) == 80
    assert np.abs(fitted.sample(features[300:], features, np.arange(0))[:, 0] - values[300:]).mean() < 0.05


def test_adam_solves_each_row_by_itself():
    values, best = np.zeros((2, 3)), np.array([[1, -2, 0.5], [0, 3, -1]])
    descend(values, lambda _: (values - best) * [[1], [1000]], np.linspace(0.2, 0, 300), (0.9, 0.98), 1e-8)
    np.testing.assert_allclose(values, best, atol=0.01)


@pytest.mark.parametrize(("folds", "holding_out"), [((4,), 4), ((2, 2, 4), 6), ((2,), 8)])
def test_every_community_is_held_out_equally_often(folds, holding_out):
    assert (deal(23, 16, folds, np.random.default_rng(0)).sum(axis=0) == holding_out).all()


def test_a_blend_weighs_independent_errors_by_precision_and_drops_a_useless_model():
    errors = np.random.default_rng(0).normal(size=(3, 5000, 1)) * np.array([2, 1, 20])[:, None, None]
    shares = blend(errors, np.zeros((5000, 1)), np.ones((5000, 1)), [2, 2])
    np.testing.assert_allclose(shares, [0.2, 0.8, 0], atol=0.04)
