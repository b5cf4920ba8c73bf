"""Pick lists for Echo acoustic dispensers."""

from dataclasses import dataclass

from designer.plugin import DosedPlate, Source, csv_text, notify, plate_wells
from designer_instruments.exporters.moves import Labware, Pipetting, Run, plate_name
from designer_instruments.exporters.options import EchoOptions

_HEADER = (
    "Source Plate Name",
    "Source Plate Type",
    "Source Well",
    "Destination Plate Name",
    "Destination Well",
    "Transfer Volume",
    "Sample Name",
)


@dataclass(frozen=True)
class Echo:
    """Lists the strains' transfers in nanolitres. Medium is far too large a volume, and is added separately."""

    options: EchoOptions

    def _run(self, plate: DosedPlate) -> Run:
        droplet = self.options.droplet / 1000
        run = Run(plate, Pipetting(droplet, droplet, self.options.max_transfer))
        run.add_stocks(Labware("Source", plate_wells(384), self.options.source_volume, self.options.dead_volume))
        return run

    def sources(self, plate: DosedPlate) -> list[Source]:
        """List the source wells to fill."""
        return self._run(plate).sources

    def export(self, plate: DosedPlate) -> str:
        """Format the pick list."""
        kind, name = self.options.source_type, plate_name(plate)
        rows = [
            (move.labware, kind, move.source, name, move.well, round(move.volume * 1000, 3), move.strain)
            for move in self._run(plate).moves
        ]
        if plate.medium.any():
            notify("The pick list moves only the strains. Add the medium afterwards, from the bench-sheet's map.")
        if plate.layout.size < 96:
            notify(f"Check that your Echo takes a {plate.layout.size}-well plate as its destination.")
        return csv_text([_HEADER, *rows])
