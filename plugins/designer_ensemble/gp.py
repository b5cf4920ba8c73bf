"""The solver ``gp``."""

from dataclasses import dataclass

import numpy as np

from designer.plugin import Basis, Bools, Floats, Ints, Options, ProductBasis, State, TrainingData
from designer_ensemble.kernel import describe
from designer_ensemble.posterior import Posterior
from designer_ensemble.process import Processes


def tilt_of(basis: Basis) -> float:
    """Say how far a basis's terms lean towards present strains; one without a kernel is taken not to."""
    absent, present = basis.levels if isinstance(basis, ProductBasis) else (-1, 1)
    return (present + absent) / (present - absent)


@dataclass(frozen=True)
class GpModel(Posterior):
    """A process for each response. Abundances are fitted as square roots, which evens out their noise."""

    processes: Processes

    def sample(self, communities: Bools, picks: Ints) -> Floats:
        """Return (1 + picks, communities, responses)."""
        return self._as_measured(self.processes.sample(describe(communities), picks), communities)

    def held_out(self) -> Floats:
        """Return (training communities, responses), each predicted without that community."""
        return self._as_measured(self.processes.held_out.copy(), self.data.communities)

    def state(self) -> State:
        """Return the processes' arrays."""
        return self.processes.state()

    def _as_measured(self, values: Floats, communities: Bools) -> Floats:
        roots = values[..., : self.data.is_abundance.sum()]
        roots *= np.abs(roots)
        return self.possible(values, communities)


@dataclass(frozen=True)
class Gp:
    """Fits each response alone."""

    options: Options

    def fit(self, data: TrainingData, basis: Basis, rng: np.random.Generator) -> GpModel:
        """Learn from ``data``."""
        values = np.where(data.is_abundance, np.sqrt(np.maximum(data.values, 0)), data.values)
        features, abundances = describe(data.communities), int(data.is_abundance.sum())
        return GpModel(data, Processes.fit(features, values, data.weights, tilt_of(basis), rng, abundances))

    def restore(self, state: State, data: TrainingData, basis: Basis) -> GpModel:
        """Rebuild the model that gave ``state``."""
        return GpModel(data, Processes.restore(state))
