"""Figures of what a fit says about strains and their interactions."""

from math import ceil

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from designer.landscape.explain import Explanation
from designer.report.chart import PAGE_WIDTH, Chart, Spot
from designer.report.drawing import (
    BLUE,
    INK,
    ORANGE,
    PALE,
    SKY,
    by_sign,
    label,
    label_room,
    legend,
    name_rows,
    panels,
    row_height,
)
from designer.report.grids import heat_map
from designer.report.words import banded

_ROW = 0.17
"""Inches for a row with a name."""
_IN_A_COLUMN = 34
_BESIDE = 3.3
"""The width of the strains' effects, when the heat map of pairs fits beside them."""
_ORDERS = {"single strains": BLUE, "pairs": SKY, "triples": ORANGE, "four or more, or too small to find": PALE}


def response_charts(explanation: Explanation, response: str) -> list[Chart]:
    """Draw one response's strain effects, and its pairs' interactions in the same order of strains."""
    effects, pairs = (table[table["response"] == response] for table in (explanation.strain_effects, explanation.pairs))
    effects = effects.sort_values("effect", ascending=False, kind="stable")
    strains = list(effects["strain"])
    if not effects["effect"].any() and pairs.empty:
        return []
    beside = len(strains) <= 25 and label_room(strains) < 0.6
    charts = [_strain_effects(effects, response, _BESIDE if beside else PAGE_WIDTH)]
    if pairs.empty:
        return charts
    half = pairs.pivot(index="first", columns="second", values="effect").reindex(index=strains, columns=strains)
    matrix = (half.fillna(0) + half.fillna(0).T).mask(np.eye(len(strains), dtype=bool))
    return [
        *charts,
        heat_map(
            f"pairs-{response}",
            f"Pair interactions on {response}",
            "Blue pairs give more together than their own effects add up to, and red pairs give less.",
            matrix.rename_axis(index=None, columns=None),
            f"extra {label(response)}",
            "{row} with {column}",
            PAGE_WIDTH - _BESIDE if beside else PAGE_WIDTH,
        ),
    ]


def _strain_effects(effects: pd.DataFrame, response: str, width: float) -> Chart:
    columns = _in_columns(effects)

    def draw(figure: Figure) -> list[Spot]:
        spots = []
        for axes, part in zip(panels(figure, len(columns), len(columns), sharex=True), columns, strict=True):
            rows = np.arange(len(part))
            axes.barh(rows, part["effect"], 0.7, color=by_sign(part["effect"]))
            axes.hlines(rows, part["low"], part["high"], INK, linewidth=1)
            axes.axvline(0, color=INK, linewidth=0.6)
            name_rows(axes, list(part["strain"]), len(columns[0]))
            axes.set_xlabel(f"change in {label(response)}")
            axes.use_sticky_edges = False
            axes.grid(axis="x")
            spots += [
                Spot(axes, values[0], row, f"Adding {strain}\n{banded(*values)}", 6)
                for row, (strain, *values) in enumerate(part[["strain", "effect", "low", "high"]].to_numpy().tolist())
            ]
        return spots

    size = (width, row_height(len(effects)) * len(columns[0]) + 0.65)
    caption = "The mean change on adding a strain to a community, with its 90% interval."
    return Chart(f"effects-{response}", f"Strain effects on {response}", caption, size, draw)


def overview_chart(explanation: Explanation, strains: tuple[str, ...]) -> Chart | None:
    """Draw every strain's effect on every response that the fit can predict; None unless there are several."""
    summary = explanation.summary.set_index("response")
    spreads = summary["sd"][summary["verdict"].str.endswith("predictable") & (summary["sd"] > 0)]
    if len(spreads) < 2:
        return None
    effects = explanation.strain_effects.pivot(index="response", columns="strain", values="effect")
    effects = effects.reindex(index=spreads.index, columns=list(strains)).div(spreads, axis="index")
    return heat_map(
        "effects",
        "Every strain's effect on every predictable response",
        "Blue raises the response and red lowers it. A strain's row is its abundance where it was inoculated.",
        effects.rename_axis(index="response", columns="strain added"),
        "standard deviations",
        "Adding {column}, on {row}",
    )


def orders_chart(explanation: Explanation) -> Chart | None:
    """Draw the share of each response's variance in each order of interaction; None if nothing varies."""
    if explanation.orders.empty:
        return None
    shares = explanation.orders.pivot(index="response", columns="order", values="share")
    shares = shares.reindex(index=explanation.orders["response"].unique(), columns=[1, 2, 3]).fillna(0)
    shares[4] = (1 - shares.sum(axis="columns")).clip(lower=0)
    columns = _in_columns(shares, 17)

    def draw(figure: Figure) -> list[Spot]:
        spots = []
        for axes, part in zip(panels(figure, len(columns), len(columns)), columns, strict=True):
            rows, starts = np.arange(len(part)), part.cumsum(axis="columns") - part
            for order, (name, colour) in enumerate(_ORDERS.items(), 1):
                axes.hlines(rows, starts[order], starts[order] + part[order], colour, linewidth=9)
                spots += [
                    Spot(axes, starts[order].iloc[row] + share / 2, row, f"{response}\n{name}: {share:.0%}", 6)
                    for row, (response, share) in enumerate(part[order].items())
                    if share >= 0.005
                ]
            name_rows(axes, list(part.index), len(columns[0]))
            axes.set(xlim=(0, 1), xticks=[0, 0.5, 1], xlabel="share of the variance")
            axes.xaxis.set_major_formatter(PercentFormatter(1))
        legend(figure, [(Patch(color=colour), name) for name, colour in _ORDERS.items()])
        return spots

    caption = "The more of a landscape that single strains and pairs explain, the fewer wells it takes to learn."
    return Chart("orders", "Variance by order of interaction", caption, (PAGE_WIDTH, _ROW * len(columns[0]) + 1), draw)


def _in_columns(table: pd.DataFrame, most: int = _IN_A_COLUMN) -> list[pd.DataFrame]:
    """Split a long table evenly into up to three that stand side by side."""
    length = ceil(len(table) / min(ceil(len(table) / most), 3))
    return [table.iloc[start : start + length] for start in range(0, len(table), length)]
