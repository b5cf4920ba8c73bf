"""Real data in the place of a simulator."""

from dataclasses import dataclass

import numpy as np

from designer.contracts.simulators import Outcome
from designer.data.arrays import Bools, Floats, places_among
from designer.data.wells import Wells
from designer.errors import InputError
from designer.landscape.fit import Landscape
from designer.landscape.replicates import combine


class Replay:
    """Answers with a table's own scaled values, replicates combined, for the ``communities`` that it holds."""

    def __init__(self, wells: Wells) -> None:
        data = combine(wells)
        self.strains, self.communities, self._wells = data.strains, data.communities, wells
        # The last row answers for blanks.
        self._values = np.vstack([data.values, np.full(len(data.responses), np.nan)])

    def simulate(self, communities: Bools) -> Outcome:
        """Look the communities up."""
        rows = places_among(communities, self.communities)
        if (unknown := (rows < 0) & communities.any(axis=1)).any():
            name = self._wells.pool.names(communities[unknown])[0]
            raise InputError(f"The table has no reading of {name}. A replay can only give the communities it holds.")
        return _outcome(self._wells, communities, self._values[rows])


@dataclass(frozen=True)
class Plausible:
    """Answers with one of the landscapes that a fit finds plausible, chosen by ``seed``."""

    landscape: Landscape
    seed: int = 0

    @property
    def strains(self) -> tuple[str, ...]:
        """The pool."""
        return self.landscape.data.strains

    def simulate(self, communities: Bools) -> Outcome:
        """Read the communities off that landscape."""
        return _outcome(self.landscape.wells, communities, self.landscape.draws(communities, 1, self.seed)[0])


def _outcome(wells: Wells, communities: Bools, values: Floats) -> Outcome:
    functions = {each.name: values[:, place] for place, each in enumerate(wells.responses) if each.strain is None}
    if not wells.has_abundances:
        return Outcome(np.full(communities.shape, np.nan), functions)
    return Outcome(np.where(communities, values[:, : communities.shape[1]], 0), functions)
