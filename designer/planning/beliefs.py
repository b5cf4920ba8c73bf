"""A fitted landscape as planning sees it: scores for the goal, and predictions of what the goal names."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from designer.data.arrays import Bools, Floats
from designer.landscape.fit import Landscape
from designer.planning.goals import Goal, Objective, is_derived, response_values, spread


@dataclass(frozen=True)
class ScaledFit:
    """Every response in units of its measured standard deviation; see `designer.plugin.Fit`."""

    landscape: Landscape
    seed: int

    @cached_property
    def _scales(self) -> Floats:
        data = self.landscape.data
        scales = np.array([spread(column) for column in data.values.T])
        if data.is_abundance.any():
            # A strain that is always rare, or not yet seen, has no spread of its own worth resolving.
            pooled = spread(data.values[:, data.is_abundance])
            varies = np.array([len(np.unique(column[~np.isnan(column)])) > 1 for column in data.values.T])
            scales = np.where(data.is_abundance, np.maximum(scales * varies, 0.1 * pooled), scales)
        return scales

    @property
    def responses(self) -> list[str]:
        """The responses' names."""
        return [response.name for response in self.landscape.data.responses]

    @property
    def noise(self) -> Floats:
        """(responses,) the standard deviation of one new well."""
        return self.landscape.noise / self._scales

    def draws(self, communities: Bools, count: int) -> Floats:
        """Return (count, communities, responses) plausible landscapes."""
        return np.nan_to_num(self.landscape.draws(communities, count, self.seed) / self._scales, copy=False)


@dataclass(frozen=True)
class FittedAim:
    """A goal's score on a landscape; see `designer.plugin.Aim`."""

    landscape: Landscape
    goal: Goal
    seed: int

    @cached_property
    def objective(self) -> Objective:
        """The goal's arithmetic."""
        return Objective(self.goal, self.landscape.wells)

    @cached_property
    def noise(self) -> float:
        """The standard deviation of one new well's score."""
        data = self.landscape.data
        jitter = self.landscape.noise * np.random.default_rng(0).normal(size=data.values.shape)
        shaken = np.where(data.is_abundance, np.abs(data.values + jitter), data.values + jitter)
        moved = self.objective.score(shaken, data.communities) - self.objective.score(data.values, data.communities)
        return spread(moved) if np.nanmax(np.abs(moved), initial=0) > 0 else 0.0

    @cached_property
    def measured(self) -> tuple[Bools, Floats]:
        """The communities whose score is known, and those scores."""
        data = self.landscape.data
        scores = self.objective.score(data.values, data.communities)
        return data.communities[~np.isnan(scores)], scores[~np.isnan(scores)]

    def best_measured(self, count: int) -> Bools:
        """Return the communities with the highest measured scores, best first."""
        communities, scores = self.measured
        return communities[np.argsort(-scores, kind="stable")[:count]]

    def expected(self, communities: Bools) -> Floats:
        """Return the (communities,) scores of the predicted responses."""
        return self.objective.score(self.landscape.predict(communities), communities)

    def draws(self, communities: Bools, count: int) -> Floats:
        """Return (count, communities) scores in plausible landscapes."""
        return self.objective.score(self.landscape.draws(communities, count, self.seed), communities)


def predicted_columns(landscape: Landscape, names: Sequence[str], communities: Bools) -> dict[str, Floats]:
    """Return the columns ``R``, ``R_low`` and ``R_high`` (the 90% band of a new well) for each response named."""
    if not len(communities) or not names:
        return {}
    wells, data = landscape.wells, landscape.data
    predicted = landscape.predict(communities)
    band = landscape.band(communities, predicted)
    columns: dict[str, Floats] = {}
    for name in names:
        value = response_values(wells, name, predicted, communities)
        if is_derived(wells, name):
            held_out, seen = (
                response_values(wells, name, v, data.communities) for v in (landscape.held_out, data.values)
            )
            errors = np.abs(np.log(held_out / seen))[data.communities.sum(axis=1) > 1]
            factor = np.exp(np.nanquantile(errors, 0.9)) if np.isfinite(errors).any() else np.inf
            low, high = np.maximum(value / factor, 1), np.minimum(value * factor, communities.sum(axis=1))
        else:
            name = wells.responses[wells.index(name)].name
            low, high = (response_values(wells, name, end, communities) for end in band)
        columns |= {name: value, f"{name}_low": low, f"{name}_high": high}
    return columns
