"""Figures of what a fit predicts, and of how well."""

import re
from math import ceil

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from designer.data.training import PREDICTION_ENDS
from designer.errors import counted, number
from designer.report.chart import PAGE_WIDTH, Chart, Spot
from designer.report.drawing import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    PALE,
    SKY,
    cloud,
    label,
    label_room,
    legend,
    mark,
    name_columns,
    name_rows,
    panels,
)
from designer.report.grids import MOST_NAMES
from designer.report.subject import Subject
from designer.report.words import banded

_MOST_PANELS, _MOST_AIMS, _MOST_ROUND_NAMES = 6, 3, 20
_MOST_SPOTS = 600


def best_chart(subject: Subject, top: pd.DataFrame) -> Chart:
    """Draw which strains the top communities hold, beside their predictions."""
    pool, aims, rows = subject.wells.pool, subject.aims[:_MOST_AIMS], np.arange(len(top))
    members = pool.communities(top["community"])
    uses, room = members.sum(axis=0), MOST_NAMES - 6 * (len(aims) - 1)
    used = np.argsort(-uses, kind="stable")[: np.count_nonzero(uses)]
    caption = "A row per community, the best first. Dots mark its strains; lines are 90% bands for one new well."
    if len(used) > room:
        caption += f" The first {counted(len(used) - room, 'strain')}, which most of them share, are only in the table."
    used = used[-room:]
    strains, members = [pool.strains[strain] for strain in used], members[:, used]

    def draw(figure: Figure) -> list[Spot]:
        widths = [max(0.25 * len(strains), 2), *[3] * len(aims)]
        grid, *beside = panels(figure, len(widths), len(widths), width_ratios=widths)
        for held, colour in ((~members, PALE), (members, INK)):
            y, x = np.nonzero(held)
            grid.scatter(x, y, s=42, color=colour, linewidths=0)
        name_rows(grid, (rows + 1).tolist())
        name_columns(grid, strains, PAGE_WIDTH * widths[0] / sum(widths))
        grid.spines[:].set_visible(False)
        spots = []
        for axes, name in zip(beside, aims, strict=True):
            value, low, high, seen = (top[name + end].to_numpy() for end in (*PREDICTION_ENDS, "_measured"))
            axes.hlines(rows, low, high, SKY, linewidth=2.5)
            axes.plot(value, rows, "o", color=BLUE)
            axes.plot(seen, rows, "D", color=ORANGE, markeredgecolor=INK, markeredgewidth=0.5)
            axes.axvline(subject.held_out[0][name].median(), color=GREY, linestyle="--", linewidth=1)
            name_rows(axes, [], len(top))
            axes.set_xlabel(label(name))
            axes.spines["left"].set_visible(False)
            axes.grid(axis="x")
            spots += [
                Spot(axes, value[row], row, f"{community}\n{name} {banded(value[row], low[row], high[row])}", 7)
                for row, community in enumerate(top["community"])
            ]
        measured = [(mark(ORANGE, "D"), "measured")] if top["measured"].any() else []
        usual = mark(GREY, "", linestyle="--"), "median of all measured communities"
        legend(figure, [(mark(BLUE), "predicted"), *measured, usual])
        return spots

    size = (PAGE_WIDTH, 0.2 * len(top) + max(label_room(strains), 0.3) + 0.55)
    return Chart("best", "The top communities", caption, size, draw)


def held_out_chart(subject: Subject) -> Chart:
    """Draw held-out predictions against measurements: a panel per function, and one for all abundances."""
    (measured, predicted), pool = subject.held_out, subject.wells.pool
    strains = [name for name in measured.columns if name in pool]
    alone = [name for name in measured.columns if name not in pool or name in subject.focus]
    together = [("abundances", strains)] if strains else []
    groups = [(name, [name]) for name in alone[: _MOST_PANELS - len(together)]] + together
    columns = 2 if len(groups) == 4 else min(len(groups), 3)

    def draw(figure: Figure) -> list[Spot]:
        spots = []
        for axes, (title, names) in zip(panels(figure, len(groups), columns), groups, strict=True):
            r2 = subject.scores["r2"][names].dropna()
            score = f"{'median ' if len(names) > 1 else ''}R² {r2.median():.2f}" if len(r2) else ""
            axes.set(title=label(title), xlabel="measured", ylabel="predicted")
            axes.text(0.04, 0.97, score, transform=axes.transAxes, va="top")
            spots += _against(axes, measured[names], predicted[names])
        return spots

    caption = "A point per community, predicted without any of its wells. A perfect prediction lies on the line."
    side = 3.0 if len(groups) > 1 else 4.0
    size = (side * columns, 0.92 * side * ceil(len(groups) / columns))
    return Chart("held-out", "Held-out predictions against measurements", caption, size, draw)


