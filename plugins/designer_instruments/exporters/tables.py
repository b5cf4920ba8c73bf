"""The plate as tables and grids for other software."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from string import ascii_uppercase

from designer.plugin import DosedPlate, Layout, Options, column_rows, csv_text, xlsx_bytes
from designer_instruments.exporters.moves import plate_name


def _grid(layout: Layout, corner: str, values: Sequence[object]) -> list[list[object]]:
    grid = layout.grid(values)
    lettered: list[list[object]] = [[letter, *row] for letter, row in zip(ascii_uppercase, grid, strict=False)]
    return [[corner, *range(1, len(grid[0]) + 1)], *lettered]


def _map_columns(plate: DosedPlate) -> dict[str, Sequence[object]]:
    """In a grid an empty cell is an unused well, so blanks are spelt out."""
    columns = plate.well_columns()
    del columns["well"]
    blank = "(blank)" if "blank" in plate.layout.pool else "blank"
    return columns | {"community": [name or blank for name in plate.layout.names]}


@dataclass(frozen=True)
class Workbook:
    """Sheets of plate maps, wells, stocks and notes."""

    options: Options

    def export(self, plate: DosedPlate) -> bytes:
        """Format the workbook."""
        layout, columns = plate.layout, _map_columns(plate)
        notes = [f"Plate {plate.number}: {layout.summary}.", plate.summary, *plate.assumed]
        notes.append(f"Prepare {plate.medium_needed:,.0f} µL of medium.")
        return xlsx_bytes(
            {
                "Communities": _grid(layout, "community", columns["community"]),
                "Roles": _grid(layout, "role", layout.roles),
                "Wells": column_rows({**plate.well_columns(), **layout.extras}),
                "Stocks": column_rows(plate.stock_columns()),
                "Notes": [[note] for note in notes],
            }
        )


@dataclass(frozen=True)
class Plater:
    """A grid per variable, with its name in the corner and one empty row between grids."""

    options: Options

    def export(self, plate: DosedPlate) -> str:
        """Format the grids."""
        grids = [_grid(plate.layout, name, values) for name, values in _map_columns(plate).items()]
        return csv_text([[""] * len(grids[0][0])]).join(map(csv_text, grids))


@dataclass(frozen=True)
class Wellmap:
    """A table per well. A strain's volume is 0 unless the well's table gives it."""

    options: Options

    def export(self, plate: DosedPlate) -> str:
        """Format the TOML."""
        columns = _map_columns(plate)
        lines = [_toml_table("expt", {"plate_number": plate.number} | {f"ul_{strain}": 0.0 for strain in plate.stocks})]
        for well, *values in zip(plate.layout.wells, *columns.values(), strict=True):
            own = {key: value for key, value in zip(columns, values, strict=True) if value or key == "medium_ul"}
            lines.append(_toml_table(f"well.{well}", own))
        return "\n".join(lines)


def _toml_table(name: str, values: Mapping[str, object]) -> str:
    # JSON's strings and numbers are also TOML's.
    literal = json.JSONEncoder(ensure_ascii=False).encode
    return f"[{name}]\n" + "".join(f"{literal(key)} = {literal(value)}\n" for key, value in values.items())


@dataclass(frozen=True)
class Qiime2:
    """A sample per used well, blanks included, with ids such as ``plate01-A01``."""

    options: Options

    def export(self, plate: DosedPlate) -> str:
        """Format the metadata file."""
        layout, name = plate.layout, plate_name(plate)
        columns: dict[str, Sequence[object]] = {
            "sample-id": [f"{name}-{well[0]}{well[1:]:0>2}" for well in layout.wells],
            "plate": [plate.number] * len(layout),
            "well": layout.wells,
            "role": layout.roles,
            "community": layout.names,
            "richness": layout.communities.sum(axis=1).tolist(),
        }
        for strain, present in zip(layout.pool.strains, layout.communities.T.tolist(), strict=True):
            columns[f"has_{strain}"] = ["yes" if there else "no" for there in present]
        header, *samples = column_rows(columns)
        types = ["#q2:types", *("numeric" if column == "richness" else "categorical" for column in header[1:])]
        return csv_text([header, types, *samples], "\t")
