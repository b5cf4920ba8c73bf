"""Plays whole campaigns on a stage, and scores each round against the truth."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from designer.contracts.registry import registry
from designer.data.arrays import Bools, Floats, distinct, is_among
from designer.data.wells import Wells
from designer.errors import InputError, Notice, find_name
from designer.landscape.choice import ModelChoice
from designer.landscape.fit import Landscape, fit
from designer.landscape.scores import r_squared
from designer.parallel import parallel_map
from designer.planning.candidates import OpenCommunities
from designer.planning.choose import Planner, StrategyChoice, check_plan
from designer.planning.constraints import Constraints
from designer.planning.goals import Goal, Objective
from designer.planning.simulation.stage import Stage

_REFERENCE = 2000
"""Communities on which a simulated landscape is scored, and from which its median and best 1% are judged."""
_HELD_BACK = 0.25
_TOP, _FEWEST_ON_TOP = 0.01, 5
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Script:
    """A campaign to rehearse: ``rounds`` has the number of new communities in each.

    ``first`` is a strategy for the first round alone. Without it, a strategy that needs data starts balanced.
    """

    rounds: Sequence[int]
    goal: Goal = field(default_factory=Goal)
    constraints: Constraints = field(default_factory=Constraints)
    model: ModelChoice = field(default_factory=ModelChoice)
    first: StrategyChoice | None = None


@dataclass(frozen=True)
class Round:
    """A campaign after one round: every community ``tried`` so far, and the ``wells`` that gave a reading."""

    tried: Bools
    wells: Wells
    model: ModelChoice
    seed: int

    @cached_property
    def landscape(self) -> Landscape | None:
        """The fit, made when first asked for."""
        return fit(self.wells, self.model, self.seed) if len(self.wells) else None


def play(stage: Stage, script: Script, strategy: StrategyChoice, seed: int) -> Iterator[Round]:
    """Yield the campaign after each round, stopping early if no community is left."""
    now = _opening(stage, script, seed)
    for number, count in enumerate(script.rounds, 1):
        choice = (script.first if number == 1 and script.first else strategy).for_goal(script.goal)
        # Streams are kept apart, so that strategies which choose alike also meet the same noise.
        choosing, reading = np.random.default_rng([seed, number]).spawn(2)
        landscape = now.landscape if registry().find("strategy", choice.name or "").method.needs else None
        planner = Planner(
            now.wells.pool, landscape, script.goal, script.constraints, choice, now.tried, candidates=stage.candidates
        )
        new = planner.choose(count, choosing).communities
        if not len(new):
            return
        wells = stage.after(now.wells, new, reading, f"rehearsed {number}")
        now = Round(np.concatenate([now.tried, new]), wells, script.model, seed)
        yield now


def _opening(stage: Stage, script: Script, seed: int) -> Round:
    return Round(distinct(stage.start.communities)[0], stage.start, script.model, seed)


@dataclass(frozen=True)
class Run:
    """One rehearsed campaign: for each round's number, the communities tried and the measures; and its notices."""

    strategy: str
    repeat: int
    rounds: dict[int, tuple[int, dict[str, float]]]
    notices: list[str]


