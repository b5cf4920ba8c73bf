"""What the three models share: predictions and draws from one pass, and arrays that nest in one state."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from designer.plugin import Bools, Floats, Ints, State, TrainingData

_CHUNK = 256
"""Communities at a time, few enough for the processor's cache."""
_DISTINCT_DRAWS = 128
NO_DRAWS = np.arange(0)


def chunks(count: int) -> list[slice]:
    """Split so many communities into runs."""
    return [slice(start, start + _CHUNK) for start in range(0, count, _CHUNK)]


@dataclass(frozen=True)
class Posterior(ABC):
    """A model of ``data`` with draws, held-out predictions and a state."""

    data: TrainingData

    @abstractmethod
    def sample(self, communities: Bools, picks: Ints) -> Floats:
        """Return (1 + picks, communities, responses): the mean, then the landscapes that ``picks`` number."""

    @abstractmethod
    def held_out(self) -> Floats:
        """Return (training communities, responses), each predicted without that community."""

    @abstractmethod
    def state(self) -> State:
        """Return the arrays that the solver's ``restore`` needs."""

    def predict(self, communities: Bools) -> Floats:
        """Return (communities, responses)."""
        return np.asarray(self._in_chunks(communities, NO_DRAWS)[0])

    def draws(self, communities: Bools, count: int, seed: int) -> Floats:
        """Return (count, communities, responses) plausible landscapes."""
        # Consecutive numbers reach every member and path before any is used twice.
        first = np.random.default_rng(seed).integers(_DISTINCT_DRAWS)
        return self._in_chunks(communities, first + np.arange(count))[1:]

    def _in_chunks(self, communities: Bools, picks: Ints) -> Floats:
        values = np.empty((1 + len(picks), len(communities), len(self.data.responses)))
        for rows in chunks(len(communities)):
            values[:, rows] = self.sample(communities[rows], picks)
        return values

    @cached_property
    def _lowest(self) -> Floats:
        return np.where((self.data.values < 0).any(axis=0) & ~self.data.is_abundance, -np.inf, 0)

    def possible(self, values: Floats, communities: Bools) -> Floats:
        """Make ``values`` physical, in place: fractions sum to 1, and what was never negative is not."""
        np.maximum(values, self._lowest, out=values)
        if self.data.is_abundance.any():
            shares = values[..., : communities.shape[1]]
            if self.data.fractions:
                shares += 1e-12
            shares *= communities
            if self.data.fractions:
                shares /= np.maximum(np.einsum("...s->...", shares), 1e-12)[..., None]
        return values


def nested(states: Mapping[str, State]) -> State:
    """Join named states into one."""
    return {f"{name}.{key}": array for name, state in states.items() for key, array in state.items()}


def section(state: State, name: str) -> State:
    """Take one of the states out of a `nested` one."""
    return {key.removeprefix(f"{name}."): state[key] for key in state if key.startswith(f"{name}.")}
