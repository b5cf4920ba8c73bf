"""The exporter my-method: a table with a row for each transfer."""

from dataclasses import dataclass

from designer.plugin import DosedPlate, Method, Options, csv_text, hookimpl


class MyOptions(Options):
    medium: str = "medium"
    """What the file calls the medium."""


@dataclass
class MyExporter:
    options: MyOptions

    def export(self, plate: DosedPlate) -> str:
        rows: list[tuple[object, ...]] = [("liquid", "well", "microlitres")]
        for liquid, volumes in [(self.options.medium, plate.medium.tolist()), *plate.by_strain().items()]:
            rows += [(liquid, well, volume) for well, volume in zip(plate.layout.wells, volumes, strict=True) if volume]
        return csv_text(rows)  # It quotes names, and keeps a spreadsheet from running them.


@hookimpl
def designer_methods() -> list[Method]:
    return [Method("exporter", "my-method", "A CSV file of transfers.", MyExporter, MyOptions, contract=1)]
