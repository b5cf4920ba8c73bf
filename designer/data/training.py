"""What a solver learns from: one row per community, replicates already combined."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from designer.data.arrays import Bools, Floats, Ints, read_only

PREDICTION_ENDS = ("", "_low", "_high")
"""What follows a response's name in the columns of its prediction and its 90% band."""


@dataclass(frozen=True)
class Response:
    """A strain's abundance (``strain`` is its index in the pool), or a function (``strain`` is None)."""

    name: str
    strain: int | None = None


@dataclass(frozen=True)
class TrainingData:
    """Read-only measurements of n distinct communities of S strains, for R responses.

    Attributes
    ----------
    strains
        The pool. Some strains may be in no community yet.
    communities : (n, S) bool
    responses
        Abundances first, in pool order, then functions. Either all strains have one, or none.
    values : (n, R)
        NaN where nothing was measured, and for a strain that was not inoculated.
    weights : (n, R)
        Relative precision of each value: 1 for a single well, more for replicates, 0 where the value is NaN.
    fractions
        True when abundances are shares of their well, so that a complete row sums to about 1.
    """

    strains: tuple[str, ...]
    communities: Bools
    responses: tuple[Response, ...]
    values: Floats
    weights: Floats
    fractions: bool

    def __post_init__(self) -> None:
        for name in ("communities", "values", "weights"):
            object.__setattr__(self, name, read_only(getattr(self, name)))

    def __len__(self) -> int:
        return len(self.communities)

    @property
    def is_abundance(self) -> Bools:
        """(R,) which responses are strains' abundances."""
        return np.array([response.strain is not None for response in self.responses], dtype=bool)

    def response_groups(self) -> list[Ints]:
        """Return the responses that are judged together: all of the abundances, and each function alone."""
        abundances, functions = np.flatnonzero(self.is_abundance), np.flatnonzero(~self.is_abundance)
        return [group for group in (abundances, *functions[:, None]) if len(group)]

    def rows(self, keep: Bools | Ints) -> Self:
        """Return the data of some communities."""
        return replace(self, communities=self.communities[keep], values=self.values[keep], weights=self.weights[keep])

    def columns(self, keep: Bools | Ints) -> Self:
        """Return the data of some responses; keep all of the abundances or none."""
        responses = tuple(self.responses[index] for index in np.arange(len(self.responses))[keep])
        return replace(self, responses=responses, values=self.values[:, keep], weights=self.weights[:, keep])
