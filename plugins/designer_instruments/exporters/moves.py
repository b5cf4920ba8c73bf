"""What every robot file needs: transfers that fit a tip, drawn from source wells that never run dry."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from math import ceil
from typing import NamedTuple

from designer.plugin import SHAPES, DosedPlate, InputError, Source, well_name


class Move(NamedTuple):
    """One aspiration and dispense, in microlitres; ``strain`` is None for medium."""

    strain: str | None
    labware: str
    source: str
    well: str
    volume: float


@dataclass(frozen=True)
class Pipetting:
    """The volumes that a robot can move at once: multiples of ``unit``, from ``least`` to ``most``."""

    unit: float
    least: float
    most: float

    def split(self, volume: float, what: str) -> list[float]:
        """Split a volume into as few near-equal parts as fit."""
        units = round(volume / self.unit)
        if abs(units * self.unit - volume) > 1e-6:
            raise InputError(
                f"{what}, which is not a multiple of the {self.unit:g} µL that this format can move. "
                f"Dose the plate again with --step {self.unit:g}."
            )
        parts = ceil(units / max(int(self.most / self.unit + 1e-6), 1))
        if not parts or not self.least - 1e-6 <= units // parts * self.unit <= self.most + 1e-6:
            raise InputError(
                f"{what}, which cannot be made of transfers from {self.least:g} to {self.most:g} µL. Dose the plate "
                f"again with --min-transfer {self.least:g}, or change the exporter's volumes with --option."
            )
        return [round((units + part) // parts * self.unit, 6) for part in reversed(range(parts))]


@dataclass(frozen=True)
class Labware:
    """A kind of source. As many as are needed are named ``label`` and a number from 1."""

    label: str
    wells: Sequence[str]
    highest: float
    dead: float

    def places(self) -> Iterator[tuple[str, str]]:
        """Yield labware and well, without end."""
        return ((f"{self.label}{number}", well) for number in count(1) for well in self.wells)


def down_columns(size: int) -> list[str]:
    """List a plate's wells as robots count them: A1, B1, C1..."""
    rows, columns = SHAPES[size]
    return [well_name(row, column) for column in range(columns) for row in range(rows)]


def plate_name(plate: DosedPlate) -> str:
    """Name the plate in a way that any software takes."""
    return f"plate{plate.number:02}"


def liquid(plate: DosedPlate, source: Source) -> str:
    """Say what a source holds. The volumes are right only for a stock at this OD."""
    return f"{source.strain} at OD {plate.stocks[source.strain].od:.4g}" if source.strain else "medium"


@dataclass
class Run:
    """A robot's transfers in order, and the sources that they draw from."""

    plate: DosedPlate
    pipetting: Pipetting
    moves: list[Move] = field(default_factory=list)
    sources: list[Source] = field(default_factory=list)

    def add_medium(self, labware: Labware) -> None:
        """Add the top-up of every well."""
        self._add({None: self.plate.medium.tolist()}, labware)

    def add_stocks(self, labware: Labware) -> None:
        """Add each strain in turn. One that the plate lacks keeps its well, so that the others stay in place."""
        self._add(dict(zip(self.plate.layout.pool.strains, self.plate.volumes.T.tolist(), strict=True)), labware)

    def _add(self, liquids: Mapping[str | None, Sequence[float]], labware: Labware) -> None:
        usable = labware.highest - labware.dead
        if usable <= 0:
            raise InputError("A source's dead volume leaves nothing to draw. Set dead_volume below source_volume.")
        pipetting = Pipetting(self.pipetting.unit, self.pipetting.least, min(self.pipetting.most, usable))
        places = labware.places()
        for strain, volumes in liquids.items():
            place, drawn = next(places), dict[tuple[str, str], float]()
            for well, volume in zip(self.plate.layout.wells, volumes, strict=True):
                if not volume:
                    continue
                for part in pipetting.split(volume, f"Well {well} needs {volume:g} µL of {strain or 'medium'}"):
                    if drawn.get(place, 0) + part > usable + 1e-6:
                        place = next(places)
                    drawn[place] = drawn.get(place, 0) + part
                    self.moves.append(Move(strain, *place, well, part))
            for place, total in drawn.items():
                self.sources.append(Source(*place, strain, min(ceil(total + labware.dead - 1e-6), labware.highest)))
