import json

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from designer.errors import InputError
from designer.planning.simulation.tables import time_courses
from designer.plugin import create


@pytest.fixture
def glv(tmp_path):
    def build(duration=50, **values):
        (tmp_path / "pool.json").write_text(json.dumps(values))
        return create("simulator", "glv", {"pool": tmp_path / "pool.json", "duration": duration})

    return build


def logistic(start, time, rate=0.5, capacity=2):
    return capacity / (1 + (capacity / start - 1) * np.exp(-rate * time))


def test_one_strain_grows_logistically_through_passages(glv):
    world = glv(r=[0.5], A=[[-0.25]])
    found = time_courses(world, np.array([[True], [False]]), [0, 4, 10, 13, 30], passage=10, dilution=20)
    first = logistic(0.01, 10)
    third = logistic(logistic(first / 20, 10) / 20, 10)
    expected = [0.01, logistic(0.01, 4), first, logistic(first / 20, 3), third]
    np.testing.assert_allclose(found.abundances[:, :, 0], [expected, [0] * 5], rtol=1e-7)
    np.testing.assert_allclose(found.functions["biomass"][0], expected, rtol=1e-7)


def test_a_pair_reaches_its_interior_equilibrium(glv):
    rates, effects = [1, 0.8], [[-1, -0.6], [0.3, -1]]
    outcome = glv(200, r=rates, A=effects, yields={"acid": [0, 3]}).simulate(np.ones((1, 2), bool))
    expected = -np.linalg.solve(effects, rates)
    np.testing.assert_allclose(outcome.abundances[0], expected, rtol=1e-6)
    assert outcome.functions["acid"][0] == pytest.approx(3 * expected[1], rel=1e-6)


def test_higher_order_terms_match_a_dense_integration(half_full):
    world = create("simulator", "glv", {"strains": 7, "higher_order": 1, "duration": 20})
    triples = np.zeros((7, 7, 7))
    for *place, effect in world.pool.B:
        triples[tuple(place)] += effect
    assert triples.any()

    def rates(_, N):
        return N * (world.pool.r + world.pool.A @ N + triples @ N @ N)

    communities = half_full(200, 7)
    found = world.simulate(communities).abundances
    for row in (0, 150, 199):
        expected = solve_ivp(rates, (0, 20), communities[row] * 0.01, "LSODA", rtol=1e-10, atol=1e-14).y[:, -1]
        np.testing.assert_allclose(found[row], expected, atol=1e-6)


@pytest.mark.parametrize("effects", [[[-1, 2], [2, -1]], [[0, 0], [0, 0]]])
def test_unbounded_growth_is_named(glv, effects):
    with pytest.raises(InputError, match="grow without limit"):
        glv(r=[1, 1], A=effects).simulate(np.ones((1, 2), bool))


def test_a_misshapen_pool_is_refused(glv):
    with pytest.raises(InputError, match="need 2 entries"):
        glv(r=[1, 1], A=[[-1, 0]])
    with pytest.raises(InputError, match="from 0 to 0"):
        glv(r=[1], A=[[-1]], B=[[0, 0, 1, -1]])
