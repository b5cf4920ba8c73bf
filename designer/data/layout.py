"""What is in each well of a plate."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Literal, Self, TypeAlias, TypeVar, get_args

import numpy as np

from designer.data.arrays import Bools, community_keys
from designer.data.plates import SHAPES, plate_wells
from designer.data.pool import Pool
from designer.data.settings import Settings
from designer.errors import InputError, listed

if TYPE_CHECKING:
    import pandas as pd

Role: TypeAlias = Literal["new", "replicate", "reference", "blank"]
ROLES: tuple[Role, ...] = get_args(Role)

_Value = TypeVar("_Value")


class Mixes(Settings):
    """A multichannel design: the well where a row and a column cross gets both of their mixes."""

    rows: dict[str, str]
    """The strains (`A+B`, or empty) of each row's mix, by row letter."""
    columns: dict[str, str]
    """The strains of each column's mix, by column number."""

    def crossed(self, pool: Pool) -> dict[str, Bools]:
        """Return the community of each well that the mixes fill."""
        rows, columns = pool.communities(self.rows.values()), pool.communities(self.columns.values())
        if (twice := rows.any(axis=0) & columns.any(axis=0)).any():
            raise InputError(
                f"{pool.strains[twice.argmax()]} is in a row mix and a column mix, which would double its dose where "
                "they cross. Put each strain in row mixes or in column mixes."
            )
        return {
            letter + number: row | column
            for letter, row in zip(self.rows, rows, strict=True)
            for number, column in zip(self.columns, columns, strict=True)
        }


@dataclass(frozen=True, eq=False)
class Layout:
    """One plate, with an entry per used well.

    Attributes
    ----------
    size
        The number of wells that the plate has, used or not.
    wells
        Plain names, such as ``A1``.
    communities : (n, S) bool
        A blank is all False.
    extras
        More columns for layout.csv, such as predictions, with a value per well.
    mixes
        How to fill most of the wells with a multichannel pipette, if the plate was designed for one.
    """

    pool: Pool
    size: int
    wells: tuple[str, ...]
    roles: tuple[Role, ...]
    communities: Bools
    extras: Mapping[str, Sequence[object]] = field(default_factory=dict)
    mixes: Mixes | None = None

    def __post_init__(self) -> None:
        if not self.communities.any():
            raise InputError("No well holds a community. Name at least one, with its strains joined by '+'.")
        on_plate = set(plate_wells(self.size))
        if outside := [well for well in self.wells if well not in on_plate]:
            raise InputError(f"A {self.size}-well plate has no well {listed(outside)}. Correct the well or the size.")
        if twice := [well for well, uses in Counter(self.wells).items() if uses > 1]:
            raise InputError(f"Well {listed(twice)} is listed more than once. Keep one row for each well.")
        first: dict[str, str] = {}
        for well, role, name in zip(self.wells, self.roles, self.names, strict=True):
            if (role == "blank") == bool(name):
                raise InputError(
                    f"Well {well} has the role '{role}' and holds {name or 'no strain'}. "
                    "Blanks, and only blanks, have an empty community: correct one of the two."
                )
            if role == "new" and first.setdefault(name, well) != well:
                raise InputError(f"Wells {first[name]} and {well} are both 'new' for {name}. Make one a 'replicate'.")
        if self.mixes and (changed := self.unlike(self.mixes)):
            raise InputError(f"Well {listed(changed)} is not the union of its row's and column's mixes.")

    @classmethod
    def of(cls, pool: Pool, size: int, contents: Mapping[str, Bools], tried: Bools, references: Bools) -> Self:
        """Give roles to wells whose communities are settled: the first well of an untried one is ``new``."""
        order = {well: place for place, well in enumerate(plate_wells(size))}
        wells = sorted(contents, key=lambda well: order.get(well, size))
        communities = np.array([contents[well] for well in wells], dtype=bool).reshape(-1, len(pool))
        seen, kept = set(community_keys(tried).tolist()), set(community_keys(references).tolist())
        roles: list[Role] = []
        for key, members in zip(community_keys(communities).tolist(), communities, strict=True):
            if not members.any():
                roles.append("blank")
            elif key not in seen:
                roles.append("new")
            else:
                roles.append("reference" if key in kept else "replicate")
            seen.add(key)
        return cls(pool, size, tuple(wells), tuple(roles), communities)

    def __len__(self) -> int:
        return len(self.wells)

    def __repr__(self) -> str:
        return f"<Layout of a {self.size}-well plate: {self.summary}>"

    @cached_property
    def names(self) -> list[str]:
        """Each well's community as ``A+B+C``; empty for a blank."""
        return self.pool.names(self.communities)

    @property
    def summary(self) -> str:
        """The number of wells in each role, in words."""
        return ", ".join(f"{self.roles.count(role)} {role}" for role in ROLES if role in self.roles)

    def having(self, role: Role) -> Bools:
        """Mark the wells that have ``role``."""
        return np.array([own == role for own in self.roles], dtype=bool)

    def unlike(self, mixes: Mixes) -> list[str]:
        """List the wells that ``mixes`` would fill with something other than their community."""
        held = dict(zip(self.wells, self.communities.tolist(), strict=True))
        return [well for well, members in mixes.crossed(self.pool).items() if held.get(well) != members.tolist()]

    def grid(self, values: Sequence[_Value]) -> list[list[_Value | None]]:
        """Arrange a value per well as the plate's rows and columns, with None in unused wells."""
        by_well, width = dict(zip(self.wells, values, strict=True)), SHAPES[self.size][1]
        cells = [by_well.get(well) for well in plate_wells(self.size)]
        return [cells[start : start + width] for start in range(0, self.size, width)]

    def columns(self) -> dict[str, Sequence[object]]:
        """Return the columns of layout.csv."""
        return {"well": self.wells, "role": self.roles, "community": self.names, **self.extras}

    def frame(self) -> "pd.DataFrame":
        """Return a row per used well."""
        import pandas as pd

        return pd.DataFrame(self.columns())
