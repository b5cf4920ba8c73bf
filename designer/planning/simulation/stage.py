"""What a rehearsal is played against: a simulator, a table, or a campaign's own fit."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from designer.contracts.simulators import Simulator
from designer.data.arrays import Bools, Floats
from designer.data.pool import Pool
from designer.data.training import Response
from designer.data.wells import Wells
from designer.errors import counted
from designer.landscape.fit import Landscape
from designer.planning.simulation.laboratory import NOISELESS, TYPICAL, Noise, measure
from designer.planning.simulation.stand_ins import Plausible, Replay


@dataclass(frozen=True)
class Stage:
    """A world whose truth is known, and how its wells are read.

    Attributes
    ----------
    start
        The wells that are measured before the first plate, often none. They settle the responses and their scale.
    candidates
        The only communities that can be grown, if the world is a table.
    scatter : (responses,)
        Standard deviations that are added to ``noise``.
    """

    description: str
    simulator: Simulator
    start: Wells
    noise: Noise = NOISELESS
    candidates: Bools | None = None
    scatter: Floats | None = None

    @classmethod
    def simulated(cls, simulator: Simulator, noise: Noise = TYPICAL, *, absolute: bool = False) -> Self:
        """Start from nothing, against a simulator."""
        pool = Pool(tuple(simulator.strains))
        outcome = simulator.simulate(np.eye(1, len(pool), dtype=bool))
        strains = () if np.isnan(outcome.abundances).all() else map(Response, pool.strains, range(len(pool)))
        responses = (*strains, *map(Response, outcome.functions))
        start = Wells.of_round(
            pool, np.zeros((0, len(pool)), bool), responses, np.zeros((0, len(responses))), not absolute
        )
        noisy = "without" if noise == NOISELESS else "with"
        return cls(f"a simulated pool of {counted(len(pool), 'strain')}, {noisy} noise", simulator, start, noise)

    @classmethod
    def replayed(cls, wells: Wells, noise: Noise = NOISELESS) -> Self:
        """Start from nothing, and choose among a table's communities."""
        replay, start = Replay(wells), wells.rows(np.zeros(len(wells), dtype=bool))
        description = f"a table of {counted(len(replay.communities), 'measured community', 'measured communities')}"
        return cls(description, replay, start, noise, replay.communities)

    @classmethod
    def continued(cls, landscape: Landscape, noise: Noise | None = None) -> Self:
        """Go on from a fit's wells, in landscapes drawn from it. Without ``noise``, wells err as its own did."""
        description = (
            f"landscapes that fit the campaign's {counted(len(landscape.wells), 'well')}, which flatter the model"
        )
        scatter = landscape.noise if noise is None else None
        return cls(description, Plausible(landscape), landscape.wells, noise or NOISELESS, scatter=scatter)

    def for_repeat(self, seed: int) -> Self:
        """Return the stage of one repeat: a fit gives each its own landscape."""
        if isinstance(self.simulator, Plausible):
            return replace(self, simulator=replace(self.simulator, seed=seed))
        return self

    def truth(self, communities: Bools) -> Wells:
        """Return wells without any noise."""
        return self._as_wells(communities, self._values(communities, NOISELESS, 0), "")

    def after(self, wells: Wells, communities: Bools, rng: np.random.Generator, label: str) -> Wells:
        """Return ``wells`` and those of one more round, called ``label``, without its failed wells."""
        values = self._values(communities, self.noise, rng)
        if self.scatter is not None:
            lowest = np.where((self.start.values < 0).any(axis=0), -np.inf, 0)
            values = np.maximum(values + self.scatter * rng.normal(size=values.shape), lowest)
        plate = self._as_wells(communities, values, label)
        plate = plate.rows(np.asarray(~np.isnan(plate.values).all(axis=1)))
        return wells.extended(plate)

    def _values(self, communities: Bools, noise: Noise, seed: int | np.random.Generator) -> Floats:
        read = measure(self.simulator, communities, noise, seed, absolute=True)
        columns = [
            read.functions[one.name] if one.strain is None else read.abundances[:, one.strain]
            for one in self.start.responses
        ]
        return np.column_stack(columns)

    def _as_wells(self, communities: Bools, values: Floats, label: str) -> Wells:
        start = self.start
        if start.fractions and start.has_abundances:
            amounts = values[:, : len(start.pool)]
            totals = np.nansum(amounts, axis=1, keepdims=True)
            amounts /= np.where(totals > 0, totals, np.nan)
        return Wells.of_round(start.pool, communities, start.responses, values, start.fractions, label)
