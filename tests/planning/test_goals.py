"""Goals, and their scores against arithmetic done here."""

import numpy as np
import pytest
from scipy.stats import entropy

from designer.errors import InputError
from designer.planning.goals import Goal, Objective


@pytest.fixture(scope="module")
def wells(world):
    return world.wells(world.some(40))


def scores(wells, **goal):
    return Objective(Goal(**goal), wells).score(wells.values, wells.communities)


def test_one_aim_scores_in_its_own_units(wells):
    acid = wells.values[:, -2]
    assert scores(wells, maximize="ACID") == pytest.approx(acid)
    assert scores(wells, minimize="acid") == pytest.approx(-acid)
    assert scores(wells, target={"acid": 51}) == pytest.approx(-abs(acid - 51))


def test_a_composition_scores_by_distance_and_needs_its_strains(wells):
    distance = np.hypot(wells.values[:, 0] - 0.3, wells.values[:, 1] - 0.1)
    assert np.isnan(distance).any()
    assert scores(wells, target={"s0": 0.3, "s1": 0.1}) == pytest.approx(-distance, nan_ok=True)


def test_diversity_is_the_effective_number_of_strains(wells):
    assert scores(wells, maximize="diversity") == pytest.approx(np.exp(entropy(np.nan_to_num(wells.values[:, :10]).T)))


def test_weights_apply_to_standard_deviations(wells):
    acid, gas = (wells.values[:, -2:] / wells.values[:, -2:].std(axis=0)).T
    assert scores(wells, maximize="acid", minimize="gas", weights={"gas": 3}) == pytest.approx((acid - 3 * gas) / 4)


def test_a_threshold_costs_nothing_until_it_is_missed(wells):
    acid, gas = wells.values[:, -2:].T
    limit = np.median(gas)
    scored = scores(wells, maximize="acid", at_most={"gas": limit})
    assert scored[gas <= limit] == pytest.approx(acid[gas <= limit])
    assert scored[gas > limit + 0.5 * gas.std()].max() < acid.min()
    assert ((scores(wells, at_most={"gas": limit}) >= 0) == (gas <= limit)).all()


@pytest.mark.parametrize(
    ("goal", "words"),
    [
        ({"maximize": "acid", "minimize": "Acid"}, "more than one aim"),
        ({"maximize": "acid", "weights": {"gas": 2}}, "'gas' has a weight"),
        ({"at_least": {"gas": 2}, "at_most": {"gas": 1}}, "cannot be at least 2 and at most 1"),
        ({"maximize": "acids"}, "Did you mean 'acid'"),
        ({"target": {"s0": 25}}, "Write 0.25 for 25%"),
        ({"target": {"s0": 0.7, "s1": 0.7}}, "add up to 1"),
        ({"target": {"s0": 0.5}, "weights": {"S0": 2}}, "Weight 'composition'"),
        ({"maximise": "acid"}, "Did you mean 'maximize'"),
    ],
)
def test_goals_that_make_no_sense_are_refused(world, goal, words):
    with pytest.raises(InputError, match=words):
        Goal.parse(goal, "The goal").check(world.pool, ["acid", "gas"], fractions=True)
