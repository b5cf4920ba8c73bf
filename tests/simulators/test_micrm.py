import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

from designer.errors import InputError, Notice
from designer.planning.simulation.tables import every_community
from designer.plugin import create


def micrm(**options):
    return create("simulator", "micrm", options)


def from_values(tmp_path, values, **options):
    (tmp_path / "pool.json").write_text(json.dumps(values))
    return micrm(pool=tmp_path / "pool.json", **options)


def integrated(pool, community, end):
    """The published equations, term by term, in N itself."""
    c, D, K = np.array(pool.c), np.array(pool.D), np.array(pool.supply)
    leak, w = np.full(len(K), pool.leakage), np.full(len(K), pool.w)

    def rates(_, state):
        N, R = state[: len(c)], state[len(c) :]
        eaten = (N @ c) * R
        growth = np.array(pool.g) * N * (c @ ((1 - leak) * w * R) - np.array(pool.maintenance))
        return np.r_[growth, (K - R) / pool.tau - eaten + D @ (w * leak * eaten) / w]

    return solve_ivp(rates, (0, end), np.r_[community * 1.0, K], "LSODA", rtol=1e-10, atol=1e-12).y[:, -1]


def test_command_matches_the_reference_integration(cli, shared_data):
    reference = shared_data / "micrm" / "reference_pool0.csv"
    pool = reference.with_name("pool0.json")
    cli("simulate", "micrm", "--pool", pool, "--communities", reference, "--absolute", "--out", "out.csv")
    expected = pd.read_csv(reference, index_col=0)
    found = pd.read_csv("out.csv", index_col=0)[expected.columns].fillna(0)
    assert list(found.index) == list(expected.index)
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-6)


@pytest.mark.parametrize("number", range(3))
def test_complete_landscapes_match_to_single_precision(shared_data, number):
    expected = np.load(shared_data / "micrm" / f"pool{number}.npz")["abundance"][1:]
    found = micrm(pool=shared_data / "micrm" / f"pool{number}.json").simulate(every_community(16)).abundances
    np.testing.assert_allclose(found, expected, rtol=1.2e-7, atol=0)


@given(
    seed=st.integers(0, 1000),
    size=st.sampled_from([1, 5, 16, 70]),
    leakage=st.floats(0, 0.9),
    maintenance=st.floats(0.1, 5),
    tau=st.floats(0.2, 5),
)
def test_states_conserve_energy_and_cannot_be_invaded(half_full, seed, size, leakage, maintenance, tau):
    world = micrm(seed=seed, strains=size, leakage=leakage, maintenance=maintenance, tau=tau, report="all")
    communities = half_full(20, size, seed)
    outcome = world.simulate(communities)
    resources = np.column_stack([outcome.functions[f"r{index}"] for index in range(20)])
    np.testing.assert_allclose(tau * maintenance * outcome.functions["biomass"] + resources.sum(axis=1), 100)
    growth = (1 - leakage) * resources @ np.array(world.pool.c).T - maintenance
    assert (growth[communities] < 1e-7).all()
    np.testing.assert_allclose(growth[outcome.abundances > 0], 0, atol=1e-7)
    assert not outcome.abundances[~communities].any()


def test_unequal_parameters_follow_the_equations(tmp_path, half_full):
    rng = np.random.default_rng(1)
    values = micrm(strains=6, seed=2).pool.model_dump() | {"tau": 2.5}
    for name, low, high, size in (
        ("leakage", 0.3, 0.8, 20),
        ("w", 0.5, 2, 20),
        ("g", 1, 3, 6),
        ("maintenance", 1, 2, 6),
    ):
        values[name] = rng.uniform(low, high, size).tolist()
    communities = half_full(4, 6)
    for options, end in (({}, 1e5), ({"method": "integrate"}, 1e5), ({"duration": 3}, 3)):
        world = from_values(tmp_path, values, **options)
        expected = [integrated(world.pool, community, end)[:6] for community in communities]
        np.testing.assert_allclose(world.simulate(communities).abundances, expected, atol=1e-5)


def test_twins_share_equally(tmp_path):
    values = micrm(strains=2, seed=1).pool.model_dump()
    values["c"] = [[1.0] * 20] * 2
    alone, together = from_values(tmp_path, values).simulate(np.array([[True, False], [True, True]])).abundances
    assert alone[0] > 50
    np.testing.assert_allclose(together, alone[0] / 2, rtol=1e-6)


def test_alternative_states_are_reached_from_the_inoculum(tmp_path):
    # This strain lives on its own by-product: it cannot invade fresh medium when rare, but thrives from its inoculum.
    values = {"n_species": 1, "n_resources": 2, "leakage": [0.95, 0], "maintenance": 1, "supply": [30, 0]}
    world = from_values(tmp_path, values | {"c": [[0.4, 5]], "D": [[0, 0], [1, 1]]})
    with pytest.warns(Notice, match="alternative steady states"):
        found = world.simulate(np.array([[False], [True]])).abundances[:, 0]
    assert found[1] > 20
    np.testing.assert_allclose(found, [0, integrated(world.pool, np.ones(1), 1e3)[0]], atol=1e-6)


def test_drawn_uptake_has_the_asked_moments():
    pool = micrm(strains=500, seed=3).pool
    sums = np.sum(pool.c, axis=1)
    assert sums.mean() == pytest.approx(15, abs=0.3)
    assert sums.std() == pytest.approx(2.3, abs=0.2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"uptake_sd": 0.1}, "uptake_sd must be over 1.94"),
        ({"resources": 4}, "must both be under 4"),
        ({"report": "butyrate"}, "cannot report butyrate"),
        ({"strains": 0}, "at least one strain"),
        ({"strains": 10**9}, "past the limit"),
        ({"pool": "any.json", "seed": 1}, "already settles seed"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        micrm(**options)


def test_a_transposed_or_misshapen_pool_is_refused(tmp_path):
    values = micrm().pool.model_dump()
    with pytest.raises(InputError, match="transposed"):
        from_values(tmp_path, values | {"D": np.transpose(values["D"]).tolist()})
    with pytest.raises(InputError, match="c has 15 entries"):
        from_values(tmp_path, values | {"c": values["c"][1:]})