def _against(axes: Axes, measured: pd.DataFrame, predicted: pd.DataFrame) -> list[Spot]:
    rows, columns = np.nonzero((measured + predicted).notna().to_numpy())
    x, y = measured.to_numpy()[rows, columns], predicted.to_numpy()[rows, columns]
    cloud(axes, x, y)
    ends = min(axes.get_xlim()[0], axes.get_ylim()[0]), max(axes.get_xlim()[1], axes.get_ylim()[1])
    axes.plot(ends, ends, color=GREY, linewidth=1)
    axes.set(xlim=ends, ylim=ends)
    axes.locator_params(nbins=5)
    # The worst misses are the points that a reader asks about, and they come last so as to lie on top.
    return [
        Spot(
            axes,
            x[at],
            y[at],
            f"{measured.columns[columns[at]]}: measured {number(x[at])}, predicted {number(y[at])}\n"
            f"{measured.index[rows[at]]}",
            3,
        )
        for at in np.argsort(np.abs(x - y), kind="stable")[-_MOST_SPOTS:]
    ]


def progress_chart(subject: Subject) -> Chart | None:
    """Draw each round's communities and the best so far; None unless there are two rounds."""
    wells, goal = subject.wells, subject.goal
    rounds = _in_order(list(dict.fromkeys(filter(None, wells.rounds))))
    if len(rounds) < 2:
        return None
    values = pd.DataFrame({name: subject.take(name, wells.values, wells.communities) for name in subject.focus})
    places = pd.Index(rounds).get_indexer(pd.Index(wells.rounds))
    means = values.groupby([places, np.array(wells.pool.names(wells.communities))]).mean().drop(-1, errors="ignore")
    records = {name.casefold(): "max" for name in goal.maximize} | {name.casefold(): "min" for name in goal.minimize}

    def draw(figure: Figure) -> list[Spot]:
        spots = []
        every = panels(figure, len(subject.focus), 1, sharex=True)
        for axes, name in zip(every, subject.focus, strict=True):
            known = means[name].dropna()
            jitter = np.random.default_rng(0).uniform(-0.22, 0.22, len(known))
            cloud(axes, known.index.get_level_values(0).to_numpy() + jitter, known.to_numpy())
            by_round = known.groupby(level=0).agg(["median", "min", "max", "size"])
            axes.hlines(by_round["median"], by_round.index - 0.3, by_round.index + 0.3, INK, zorder=3)
            if record := records.get(name.casefold()):
                axes.plot(by_round[record].agg(f"cum{record}"), "D-", color=ORANGE, markersize=4)
            axes.set_ylabel(label(name, 20))
            axes.grid(axis="y")
            for place, median, low, high, size in by_round.itertuples():
                text = f"Round {rounds[place]}: {counted(size, 'community', 'communities')}"
                spots.append(Spot(axes, place, median, f"{text}\nmedian {name} {banded(median, low, high)}", 12))
        step = ceil(len(rounds) / _MOST_ROUND_NAMES)
        name_columns(every[-1], ["" if place % step else name for place, name in enumerate(rounds)], PAGE_WIDTH - 1)
        every[-1].set_xlabel("round")
        key = [(mark(BLUE), "a community"), (mark(INK, "", linestyle="-"), "the round's median")]
        if any(name.casefold() in records for name in subject.focus):
            key.append((mark(ORANGE, "D", linestyle="-"), "best so far"))
        legend(figure, key)
        return spots

    caption = "Each point is the mean of a community's wells in that round, as they were read."
    return Chart("progress", "What each round measured", caption, (PAGE_WIDTH, 1.2 + 1.8 * len(subject.focus)), draw)


def _in_order(rounds: list[str]) -> list[str]:
    """Sort rounds that differ only in a final number by that number, and leave the rest as they came."""
    stems = [re.sub(r"\d{1,9}$", "", name) for name in rounds]
    keys = {name: (stems.index(stem), int(name[len(stem) :] or 0)) for name, stem in zip(rounds, stems, strict=True)}
    return sorted(rounds, key=keys.__getitem__)
