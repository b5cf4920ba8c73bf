"""`best`, against every community of a world whose formula is known."""

import numpy as np
import pandas as pd
import pytest

from designer.data.arrays import numbered_communities
from designer.planning.best import THOROUGH, best
from designer.planning.candidates import Effort
from designer.planning.choose import Planner
from designer.planning.constraints import Constraints
from designer.planning.goals import Goal

EVERY = numbered_communities(np.arange(1, 1024), 10)
ACID = Goal(maximize="acid")


def test_the_top_and_the_smallest_obey_the_constraints(world):
    landscape, rules = world.known(), Constraints(max_strains=6, never=["s0"])
    found = best(Planner(world.pool, landscape, ACID, rules), top=200, within=0.93)
    allowed = EVERY[(EVERY.sum(axis=1) <= 6) & ~EVERY[:, 0]]
    acid = world.acid(allowed)
    assert found.exhaustive and found.front.empty
    assert found.top["community"].tolist() == world.pool.names(allowed[np.argsort(-acid)[:200]])
    assert found.smallest["strains"].item() == allowed[acid >= 0.93 * acid.max()].sum(axis=1).min()
    measured = found.top[found.top["measured"]]
    assert set(measured["community"]) == set(found.top["community"]) & set(world.pool.names(landscape.data.communities))
    assert len(measured) and measured["acid_measured"].tolist() == pytest.approx(measured["acid"].tolist())


@pytest.mark.parametrize(
    ("strains", "rules"), [(16, {}), (18, {"max_strains": 7, "together": [["s0", "s1"]]}), (20, {})]
)
def test_the_search_finds_the_exhaustive_answer(make_world, strains, rules):
    world = make_world(strains, seed=strains)
    planner = Planner(world.pool, world.known(), ACID, Constraints(**rules))
    searched = best(planner, effort=Effort(0, THOROUGH.generation, THOROUGH.generations))
    whole = best(planner, effort=Effort(2**20, 0, 0))
    assert whole.exhaustive and not searched.exhaustive
    assert searched.top["community"].tolist() == whole.top["community"].tolist()
    assert searched.smallest["community"].item() == whole.smallest["community"].item()


def test_the_front_is_what_nothing_beats(world):
    front = best(Planner(world.pool, world.known(), Goal(maximize="acid", minimize="gas"))).front
    acid, gas = world.predict(EVERY)[:, -2:].T
    unbeaten = ~((acid > acid[:, None]) & (gas < gas[:, None])).any(axis=1)
    assert 2 < unbeaten.sum() <= 20
    assert set(front["community"]) == set(world.pool.names(EVERY[unbeaten]))


def test_thresholds_come_first(world):
    acid, gas = world.predict(EVERY)[:, -2:].T
    limit = float(np.quantile(gas, 0.1))
    found = best(Planner(world.pool, world.known(), Goal(maximize="acid", at_most={"gas": limit})))
    assert found.top["acid"].tolist() == pytest.approx(np.sort(acid[gas <= limit])[::-1][:10])
    assert found.smallest["meets_thresholds"].item() and len(found.front) > 1
    hopeless = best(Planner(world.pool, world.known(), Goal(at_least={"gas": 1000})))
    assert hopeless.top["gas"][0] == pytest.approx(gas.max())
    assert any("No community is predicted to meet" in note for note in hopeless.notes)


@pytest.fixture
def table(world, tmp_path):
    communities = world.some(120)
    acid, gas = world.predict(communities)[:, -2:].T
    pd.DataFrame({"community": world.pool.names(communities), "acid": acid, "gas": gas}).to_csv(
        tmp_path / "t.csv", index=False
    )
    return "t.csv"


def test_the_command(cli, table):
    words = ["best", table, "--maximize", "acid", "--at-most", "gas=52", "--always", "s1+s2", "--solver", "gp"]
    top = cli(*words, "--json").json["top"]
    assert all({"s1", "s2"} <= set(row["community"].split("+")) and row["gas"] <= 52 for row in top)
    assert top[0]["community"] in cli(*words).out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "such as --maximize acid"),
        (["--maximize", "acidd"], "Did you mean 'acid'"),
        (["--maximize", "diversity"], "No well has a value for diversity"),
        (["--target", "acid"], "Write it like"),
        (["--target", "acid=lots"], "valid number"),
        (["--maximize", "acid", "--within", "95"], "share over 0 and up to 1"),
        (["--maximize", "acid", "--always", "s1", "--never", "s1"], "always s1; never s1"),
    ],
)
def test_the_command_refuses(cli, table, words, message):
    assert message in cli("best", table, "--solver", "gp", *words, code=2).err


def test_no_smaller_community_is_offered_while_the_thresholds_are_out_of_reach(world):
    found = best(Planner(world.pool, world.known(), Goal(maximize="acid", at_least={"acid": 1e6})))
    assert found.smallest["community"].item() == found.top["community"][0]
