"""Heat maps of signed effects."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from designer.errors import number
from designer.report.chart import PAGE_WIDTH, Chart, Spot
from designer.report.drawing import label, label_room, name_columns, name_rows, row_height

MOST_NAMES = 40
"""More names than this along one side cannot be read on a printed page."""
_LARGEST_CELL = 0.6


def heat_map(
    name: str,
    title: str,
    caption: str,
    effects: pd.DataFrame,
    unit: str,
    reading: str,
    width: float = PAGE_WIDTH,
) -> Chart:
    """Draw ``effects``, in which NaN is grey. The names of its index and columns, if any, label the axes.

    ``reading`` says what a cell is, with places for its ``{row}`` and ``{column}``. Past `MOST_NAMES`, the rows and
    columns with the least in them are left out, and the caption says so.
    """
    shown = effects.loc[_largest(effects), _largest(effects.T)]
    if shown.shape != effects.shape:
        caption += (
            f" Shown are the {len(shown)} of {len(effects)} rows and {shown.shape[1]} of {effects.shape[1]} columns "
            "with the largest effects."
        )
    rows, columns, values = list(shown.index), list(shown.columns), shown.to_numpy(dtype=float)
    margin = label_room(rows) + 1.25
    cell, tall = min((width - margin) / len(columns), _LARGEST_CELL), row_height(len(rows))
    size = (max(margin + cell * len(columns), min(width, 4.0)), max(tall * len(rows) + label_room(columns) + 0.5, 2.2))

    def draw(figure: Figure) -> list[Spot]:
        axes, known = figure.subplots(), np.argwhere(~np.isnan(values))
        # One huge effect would leave every other cell white.
        found = np.abs(values[np.nan_to_num(values) != 0])
        limit = float(min(found.max(), 3 * np.quantile(found, 0.9))) if len(found) else 1.0
        image = axes.imshow(values, "RdBu", vmin=-limit, vmax=limit, aspect="auto", interpolation="none")
        axes.set(facecolor="0.78", xlabel=shown.columns.name or "", ylabel=shown.index.name or "")
        axes.spines[:].set_visible(False)
        axes.vlines(np.arange(1, len(columns)) - 0.5, -0.5, len(rows) - 0.5, "white", linewidth=0.6)
        axes.hlines(np.arange(1, len(rows)) - 0.5, -0.5, len(columns) - 0.5, "white", linewidth=0.6)
        name_rows(axes, rows)
        name_columns(axes, columns, cell * len(columns))
        beyond = "both" if (found > limit).any() else "neither"
        bar = figure.colorbar(image, label=label(unit, 50), shrink=0.7, aspect=25, pad=0.02, extend=beyond)
        bar.ax.spines["outline"].set_visible(False)
        return [
            Spot(
                axes,
                j,
                i,
                f"{reading.format(row=rows[i], column=columns[j])}\n{number(values[i, j])}",
                36 * min(cell, tall),
            )
            for i, j in known
        ]

    return Chart(name, title, caption, size, draw)


def _largest(effects: pd.DataFrame) -> "pd.Series[bool]":
    """Mark every row, or where they are too many, those with the most in them."""
    sizes = effects.abs().sum(axis="columns")
    ranks = sizes.rank(method="first", ascending=False)
    return ranks <= (MOST_NAMES if len(sizes) <= MOST_NAMES else np.clip(np.count_nonzero(sizes), 1, MOST_NAMES))
