"""Worklists for Tecan EVOware."""

from dataclasses import dataclass

from designer.plugin import DosedPlate, InputError, Source
from designer_instruments.exporters.moves import Labware, Pipetting, Run, down_columns, liquid, plate_name
from designer_instruments.exporters.options import TecanOptions


@dataclass(frozen=True)
class Tecan:
    """Adds the medium and then each strain, changing or decontaminating the tip after every dispense."""

    options: TecanOptions

    def _run(self, plate: DosedPlate) -> Run:
        options = self.options
        run = Run(plate, Pipetting(0.01, plate.dosing.min_transfer, options.max_transfer))
        run.add_medium(Labware(options.medium_label, ["A1"], 100_000, 5000))
        run.add_stocks(Labware(options.stock_label, down_columns(96), options.source_volume, options.dead_volume))
        medium = {source.labware.casefold() for source in run.sources if source.strain is None}
        stocks = {source.labware.casefold() for source in run.sources if source.strain is not None}
        if medium & stocks or options.plate_label.casefold() in medium | stocks:
            raise InputError("The plate, the stocks and the medium need different labels. Change one with --option.")
        return run

    def sources(self, plate: DosedPlate) -> list[Source]:
        """List the troughs and wells to fill."""
        return self._run(plate).sources

    def export(self, plate: DosedPlate) -> bytes:
        """Format the worklist."""
        run, options = self._run(plate), self.options
        in_source, in_plate = _positions(96), _positions(plate.layout.size)
        lines = [f"C;{plate_name(plate)}. {plate.summary}"]
        lines += [f"C;{at.labware} {at.well}: {at.fill:g} µL of {liquid(plate, at)}" for at in run.sources]
        for move in run.moves:
            rest = f";;{move.volume:.2f};{options.liquid_class};;;"
            lines.append(f"A;{move.labware};;;{in_source[move.source]}{rest}")
            lines.append(f"D;{options.plate_label};;;{in_plate[move.well]}{rest}")
            lines += ["W;"] if options.tips == "disposable" else ["WD;", "W;"]
        # Only comments can hold letters outside Latin-1.
        return "".join(line + "\r\n" for line in lines).encode("latin-1", "backslashreplace")


def _positions(size: int) -> dict[str, int]:
    return {well: position for position, well in enumerate(down_columns(size), 1)}
