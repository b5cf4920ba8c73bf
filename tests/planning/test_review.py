"""Leaders, how predictions fared, and advice on going on."""

from dataclasses import replace

import numpy as np
import pytest

from designer.data.arrays import numbered_communities
from designer.landscape.choice import ModelChoice
from designer.landscape.fit import fit
from designer.planning.choose import Planner
from designer.planning.constraints import Constraints
from designer.planning.goals import Goal
from designer.planning.review import how_they_fared, leaders, outlook

ACID = Goal(maximize="acid")
EVERY = numbered_communities(np.arange(1, 1024), 10)


def test_leaders_are_the_best_allowed_measured(world):
    landscape = world.known()
    allowed = landscape.data.communities[~landscape.data.communities[:, 0]]
    found = leaders(Planner(world.pool, landscape, ACID, Constraints(never=["s0"])), 3)
    assert (found == allowed[np.argsort(-world.acid(allowed))[:3]]).all()
    assert not len(leaders(Planner(world.pool, landscape), 3))


def test_how_predictions_fared(world):
    communities = world.some(4)
    predicted = world.acid(communities) - [1, 1, 3, 99]
    columns = {"acid": predicted, "acid_low": predicted - 2, "acid_high": predicted + 2}
    (fared,) = how_they_fared(communities, columns, world.wells(np.concatenate([communities[2::-1], EVERY[:1]])))
    assert (fared.response, fared.wells) == ("acid", 3)
    assert (fared.inside_band, fared.typical_error, fared.bias) == pytest.approx((2 / 3, (11 / 3) ** 0.5, 5 / 3))


def test_advice_to_stop_waits_for_the_best_to_be_found_and_to_hold(world):
    ranked = EVERY[np.argsort(-world.acid(EVERY))]
    rest, top = ranked[20::4], ranked[:20]

    def worthwhile(*rounds):
        wells = world.wells(np.concatenate(rounds), abundances=False)
        labels = np.repeat(np.arange(len(rounds)).astype(str).astype(object), [len(each) for each in rounds])
        return outlook(
            Planner(world.pool, fit(replace(wells, rounds=labels), ModelChoice(solver="gp")), ACID)
        ).worthwhile

    assert worthwhile(rest) and worthwhile(rest, top)
    assert not worthwhile(top, rest)


def test_advice_names_a_response_that_was_never_measured(world, landscape):
    assert (
        "names y, which no well has measured (measured: gas, acid)"
        in outlook(Planner(world.pool, landscape, Goal(maximize="y"))).reason
    )


def test_advice_when_learning(world):
    assert outlook(Planner(world.pool)).worthwhile
    assert outlook(Planner(world.pool, world.fitted(41))).worthwhile
    assert not outlook(Planner(world.pool, world.fitted(400))).worthwhile
    assert "can only add replicates" in outlook(Planner(world.pool, measured=EVERY)).reason
