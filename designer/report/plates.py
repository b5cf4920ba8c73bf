"""Plate maps: what each well holds, what was predicted for it, and what it read."""

from dataclasses import replace
from string import ascii_uppercase
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from designer.data.arrays import Floats
from designer.data.plates import SHAPES, as_well, well_position
from designer.data.scaling import scale_wells
from designer.data.training import PREDICTION_ENDS
from designer.errors import counted, number
from designer.report.chart import PAGE_WIDTH, Chart, Spot
from designer.report.drawing import AMOUNTS, GREY, INK, PALE, RED, label, mark
from designer.report.subject import Subject
from designer.report.words import banded

_ROLES = {"new": ("o", 0.78), "reference": ("s", 0.68), "replicate": ("D", 0.56), "blank": ("o", 0.36)}
"""The marker of each role, and its size as a share of the distance between wells."""
_WARNINGS: dict[str, tuple[float, dict[str, Any]]] = {
    "flagged": (0.96, {"marker": "o", "color": RED, "fillstyle": "none", "markeredgewidth": 1.8}),
    "left out": (0.5, {"marker": "X", "color": INK, "markerfacecolor": "white", "markeredgewidth": 0.6}),
}
_TEXTS = ("round", "plate", "role", "correction")


def plate_charts(subject: Subject) -> list[Chart]:
    """Draw a campaign's plates, and those of any table that names its wells, on one colour scale."""
    wells = _wells(subject)
    known = wells["reading"].fillna(wells["predicted"])[~wells["left out"]].dropna()
    scale = Normalize(known.min(), known.max()) if len(known) else None
    plates, charts = subject.study.campaign.plates if subject.study.campaign else {}, []
    sizes = {str(number): plate.manifest.size for number, plate in plates.items()}
    for (round_, plate), own in wells.groupby(["round", "plate"], sort=False):
        # A table that repeats a well without naming its plates cannot be laid out.
        if own["well"].is_unique:
            large = own["row"].max() >= SHAPES[96][0] or own["column"].max() >= SHAPES[96][1]
            size = sizes.get(str(plate), 384 if large else 96)
            charts.append(_plate(own, str(plate), str(round_), size, "".join(subject.focus[:1]), scale))
    return charts


def _wells(subject: Subject) -> pd.DataFrame:
    """Return a row for each well that has a position, about the first response in focus."""
    measured = subject.study.measurements
    wells = pd.DataFrame({name: measured.text(name) for name in _TEXTS}, dtype=object)
    wells["well"] = [as_well(text) for text in measured.text("well")]
    wells["community"], wells["strains"] = measured.pool.names(measured.communities), measured.communities.sum(axis=1)
    wells["role"] = wells["role"].str.casefold().where(wells["strains"] > 0, "blank")
    wells["excluded"] = np.where(measured.excluded, measured.text("excluded"), "")
    wells["flags"] = ""
    for finding in subject.findings:
        wells.loc[wells.index.isin(finding.rows), "flags"] += f"\nFlagged: {finding.check}"
    wells["left out"] = measured.excluded
    wells["flagged"] = (wells["flags"] != "") | (wells["correction"] != "") | measured.excluded
    wells[["reading", *(f"predicted{end}" for end in PREDICTION_ENDS)]], wells["basis"] = np.nan, ""
    if subject.focus and wells["well"].notna().any():
        wells["reading"] = _readings(subject, subject.focus[0])
        _add_predictions(wells, subject, subject.focus[0])
    wells = wells.dropna(subset="well")
    positions = np.array([well_position(well) for well in wells["well"]], dtype=int).reshape(-1, 2)
    return wells.assign(row=positions[:, 0], column=positions[:, 1])


def _readings(subject: Subject, name: str) -> Floats:
    """Return every well's reading on the fit's scale, that of blanks and excluded wells too."""
    measured = subject.study.measurements
    if name in measured.functions:
        return measured.function(name)
    # Scaling drops wells and keeps only their labels, so each is labelled with its row.
    scaled = scale_wells(
        replace(measured, metadata={"plate": np.arange(len(measured), dtype=object)}), subject.study.scaling
    )
    readings = np.full(len(measured), np.nan)
    readings[scaled.plates.astype(int)] = subject.take(name, scaled.values[:, : len(measured.pool)], scaled.communities)
    return readings


