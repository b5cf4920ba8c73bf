"""Plates made of row mixes and column mixes."""

import numpy as np
import pytest

from designer.data.arrays import is_among, numbered_communities
from designer.data.pool import Pool
from designer.errors import InputError
from designer.planning.choose import Planner
from designer.planning.constraints import Constraints
from designer.planning.goals import Goal
from designer.planning.multichannel import choose_grid


@pytest.mark.parametrize(
    "rules",
    [
        Constraints(),
        Constraints(min_strains=4, max_strains=4),
        Constraints(always=["s0"], never=["s1"], together=[["s2", "s3"]], apart=[["s4", "s5"]], any_of=[["s6", "s7"]]),
    ],
)
@pytest.mark.parametrize("goal", [None, Goal(), Goal(maximize="acid")])
def test_every_well_is_allowed_new_and_dosed_once(make_world, rules, goal, rng):
    world = make_world(16)
    planner = Planner(world.pool, goal and world.fitted(40), goal or Goal(), rules, pending=world.some(20, seed=1))
    grid = choose_grid(planner, 4, 6, rng)
    wells = grid.wells.reshape(24, 16)
    assert not (grid.rows.any(axis=0) & grid.columns.any(axis=0)).any()
    assert planner.space.allows(wells).all() and not is_among(wells, planner.pending).any()
    assert len(np.unique(wells, axis=0)) == 24 == is_among(grid.selection.communities, wells).sum()


def test_the_mixes_serve_the_goal(world, rng):
    grid = choose_grid(Planner(world.pool, world.known(), Goal(maximize="acid")), 4, 6, rng)
    every = np.sort(world.acid(numbered_communities(np.arange(1, 1024), 10)))
    assert world.acid(grid.selection.communities).mean() > every[-80:].mean()


def test_a_first_plate_uses_every_strain_both_ways(make_world, rng):
    uses = choose_grid(Planner(make_world(25).pool), 8, 11, rng).wells.mean(axis=(0, 1))
    assert uses.min() >= 0.2 and uses.max() <= 0.8


def test_a_small_pool_fills_the_plate_with_repeats(rng):
    grid = choose_grid(Planner(Pool(tuple("ABCD"))), 8, 11, rng)
    assert grid.wells.any(axis=2).all() and len(grid.selection.communities) >= 12


def test_candidates_are_refused(world, rng):
    with pytest.raises(InputError, match="cannot take a list of candidates"):
        choose_grid(Planner(world.pool, candidates=world.some(5)), 8, 11, rng)
