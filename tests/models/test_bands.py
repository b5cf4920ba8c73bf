"""Bands hold about 90% of new measurements, and widen away from the data."""

import numpy as np
import pytest

from designer.landscape.choice import ModelChoice
from designer.landscape.fit import fit

CHOICES = [ModelChoice(solver="gp"), ModelChoice(solver="lasso", options={"penalty": 0.1, "max_order": 2})]


def held(landscape, communities, values):
    low, high = landscape.band(communities)
    return ((low <= values) & (values <= high))[~np.isnan(low)]


@pytest.mark.parametrize("choice", CHOICES, ids=lambda choice: choice.solver)
def test_bands_follow_noise_that_grows_with_the_value(communities_of, wells_of, choice):
    communities = communities_of(2500, 14)
    level = 1 + 4 * communities[:, 0] + communities[:, 1]
    values = level * (1 + np.random.default_rng(0).normal(0, 0.1, (2500, 1)).T)
    landscape = fit(wells_of(communities[:300], y=values[0, :300]), choice)
    inside = held(landscape, communities[300:], values.T[300:])
    assert 0.86 < inside.mean() < 0.95
    assert inside[communities[300:, 0]].mean() > 0.83


def test_bands_of_fractions(communities_of, wells_of, amounts_of):
    communities = communities_of(600, 10)
    amounts = amounts_of(communities) * np.random.default_rng(0).lognormal(0, 0.2, communities.shape)
    shares = amounts / amounts.sum(axis=1, keepdims=True)
    landscape = fit(wells_of(communities[:100], shares[:100]), ModelChoice(options={"members": 8}))
    assert 0.86 < held(landscape, communities[100:], shares[100:]).mean() < 0.96


def test_a_band_is_for_one_well_even_when_the_fit_averaged_many(communities_of, wells_of):
    communities = communities_of(400, 10)
    values = communities[:, 0] + np.random.default_rng(0).normal(0, 0.3, (9, 400))
    landscape = fit(wells_of(np.tile(communities[:80], (8, 1)), y=values[:8, :80].ravel()), CHOICES[0])
    assert 0.85 < held(landscape, communities[80:], values[8, 80:, None]).mean() < 0.96
    assert landscape.noise[0] == pytest.approx(0.3, rel=0.15)


@pytest.mark.parametrize("choice", CHOICES, ids=lambda choice: choice.solver)
def test_bands_widen_for_richer_communities_than_any_measured(communities_of, wells_of, choice):
    communities = communities_of(200, 16, chance=0.2)
    communities = communities[communities.sum(axis=1) <= 4]
    values = communities[:, 0] - 0.5 + np.random.default_rng(0).normal(0, 0.1, len(communities))
    low, high = fit(wells_of(communities, y=values), choice).band(np.arange(16) < np.array([[3], [8], [16]]))
    widths = (high - low)[:, 0]
    assert 1.5 * widths[0] < widths[1] < widths[2]
