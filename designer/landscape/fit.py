"""A fitted landscape, whatever the solver."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from designer.contracts.landscape import HasDraws, HasHeldOut, HasNotes, Model
from designer.data.arrays import Bools, Floats, assign_folds
from designer.data.scaling import Wells
from designer.data.training import TrainingData
from designer.landscape.choice import ModelChoice
from designer.landscape.replicates import combine


@dataclass(frozen=True)
class Landscape:
    """Predictions are (communities, responses), NaN for a strain that is absent, and within the response's range."""

    wells: Wells
    data: TrainingData
    choice: ModelChoice
    seed: int
    model: Model

    def predict(self, communities: Bools) -> Floats:
        """Return the expected responses."""
        return self._in_range(self.model.predict(communities), communities)

    def band(self, communities: Bools) -> tuple[Floats, Floats]:
        """Return the ends of the 90% band for a new measurement."""
        predicted = self.predict(communities)
        half = 1.645 * self.noise
        return self._in_range(predicted - half, communities), self._in_range(predicted + half, communities)

    def draws(self, communities: Bools, count: int, seed: int) -> Floats:
        """Return (count, communities, responses) plausible landscapes; draw k is the same for any communities."""
        if isinstance(self.model, HasDraws):
            return self._in_range(self.model.draws(communities, count, seed), communities)
        members = np.array([member.predict(communities) for member in self._members])
        return self._in_range(members[np.arange(count) % len(members)], communities)

    @cached_property
    def noise(self) -> Floats:
        """(responses,) the standard deviation of one new well about the landscape."""
        return np.asarray(np.sqrt(np.nanmean((self.held_out - self.data.values) ** 2, axis=0)))

    @cached_property
    def held_out(self) -> Floats:
        """(training communities, responses), each predicted without that community."""
        if isinstance(self.model, HasHeldOut):
            return self._in_range(self.model.held_out(), self.data.communities)
        folds = assign_folds(len(self.data), 5, np.random.default_rng(self.seed))
        predicted = np.empty(self.data.values.shape)
        for fold in np.unique(folds):
            predicted[folds == fold] = self._refit(self.data.rows(folds != fold)).predict(
                self.data.communities[folds == fold]
            )
        return self._in_range(predicted, self.data.communities)

    @property
    def notes(self) -> list[str]:
        """What the user should know about this fit."""
        return list(self.model.notes()) if isinstance(self.model, HasNotes) else []

    @cached_property
    def _members(self) -> list[Model]:
        rng = np.random.default_rng(self.seed)
        return [self._refit(self.data.rows(rng.random(len(self.data)) < 0.7)) for _ in range(12)]

    def _refit(self, data: TrainingData) -> Model:
        solver, basis = self.choice.create()
        return solver.fit(data, basis, np.random.default_rng(self.seed))

    def _in_range(self, values: Floats, communities: Bools) -> Floats:
        values = np.array(values, dtype=float)
        if self.data.is_abundance.any():
            shares = np.clip(values[..., : communities.shape[1]], 0, 1 if self.data.fractions else np.inf)
            values[..., : communities.shape[1]] = np.where(communities, shares, np.nan)
        return values


def fit(wells: Wells, choice: ModelChoice, seed: int = 0, cache: Path | None = None) -> Landscape:
    """Combine replicates and fit them."""
    solver, basis = choice.create()
    data = combine(wells)
    return Landscape(wells, data, choice, seed, solver.fit(data, basis, np.random.default_rng(seed)))
