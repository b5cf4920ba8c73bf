"""What every strategy promises, and what each is for."""

from dataclasses import replace

import numpy as np
import pytest

from designer.data.arrays import is_among, numbered_communities
from designer.data.pool import Pool
from designer.errors import InputError, Notice, PluginError
from designer.landscape.choice import ModelChoice
from designer.landscape.fit import fit
from designer.planning.choose import Planner, StrategyChoice
from designer.planning.constraints import Constraints
from designer.planning.goals import Goal
from designer.planning.ranks import RankedAim
from designer_strategies.batch import Doubt
from designer_strategies.blind import Random

ACID = Goal(maximize="acid")
STRATEGIES = ["balanced", "random", "information", "confidence-bound", "thompson"]
EVERY = numbered_communities(np.arange(1, 1024), 10)


@pytest.mark.parametrize("strains", [10, 18])
@pytest.mark.parametrize("name", STRATEGIES)
def test_choices_are_new_allowed_explained_and_repeatable(make_world, name, strains):
    world = make_world(strains)
    rules, pending = Constraints(max_strains=7, never=["s3"], together=[["s0", "s1"]]), world.some(30, seed=1)
    planner = Planner(world.pool, world.fitted(40), ACID, rules, StrategyChoice(name=name), pending=pending)
    first, again = (planner.choose(20, np.random.default_rng(1)) for _ in range(2))
    chosen = first.communities
    assert len(np.unique(chosen, axis=0)) == len(first.reasons) == 20 and first.strategy.name == name
    assert not is_among(chosen, np.concatenate([pending, planner.landscape.data.communities])).any()
    assert chosen.sum(axis=1).max() <= 7 and not chosen[:, 3].any() and (chosen[:, 0] == chosen[:, 1]).all()
    assert (chosen == again.communities).all()
    assert first.predictions["acid"] == pytest.approx(planner.landscape.predict(chosen)[:, 0])
    assert (first.predictions["acid_low"] < first.predictions["acid_high"]).all()


@pytest.mark.parametrize("strains", [9, 25, 70])
def test_a_first_plate_is_balanced(strains, rng):
    selection = Planner(Pool(tuple(f"s{strain}" for strain in range(strains))), goal=ACID).choose(88, rng)
    plate = selection.communities.astype(int)
    pairs, shuffled = ((each.T @ each)[np.triu_indices(strains, 1)] for each in (plate, rng.permuted(plate, axis=1)))
    assert selection.strategy.name == "balanced" and not selection.predictions
    assert np.ptp(plate.sum(axis=0)) <= 4
    assert pairs.std() < 0.5 * shuffled.std()
    assert plate.sum(axis=1).min() <= strains / 4 and plate.sum(axis=1).max() >= 3 * strains / 4


def test_a_pool_runs_out(rng):
    pool, every = Pool(tuple("ABCD")), numbered_communities(np.arange(1, 16), 4)
    rest = Planner(pool, measured=every[:9], pending=every[9:12]).choose(80, rng).communities
    assert sorted(pool.names(rest)) == sorted(pool.names(every[12:]))
    assert not len(Planner(pool, measured=every).choose(80, rng).communities)


@pytest.mark.parametrize("name", STRATEGIES)
def test_only_candidates_are_chosen(world, landscape, name, rng):
    candidates = np.concatenate([EVERY[::20], EVERY[::20], landscape.data.communities])
    chosen = Planner(world.pool, landscape, ACID, strategy=StrategyChoice(name=name), candidates=candidates).choose(
        30, rng
    )
    assert is_among(chosen.communities, EVERY[::20]).sum() == 30


@pytest.mark.parametrize("name", ["confidence-bound", "thompson"])
@pytest.mark.parametrize("sign", [1, -1])
def test_optimising_reaches_far_past_any_sample(make_world, name, sign, rng):
    world = make_world(30)
    goal = ACID if sign > 0 else Goal(minimize="acid")
    chosen = Planner(world.pool, world.known(), goal, strategy=StrategyChoice(name=name)).choose(10, rng).communities
    assert (sign * world.acid(chosen)).min() > (sign * world.acid(world.some(20_000))).max()


