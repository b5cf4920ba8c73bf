"""How much of each liquid goes into each well. Volumes are in microlitres."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import Field

from designer.data.arrays import Floats
from designer.data.layout import Layout
from designer.data.settings import Settings

if TYPE_CHECKING:
    import pandas as pd


def whole_steps(volumes: Floats, step: float) -> Floats:
    """Round volumes down to multiples of ``step``, forgiving floating-point error."""
    return np.asarray(np.round(np.floor(volumes / step + 1e-6) * step, 6))


class Dosing(Settings):
    """How wells are inoculated. What is left out is chosen to suit the pool and the plate, and reported."""

    equal: Literal["strain", "total"] = "strain"
    """What is the same in every well: the dose of each `strain`, or the `total`, shared between its strains."""
    od: float | None = Field(default=None, ge=1e-9, le=1e3)
    """The starting OD in the well, of each strain or in total."""
    well_volume: float | None = Field(default=None, ge=0.1)
    """Microlitres in each well, medium included."""
    well_capacity: float | None = Field(default=None, ge=0.1, le=1e5)
    """Microlitres that a well can hold; set it for deep-well plates."""
    stock_od: float | None = Field(default=None, ge=1e-9, le=1e6)
    """The OD that every stock is brought to, unless the stocks table gives its own."""
    min_transfer: float = Field(default=1.0, ge=0.001, le=1e3)
    """The least that the pipette can move, in microlitres."""
    step: float = Field(default=0.1, ge=0.001, le=1e3)
    """Volumes are whole multiples of this many microlitres."""
    dead_volume: float = Field(default=50.0, ge=0, le=1e5)
    """Microlitres that cannot be drawn from a tube."""


class Stock(Settings):
    """A strain's culture, as it will be pipetted."""

    od: float = Field(ge=1e-9, le=1e6)
    """Its optical density."""
    volume: float | None = Field(default=None, ge=0)
    """Microlitres at hand, if known."""


@dataclass(frozen=True, eq=False)
class Premix:
    """The tube for one row or column of a multichannel design: ``each`` goes into every one of its ``wells``."""

    name: str
    wells: tuple[str, ...]
    each: float
    strains: Mapping[str, float]
    medium: float


@dataclass(frozen=True, eq=False)
class DosedPlate:
    """A plate with its volumes worked out and checked; what an exporter is given.

    Attributes
    ----------
    dosing
        The settings that were used, with the defaults filled in.
    stocks
        The stock of each strain on the plate.
    volumes : (wells, strains)
        In the layout's order; 0 where the strain is absent, and otherwise at least ``dosing.min_transfer``.
    medium : (wells,)
        The top-up; 0 where the stocks fill the well.
    row_mixes, column_mixes
        Another way to the same doses, for a multichannel design.
    assumed
        A sentence for each thing that the user did not say.
    """

    number: int
    layout: Layout
    dosing: Dosing
    stocks: Mapping[str, Stock]
    volumes: Floats = field(repr=False)
    medium: Floats = field(repr=False)
    row_mixes: tuple[Premix, ...] = ()
    column_mixes: tuple[Premix, ...] = ()
    assumed: tuple[str, ...] = ()

    @property
    def summary(self) -> str:
        """The dose, in a sentence."""
        whose = "each strain at" if self.dosing.equal == "strain" else "equal shares of a total"
        return f"Wells hold {self.dosing.well_volume:g} µL, with {whose} OD {self.dosing.od:g}."

    @cached_property
    def needed(self) -> dict[str, float]:
        """How much of each stock to prepare, dead volume included."""
        mixes = self.row_mixes + self.column_mixes
        return {
            strain: self._enough(np.array(volumes), sum(mix.strains.get(strain, 0) for mix in mixes))
            for strain, volumes in self.by_strain().items()
        }

    @property
    def medium_needed(self) -> float:
        """How much medium to prepare, dead volume included."""
        return self._enough(self.medium, sum(mix.medium for mix in self.row_mixes + self.column_mixes))

    def _enough(self, by_well: Floats, in_mixes: float) -> float:
        return float(np.ceil(round(in_mixes + by_well[self.singly].sum() + self.dosing.dead_volume, 6)))

    @cached_property
    def singly(self) -> list[int]:
        """The places in the layout of the wells that no mix fills."""
        mixed = {well for mix in self.row_mixes for well in mix.wells}
        return [place for place, well in enumerate(self.layout.wells) if well not in mixed]

    @property
    def steps(self) -> int:
        """Pipetting steps by hand, where a multichannel stroke along a whole row or column is one."""
        mixes = sum(len(mix.strains) + (mix.medium > 0) + 1 for mix in self.row_mixes + self.column_mixes)
        return int(mixes + np.count_nonzero(self.volumes[self.singly]) + np.count_nonzero(self.medium[self.singly]))

    def by_strain(self) -> dict[str, list[float]]:
        """Return the volume per well of each strain that is on the plate."""
        return {strain: self.volumes[:, self.layout.pool.index(strain)].tolist() for strain in self.stocks}

    def well_columns(self) -> dict[str, Sequence[object]]:
        """Return a table with a row per well: its role, its community, and the volume of each liquid."""
        layout = self.layout
        strains = {f"ul_{strain}": volumes for strain, volumes in self.by_strain().items()}
        described = {"well": layout.wells, "role": layout.roles, "community": layout.names}
        return {**described, "medium_ul": self.medium.tolist(), **strains}

    def stock_columns(self) -> dict[str, Sequence[object]]:
        """Return a table with a row per stock: its OD, its transfers, and how much to prepare."""
        transfers = [[volume for volume in volumes if volume] for volumes in self.by_strain().values()]
        return {
            "strain": list(self.stocks),
            "od": [stock.od for stock in self.stocks.values()],
            "wells": [len(volumes) for volumes in transfers],
            "least_ul": [min(volumes) for volumes in transfers],
            "most_ul": [max(volumes) for volumes in transfers],
            "prepare_ul": [self.needed[strain] for strain in self.stocks],
        }

    def frame(self) -> "pd.DataFrame":
        """Return `well_columns` as a DataFrame."""
        import pandas as pd

        return pd.DataFrame(self.well_columns())

    def stock_frame(self) -> "pd.DataFrame":
        """Return `stock_columns` as a DataFrame."""
        import pandas as pd

        return pd.DataFrame(self.stock_columns())
