"""The network of interactions between taxa."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from designer.errors import InputError, suggest
from designer.files.output import write_file, write_table
from designer.files.sheets import PathLike
from designer.files.taxonomy import Taxonomy

_RANDOM_GRAPHS = 20
_PATH_SOURCES = 200


@dataclass(frozen=True)
class Network:
    """Interactions, as tables.

    Attributes
    ----------
    edges
        ``source``, ``target``, ``lag``, ``coefficient``, ``effect``, ``effect_at_mean`` and ``stability``,
        the largest effect first.
    nodes
        Each taxon's ``in_degree``, ``out_degree``, number of ``neighbours`` and ``group``. A ``hub`` has more
        neighbours than the best-connected node in 19 of 20 random graphs.
    degrees
        How many taxa have each in-degree and out-degree, and how many would if the edges fell at random.
    structure
        Clustering and mean path length of the connected taxa, ignoring direction, beside like-sized random graphs.
    groups
        The number of edges and their mean effect between taxonomic groups; empty without a taxonomy.
    """

    edges: pd.DataFrame
    nodes: pd.DataFrame
    degrees: pd.DataFrame
    structure: pd.DataFrame
    groups: pd.DataFrame

    def graph(self) -> Any:
        """Return a ``networkx.MultiDiGraph``, with an edge for each lag."""
        import networkx as nx

        graph = nx.MultiDiGraph()
        graph.add_nodes_from((node.pop("taxon"), node) for node in self.nodes.to_dict("records"))
        for key, edge in enumerate(self.edges.to_dict("records")):
            known = {str(name): value for name, value in edge.items() if pd.notna(value)}
            graph.add_edge(known.pop("source"), known.pop("target"), key, **known)
        return graph

    def write(self, path: PathLike) -> Path:
        """Write GraphML if the name ends in ``.graphml``, or else the table of edges."""
        if Path(path).suffix.lower() != ".graphml":
            return write_table(path, self.edges)
        import networkx as nx

        stream = io.BytesIO()
        nx.write_graphml(self.graph(), stream, named_key_ids=True)
        return write_file(path, stream.getvalue())


def group_names(taxonomy: Taxonomy, rank: str | None, taxa: Sequence[str]) -> dict[str, str]:
    """Name each taxon's group at ``rank``: by default the family, or else the rank with the most groups."""
    if not taxonomy:
        raise InputError("The fit has no taxonomy. Fit again with --taxonomy.")
    if rank is None:
        rank = "family" if "family" in taxonomy else max(taxonomy, key=lambda name: len(set(taxonomy[name].values())))
    if rank.casefold() not in taxonomy:
        raise InputError(f"The taxonomy has no rank '{rank}'. {suggest(rank, taxonomy)}")
    return {taxon: taxonomy[rank.casefold()].get(taxon, "unassigned") for taxon in taxa}


def build_network(
    terms: pd.DataFrame,
    taxa: Sequence[str],
    groups: dict[str, str] | None,
    min_effect: float,
    min_stability: float,
    seed: int,
) -> Network:
    """Describe the terms that link two of ``taxa``. A term whose stability was not measured passes that threshold."""
    kept = (terms["kind"] == "taxon") & terms["response"].isin(taxa)
    kept &= (terms["effect"].abs() >= min_effect) & ~(terms["stability"] < min_stability)
    edges = terms[kept].drop(columns="kind").rename(columns={"response": "target"})
    edges = edges[["source", *edges.columns.drop("source")]]
    edges = edges.sort_values("effect", key=abs, ascending=False, kind="stable", ignore_index=True)
    links = edges[["source", "target"]].drop_duplicates()
    structure, neighbours, most_by_chance = _against_random(links, seed)

    nodes = pd.DataFrame({"taxon": taxa})
    found = {"in_degree": links["target"].value_counts(), "out_degree": links["source"].value_counts()}
    for name, degree in (found | {"neighbours": pd.Series(neighbours, dtype=int)}).items():
        nodes[name] = degree.reindex(list(taxa), fill_value=0).to_numpy()
    nodes["hub"] = nodes["neighbours"] > most_by_chance
    if groups:
        nodes["group"] = nodes["taxon"].map(groups)
    nodes = nodes.sort_values("neighbours", ascending=False, kind="stable", ignore_index=True)
    return Network(edges, nodes, _degrees(nodes, len(links)), structure, _between_groups(edges, groups))


def _degrees(nodes: pd.DataFrame, links: int) -> pd.DataFrame:
    from scipy.special import bdtr

    n, degrees = len(nodes), np.arange(nodes[["in_degree", "out_degree"]].to_numpy().max() + 1)
    table = {name: np.bincount(nodes[f"{name}_degree"], minlength=len(degrees)) for name in ("in", "out")}
    at_random = n * np.diff(bdtr(degrees, n - 1, links / max(n * (n - 1), 1)), prepend=0.0)
    return pd.DataFrame({"degree": degrees, "taxa_in": table["in"], "taxa_out": table["out"], "at_random": at_random})


def _between_groups(edges: pd.DataFrame, groups: dict[str, str] | None) -> pd.DataFrame:
    grouped = edges.assign(**{end: edges[end].map(groups or {}) for end in ("source", "target")})
    table = grouped.groupby(["source", "target"])["effect"].agg(edges="size", mean_effect="mean").reset_index()
    return table.sort_values("edges", ascending=False, kind="stable", ignore_index=True)


def _against_random(links: pd.DataFrame, seed: int) -> tuple[pd.DataFrame, dict[str, int], float]:
    """Return the table of structure, each node's neighbours, and the most neighbours that chance gives."""
    import networkx as nx

    columns = ["measure", "network", "random", "random_sd"]
    if links.empty:
        return pd.DataFrame(columns=columns), {}, 0.0
    graph, rng = nx.from_pandas_edgelist(links), np.random.default_rng(seed)
    randoms = [nx.gnm_random_graph(len(graph), graph.size(), seed=rng) for _ in range(_RANDOM_GRAPHS)]
    found, *by_chance = ([nx.transitivity(one), _path_length(one, rng)] for one in [graph, *randoms])
    values = [["clustering", "path length"], found, np.mean(by_chance, axis=0), np.std(by_chance, axis=0, ddof=1)]
    most = sorted(max(degree for _, degree in one.degree) for one in randoms)[-2]
    return pd.DataFrame(dict(zip(columns, values, strict=True))), dict(graph.degree), most


def _path_length(graph: Any, rng: np.random.Generator) -> float:
    """The mean number of steps between nodes that are connected, from a sample of the nodes of a large graph."""
    import networkx as nx
    from scipy.sparse.csgraph import shortest_path

    sources = rng.permutation(len(graph))[:_PATH_SOURCES]
    steps = shortest_path(nx.to_scipy_sparse_array(graph), directed=False, unweighted=True, indices=sources)
    return float(steps[np.isfinite(steps) & (steps > 0)].mean())
