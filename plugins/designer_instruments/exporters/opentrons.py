"""Self-contained protocols for the Opentrons OT-2 and Flex."""

from collections.abc import Iterable
from dataclasses import dataclass
from importlib.resources import files
from math import ceil
from string import Template
from typing import ClassVar, NamedTuple

from designer.plugin import DosedPlate, InputError, Source, counted, notify
from designer_instruments.exporters.moves import Labware, Pipetting, Run, down_columns, liquid, plate_name
from designer_instruments.exporters.options import OpentronsOptions

_PLATES = {
    24: ("corning_24_wellplate_3.4ml_flat", 3400),
    48: ("corning_48_wellplate_1.6ml_flat", 1600),
    96: ("corning_96_wellplate_360ul_flat", 360),
    384: ("corning_384_wellplate_112ul_flat", 112),
}
_STOCKS = {
    "deep-well": ("nest_96_wellplate_2ml_deep", 96, 1800),
    "tubes": ("opentrons_24_tuberack_eppendorf_1.5ml_safelock_snapcap", 24, 1400),
}
_RESERVOIR = "nest_12_reservoir_15ml"
_MEDIUM = Labware("Medium", [f"A{column}" for column in range(1, 13)], 14_000, 1500)
_LEAST, _TIPS_IN_RACK = 1.0, 96


class _Pipette(NamedTuple):
    name: str
    rack: str
    most: float


@dataclass(frozen=True)
class _Opentrons:
    """Adds the medium and then each strain, with a fresh tip for every aspiration."""

    options: OpentronsOptions

    robot: ClassVar[str]
    slots: ClassVar[tuple[str, ...]]
    small: ClassVar[_Pipette]
    large: ClassVar[_Pipette]

    def _run(self, plate: DosedPlate) -> Run:
        _, size, highest = _STOCKS[self.options.stocks]
        run = Run(plate, Pipetting(plate.dosing.step, _LEAST, self.large.most))
        run.add_medium(_MEDIUM)
        run.add_stocks(Labware("Stocks", down_columns(size), highest, self.options.dead_volume))
        return run

    def sources(self, plate: DosedPlate) -> list[Source]:
        """List the reservoir's troughs and the stocks' wells to fill."""
        return self._run(plate).sources

    def export(self, plate: DosedPlate) -> str:
        """Format the protocol."""
        run = self._run(plate)
        labware = {"Plate": self._plate_labware(plate)}
        for source in run.sources:
            labware[source.labware] = _RESERVOIR if source.strain is None else _STOCKS[self.options.stocks][0]
        deck = [(label, name, slot) for (label, name), slot in zip(labware.items(), self.slots, strict=False)]
        values = {
            "name": plate_name(plate),
            "description": plate.summary,
            "robot": self.robot,
            "plate_wells": plate.layout.size,
            "well_volume": plate.dosing.well_volume,
            "labware": deck,
            "pipettes": self._pipettes(run, self.slots[len(labware) :]),
            "sources": [(at.labware, at.well, liquid(plate, at), at.fill) for at in run.sources],
            "transfers": [(move.labware, move.source, move.well, move.volume) for move in run.moves],
        }
        template = Template(files(__package__).joinpath("opentrons.py.txt").read_text("utf-8"))
        # Everything enters as a Python literal, so a strain's name can only ever be text.
        return template.substitute(
            {key: _listing(value) if isinstance(value, list) else ascii(value) for key, value in values.items()}
        )

    def _plate_labware(self, plate: DosedPlate) -> str:
        name, capacity = _PLATES[plate.layout.size]
        if self.options.plate is None and (plate.dosing.well_volume or 0) > 0.9 * capacity:
            raise InputError(
                f"{plate.dosing.well_volume:g} µL would overfill the wells of {name}. Name your plate's labware, "
                "such as --option plate=nest_96_wellplate_2ml_deep."
            )
        return self.options.plate or name

    def _pipettes(self, run: Run, slots: tuple[str, ...]) -> list[tuple[object, ...]]:
        """Share the free slots between the two pipettes' racks, so as to pause for tips as seldom as can be."""
        if len(slots) < 2:
            raise InputError(
                "The stocks and medium leave no room on the deck for tips. Use --option stocks=deep-well, "
                "denser stocks, or a smaller --well-volume."
            )
        small = sum(move.volume <= self.small.most for move in run.moves)
        large = len(run.moves) - small + sum(source.strain is not None for source in run.sources)
        needed = [ceil(tips / _TIPS_IN_RACK) for tips in (small, large)]

        def pauses(for_small: int) -> int:
            shares = (for_small, len(slots) - for_small)
            return sum(max(ceil(racks / share) - 1, 0) for racks, share in zip(needed, shares, strict=True))

        split = min(range(1, len(slots)), key=pauses)
        notify(
            f"The run takes {counted(small + large, 'tip')} from {counted(sum(needed), 'rack')}, with "
            f"{counted(pauses(split), 'pause')} to refill them. The Opentrons app shows where everything stands."
        )
        mounts = ("left", "right") if self.options.small_mount == "left" else ("right", "left")
        racks = (slots[:split][: needed[0]], slots[split:][: needed[1]])
        return [
            (pipette.name, mount, pipette.most, pipette.rack, list(places))
            for pipette, mount, places in zip((self.small, self.large), mounts, racks, strict=True)
            if places
        ]


def _listing(rows: Iterable[object]) -> str:
    return "[\n" + "".join(f"    {row!a},\n" for row in rows) + "]"


class OT2(_Opentrons):
    """The OT-2, whose trash is fixed."""

    robot = "OT-2"
    slots = tuple(str(slot) for slot in range(1, 12))
    small = _Pipette("p20_single_gen2", "opentrons_96_filtertiprack_20ul", 20)
    large = _Pipette("p300_single_gen2", "opentrons_96_filtertiprack_200ul", 200)


class Flex(_Opentrons):
    """The Flex, with its trash bin in A3."""

    robot = "Flex"
    slots = ("D1", "D2", "D3", "C1", "C2", "C3", "B1", "B2", "B3", "A1", "A2")
    small = _Pipette("flex_1channel_50", "opentrons_flex_96_filtertiprack_50ul", 50)
    large = _Pipette("flex_1channel_1000", "opentrons_flex_96_filtertiprack_200ul", 200)
