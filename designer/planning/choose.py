"""Choosing the communities of the next round."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from pydantic import Field

from designer.contracts.registry import create, registry
from designer.contracts.strategies import Aim, Fit, Situation, Strategy
from designer.data.arrays import Bools, Floats, distinct, read_only
from designer.data.pool import Pool
from designer.data.settings import Settings
from designer.errors import InputError, PluginError, counted, listed, notify
from designer.landscape.fit import Landscape
from designer.parallel import one_blas_thread
from designer.planning.beliefs import FittedAim, ScaledFit, predicted_columns
from designer.planning.candidates import FOR_A_PLATE, OpenCommunities
from designer.planning.constraints import Constraints
from designer.planning.goals import Goal
from designer.planning.ranks import RankedAim, saturates
from designer.planning.space import Space

_FEWEST_TO_FOLLOW = 8
"""A model of fewer communities than this is no guide."""
_STARTS = 50


class StrategyChoice(Settings):
    """A strategy and its options."""

    name: str | None = None
    """The name of a strategy. Default: information to learn the landscape, confidence-bound for any other goal."""
    options: dict[str, Any] = Field(default_factory=dict)
    """Options of the strategy."""

    def for_goal(self, goal: Goal) -> "StrategyChoice":
        """Fill in the default, and refuse a strategy that is unknown or cannot serve ``goal``; fits nothing."""
        name = self.name or ("information" if goal.is_learning else "confidence-bound")
        method = registry().find("strategy", name).method
        method.resolve(self.options)
        if goal.is_learning and Aim in method.needs:
            raise InputError(
                f"The {method} looks for the best communities, but the goal is to {goal.describe()}. "
                "Set a goal, such as a response to maximize, or use the strategy 'information'."
            )
        return StrategyChoice(name=name, options=self.options)

    def resolved(self) -> dict[str, Any]:
        """Describe a named strategy with every default filled in, and its version, for manifests."""
        return registry().find("strategy", self.name or "").describe(self.options)


@dataclass(frozen=True)
class Selection:
    """Chosen communities.

    Attributes
    ----------
    communities : (n, S) bool
    reasons
        Why each was chosen.
    strategy
        The strategy that ran: ``balanced`` while there is too little data for the one asked for.
    predictions
        (n,) columns ``R``, ``R_low`` and ``R_high`` for each response that the goal names, or for all of them
        when the goal is to learn. Empty with no data.
    """

    communities: Bools
    reasons: list[str]
    strategy: StrategyChoice
    predictions: dict[str, Floats]


@dataclass(frozen=True)
class Planner:
    """Everything that bears on the next round.

    Attributes
    ----------
    landscape
        The fit, or None with no data.
    measured, pending : (n, S) bool
        Communities that are never chosen again. The landscape's own count as measured.
    candidates : (n, S) bool
        When given, the only communities that may be chosen.
    """

    pool: Pool
    landscape: Landscape | None = None
    goal: Goal = field(default_factory=Goal)
    constraints: Constraints = field(default_factory=Constraints)
    strategy: StrategyChoice = field(default_factory=StrategyChoice)
    measured: Bools | None = None
    pending: Bools | None = None
    candidates: Bools | None = None

    @cached_property
    def space(self) -> Space:
        """The communities that the constraints and the goal allow."""
        return Space(self.constraints.rules(self.pool, self.goal))

    @one_blas_thread()
    def choose(self, count: int, rng: np.random.Generator) -> Selection:
        """Choose ``count`` untried communities, or all that remain when those are fewer."""
        situation, untried, choice = self.prepare(count, rng)
        if count == 0:
            return self.selection(situation.measured[:0], [], choice)
        rest = untried.sample(count + 1, rng) if untried.all is None else untried.all
        if len(rest) <= count:
            return self.selection(rest, ["one of the last untried communities"] * len(rest), choice)
        strategy: Strategy = create("strategy", choice.name or "", choice.options)
        communities, reasons = strategy.choose(situation, count, rng)
        if fault := answer_fault(communities, reasons, (count, len(self.pool)), untried):
            raise PluginError(f"The strategy '{choice.name}' {fault}. Repair it, or use another strategy.")
        return self.selection(communities, reasons, choice)

    def prepare(self, count: int, rng: np.random.Generator) -> tuple[Situation, OpenCommunities, StrategyChoice]:
        """Return what a strategy is told, the untried communities, and the strategy that the data can support."""
        choice, seed = self.strategy.for_goal(self.goal), int(rng.integers(2**31))
        fit = aim = None
        if self.landscape is not None and len(self.landscape.data) >= _FEWEST_TO_FOLLOW:
            fit, aim = ScaledFit(self.landscape, seed), self.aim(seed)
            if aim and (len(aim.measured[1]) < _FEWEST_TO_FOLLOW or np.ptp(aim.measured[1]) == 0):
                aim = None
        needs = registry().find("strategy", choice.name or "").method.needs
        if (Fit in needs and fit is None) or (Aim in needs and aim is None):
            if self.landscape is not None:
                too_few = f"Fewer than {_FEWEST_TO_FOLLOW} measured communities bear on the goal, or all score the same"
                notify(f"{self.unmeasured() or too_few}, so the communities are a balanced set.")
            choice = StrategyChoice(name="balanced")
        if self.candidates is not None and (barred := int((~self.space.allows(self.candidates)).sum())):
            notify(f"The goal or the constraints rule out {counted(barred, 'candidate')}.")
        untried, pending = self.untried(count, aim), self._stacked(self.pending)
        steering = RankedAim(aim) if aim and saturates(aim.measured[1]) else aim
        return Situation(self.pool.strains, untried, self._measured, pending, fit, steering), untried, choice

    def untried(self, count: int, aim: FittedAim | None) -> OpenCommunities:
        """Return the communities still open, with a search that is wide enough to find ``count`` of them."""
        generation = max(FOR_A_PLATE.generation, count)
        return OpenCommunities(
            self.space,
            self._stacked(self._measured, self.pending),
            given=self.candidates,
            starts=aim.best_measured(_STARTS) if aim else None,
            effort=replace(FOR_A_PLATE, exhaustive=max(FOR_A_PLATE.exhaustive, 4 * count), generation=generation),
        )

    def aim(self, seed: int = 0) -> FittedAim | None:
        """Return the goal on the landscape, or None when learning, or while a response of the goal is unmeasured."""
        if self.landscape is None or self.goal.is_learning or self.unmeasured():
            return None
        return FittedAim(self.landscape, self.goal, seed)

    def selection(self, communities: Bools, reasons: Sequence[str], strategy: StrategyChoice) -> Selection:
        """Attach predictions to chosen communities."""
        predictions = {}
        if self.landscape is not None:
            unmeasured = self.goal.unmeasured(self.landscape.wells)
            names = [name for name in self.goal.responses if name not in unmeasured]
            names = names or [response.name for response in self.landscape.wells.responses]
            predictions = predicted_columns(self.landscape, names, communities)
        return Selection(np.array(communities), list(reasons), strategy, predictions)

    def unmeasured(self) -> str:
        """Say which of the goal's responses the measurements lack; nothing when they lack none, or there are none."""
        if self.landscape is None or not (names := self.goal.unmeasured(self.landscape.wells)):
            return ""
        known = listed(response.name for response in reversed(self.landscape.wells.responses))
        return f"The goal names {listed(names)}, which no well has measured (measured: {known})"

    @cached_property
    def _measured(self) -> Bools:
        return self._stacked(self.measured, self.landscape.data.communities if self.landscape else None)

    def _stacked(self, *parts: Bools | None) -> Bools:
        given = [part for part in parts if part is not None]
        return read_only(distinct(np.concatenate([np.zeros((0, len(self.pool)), dtype=bool), *given]))[0])


def answer_fault(communities: Bools, reasons: Sequence[str], shape: tuple[int, int], untried: OpenCommunities) -> str:
    """Say what is wrong with a strategy's answer, if anything."""
    if not isinstance(communities, np.ndarray) or communities.dtype != bool or communities.shape != shape:
        return f"did not return a boolean array of {shape[0]} communities by {shape[1]} strains"
    if len(reasons) != len(communities) or not all(isinstance(reason, str) for reason in reasons):
        return "did not give one reason, as text, for each community"
    if len(distinct(communities)[0]) < len(communities):
        return "chose a community twice"
    if not untried.includes(communities).all():
        return "chose a community that is measured, pending or not allowed"
    return ""


def check_plan(
    pool: Pool, goal: Goal, constraints: Constraints, functions: Sequence[str] | None = None, *, fractions: bool = False
) -> None:
    """Refuse unknown names and impossible constraints. ``functions`` is None while none has been measured."""
    goal.check(pool, functions, fractions=fractions)
    Space(constraints.rules(pool, goal))