class _Judge:
    """Knows the truth of one repeat, the same for every strategy."""

    def __init__(self, stage: Stage, script: Script, seed: int) -> None:
        rng, self._goal = np.random.default_rng([seed, 0]), script.goal
        space = Planner(stage.start.pool, goal=script.goal, constraints=script.constraints).space
        allowed = OpenCommunities(space, stage.start.communities[:0], given=stage.candidates)
        self.stage, self._space, self._is_whole = stage, space, allowed.all is not None
        reference = allowed.sample(_REFERENCE, rng) if allowed.all is None else allowed.all
        if len(reference) < 2:
            raise InputError("The goal and the constraints leave under two communities to choose from. Relax them.")
        if script.goal.is_learning and stage.candidates is not None:
            # A table's values hold noise that a fit would copy, so it is scored on communities that none may choose.
            reference = rng.permutation(reference)[: int(np.ceil(_HELD_BACK * len(reference)))]
            self.stage = replace(stage, candidates=stage.candidates[~is_among(stage.candidates, reference)])
        self._truth = stage.truth(reference)
        self._objective = Objective(script.goal, self._truth)
        if not script.goal.is_learning:
            scores = self._score(reference)
            self._ranked = np.sort(scores[np.isfinite(scores)])
            if not len(self._ranked):
                raise InputError(f"No allowed community has the values to {script.goal.describe()}. Change the goal.")
            found = scores if self._is_whole else allowed.search(self._score, rng)[1]
            self._summit = max(self._ranked[-1], found.max())

    def _score(self, communities: Bools) -> Floats:
        scores = self._objective.score(self.stage.truth(communities).values, communities)
        return np.where(np.isnan(scores), -np.inf, scores)

    def measures(self, now: Round) -> dict[str, float]:
        """Score a campaign's state; `Rehearsal` explains the measures."""
        if not self._goal.is_learning:
            tried = now.tried[self._space.allows(now.tried)]
            scores = self._score(tried)
            return self._of_leader(now, tried, scores) | self._on_top(scores)
        if now.landscape is None:
            return {"r2": np.nan}
        explained = r_squared(self._truth.values, now.landscape.predict(self._truth.communities))
        return {"r2": np.nan if np.isnan(explained).all() else float(np.nanmedian(explained))}

    def _of_leader(self, now: Round, tried: Bools, scores: Floats) -> dict[str, float]:
        """Score the tried community that the fit ranks first: a better one that noise hides is of no use."""
        if now.landscape is None or not np.isfinite(scores).any():
            return {"progress": 0.0, "best": np.nan}
        believed = self._objective.score(now.landscape.predict(tried), tried)
        best = float(scores[np.where(np.isfinite(scores), believed, -np.inf).argmax()])
        typical = np.median(self._ranked)
        if best >= self._summit - _ROUNDING * abs(self._summit):
            progress = 1.0
        else:
            progress = float((best - typical) / (self._summit - typical)) if best > typical else 0.0
        # A goal that only lowers one response is shown as that response, not as its negative.
        lowers = len(self._goal.minimize) == 1 and self._goal.responses == self._goal.minimize
        return {"progress": progress, "best": -best if lowers else best}

    def _on_top(self, scores: Floats) -> dict[str, float]:
        least = self._ranked[-max(round(_TOP * len(self._ranked)), _FEWEST_ON_TOP) :][0]
        least -= _ROUNDING * abs(least)
        found = float((scores >= least).sum())
        return {"top_share": found / int((self._ranked >= least).sum())} if self._is_whole else {"top_found": found}


def _run(stage: Stage, script: Script, task: tuple[int, int, StrategyChoice]) -> Run:
    repeat, seed, strategy = task
    with warnings.catch_warnings(record=True, action="always", category=Notice) as caught:
        judge = _Judge(stage.for_repeat(seed), script, seed)
        states = {0: _opening(stage, script, seed)} if len(stage.start) else {}
        rounds = {number: (len(now.tried), judge.measures(now)) for number, now in states.items()}
        for number, now in enumerate(play(judge.stage, script, strategy, seed), 1):
            rounds[number] = len(now.tried), judge.measures(now)
    return Run(strategy.name or "", repeat, rounds, [str(warning.message) for warning in caught or ()])


def run_all(stage: Stage, script: Script, strategies: Sequence[StrategyChoice], repeats: int, seed: int) -> list[Run]:
    """Play every strategy ``repeats`` times, in parallel. Whatever cannot work is refused before any fitting."""
    start = stage.start
    if repeats < 1 or not script.rounds or min(script.rounds) < 1:
        raise InputError("A rehearsal needs at least one repeat, one plate, and one new community on each plate.")
    functions = start.functions
    check_plan(start.pool, script.goal, script.constraints, functions, fractions=start.fractions)
    if not start.has_abundances:
        for name in script.goal.responses:
            find_name(name, functions, "function, and there are no abundances")
    script.model.create()
    choices = [strategy.for_goal(script.goal) for strategy in strategies]
    seeds = np.random.SeedSequence(seed).generate_state(repeats).tolist()
    tasks = [(repeat, own, choice) for repeat, own in enumerate(seeds, 1) for choice in choices]
    return list(parallel_map(partial(_run, stage, script), tasks, "Rehearsing campaigns"))
