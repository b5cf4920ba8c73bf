"""Constraints, against a plain reading of them on every community of a small pool."""

from itertools import compress, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from designer.data.pool import Pool
from designer.errors import InputError
from designer.planning.choose import Planner, check_plan
from designer.planning.constraints import Constraints
from designer.planning.goals import Goal
from designer.planning.space import Space

POOL = Pool(tuple("ABCDEFG"))
EVERY = np.array(list(product([False, True], repeat=7)))
BIG = Pool(tuple(f"s{strain}" for strain in range(100)))

names = st.sampled_from(POOL.strains)
groups = st.lists(st.lists(names, min_size=2, max_size=4), max_size=2)
constraints = st.builds(
    Constraints,
    min_strains=st.none() | st.integers(1, 4),
    max_strains=st.none() | st.integers(2, 7),
    always=st.lists(names, max_size=1),
    never=st.lists(names, max_size=2),
    any_of=groups,
    together=groups,
    apart=groups,
)


def obeys(rules, pool, community):
    members = set(compress(pool.strains, community))
    return (
        (rules.min_strains or 1) <= len(members) <= (rules.max_strains or len(pool))
        and members >= set(rules.always)
        and not members & set(rules.never)
        and all(members & set(group) for group in rules.any_of)
        and all(members >= set(group) or not members & set(group) for group in rules.together)
        and all(len(members & set(group)) <= 1 for group in rules.apart)
    )


@given(constraints)
def test_the_space_is_exactly_what_the_constraints_say(rules):
    allowed = np.array([obeys(rules, POOL, community) for community in EVERY])
    if not allowed.any():
        with pytest.raises(InputError, match="No community"):
            check_plan(POOL, Goal(), rules)
        return
    space, rng = Space(rules.rules(POOL, Goal())), np.random.default_rng(0)
    assert (space.allows(EVERY) == allowed).all()
    assert sorted(POOL.names(space.listed(200))) == sorted(POOL.names(EVERY[allowed]))
    for made in (space.draw(30, rng), space.vary(EVERY[allowed], 30, rng), space.cross(EVERY[allowed], 30, rng)):
        assert all(obeys(rules, POOL, community) for community in made)


def test_only_the_clashing_constraints_are_named():
    rules = Constraints(max_strains=5, always=["A"], never=["G"], together=[["A", "B"]], apart=[["B", "C"]])
    with pytest.raises(InputError) as error:
        check_plan(POOL, Goal(minimize="C"), rules)
    assert "the goal needs C; always A; at most one of B, C; all or none of A, B." in str(error.value)
    assert "never" not in str(error.value) and "richness" not in str(error.value)


@pytest.mark.parametrize(
    ("rules", "words"),
    [
        (Constraints(min_strains=8), "richness at least 8"),
        (Constraints(min_strains=4, max_strains=3), "richness at least 4; richness at most 3"),
        (Constraints(never=list("ABCDEFG")), "a community is not empty"),
        (Constraints(always=["Aa"]), "Did you mean 'A'"),
    ],
)
def test_impossible_constraints(rules, words):
    with pytest.raises(InputError, match=words):
        check_plan(POOL, Goal(), rules)


@pytest.mark.parametrize(
    "rules",
    [
        Constraints(max_strains=10, any_of=[list(BIG.strains[start::10]) for start in range(10)]),
        Constraints(min_strains=20, max_strains=20, together=[list(BIG.strains[start::20]) for start in range(20)]),
        Constraints(min_strains=50, apart=[list(BIG.strains[start::50]) for start in range(50)]),
        Constraints(min_strains=98),
    ],
)
def test_tight_constraints_on_a_hundred_strains_still_fill_a_plate(rules, rng):
    chosen = Planner(BIG, constraints=rules).choose(48, rng).communities
    assert len(np.unique(chosen, axis=0)) == 48
    assert all(obeys(rules, BIG, community) for community in chosen)


def test_a_command_adds_to_the_stored_constraints():
    stored = Constraints(max_strains=6, never=["A"])
    assert stored.merged(Constraints(max_strains=3, never=["B"])) == Constraints(max_strains=3, never=["A", "B"])
    assert stored.describe() == "richness at most 6; never A"