def _add_predictions(wells: pd.DataFrame, subject: Subject, name: str) -> None:
    """Fill in predictions that never saw the well: the plate's own, or else held-out ones, or else the fit's."""
    study, filled = subject.study, (wells["strains"] > 0) & wells["well"].notna()
    communities = study.measurements.communities[filled.to_numpy()]
    if len(communities):
        wells.loc[filled, "predicted"] = subject.take(name, study.landscape.predict(communities), communities)
    held_out = wells["community"].map(subject.held_out[1][name]).dropna()
    wells.loc[held_out.index, "predicted"], wells.loc[held_out.index, "basis"] = held_out, " without this community"
    columns = [name + end for end in PREDICTION_ENDS]
    for plate in study.campaign.plates.values() if study.campaign else ():
        table = plate.predictions()
        if table is not None and set(columns) <= set(table.columns):
            given = pd.DataFrame(table.numbers(columns), table.text("community")).dropna().groupby(level=0).first()
            own = (wells["plate"] == str(plate.number)) & wells["community"].isin(given.index)
            wells.loc[own, [f"predicted{end}" for end in PREDICTION_ENDS]] = given.loc[
                wells["community"][own]
            ].to_numpy()
            wells.loc[own, "basis"] = " beforehand"


def _plate(wells: pd.DataFrame, plate: str, round_: str, size: int, response: str, scale: Normalize | None) -> Chart:
    if wells["reading"].notna().any():
        values, meaning = wells["reading"], f"measured {label(response, 18)}"
    elif wells["predicted"].notna().any():
        values, meaning = wells["predicted"], f"predicted {label(response, 18)}"
    else:
        values, meaning = wells["strains"].where(wells["strains"] > 0), "number of strains"
        scale = Normalize(0, wells["strains"].max())
    (rows, columns), width = SHAPES[size], PAGE_WIDTH if size > 96 else PAGE_WIDTH / 2
    pitch = (width - 1.2) / columns
    height = rows * pitch + 0.55

    def draw(figure: Figure) -> list[Spot]:
        # Placed by hand, in inches: the layout engine would double the time, and a campaign can have many plates.
        figure.set_layout_engine("none")
        axes, bar = (
            figure.add_axes((left / width, 0.3 / height, wide / width, rows * pitch / height))
            for left, wide in ((0.25, columns * pitch), (width - 0.85, 0.1))
        )
        colours = ScalarMappable(scale, colormaps[AMOUNTS].with_extremes(bad="white"))
        figure.colorbar(colours, bar, label=meaning)
        _frame(axes, rows, columns)
        _draw_wells(axes, wells, colours.to_rgba(np.ma.masked_invalid(values.to_numpy())), 72 * pitch)
        return [_spot(axes, well, response, 36 * pitch) for well in wells.itertuples()]

    title = ", ".join(filter(None, [f"Plate {plate}".strip(), round_ and f"round {round_}"]))
    flagged = f"; {wells['flagged'].sum()} flagged" if wells["flagged"].any() else ""
    caption = f"{counted(len(wells), 'well')}, coloured by {meaning}{flagged}."
    return Chart(f"plate-{plate or round_}", title, caption, (width, height), draw)


def _frame(axes: Axes, rows: int, columns: int) -> None:
    axes.set(xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5), xticks=[], yticks=[])
    axes.spines[:].set(visible=True, color=PALE, zorder=0)
    for row in range(rows):
        axes.text(-0.7, row, ascii_uppercase[row], ha="right", va="center", size=8)
    for column in range(columns):
        axes.text(column, -0.7, str(column + 1), ha="center", size=8)


def _draw_wells(axes: Axes, wells: pd.DataFrame, fills: Floats, pitch: float) -> None:
    """Draw wells that are ``pitch`` points apart, with a key to the marks that this plate uses."""
    key, roles = [], wells["role"].where(wells["role"].isin(_ROLES), "new").to_numpy()
    for role, (marker, size) in _ROLES.items():
        if len(own := wells[roles == role]):
            area, fill = (size * pitch) ** 2, fills[roles == role]
            axes.scatter(own["column"], own["row"], area, fill, marker=marker, edgecolors=GREY, linewidths=0.5)
            if role != "new":
                key.append(mark(GREY, marker, markersize=8 * size, label=role))
    for name, (size, look) in _WARNINGS.items():
        if len(own := wells[wells[name]]):
            axes.plot(own["column"], own["row"], linestyle="", markersize=size * pitch, clip_on=False, **look)
            key.append(Line2D([], [], linestyle="", markersize=7, label=name, **look))
    if key:
        tight = {"borderpad": 0, "borderaxespad": 0.6, "columnspacing": 0.7, "handlelength": 1}
        axes.legend(handles=key, loc="upper left", bbox_to_anchor=(0, 0), ncols=len(key), **tight)


def _spot(axes: Axes, well: Any, response: str, radius: float) -> Spot:
    lines = [f"{well.well} ({well.role})" if well.role else well.well, well.community]
    if response:
        lines.append(f"Measured {response}: {number(well.reading) or 'no reading'}")
    if not np.isnan(well.predicted):
        low, high = well.predicted_low, well.predicted_high
        value = number(well.predicted) if np.isnan(low) else banded(well.predicted, low, high)
        lines.append(f"Predicted{well.basis}: {value}")
    lines += [well.correction, well.flags.strip(), well.excluded and f"Left out ({well.excluded})"]
    return Spot(axes, well.column, well.row, "\n".join(filter(None, lines)), radius)
