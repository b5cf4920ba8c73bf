"""A fitted landscape, whatever the solver."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from designer.contracts.landscape import HasDraws, HasHeldOut, HasNotes, HasState, Model, Restorer
from designer.data.arrays import Bools, Floats, Ints, distinct
from designer.data.training import TrainingData
from designer.data.wells import Wells
from designer.errors import InputError, PluginError, listed
from designer.landscape.bands import Bands
from designer.landscape.bootstrap import Bootstrap, cross_predict
from designer.landscape.cache import FitCache
from designer.landscape.choice import ModelChoice
from designer.landscape.replicates import combine
from designer.landscape.shifts import Shift, describe_shifts, find_shifts
from designer.parallel import one_blas_thread


@dataclass(frozen=True)
class Landscape:
    """Predictions are (communities, responses), NaN for a strain that is absent, and within the response's range.

    Bands and draws are prepared when first asked for, so fitting and predicting never pay for them.
    """

    wells: Wells
    data: TrainingData
    choice: ModelChoice
    seed: int
    model: Model
    shifts: list[Shift] = field(default_factory=list)
    cache: FitCache = field(default_factory=FitCache)

    @one_blas_thread()
    def predict(self, communities: Bools) -> Floats:
        """Return the expected responses, under the conditions of the average well."""
        return self._checked(self.model.predict(communities), communities)

    @one_blas_thread()
    def band(self, communities: Bools, predicted: Floats | None = None) -> tuple[Floats, Floats]:
        """Return the ends of the 90% band for a new measurement; ``predicted`` saves predicting again."""
        predicted = self.predict(communities) if predicted is None else predicted
        half = self._bands.half_width(communities, predicted)
        # A function that has never been negative has a band that stops at 0, unless its prediction does not.
        lowest = np.where((self.wells.values < 0).any(axis=0), -np.inf, np.minimum(predicted, 0))
        low = np.maximum(predicted - half, lowest)
        return self._in_range(low, communities), self._in_range(predicted + half, communities)

    @one_blas_thread()
    def draws(self, communities: Bools, count: int, seed: int) -> Floats:
        """Return (count, communities, responses) plausible landscapes; draw k is the same for any communities."""
        if isinstance(self.model, HasDraws):
            return self._checked(self.model.draws(communities, count, seed), communities, count)
        deviations = self._bootstrap.deviations(communities, count, seed)
        return self._in_range(self.predict(communities) + deviations, communities)

    @cached_property
    def noise(self) -> Floats:
        """(responses,) the root mean square error of a new well; 0 for a response that was never measured."""
        errors = self.wells.values - self.held_out[self._community]
        return np.asarray(np.sqrt(np.nansum(errors**2, axis=0) / np.maximum((~np.isnan(errors)).sum(axis=0), 1)))

    @cached_property
    def held_out(self) -> Floats:
        """(training communities, responses), each predicted without that community, if there is another."""
        if isinstance(self.model, HasHeldOut):
            return self._checked(self.model.held_out(), self.data.communities)
        if len(self.data) < 2:
            return self.predict(self.data.communities)
        values = self.cache.fetch(
            "held-out",
            lambda: cross_predict(self._refit, self.data, np.random.default_rng(self.seed)),
            lambda values: {"values": values},
            lambda state: state["values"],
        )
        return self._checked(values, self.data.communities)

    @property
    def notes(self) -> list[str]:
        """What the user should know about this fit."""
        notes = describe_shifts(self.wells, self.shifts)
        seen = self.data.communities.sum(axis=0)
        if unseen := [strain for strain, known in zip(self.data.strains, seen, strict=True) if not known]:
            notes.append(f"No measured community holds {listed(unseen)}, so predictions with them are guesses.")
        return notes + (list(self.model.notes()) if isinstance(self.model, HasNotes) else [])

    @cached_property
    def _community(self) -> Ints:
        return distinct(self.wells.communities)[1]

    @cached_property
    def _bands(self) -> Bands:
        return Bands(self.data, self.held_out, self.wells.values, self._community)

    @cached_property
    def _bootstrap(self) -> Bootstrap:
        return Bootstrap.fit(self._refit, self.data, np.random.default_rng(self.seed))

    def _refit(self, data: TrainingData) -> Model:
        solver, basis = self.choice.create()
        return solver.fit(data, basis, np.random.default_rng(self.seed))

    def _checked(self, values: Floats, communities: Bools, *leading: int) -> Floats:
        shape = (*leading, len(communities), len(self.data.responses))
        if np.shape(values) != shape:
            raise PluginError(
                f"The solver '{self.choice.solver}' returned an array of shape {np.shape(values)}, not {shape}. "
                "Run `designer plugins check` on its plugin."
            )
        return self._in_range(np.asarray(values, dtype=float), communities)

    def _in_range(self, values: Floats, communities: Bools) -> Floats:
        """Clip abundances, and blank absent strains by a lower limit of NaN."""
        is_abundance = self.data.is_abundance
        lowest = np.full((len(communities), len(is_abundance)), -np.inf)
        if is_abundance.any():
            lowest[:, : communities.shape[1]] = np.where(communities, 0, np.nan)
        clipped = np.maximum(values, lowest)
        return np.asarray(np.minimum(clipped, np.where(is_abundance & self.data.fractions, 1, np.inf), out=clipped))


@one_blas_thread()
def fit(wells: Wells, choice: ModelChoice, seed: int = 0, cache: Path | None = None) -> Landscape:
    """Correct for rounds and plates, combine replicates, and fit; or restore that fit from the folder ``cache``."""
    solver, basis = choice.create()
    if not len(wells):
        raise InputError("There are no measurements to fit yet. Record a plate, or start from a table with readings.")
    shifts = find_shifts(wells)
    data = combine(wells, shifts)
    kept = FitCache.of(cache, data, [choice.resolved(), seed])

    def learn() -> Model:
        return solver.fit(data, basis, np.random.default_rng(seed))

    if isinstance(solver, Restorer):
        model = kept.fetch(
            "model",
            learn,
            lambda model: model.state() if isinstance(model, HasState) else None,
            lambda state: solver.restore(state, data, basis),
        )
    else:
        model = learn()
    return Landscape(wells, data, choice, seed, model, shifts, kept)
