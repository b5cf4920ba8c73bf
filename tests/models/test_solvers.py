"""The three solvers on every kind of table."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from designer.errors import InputError
from designer.landscape.choice import ModelChoice
from designer.landscape.fit import fit
from designer.parallel import use_workers
from designer.plugin import create

QUICK = ModelChoice(options={"members": 4})


def unexplained(predicted, truth):
    truth = np.where(np.isnan(predicted), np.nan, truth)
    return np.nanmean((predicted - truth) ** 2) / np.nanvar(truth)


def shares_of(amounts):
    return amounts / amounts.sum(axis=1, keepdims=True)


@pytest.fixture(scope="module")
def world(communities_of, amounts_of):
    communities = communities_of(200, 8)
    return communities, amounts_of(communities)


@pytest.fixture(scope="module")
def landscapes(world, wells_of):
    communities, shares = world[0][:60], shares_of(world[1][:60])
    wells = wells_of(communities, shares, acid=shares[:, 0] + shares[:, 3])
    return {solver: fit(wells, ModelChoice(solver=solver)) for solver in ("gp", "replicator", "ensemble", "lasso")}


@pytest.mark.parametrize("solver", ["gp", "replicator", "ensemble"])
def test_fractions_are_learned_and_sum_to_one(landscapes, world, solver):
    asked, truth = world[0][60:], shares_of(world[1][60:])
    predicted = landscapes[solver].predict(asked)
    assert unexplained(predicted[:, :8], truth) < 0.1
    assert unexplained(predicted[:, 8], truth[:, 0] + truth[:, 3]) < 0.2
    for values in (predicted, landscapes[solver].draws(asked, 5, 0), landscapes[solver].held_out):
        np.testing.assert_allclose(np.nansum(values[..., :8], axis=-1), 1)


def test_the_default_leaves_under_half_the_error_of_the_lasso(landscapes, world):
    asked, truth = world[0][60:], shares_of(world[1][60:])
    ours, lasso = (unexplained(landscapes[solver].predict(asked)[:, :8], truth) for solver in ("ensemble", "lasso"))
    assert ours < lasso / 2


@pytest.mark.parametrize("solver", ["gp", "ensemble", "lasso"])
def test_a_draw_is_one_landscape_whichever_communities_are_asked_for(landscapes, world, solver):
    landscape, asked = landscapes[solver], np.tile(world[0], (2, 1))
    drawn = landscape.draws(asked, 6, seed=1)
    np.testing.assert_allclose(landscape.draws(asked[300:303], 6, seed=1), drawn[:, 300:303], atol=1e-3)
    assert np.nanmax(drawn.std(axis=0)) > 0.01


def test_absolute_abundances(world, wells_of):
    communities, amounts = world[0], 1e8 * world[1]
    landscape = fit(wells_of(communities[:80], amounts[:80], fractions=False), QUICK)
    assert unexplained(landscape.predict(communities[80:]), amounts[80:]) < 0.1


def test_partly_measured_wells(world, wells_of):
    communities, amounts = world
    measured = np.where(np.arange(8) < 2, amounts, np.nan)
    landscape = fit(wells_of(communities[:120], measured[:120], fractions=False), QUICK)
    assert unexplained(landscape.predict(communities[120:])[:, :2], amounts[120:, :2]) < 0.15


def test_the_lasso_takes_over_where_it_is_right(communities_of, wells_of):
    communities = communities_of(160, 12)
    signs = 2.0 * communities - 1
    values = signs[:, 0] * signs[:, 1] * signs[:, 2] + signs[:, 4] * signs[:, 7] + signs[:, 9] * signs[:, 10]
    landscape = fit(wells_of(communities[:80], y=values[:80]), QUICK)
    assert unexplained(landscape.predict(communities[80:])[:, 0], values[80:]) < 0.02


def test_one_failed_well_bends_little(world, wells_of):
    communities, clean = world[0][:80], world[1][:80].sum(axis=1)
    landscape = fit(wells_of(communities, y=clean + 10 * clean.std() * (np.arange(80) == 0)), ModelChoice(solver="gp"))
    assert unexplained(landscape.predict(communities[1:])[:, 0], clean[1:]) < 0.3


def test_a_surprise_is_believed_more_once_replicates_confirm_it(world, wells_of):
    communities, values = world[0][:80], world[1][:80].sum(axis=1)
    values[0] += 5 * values.std()
    missed = []
    for repeats in (0, 3):
        rows = np.append(np.arange(80), np.zeros(repeats, dtype=int))
        landscape = fit(wells_of(communities[rows], y=values[rows]), ModelChoice(solver="gp"))
        missed.append(values[0] - landscape.predict(communities[:1])[0, 0])
    assert 0 < missed[1] < 0.75 * missed[0]


def test_a_strain_never_seen_is_the_most_uncertain(world, wells_of):
    communities, amounts = world
    rows = ~communities[:, 7]
    landscape = fit(wells_of(communities[rows], shares_of(amounts[rows])), ModelChoice())
    low, high = landscape.band(communities)
    assert np.nanmean(high - low, axis=0).argmax() == 7
    assert np.nanmean(landscape.draws(communities, 16, 0).std(axis=0), axis=0).argmax() == 7
    assert "s7" in landscape.notes[0]


def test_constant_responses_are_predicted_exactly(world, wells_of):
    landscape = fit(wells_of(world[0][:20], zero=np.zeros(20), level=np.full(20, -0.1)), QUICK)
    for values in (landscape.predict(world[0]), landscape.draws(world[0], 3, 0), *landscape.band(world[0])):
        np.testing.assert_allclose(values - [0, -0.1], 0, atol=1e-6)


@settings(max_examples=12, phases=[Phase.generate])
@given(st.integers(1, 10), st.integers(1, 4), st.sampled_from([1e-9, 1, 1e12]), st.booleans(), st.integers(0, 99))
def test_any_few_wells_give_ordered_finite_bands(wells_of, count, strains, unit, fractions, seed):
    rng = np.random.default_rng(seed)
    communities = rng.random((count, strains)) < 0.5
    communities[~communities.any(axis=1), 0] = True
    amounts = communities * rng.random(communities.shape) ** 4
    patchy = np.where(rng.random(count) < 0.5, np.nan, rng.normal(size=count) * unit)
    wells = wells_of(communities, shares_of(amounts) if fractions else amounts * unit, fractions=fractions, y=patchy)
    landscape, asked = fit(wells, QUICK), np.ones((1, strains), dtype=bool)
    (low, high), predicted = landscape.band(asked), landscape.predict(asked)
    assert np.isfinite([low, high, *landscape.draws(asked, 2, 0)]).all()
    assert np.isfinite(landscape.noise).all()
    assert ((low <= predicted) & (predicted <= high)).all()


def test_the_fit_does_not_depend_on_the_number_of_workers(world, wells_of):
    wells, predicted = wells_of(world[0][:30], shares_of(world[1][:30]), y=world[1][:30, 0]), []
    for workers in (1, 2):
        with use_workers(workers):
            predicted.append(fit(wells, QUICK, seed=4).predict(world[0]))
    np.testing.assert_array_equal(*predicted)


def taylor_columns(basis, strains, communities, terms):
    return np.array([communities[:, list(term)].all(axis=1) for term in terms], dtype=float).T


def test_a_basis_without_a_kernel_is_refused_by_gp_alone(world, wells_of, monkeypatch):
    walsh = create("basis", "walsh")
    plain = SimpleNamespace(terms=walsh.terms, columns=walsh.columns)
    monkeypatch.setattr("designer_sparse.bases.Walsh", lambda _: plain)
    with pytest.raises(InputError, match=r"'gp' cannot use the basis 'walsh'"):
        ModelChoice(solver="gp").create()
    plain.columns = partial(taylor_columns, None)
    values = world[0] @ np.arange(8)
    landscape = fit(wells_of(world[0][:40], y=values[:40]), QUICK)
    assert unexplained(landscape.predict(world[0])[:, 0], values) < 0.05
