"""Draws plates and their readings in the terminal."""

import math
import shutil
from pathlib import Path
from string import ascii_uppercase
from typing import TYPE_CHECKING

from rich.text import Text

from designer.cli.output import next_step, show, show_json

if TYPE_CHECKING:
    from designer.campaign.plates import Plate
    from designer.data.layout import Layout, Role

# Each role has a letter as well as a colour, so that the map reads when piped. 384 wells fit in 80 characters.
_MARKS: "dict[Role, tuple[str, str]]" = {
    "new": ("n", "cyan"),
    "replicate": ("r", "blue"),
    "reference": ("R", "bold yellow"),
    "blank": ("_", "bold"),
}


def show_plate(layout: "Layout", title: str = "") -> None:
    """Print each well's role and, where there is room, its number of strains."""
    counts = layout.size <= 96
    richness = layout.communities.sum(axis=1).tolist()
    cells = [
        (_MARKS[role][0] + (str(strains) if counts and strains else ""), _MARKS[role][1])
        for role, strains in zip(layout.roles, richness, strict=True)
    ]
    grid, width = layout.grid(cells), max(3, *(len(mark) + 2 * counts for mark, _ in cells))
    lines = [Text(" " + "".join(f"{column:>{width}}" for column in range(1, len(grid[0]) + 1)), "dim")]
    for letter, row in zip(ascii_uppercase, grid, strict=False):
        marks = [cell or (".", "dim") for cell in row]
        lines.append(Text.assemble((letter, "dim"), *((mark.rjust(width), style) for mark, style in marks)))
    key = [f"{_MARKS[role][0]} {role} ({layout.roles.count(role)})" for role in _MARKS if role in layout.roles]
    if len(layout) < layout.size:
        key.append(f". unused ({layout.size - len(layout)})")
    lines.append(Text("  ".join(key) + ("; numbers count strains" if counts else ""), "dim"))
    if title:
        show(title, "bold")
    show(Text("\n").join(lines))
    show()


def show_plates(plates: "list[Plate]", json: bool = False) -> None:
    """Draw plates, and say where each one's layout is."""
    described = []
    for plate in plates:
        layout, path = plate.layout, plate.path("layout.csv")
        columns = layout.columns()
        wells = [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
        described.append({"plate": plate.number, "round": plate.round, "layout": path, "wells": wells})
        if not json:
            strategy = plate.manifest.options.get("strategy", {}).get("name")
            how = f", chosen by the strategy '{strategy}'" if strategy else ""
            show_plate(layout, f"Plate {plate.number}, round {plate.round}{how}: {path}")
    if json:
        show_json({"plates": described})


def next_export(folder: Path, plate: int, why: str = "then pipette, and record") -> None:
    """Point to the bench sheet of a plate."""
    out = f"plate{plate:02}.html"
    next_step("export", folder, "--plate", plate, "--format", "bench-sheet", "--out", out, why=why)


def show_readings(values: dict[str, float]) -> None:
    """Print the values as they lie on the plate, in blocks that fit the terminal; ``?`` is a read without a value."""
    largest = max((abs(value) for value in values.values() if not math.isnan(value)), default=0)
    decimals = max(0, 3 - int(math.log10(largest or 1)))
    cells = {well: "?" if math.isnan(value) else f"{value:.{decimals}f}" for well, value in values.items()}
    letters, columns = sorted({well[0] for well in values}), sorted({int(well[1:]) for well in values})
    width = max(2, *map(len, cells.values())) + 1
    across = max(1, (shutil.get_terminal_size().columns - 1) // width)
    across = across // 6 * 6 or across
    for start in range(0, len(columns), across):
        block = columns[start : start + across]
        show(" " + "".join(f"{column:>{width}}" for column in block), "bold")
        for letter in letters:
            show(letter + "".join(cells.get(f"{letter}{column}", "").rjust(width) for column in block))
