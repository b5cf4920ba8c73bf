"""Weights of replicates, and round and plate effects."""

import numpy as np
import pytest

from designer.data.arrays import distinct
from designer.landscape.choice import ModelChoice
from designer.landscape.fit import fit
from designer.landscape.replicates import combine
from designer.landscape.shifts import Shift, find_shifts, shifted


def test_weights_grow_with_replicates_and_fall_with_their_scatter(wells_of):
    readings = [[5], [5, 5.1, 4.9], [5, 9, 1], [5, 5.1] * 25]
    communities = distinct(np.eye(4, dtype=bool))[0]
    data = combine(wells_of(communities.repeat([len(part) for part in readings], axis=0), y=np.concatenate(readings)))
    single, close, scattered, many = data.weights[:, 0]
    np.testing.assert_allclose(data.values[:, 0], [5, 5, 5, 5.05])
    assert single == 1
    assert scattered < close < many <= 4
    assert close > 2


def test_an_empty_cell_is_not_a_zero(wells_of):
    data = combine(wells_of(np.ones((2, 2), dtype=bool), a=[4, np.nan], b=[np.nan, np.nan]))
    np.testing.assert_array_equal(data.values, [[4, np.nan]])
    np.testing.assert_array_equal(data.weights, [[1, 0]])


def test_a_shallow_well_counts_less_for_abundances_only(wells_of):
    data = combine(wells_of(np.ones((2, 2), dtype=bool), [[1, 0], [0, 1]], reads=[100, 1e9], y=[0, 1]))
    np.testing.assert_allclose(data.values, [[1 / 3, 2 / 3, 0.5]], atol=1e-6)


@pytest.fixture(scope="module")
def campaign(communities_of):
    """Three rounds of 30 communities, each round truly better than the last, and six references in all of them."""
    communities = communities_of(96, 10)
    rows = np.hstack([np.arange(90).reshape(3, 30), np.tile(np.arange(90, 96), (3, 1))]).ravel()
    truth = np.append(np.linspace(2, 20, 90), [3, 6, 9, 12, 15, 18])
    return communities[rows], truth[rows], np.repeat([1, 2, 3], 36)


@pytest.mark.parametrize("kind", ["rounds", "plates"])
@pytest.mark.parametrize(("form", "offset", "gain"), [("offset", 3, 0), ("gain", 0, 0.3)])
def test_a_bad_day_is_removed_and_real_progress_is_kept(campaign, wells_of, kind, form, offset, gain):
    communities, truth, batch = campaign
    values = truth * (1 + gain * (batch - 2)) + offset * (batch - 2) + np.random.default_rng(0).normal(0, 0.2, 108)
    wells = wells_of(communities, y=values, **{kind: batch})
    assert [shift.form for shift in find_shifts(wells)] == [form]
    assert np.abs(combine(wells).values[distinct(communities)[1], 0] - truth).mean() < 0.3
    assert f"{kind[:-1]} " in fit(wells, ModelChoice(solver="gp")).notes[0]


@pytest.mark.parametrize("power", [0, 1])
def test_noise_alone_is_seldom_taken_for_a_bad_day(campaign, wells_of, power):
    communities, truth, rounds = campaign
    noise = np.random.default_rng(1).normal(0, 0.1, (200, 108)) * truth**power
    wells = wells_of(communities, rounds=rounds, **{f"y{index}": truth + row for index, row in enumerate(noise)})
    assert len(find_shifts(wells)) <= 8


def test_rounds_that_share_nothing_are_left_alone(campaign, wells_of):
    new = np.arange(108) % 36 < 30
    communities, truth, rounds = (part[new] for part in campaign)
    assert find_shifts(wells_of(communities, y=truth, rounds=rounds)) == []


def test_one_failed_reference_does_not_move_its_plate(campaign, wells_of):
    communities, truth, rounds = campaign
    values = np.where(np.arange(108) == 107, 0, truth + np.random.default_rng(0).normal(0, 0.2, 108))
    assert find_shifts(wells_of(communities, y=values, rounds=rounds)) == []


def test_lucky_leaders_falling_back_is_not_a_bad_day(communities_of, wells_of):
    communities, values = communities_of(200, 10), np.random.default_rng(0).normal(10, 1, 215)
    rows, rounds = np.append(np.arange(200), np.argsort(values[:200])[-15:]), np.repeat([1, 2], [200, 15])
    assert find_shifts(wells_of(communities[rows], y=values, rounds=rounds))
    roles = np.where(rounds == 1, "new", "replicate")
    assert find_shifts(wells_of(communities[rows], y=values, rounds=rounds, roles=roles)) == []


def test_a_weak_inoculum_is_removed_from_the_fractions(communities_of, amounts_of, wells_of):
    communities, rounds = np.tile(communities_of(40, 6), (3, 1)), np.repeat([1, 2, 3], 40)
    amounts = amounts_of(communities) * np.random.default_rng(0).lognormal(0, 0.05, communities.shape)
    amounts[rounds == 3, 0] *= 0.3
    wells = wells_of(communities, amounts / amounts.sum(axis=1, keepdims=True), rounds=rounds)
    effects = find_shifts(wells)[0].effects
    assert effects["round 3"] - effects["round 1"] == pytest.approx(np.log(0.3), rel=0.2)
    np.testing.assert_allclose(np.nansum(combine(wells).values, axis=1), 1)


def test_an_offset_keeps_an_amount_at_its_floor(communities_of, wells_of):
    wells = wells_of(communities_of(3, 4), y=[0, 1, 5])
    for effect, expected in ((2.0, [0, 0, 3]), (-2.0, [0, 3, 7])):
        shift = Shift(0, "offset", {"the wells without a round": effect})
        assert shifted(wells, [shift], undo=True).values[:, 0].tolist() == expected
