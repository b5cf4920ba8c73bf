"""Wells as they were measured."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from designer.data.arrays import Bools, Floats, Ints
from designer.data.pool import Pool
from designer.errors import listed

Texts: TypeAlias = NDArray[np.object_]
YES = frozenset({"1", "1.0", "1,0", "1.00", "1,00", "true", "yes", "y", "x", "wahr"})
NO = frozenset({"0", "0.0", "0,0", "0.00", "0,00", "false", "no", "n", "falsch"})
_KEPT = NO | {"", "na", "n/a", "nan", "none", "-"}


@dataclass(frozen=True)
class Measurements:
    """A row per well, unscaled; NaN is not measured.

    Attributes
    ----------
    communities : (n, S) bool
        What was inoculated. A blank is all False.
    abundances : (n, S)
        In any unit. Reads of strains that were not inoculated are kept, for the quality checks.
    reads : (n,)
        Sequencing depth, including reads of no strain of the pool.
    origins : (n,) text
        Where each row came from, for messages: ``plate 2, well B3`` or ``old.csv, row 17``.
    functions
        An (n,) array per function.
    metadata
        An (n,) array of text per column, such as ``plate``, ``well``, ``role`` and ``round``; empty is unknown.
    """

    pool: Pool
    communities: Bools
    abundances: Floats
    reads: Floats
    origins: Texts
    functions: Mapping[str, Floats] = field(default_factory=dict)
    metadata: Mapping[str, Texts] = field(default_factory=dict)

    @classmethod
    def unread(cls, pool: Pool, communities: Bools, origins: Sequence[str] | None = None) -> Self:
        """Return wells with no readings; fill them in with `dataclasses.replace`."""
        labels = np.array(pool.names(communities) if origins is None else origins, dtype=object)
        return cls(pool, communities, np.full(communities.shape, np.nan), np.full(len(communities), np.nan), labels)

    @classmethod
    def joined(cls, pool: Pool, parts: Sequence["Measurements"]) -> Self:
        """Stack measurements of one pool; a column that a part lacks is empty there."""
        parts = [cls.unread(pool, np.zeros((0, len(pool)), dtype=bool)), *parts]
        functions = dict.fromkeys(name for part in parts for name in part.functions)
        metadata = dict.fromkeys(name for part in parts for name in part.metadata)
        return cls(
            pool,
            np.concatenate([part.communities for part in parts]),
            np.concatenate([part.abundances for part in parts]),
            np.concatenate([part.reads for part in parts]),
            np.concatenate([part.origins for part in parts]),
            {name: np.concatenate([part.function(name) for part in parts]) for name in functions},
            {name: np.concatenate([part.text(name) for part in parts]) for name in metadata},
        )

    def __len__(self) -> int:
        return len(self.communities)

    def function(self, name: str) -> Floats:
        """Return a function's values, all NaN when it was never measured."""
        return self.functions[name] if name in self.functions else np.full(len(self), np.nan)

    def text(self, name: str) -> Texts:
        """Return a metadata column, all empty when there is none."""
        return self.metadata[name] if name in self.metadata else np.full(len(self), "", dtype=object)

    @property
    def excluded(self) -> Bools:
        """(n,) the wells that no fit may use; the metadata column ``excluded`` holds the reason."""
        return np.array([text.casefold() not in _KEPT for text in self.text("excluded")], dtype=bool)

    @property
    def has_abundances(self) -> bool:
        """Whether any strain was measured in any well."""
        return not np.isnan(self.abundances).all()

    @property
    def has_reading(self) -> Bools:
        """(n,) the wells in which something was measured."""
        values = np.column_stack([self.abundances, *self.functions.values()])
        return np.asarray(~np.isnan(values).all(axis=1))

    def rows(self, keep: Bools | Ints) -> Self:
        """Return some of the wells."""
        return replace(
            self,
            communities=self.communities[keep],
            abundances=self.abundances[keep],
            reads=self.reads[keep],
            origins=self.origins[keep],
            functions={name: values[keep] for name, values in self.functions.items()},
            metadata={name: values[keep] for name, values in self.metadata.items()},
        )


def listed_wells(origins: list[str]) -> str:
    """List the origins ``file, row 3`` and ``file, row 9`` as ``file, row 3, row 9``."""
    split = [origin.rpartition(", ") for origin in origins]
    before = [""] + [place for place, _, _ in split]
    return listed(
        part if place == last else f"{place}, {part}" for (place, _, part), last in zip(split, before, strict=False)
    )
