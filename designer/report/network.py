"""Figures of the interactions between taxa."""

from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from designer.errors import counted
from designer.report.chart import PAGE_WIDTH, Chart, Spot
from designer.report.drawing import BLUE, GREY, INK, KINDS, ORANGE, RED, by_sign, label, legend, mark
from designer.report.grids import heat_map
from designer.series.network import Network

_MOST_EDGES, _ALL_NAMED, _NAMES_IN_A_CROWD = 300, 60, 10
_OTHER = (GREY, "o")


def interactions_chart(network: Network) -> Chart:
    """Draw the mean effect of each taxonomic group on each other, or without a taxonomy of each taxon."""
    grouped = len(network.groups) > 0
    table, column = (network.groups, "mean_effect") if grouped else (network.edges, "effect")
    effects = table.pivot_table(column, "target", "source", "mean", fill_value=0)
    return heat_map(
        "interactions",
        "Interactions by taxonomy" if grouped else "Interactions between taxa",
        "What is named along the bottom raises (blue) or lowers (red) the later reads of what is named on the left. "
        "Each cell is the mean of the interactions that were selected; white has none.",
        effects.rename_axis(index="affected", columns="acting"),
        "mean effect",
        "{column} on {row}",
    )


def network_chart(network: Network, seed: int) -> Chart:
    """Draw the taxa that the strongest interactions link, naming the best connected."""
    links = network.edges.drop_duplicates(["source", "target"])
    edges = links[:_MOST_EDGES]
    arrows = pd.concat([edges["source"], edges["target"]]).value_counts()
    nodes = network.nodes.set_index("taxon").loc[arrows.index]
    groups = nodes.get("group", pd.Series("", nodes.index))
    looks = dict(zip(groups[groups != ""].value_counts().index, KINDS[1:5], strict=False))
    crowded = len(nodes) > _ALL_NAMED

    def draw(figure: Figure) -> list[Spot]:
        axes, places = figure.subplots(), _places(edges, seed).loc[nodes.index]
        _name_some(axes, places, _NAMES_IN_A_CROWD if crowded else len(places))
        _arrows(axes, edges, places, 0.5 if crowded else 1.0)
        areas = (8 if crowded else 45) * arrows**0.7 + 12
        for name, own in places.groupby(groups.where(groups.isin(looks), "")):
            colour, marker = looks.get(name, _OTHER)
            axes.scatter(own["x"], own["y"], areas[own.index], colour, marker=marker, edgecolors="w", linewidths=0.5)
        axes.set(xlim=(-1.15, 1.15), ylim=(-1.05, 1.12))
        axes.set_axis_off()
        key = [(mark(colour, "", linestyle="-"), name) for colour, name in ((BLUE, "raises"), (RED, "lowers"))]
        key += [(mark(*look), label(name)) for name, look in looks.items()]
        if looks and groups.nunique() > len(looks):
            key.append((mark(*_OTHER), "other groups"))
        legend(figure, key, 4)
        return [
            Spot(axes, x, y, f"{taxon}\nActs on {acts}, is affected by {affected}\n{groups[taxon]}".strip(), 5)
            for taxon, x, y, acts, affected in places.join(nodes[["out_degree", "in_degree"]]).itertuples()
        ]

    caption = "An arrow runs from a taxon to one whose later reads it predicts. Larger taxa have more arrows."
    if len(links) > len(edges):
        caption += f" Shown are the strongest {len(edges)} of {counted(len(links), 'link')}."
    return Chart("network", "The network", caption, (PAGE_WIDTH, 7.0 if crowded else 5.0), draw)


def _places(edges: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Lay the taxa out by springs, within -1 to 1."""
    graph = nx.from_pandas_edgelist(edges)
    nx.set_edge_attributes(graph, 0.25, "weight")
    # A tie to an unseen centre keeps separate parts from flying apart and squeezing the rest.
    graph.add_edges_from([(0, taxon) for taxon in graph], weight=0.1)
    places = pd.DataFrame(nx.spring_layout(graph, iterations=100, seed=seed), index=["x", "y"]).T.drop(0)
    return 2 * (places - places.min()) / (places.max() - places.min()) - 1


def _arrows(axes: Axes, edges: pd.DataFrame, places: pd.DataFrame, weight: float) -> None:
    starts, ends = (places.loc[edges[end]].to_numpy() for end in ("source", "target"))
    # They stop short, so that a taxon's marker does not hide their heads.
    lengths = np.maximum(np.hypot(*(ends - starts).T), 1e-9)
    steps = (ends - starts) * np.maximum(1 - 0.025 * weight / lengths, 0.5)[:, None]
    in_data: dict[str, Any] = {"angles": "xy", "scale_units": "xy", "scale": 1}
    axes.quiver(*starts.T, *steps.T, color=by_sign(edges["effect"]), width=0.002 * weight, headwidth=5, **in_data)


def _name_some(axes: Axes, places: pd.DataFrame, most: int) -> None:
    """Name the first taxa whose names do not run into an earlier one."""
    named: list[tuple[float, float]] = []
    backing = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 0.5}
    for taxon, x, y in places.itertuples():
        name = label(taxon, 20)
        if len(named) < most and all(abs(x - a) > 0.017 * len(name) or abs(y - b) > 0.06 for a, b in named):
            named.append((x, y))
            axes.annotate(name, (x, y), (0, 7), textcoords="offset points", ha="center", size=7.5, bbox=backing)


def degrees_chart(network: Network) -> Chart:
    """Draw how many taxa have each number of links, against links that fall at random."""
    degrees = network.degrees.set_index("degree")
    series = {"taxa_out": (BLUE, "o", "acts on"), "taxa_in": (ORANGE, "x", "is affected by")}

    def draw(figure: Figure) -> list[Spot]:
        axes = figure.subplots()
        axes.plot(degrees["at_random"], color=INK, linewidth=1, label="at random")
        for column, (colour, marker, name) in series.items():
            axes.plot(degrees[column][degrees[column] > 0], marker, color=colour, label=name, markeredgewidth=1.5)
        axes.set(xlabel="number of other taxa", ylabel="taxa")
        axes.set_yscale("symlog", linthresh=1, linscale=0.3)
        axes.set_ylim(bottom=0)
        axes.yaxis.set_major_formatter("{x:,g}")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.legend()
        return []

    caption = "Points above the line, to the right, are taxa with more links than chance would give."
    return Chart("degrees", "Links per taxon", caption, (PAGE_WIDTH, 2.4), draw)