def test_pending_wells_move_the_choice_elsewhere(world, landscape):
    planner = Planner(world.pool, landscape)
    first = planner.choose(12, np.random.default_rng(0)).communities
    aware, unaware = (
        replace(planner, **{role: first}).choose(12, np.random.default_rng(0)).communities
        for role in ("pending", "measured")
    )

    def distance(plate):
        return (plate[:, None] != first).sum(axis=2).min(axis=1).mean()

    assert distance(aware) > distance(unaware)


def test_information_teaches_more_than_chance(world, landscape):
    def error(name, seed):
        new = Planner(world.pool, landscape, strategy=StrategyChoice(name=name)).choose(40, np.random.default_rng(seed))
        wells = world.wells(np.concatenate([landscape.data.communities, new.communities]), abundances=False)
        return np.mean((fit(wells, ModelChoice(solver="gp")).predict(EVERY) - world.predict(EVERY)[:, -2:]) ** 2)

    assert error("information", 0) < 0.9 * np.mean([error("random", seed) for seed in range(3)])


def test_picks_follow_the_dense_conditional_variance(rng):
    communities, draws = EVERY[rng.permutation(1023)[:30]], rng.normal(size=(12, 30, 2))
    covariance = np.mean([np.cov(draws[..., response].T) for response in range(2)], axis=0)
    covariance *= np.exp(-2 * (communities[:, None] != communities).mean(axis=2))
    seen = [28, 29]
    for _ in range(8):
        inverse = np.linalg.inv(covariance[np.ix_(seen, seen)] + 0.3 * np.eye(len(seen)))
        left = covariance - covariance[:, seen] @ inverse @ covariance[seen]
        gains = (left**2).sum(axis=1) / (left.diagonal() + 0.3)
        gains[seen] = -1
        seen.append(gains.argmax())
    doubt = Doubt(communities, draws)
    picks = doubt.pick(8, 28, 0.3, lambda variance, links: (links**2).sum(axis=1) / (variance + 0.3), doubt)
    assert picks.tolist() == seen[2:]


def test_a_saturating_response_is_followed_by_rank(world, rng):
    wells = world.wells(world.some(80), abundances=False)
    capped = replace(wells, values=-np.exp(-3 * (wells.values - wells.values.mean(axis=0)) / wells.values.std(axis=0)))
    planner = Planner(world.pool, fit(capped, ModelChoice(solver="gp")), ACID)
    assert isinstance(planner.prepare(1, rng)[0].aim, RankedAim)
    assert np.median(world.acid(planner.choose(20, rng).communities)) > np.quantile(world.acid(EVERY), 0.95)


def test_a_goal_that_is_not_measured_yet_gets_a_balanced_plate(world, landscape, rng):
    with pytest.warns(Notice, match="names butyrate, which no well has measured"):
        selection = Planner(world.pool, landscape, Goal(maximize="butyrate")).choose(10, rng)
    assert selection.strategy.name == "balanced" and "acid" in selection.predictions


def test_a_strain_to_suppress_is_in_every_community(world, rng):
    landscape = world.fitted(60, abundances=True)
    chosen = (
        Planner(world.pool, landscape, Goal(minimize="s2"), pending=world.some(9, seed=2)).choose(20, rng).communities
    )
    assert chosen[:, 2].all()
    assert np.median(world.predict(chosen)[:, 2]) < np.quantile(world.predict(EVERY[EVERY[:, 2]])[:, 2], 0.15)


def test_an_optimiser_is_refused_without_a_goal():
    with pytest.raises(InputError, match=r"strategy 'thompson'.*learn the whole landscape"):
        StrategyChoice(name="thompson").for_goal(Goal())


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ((EVERY[[5, 5]], ["", ""]), "twice"),
        ((EVERY[[0, 5]], ["", ""]), "measured, pending or not allowed"),
        ((EVERY[[4, 5]] * 1, ["", ""]), "boolean array"),
        ((EVERY[[4, 5]], [""]), "one reason"),
    ],
)
def test_a_faulty_strategy_never_reaches_a_plate(world, monkeypatch, answer, words, rng):
    monkeypatch.setattr(Random, "choose", lambda *_: answer)
    with pytest.raises(PluginError, match=words):
        Planner(world.pool, strategy=StrategyChoice(name="random"), pending=EVERY[:1]).choose(2, rng)
