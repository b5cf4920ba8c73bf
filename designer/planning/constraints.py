"""Which communities may be built, as linear rules on the strains."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated

import numpy as np
from pydantic import Field, PositiveInt

from designer.data.arrays import Floats
from designer.data.pool import Pool
from designer.data.settings import Settings
from designer.planning.goals import Goal, Names

_Group = Annotated[list[str], Field(min_length=2)]


@dataclass(frozen=True)
class Rule:
    """``low <= row . community <= high``, where the (strains,) row holds -1, 0 and 1."""

    words: str
    row: Floats
    low: float
    high: float


class Constraints(Settings):
    """Limits on the communities that are proposed or recommended."""

    min_strains: PositiveInt | None = None
    """The fewest strains in a community."""
    max_strains: PositiveInt | None = None
    """The most strains in a community."""
    always: Names = Field(default_factory=list)
    """Strains in every community."""
    never: Names = Field(default_factory=list)
    """Strains in no community."""
    any_of: list[_Group] = Field(default_factory=list)
    """Groups of strains; a community has at least one from each."""
    together: list[_Group] = Field(default_factory=list)
    """Groups of strains; a community has all of a group or none of it."""
    apart: list[_Group] = Field(default_factory=list)
    """Groups of strains; a community has at most one from each."""

    def describe(self) -> str:
        """Say the constraints in one line."""
        return "; ".join(dict.fromkeys(words for words, *_ in self._limits())) or "none"

    def merged(self, other: "Constraints | None") -> "Constraints":
        """Return these constraints with the strain rules of ``other`` added, and its richness limits instead."""
        given = other.model_dump(exclude_defaults=True) if other else {}
        own = self.model_dump(exclude_defaults=True)
        both = {key: own[key] + value for key, value in given.items() if key in own and isinstance(value, list)}
        return Constraints(**(own | given | both))

    def rules(self, pool: Pool, goal: Goal) -> list[Rule]:
        """Return the rules, with those that go without saying: no empty community, and the goal's strains."""
        limits = [
            ("a community is not empty", None, 1.0, np.inf),
            *((f"the goal needs {name}", {name: 1}, 1.0, 1.0) for name in goal.responses if name in pool),
            *self._limits(),
        ]
        rules = []
        for words, signs, low, high in limits:
            row = np.full(len(pool), float(signs is None))
            for name, sign in (signs or {}).items():
                row[pool.index(name)] += sign
            rules.append(Rule(words, np.sign(row), low, high))
        return rules

    def _limits(self) -> Iterator[tuple[str, dict[str, int] | None, float, float]]:
        """Yield words, the strains that are counted (None for all), and the bounds on that count."""
        if self.min_strains:
            yield f"richness at least {self.min_strains}", None, self.min_strains, np.inf
        if self.max_strains:
            yield f"richness at most {self.max_strains}", None, 0, self.max_strains
        for name in self.always:
            yield f"always {name}", {name: 1}, 1, 1
        for name in self.never:
            yield f"never {name}", {name: 1}, 0, 0
        for group in self.any_of:
            yield f"at least one of {', '.join(group)}", dict.fromkeys(group, 1), 1, np.inf
        for group in self.apart:
            yield f"at most one of {', '.join(group)}", dict.fromkeys(group, 1), 0, 1
        for group in self.together:
            for first, second in pairwise(dict.fromkeys(group)):
                yield f"all or none of {', '.join(group)}", {first: 1, second: -1}, 0, 0
