"""The wells that a fit can use, with their responses scaled."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from designer.data.arrays import Bools, Floats, Ints
from designer.data.measurements import Texts
from designer.data.pool import Pool
from designer.data.training import Response
from designer.errors import find_name

_PER_WELL = ("communities", "values", "rounds", "plates", "roles", "reads")


@dataclass(frozen=True)
class Wells:
    """Scaled responses with a row per well, replicates still apart.

    Attributes
    ----------
    communities : (n, S) bool
    responses
        Abundances first, in pool order, then functions. Either all strains have one, or none.
    values : (n, R)
        NaN where nothing usable was measured, and for a strain that was not inoculated.
    fractions
        True when abundances are shares of their well.
    rounds, plates, roles : (n,) text
        Empty when unknown.
    reads : (n,)
        Sequencing depth; NaN when unknown.
    left_out
        For each reason, the wells whose abundances were not used.
    """

    pool: Pool
    communities: Bools
    responses: tuple[Response, ...]
    values: Floats
    fractions: bool
    rounds: Texts
    plates: Texts
    roles: Texts
    reads: Floats
    left_out: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def of_round(
        cls,
        pool: Pool,
        communities: Bools,
        responses: tuple[Response, ...],
        values: Floats,
        fractions: bool,
        label: str = "",
    ) -> Self:
        """Return made-up wells: all new, of unknown depth, and in one round and plate called ``label``."""
        rounds, roles = (np.full(len(communities), text, dtype=object) for text in (label, "new"))
        return cls(pool, communities, responses, values, fractions, rounds, rounds, roles, np.full(len(values), np.nan))

    def __len__(self) -> int:
        return len(self.communities)

    @property
    def has_abundances(self) -> bool:
        """Whether the strains are among the responses."""
        return any(response.strain is not None for response in self.responses)

    @property
    def functions(self) -> list[str]:
        """The names of the responses that are not abundances."""
        return [response.name for response in self.responses if response.strain is None]

    def rows(self, keep: Bools | Ints) -> Self:
        """Return some of the wells."""
        return replace(self, **{name: getattr(self, name)[keep] for name in _PER_WELL})

    def extended(self, others: "Wells") -> Self:
        """Return these wells, followed by others that have the same responses."""
        joined: dict[str, Any] = {
            name: np.concatenate([getattr(self, name), getattr(others, name)]) for name in _PER_WELL
        }
        return replace(self, **joined)

    def index(self, response: str) -> int:
        """Return a response's column, whatever the letter case."""
        return find_name(response, [known.name for known in self.responses], "measured response")
