"""Checks of strategies."""

from typing import NamedTuple

import numpy as np

from designer.contracts.strategies import Aim, Fit, RatesPlates, Strategy
from designer.data.arrays import Bools
from designer.data.pool import Pool
from designer.data.wells import Wells
from designer.landscape.choice import ModelChoice
from designer.landscape.fit import fit
from designer.planning.choose import Planner, StrategyChoice, answer_fault
from designer.planning.constraints import Constraints
from designer.planning.goals import Goal
from designer.testing.landscape_checks import training_data
from designer.testing.suite import SMALL, PoolSuite, able, require, require_shape, some_communities

_COUNT = 6


class _Case(NamedTuple):
    size: int
    pending: Bools
    constraints: Constraints = Constraints()
    measured: bool = True


class StrategySuite(PoolSuite[_Case]):
    """Checks of a strategy, which is told only what its Method needs."""

    contract = Strategy

    def inputs(self, size: int) -> _Case:
        return _Case(size, some_communities(8, size, seed=1))

    def _planner(self, case: _Case) -> Planner:
        data, needs = training_data(case.size), self.method.needs
        pool, data = Pool(data.strains), data.columns(~data.is_abundance)
        wells = Wells.of_round(pool, data.communities, data.responses, data.values, fractions=True)
        landscape = fit(wells, ModelChoice(solver="gp")) if Fit in needs or Aim in needs else None
        goal = Goal(maximize=["acid"]) if Aim in needs else Goal()
        measured = data.communities if case.measured else None
        return Planner(pool, landscape, goal, case.constraints, StrategyChoice(name="random"), measured, case.pending)

    def answer(self, subject: Strategy, inputs: _Case, count: int = _COUNT) -> object:
        rng = np.random.default_rng(0)
        situation, untried, _ = self._planner(inputs).prepare(count, rng)
        chosen = subject.choose(situation, count, rng)
        require(isinstance(chosen, tuple) and len(chosen) == 2, "choose() must return communities and their reasons.")
        fault = answer_fault(*chosen, (count, inputs.size), untried)
        require(not fault, f"It {fault}. Return count distinct rows from situation.candidates, with a reason each.")
        return chosen

    def check_constraints(self) -> None:
        """It keeps to the constraints."""
        constraints = Constraints(max_strains=4, always=["s0"], apart=[["s1", "s2"]])
        self.answer(self.subject, self.inputs(12)._replace(constraints=constraints))

    def check_few_candidates(self) -> None:
        """It fills a plate that takes all but one of the candidates, and one that takes a single community."""
        case = self.inputs(SMALL)
        left = len(self._planner(case).untried(0, None).sample(2**SMALL, np.random.default_rng(0)))
        for count in (left - 1, 1):
            self.answer(self.subject, case, count)

    def check_first_plate(self) -> None:
        """It works with nothing pending and, unless it needs a fit, nothing measured."""
        self.answer(self.subject, _Case(SMALL, np.zeros((0, SMALL), dtype=bool), measured=False))

    def check_rating(self) -> None:
        """A RatesPlates strategy gives a rating for each plate."""
        rater, rng = able(self.subject, RatesPlates), np.random.default_rng(0)
        situation, untried, _ = self._planner(self.inputs(SMALL)).prepare(_COUNT, rng)
        communities, plates = untried.sample(12, rng), np.arange(12) % 3 == np.arange(3)[:, None]
        whole = rater.rate(situation, communities, plates)
        require_shape(whole, (3,), "rate()", "plates,")
        require(not np.isnan(whole).any(), "rate() must give a number for every plate.")
