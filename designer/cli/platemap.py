"""Draws a plate in the terminal."""

from string import ascii_uppercase

from rich.text import Text

from designer.cli.output import show
from designer.data.layout import ROLES, Layout, Role

# Each role has a letter as well as a colour, so that the map reads when piped. 384 wells fit in 80 characters.
_MARKS: dict[Role, tuple[str, str]] = {
    "new": ("n", "cyan"),
    "replicate": ("r", "blue"),
    "reference": ("R", "bold yellow"),
    "blank": ("_", "bold"),
}


def show_plate(layout: Layout, title: str = "") -> None:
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
    key = [f"{_MARKS[role][0]} {role} ({layout.roles.count(role)})" for role in ROLES if role in layout.roles]
    key += [f". unused ({layout.size - len(layout)})"] * (len(layout) < layout.size)
    lines.append(Text("  ".join(key) + ("; numbers count strains" if counts else ""), "dim"))
    if title:
        show(title, "bold")
    show(Text("\n").join(lines))
    show()
