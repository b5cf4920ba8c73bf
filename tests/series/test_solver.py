"""The elastic-net solver against glmnet, scikit-learn and the optimality conditions."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.series_published import compare
from designer_poisson_ar.glm import Columns, Problem
from designer_poisson_ar.kernel import GAUSSIAN
from designer_poisson_ar.selection import blocked_folds, repeated_folds, select_as_paper


def test_matches_glmnet(shared_data):
    folder = shared_data / "series" / "glmnet_reference"
    x, y = pd.read_csv(folder / "X.csv", index_col=0), pd.read_csv(folder / "y.csv")
    factors = pd.read_csv(folder / "penalty_factor.csv")["penalty_factor"].to_numpy(float)
    known = pd.read_csv(folder / "coefficients.csv").groupby(["taxon", "alpha"])
    offset, scale = y["offset"].to_numpy(), x.std(ddof=0).to_numpy()
    for (taxon, alpha), steps in pd.read_csv(folder / "path.csv").groupby(["taxon", "alpha"]):
        reads, penalties = y[taxon].to_numpy(float), steps["lambda"].to_numpy()
        problem = Problem(Columns(x.to_numpy()), reads, offset, factors, alpha, tolerance=1e-8)
        path = problem.path(penalties)
        theirs = known.get_group((taxon, alpha)).pivot(index="step", columns="term", values="coefficient")
        theirs = theirs.reindex(columns=x.columns).fillna(0).to_numpy()
        objectives = []
        for intercepts, b in ((path.intercepts, path.coefficients), (steps["intercept"].to_numpy(), theirs)):
            eta = offset + intercepts[:, None] + b @ x.to_numpy().T
            terms = (alpha * np.abs(b * scale) + (1 - alpha) / 2 * (b * scale) ** 2) @ factors / factors.mean()
            objectives.append((np.exp(eta) - reads * eta).mean(axis=1) + penalties * terms)
        np.testing.assert_allclose(*objectives, rtol=1e-8)
        np.testing.assert_allclose(path.coefficients * scale, theirs * scale, atol=1e-5)
        assert problem.penalties()[0] == pytest.approx(steps["lambda_max"].iloc[0], rel=1e-7)
        if alpha < 1:  # The lasso's folds have duplicate columns, and so no unique answer.
            held_out = problem.held_out(penalties, y["foldid"].to_numpy() == np.arange(1, 11)[:, None])
            np.testing.assert_allclose(held_out.sum(axis=0) / len(y), steps["cvm"], rtol=1e-4)


def test_reproduces_the_published_models(shared_data):
    table = compare(shared_data / "series", every=10)
    assert table["converged"].all()
    assert (table["objective"] < 1e-9).all()
    assert table["coefficients"].median() < 1e-3
    assert (table["pseudo-R2"] < 1e-3).mean() > 0.95


@given(
    seed=st.integers(0, 10**6),
    n=st.integers(5, 60),
    p=st.integers(3, 80),
    alpha=st.sampled_from([0.1, 0.5, 1.0]),
    k=st.sampled_from([0.0, 0.3, 10.0, GAUSSIAN]),
)
def test_every_step_is_optimal(seed, n, p, alpha, k):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, p)) * (rng.random((n, p)) < rng.uniform(0.2, 1))
    x[:, 0], x[:, 2] = rng.normal(size=n), x[:, 1]
    offset, factors = rng.normal(2, 1, n), np.r_[0.0, np.ones(p - 1)]
    y = 1.0 + rng.poisson(np.exp(offset + x[:, 1] + rng.normal(0, 1, n)))
    problem = Problem(Columns(x), y, offset, factors, alpha, k, tolerance=1e-6)
    path = problem.path(problem.penalties(15, 0.003))
    assert len(path.etas) == 15

    scale, factors = np.where(x.std(axis=0) > 0, x.std(axis=0), 1), factors / factors.mean()
    for penalty, intercept, b in zip(path.penalties, path.intercepts, path.coefficients, strict=True):
        eta = offset + intercept + x @ b
        slope = y - eta if k == GAUSSIAN else (y - np.exp(eta)) / (1 + k * np.exp(eta))
        ridge = (1 - alpha) / (y.std() if k == GAUSSIAN else 1)
        pull = slope @ x / n / scale / penalty - factors * ridge * b * scale
        assert abs(slope.mean()) < 1e-5 * penalty
        assert np.all(
            np.where(b != 0, np.abs(pull - alpha * factors * np.sign(b)), np.abs(pull) - alpha * factors) < 1e-4
        )


def test_gaussian_lasso_matches_scikit_learn():
    from sklearn.linear_model import Lasso

    rng = np.random.default_rng(0)
    x = rng.normal(3, 2, (40, 15))
    y = x[:, 0] - x[:, 1] + rng.normal(size=40)
    path = Problem(Columns(x), y, np.zeros(40), np.ones(15), 1.0, GAUSSIAN, 1e-9).path(np.array([0.1]))
    other = Lasso(alpha=0.1, tol=1e-12).fit(x / x.std(axis=0), y)
    np.testing.assert_allclose(path.coefficients[0] * x.std(axis=0), other.coef_, atol=1e-7)
    assert path.intercepts[0] == pytest.approx(other.intercept_)


def test_paper_selection_equals_refitting_every_fold():
    rng = np.random.default_rng(1)
    x = rng.normal(size=(13, 30))
    y = rng.poisson(np.exp(3 + 0.6 * x[:, 0])).astype(float)
    problem = Problem(Columns(x), y, np.zeros(13), np.ones(30), 0.5, tolerance=1e-7)
    penalties, (folds, places) = problem.penalties(), repeated_folds(13, 5, np.random.default_rng(2))
    assert len(folds) < 50
    assert (folds[places].sum(axis=1) == 1).all()
    totals = np.zeros((5, 100))
    for repeat, fold in zip(np.repeat(range(5), 10), folds[places.ravel()], strict=True):
        path = Problem(Columns(x[~fold]), y[~fold], np.zeros(13)[~fold], np.ones(30), 0.5, 0, 1e-7).path(penalties)
        eta = path.intercepts[:, None] + path.coefficients @ x[fold].T
        totals[repeat] += 2 * (y[fold] * (np.log(y[fold]) - eta) - y[fold] + np.exp(eta)).sum(axis=1)
    best = (totals.mean(axis=0) + totals.std(axis=0, ddof=1)).argmin()
    assert best > 0
    assert select_as_paper(problem, [0.5], 5, False, np.random.default_rng(2)).penalties[-1] == penalties[best]


def test_folds_hold_out_subjects_or_stretches_of_time():
    three, two = np.repeat([0, 1, 2], 10), np.repeat([0, 1], 10)
    assert [set(three[fold]) for fold in blocked_folds(three, by_subject=True)] == [{0}, {1}, {2}]
    assert np.flatnonzero(blocked_folds(two, by_subject=True)[1]).tolist() == [2, 3, 12, 13]
