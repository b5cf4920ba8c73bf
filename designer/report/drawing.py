"""The look that all figures share, and the marks that several of them use."""

from collections.abc import Sequence
from math import ceil
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from designer.data.arrays import Floats

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
BLUE, RED, GREEN, ORANGE, SKY, PURPLE = "#0072B2", "#D55E00", "#009E73", "#E69F00", "#56B4E9", "#CC79A7"
INK, GREY, PALE = "#1d2733", "#7a8591", "#e4e8ec"
KINDS = tuple(zip((BLUE, ORANGE, GREEN, PURPLE, SKY, RED), "os^Dv<", strict=True))
"""A colour and a marker for each of a few categories, so that they also differ in black and white."""
AMOUNTS = "viridis"
_MOST_VECTOR_POINTS = 1500
"""More points than this are embedded as a picture, which keeps the page small and quick."""

STYLE: dict[str, Any] = {
    "text.parse_math": False,  # A name such as $x$ is text.
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Arial"],
    "axes.titlesize": 9.5,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": PALE,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "legend.handletextpad": 0.4,
    "legend.columnspacing": 1.2,
    "lines.markersize": 5,
    "date.converter": "concise",
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"], INK),
    **dict.fromkeys(["xtick.color", "ytick.color"], GREY),
    **dict.fromkeys(["xtick.labelsize", "ytick.labelsize"], 8),
}


def printable(text: str) -> str:
    """Blank the control characters, which XML cannot hold."""
    return text if text.isprintable() else "".join(letter if letter.isprintable() else " " for letter in text)


def label(name: object, most: int = 26) -> str:
    """Shorten a name in its middle, since strains of one species differ at the end."""
    text = printable(str(name))
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-((most - 1) // 2) :]}"


def label_room(names: Sequence[object]) -> float:
    """Return the inches that the longest of some tick labels takes."""
    return 0.07 * max((len(label(name)) for name in names), default=0)


def row_height(rows: int) -> float:
    """Return the inches for each of some named rows: the fewer, the taller."""
    return float(np.clip(3 / rows, 0.17, 0.35))


def name_rows(axes: Axes, names: Sequence[object], rows: int | None = None) -> None:
    """Label rows 0, 1, ... from the top, with room for ``rows``."""
    axes.set_yticks(range(len(names)), [label(name) for name in names])
    axes.set_ylim((rows or len(names)) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)


def name_columns(axes: Axes, names: Sequence[object], width: float) -> None:
    """Label columns 0, 1, ..., turning the names when they do not fit side by side in ``width`` inches."""
    crowded = (label_room(names) + 0.04) * len(names) > width
    axes.set_xticks(range(len(names)), [label(name) for name in names], rotation=90 if crowded else 0)
    axes.set_xlim(-0.5, len(names) - 0.5)
    axes.tick_params(axis="x", length=0)


def panels(figure: Figure, count: int, columns: int, **sharing: Any) -> list[Axes]:
    """Return ``count`` axes, in rows of ``columns``."""
    grid = figure.subplots(ceil(count / columns), columns, squeeze=False, **sharing).ravel()
    for spare in grid[count:]:
        spare.remove()
    return list(grid[:count])


def cloud(axes: Axes, x: Floats, y: Floats) -> None:
    """Draw points that grow smaller and fainter as there are more of them."""
    crowding = np.log10(max(len(x), 1))
    size, alpha = (float(np.interp(crowding, [1.5, 4], ends)) for ends in ([5.5, 2], [0.8, 0.2]))
    axes.plot(x, y, "o", color=BLUE, markersize=size, alpha=alpha, mew=0, rasterized=len(x) > _MOST_VECTOR_POINTS)


def mark(colour: str, marker: str = "o", **style: Any) -> Line2D:
    """Return a legend's sample of a marker."""
    return Line2D([], [], color=colour, marker=marker, **{"linestyle": "", **style})


def legend(figure: Figure, entries: Sequence[tuple[Artist, str]], columns: int = 6) -> None:
    """Put a legend under the figure."""
    handles, names = [handle for handle, _ in entries], [label(name, 40) for _, name in entries]
    figure.legend(handles, names, loc="outside lower center", ncols=columns)


def by_sign(values: Any) -> list[str]:
    """Colour what raises a response blue, and what lowers it red, as the heat maps do."""
    return [BLUE if value > 0 else RED for value in np.asarray(values)]
