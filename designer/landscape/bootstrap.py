"""Draws and held-out predictions by refitting, for models that have none of their own."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self, TypeAlias

import numpy as np

from designer.contracts.landscape import Model
from designer.data.arrays import Bools, Floats, Ints, assign_folds
from designer.data.training import TrainingData
from designer.parallel import parallel_map

Refit: TypeAlias = Callable[[TrainingData], Model]
_MEMBERS = 12
_FOLDS = 5


@dataclass(frozen=True)
class Bootstrap:
    """Fits to resampled communities."""

    members: list[Model]

    @classmethod
    def fit(cls, refit: Refit, data: TrainingData, rng: np.random.Generator) -> Self:
        """Resample with replacement. Repeats become weights, so that a solver's own folds never share a community."""

        def member(counts: Ints) -> Model:
            return refit(replace(data, weights=data.weights * counts[:, None]).rows(counts > 0))

        resamples = rng.multinomial(len(data), np.full(len(data), 1 / len(data)), _MEMBERS)
        return cls(list(parallel_map(member, resamples, "Resampling the fit", threads=True)))

    def deviations(self, communities: Bools, count: int, seed: int) -> Floats:
        """Return (count, communities, responses) departures from the members' mean, mirrored once all are used."""
        values = np.array([member.predict(communities) for member in self.members], dtype=float)
        values -= values.mean(axis=0)
        picks = np.random.default_rng(seed).integers(2 * _MEMBERS) + np.arange(count)
        return np.asarray(values[picks % _MEMBERS] * np.where(picks // _MEMBERS % 2, -1, 1)[:, None, None])


def cross_predict(refit: Refit, data: TrainingData, rng: np.random.Generator) -> Floats:
    """Predict each of two or more communities from the other folds."""
    folds = assign_folds(len(data), _FOLDS, rng)

    def without(fold: int) -> Floats:
        return refit(data.rows(folds != fold)).predict(data.communities[folds == fold])

    predicted = np.empty(data.values.shape)
    for fold, values in enumerate(parallel_map(without, range(folds.max() + 1), "Sizing the bands", threads=True)):
        predicted[folds == fold] = values
    return predicted
