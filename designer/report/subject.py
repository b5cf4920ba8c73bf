"""What a landscape's report is about: a study, a goal, and the responses that get figures of their own."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from designer.bench.quality.checks import check_quality
from designer.bench.quality.evidence import Finding, QualitySettings
from designer.campaign.receipts import fared
from designer.campaign.study import Study
from designer.data.arrays import Bools, Floats
from designer.data.wells import Wells
from designer.landscape.scores import column_means, judge, r_squared
from designer.planning.best_results import Best
from designer.planning.constraints import Constraints
from designer.planning.goals import DIVERSITY, Goal, is_derived, is_measured, response_values
from designer.planning.review import leaders

_MOST_IN_FOCUS = 3


@dataclass(frozen=True)
class Subject:
    """A study with what one report adds to its goal and constraints. Each result is worked out once."""

    study: Study
    given_goal: Goal | None = None
    constraints: Constraints | None = None
    responses: Sequence[str] = ()
    top: int = 10

    @property
    def goal(self) -> Goal:
        """The goal that was given, or else the study's."""
        return self.given_goal or self.study.goal

    @property
    def wells(self) -> Wells:
        """The wells that the fit uses; with none, nothing is fitted."""
        return self.study.scaled

    @cached_property
    def focus(self) -> list[str]:
        """The responses that were asked for, or the goal's, or else the first functions, or else the diversity."""
        if not len(self.wells):
            return []
        of_goal = [name for name in self.goal.responses if is_measured(self.wells, name)]
        names = self.responses or (of_goal or self.wells.functions or [self._most_measured()])[:_MOST_IN_FOCUS]
        return list(dict.fromkeys(map(self._spelt, names)))

    def _most_measured(self) -> str:
        """Return the diversity, unless so few wells have every strain counted that one strain is known more often."""
        values, communities = self.wells.values, self.wells.communities
        return min(
            (DIVERSITY, *self.wells.pool.strains), key=lambda name: pd.isna(self.take(name, values, communities)).sum()
        )

    def _spelt(self, name: str) -> str:
        if is_derived(self.wells, name) and is_measured(self.wells, name):
            return DIVERSITY
        return self.wells.responses[self.wells.index(name)].name

    def take(self, name: str, values: Floats, communities: Bools) -> Floats:
        """Take one response, or the diversity, from values that are laid out as the wells' are."""
        return response_values(self.wells, name, values, communities)

    @cached_property
    def ranked_by(self) -> Goal:
        """The goal; or, as learning the landscape ranks nothing, the most of the first response in focus."""
        return Goal(maximize=self.focus[:1]) if self.goal.is_learning else self.goal

    @cached_property
    def best(self) -> Best | None:
        """The top communities; None while a campaign has not measured what its goal names."""
        if not len(self.wells) or (self.given_goal is None and self.goal.unmeasured(self.wells)):
            return None
        return self.study.best(self.ranked_by, self.constraints, top=self.top, seed=self.study.seed)

    @cached_property
    def leader(self) -> str | None:
        """The best of the allowed communities that have been measured."""
        found = leaders(self.study.planner(self.ranked_by, self.constraints), 1)
        return next(iter(self.wells.pool.names(found)), None)

    @property
    def aims(self) -> list[str]:
        """The responses that `best` ranks by."""
        return [self._spelt(name) for name in self.ranked_by.responses] if self.best else []

    @cached_property
    def held_out(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The measured and the held-out values: a row per community, a column per response and any diversity."""
        landscape = self.study.landscape
        data, rows = landscape.data, self.wells.pool.names(landscape.data.communities)
        names = dict.fromkeys([*self.aims, *self.focus, *(response.name for response in data.responses)])
        measured, predicted = (
            pd.DataFrame({name: self.take(name, values, data.communities) for name in names}, index=rows)
            for values in (data.values, landscape.held_out)
        )
        return measured, predicted

    @cached_property
    def scores(self) -> pd.DataFrame:
        """For each response of `held_out`: its ``communities``, ``r2``, root mean square ``error`` and ``verdict``."""
        measured, predicted = (frame.to_numpy() for frame in self.held_out)
        r2, error = r_squared(measured, predicted), column_means((measured - predicted) ** 2) ** 0.5
        counts = self.held_out[0].count()
        return pd.DataFrame({"communities": counts, "r2": r2, "error": error, "verdict": judge(measured, r2)})

    @cached_property
    def forecasts(self) -> pd.DataFrame:
        """How the predictions fared that were made for each plate before it was grown; see `Fared`."""
        state, wanted = self.study.campaign, {*self.aims, *self.focus}
        plates = {plate: fared(self.study, state, plate) for plate in state.plates} if state and wanted else {}
        rows = [{"plate": plate, **vars(one)} for plate in plates for one in plates[plate] if one.response in wanted]
        return pd.DataFrame(rows)

    @cached_property
    def findings(self) -> list[Finding]:
        """What the quality checks report. A table is fitted as it is, so there they leave nothing out."""
        if self.study.campaign:
            return self.study.campaign.findings
        return check_quality(self.study.measurements, self.study.scaling, QualitySettings(leave_out=False))
