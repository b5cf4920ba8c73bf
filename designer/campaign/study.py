"""SOURCE: the wells of a campaign or of a table, with the settings to fit them by, and the questions they answer."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from designer.campaign.state import State
from designer.data.measurements import Measurements, listed_wells
from designer.data.scaling import Scaling, scale_wells
from designer.data.wells import Wells
from designer.errors import InputError, counted, notify
from designer.files.columns import Columns
from designer.files.measurements import read_measurements
from designer.files.tables import TableLike, table_name
from designer.landscape.choice import ModelChoice
from designer.landscape.fit import Landscape, fit
from designer.planning.choose import Planner, check_plan
from designer.planning.constraints import Constraints
from designer.planning.goals import Goal

if TYPE_CHECKING:
    import pandas as pd

    from designer.landscape.evaluate import Evaluation
    from designer.landscape.explain import Explanation
    from designer.planning.best_results import Best


@dataclass(frozen=True, repr=False)
class Study:
    """Measurements and how to fit them. The fit is made once, when first needed; see `load`."""

    name: str
    measurements: Measurements
    scaling: Scaling = field(default_factory=Scaling)
    model: ModelChoice = field(default_factory=ModelChoice)
    goal: Goal = field(default_factory=Goal)
    constraints: Constraints = field(default_factory=Constraints)
    seed: int = 0
    campaign: State | None = None

    @classmethod
    def of(cls, state: State) -> "Study":
        """Study a campaign, by its own settings."""
        own = state.settings
        return cls(
            str(state.folder), state.measurements, own.abundances, own.model, own.goal, own.constraints, campaign=state
        )

    def __repr__(self) -> str:
        wells, strains = int(self.measurements.has_reading.sum()), len(self.measurements.pool)
        return f"<Study of {self.name}: {counted(wells, 'well')}, {counted(strains, 'strain')}, {self.model.solver}>"

    @cached_property
    def scaled(self) -> Wells:
        """The wells that a fit can use, which may be none."""
        return scale_wells(self.measurements, self.scaling)

    @cached_property
    def wells(self) -> Wells:
        """The wells that a fit can use; there is at least one."""
        if not len(self.scaled):
            raise InputError(f"{self.name} has no usable readings. Record or add some first.")
        if self.campaign is None:
            for sentence in self.left_out:
                notify(sentence)
            if marked := self.measurements.origins[self.measurements.excluded].tolist():
                notify(f"Marked as excluded: {listed_wells(marked)}.")
        return self.scaled

    @property
    def left_out(self) -> list[str]:
        """A sentence for each reason that wells have no composition."""
        return [
            f"The abundances of {counted(len(origins), 'well')} are left out, as {reason}: {listed_wells(origins)}."
            for reason, origins in self.scaled.left_out.items()
        ]

    @cached_property
    def landscape(self) -> Landscape:
        """The fit."""
        if self.campaign is None:
            return fit(self.wells, self.model, self.seed)
        if self.model == self.campaign.settings.model:
            with self.campaign.blaming_settings():
                self.model.resolved()
        return fit(self.wells, self.model, self.seed, self.campaign.cache)

    def planner(self, goal: Goal | None = None, constraints: Constraints | None = None) -> Planner:
        """Return what bears on choosing communities, optionally for another goal and with more constraints."""
        pool, state = self.measurements.pool, self.campaign
        landscape = self.landscape if len(self.scaled) else None
        planner = Planner(pool, landscape, goal or self.goal, self.constraints.merged(constraints or Constraints()))
        if state is None:
            return planner
        if goal is None and constraints is None:
            with state.blaming_settings():
                check_plan(pool, self.goal, self.constraints)
        return replace(planner, strategy=state.settings.strategy, measured=state.tried, pending=state.pending)

    def predict(self, communities: TableLike | Sequence[str], responses: Sequence[str] | None = None) -> "pd.DataFrame":
        """Predict communities, given as a table or as names such as ``A+B``, with 90% bands."""
        from designer.landscape.predict import predict

        return predict(self.landscape, communities, responses)

    def best(self, goal: Goal | None = None, constraints: Constraints | None = None, **options: Any) -> "Best":
        """Find the top communities of the whole space; ``options`` are ``top`` and ``within``."""
        from designer.planning.best import best

        return best(replace(self.planner(goal, constraints), landscape=self.landscape), **options)

    def explain(self, responses: Sequence[str] | None = None, *, top: int = 10) -> "Explanation":
        """Say which strains and interactions move each response."""
        from designer.landscape.explain import explain

        return explain(self.landscape, responses, top=top)

    def evaluate(self, **options: Any) -> "Evaluation":
        """Cross-validate by whole community; ``options`` are ``solvers``, ``responses``, ``folds`` and ``curve``."""
        from designer.landscape.evaluate import evaluate

        return evaluate(self.wells, self.model, seed=self.seed, **options)


def load(
    source: TableLike,
    *,
    solver: str | None = None,
    basis: str | None = None,
    options: dict[str, Any] | None = None,
    scale: str | None = None,
    total: str | None = None,
    metadata: Sequence[str] | None = None,
    columns: Columns | None = None,
    seed: int = 0,
) -> Study:
    """Open a campaign's folder, a measurement table or a DataFrame; what is given overrides a campaign's settings."""
    columns = (columns or Columns()).changed("Columns", metadata=list(metadata) if metadata else None)
    if isinstance(source, str | os.PathLike) and Path(source).is_dir():
        if columns != Columns():
            raise InputError(f"{source} is a campaign, whose columns were settled when its files were recorded.")
        study = Study.of(State.read(Path(source)))
    else:
        study = Study(table_name(source), read_measurements(source, columns).measurements)
    scaling = study.scaling.overridden(scale, total)
    scaling.check_names(study.measurements)
    return replace(study, scaling=scaling, model=study.model.overridden(solver, basis, options), seed=seed)
