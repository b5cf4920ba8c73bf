"""Recovery of known interactions, and of known d and q terms, from simulated series."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.common import parser, print_table
from designer.data.arrays import Floats
from designer.series.fitting import fit_series

REST = "rest"


@dataclass(frozen=True)
class Simulated:
    """Tables to fit, and the true (target, source) coefficients among the taxa."""

    counts: pd.DataFrame
    samples: pd.DataFrame
    truth: pd.DataFrame


def simulate(
    seed: int,
    subjects: int = 6,
    times: int = 30,
    taxa: int = 20,
    links: int = 20,
    *,
    own: float = 0.5,
    d: int = 0,
    theta: float = 0.0,
    dose: float = 0.0,
    differ: float = 0.0,
    overdispersion: float = 0.1,
    deeper: int = 1,
) -> Simulated:
    """Draw negative binomial reads from an ARIMA(1, d, 1) on log shares, written apart from the model that fits it.

    Links are of size 0.3 to 0.5. ``dose`` is the effect of the column ``dose`` on the first taxon, and
    ``differ`` the spread of the subjects' own log levels. A last taxon takes the rest of the depth,
    so that the others' shares are free to move.
    """
    rng = np.random.default_rng(seed)
    phi = own * np.eye(taxa)
    pairs = np.transpose(np.triu_indices(taxa, 1))  # No cycles, so the dynamics are stable.
    for source, target in rng.permutation(pairs)[:links]:
        phi[target, source] = rng.choice([-1, 1]) * rng.uniform(0.3, 0.5)
    level = np.log(0.1 / taxa) + rng.normal(0, 0.5, taxa) - 3 * d
    last = before = level = level + rng.normal(0, differ, (subjects, taxa))
    residual, drawn, doses = np.zeros_like(last), [], rng.integers(0, 2, (times, subjects))
    for time in range(times):
        depth = rng.integers(20_000, 60_000, (subjects, 1)) * 100**d * deeper
        eta = (last + (last - before) @ phi.T if d else level + (last - level) @ phi.T) + theta * residual
        eta[:, 0] += dose * doses[time]
        mean: Floats = depth * np.exp(np.minimum(eta, 0))
        reads = rng.poisson(rng.gamma(1 / overdispersion, overdispersion * mean))
        residual = (reads - mean) / np.sqrt(mean + overdispersion * mean**2)
        before, last = last, np.log((reads + 0.5) / depth)
        drawn.append(np.hstack([reads, np.maximum(depth - reads.sum(axis=1, keepdims=True), 0)]))
    names = [f"t{number}" for number in range(taxa)]
    visits = [(f"m{subject + 1}", time) for subject in range(subjects) for time in range(times)]
    samples = pd.DataFrame(visits, columns=["subject", "time"]).assign(dose=doses.T.ravel())
    samples.insert(0, "sample", samples["subject"] + "-" + samples["time"].astype(str))
    table = np.stack(drawn, axis=1).reshape(len(samples), -1).T
    counts = pd.DataFrame(table, pd.Index([*names, REST], name="taxon"), list(samples["sample"]))
    return Simulated(counts, samples, pd.DataFrame(phi, names, names))


def recovery(data: Simulated, edges: pd.DataFrame) -> tuple[int, int]:
    """Count the edges that are true with the right sign, and all edges, among the simulated taxa."""
    edges = edges[edges["target"] != REST]
    true = data.truth.assign(**{REST: 0.0}).stack().loc[list(zip(edges["target"], edges["source"], strict=True))]
    return int(np.sum(np.sign(true.to_numpy()) == np.sign(edges["coefficient"].to_numpy()))), len(edges)


def _interactions(repeats: int) -> Iterator[dict[str, object]]:
    sizes = [(20, 20, times, differ) for differ in (0.0, 1.0) for times in (5, 10, 20, 50, 150)]
    for taxa, links, times, differ in [*sizes, (100, 100, 50, 1.0), (20, 0, 50, 1.0)]:
        found = np.zeros((2, 2))
        for seed in range(repeats):
            data = simulate(seed, 6, times + 1, taxa, links, differ=differ)
            fit = fit_series(data.counts, data.samples)
            found += [recovery(data, fit.network(min_stability=least).edges) for least in (0.0, 0.8)]
        row: dict[str, object] = {"taxa": taxa, "true links": links, "subjects differ": differ > 0, "pairs": 6 * times}
        for label, (right, total) in zip(("", ", stability 0.8"), found, strict=True):
            row[f"sensitivity{label}"] = right / (links * repeats) if links else None
            row[f"false edges{label}"] = (total - right) / repeats
            row[f"false share{label}"] = 1 - right / total if total else None
        yield row


def _orders(repeats: int) -> Iterator[dict[str, object]]:
    cases: list[tuple[str, dict[str, Any], dict[str, int], str, float]] = [
        ("(1, 1, 0): own difference", {"d": 1, "own": 0.4, "overdispersion": 0.003}, {"d": 1}, "own", 0.4),
        ("(0, 0, 1): residual", {"own": 0.0, "theta": 0.2}, {"p": 0, "q": 1}, "residual", 0.2),
        ("(1, 0, 1): own lag", {"theta": 0.15}, {"q": 1}, "own", 0.5),
        ("(1, 0, 1): residual", {"theta": 0.15}, {"q": 1}, "residual", 0.15),
    ]
    for name, world, options, kind, truth in cases:
        values = []
        for seed in range(repeats):
            data = simulate(seed, 6, 51, 10, 0, **world)
            terms = fit_series(data.counts, data.samples, options=options).coefficients()
            values += list(terms.loc[(terms["kind"] == kind) & (terms["response"] != REST), "coefficient"])
        yield {"ARIMA term": name, "true": truth, "mean estimate": np.mean(values), "SD": np.std(values)}


def main() -> None:
    """Print both tables."""
    arguments = parser(__doc__, data=False)
    arguments.add_argument("--repeats", type=int, default=5)
    repeats = arguments.parse_args().repeats
    print_table("Interactions recovered by the default fit, six subjects", _interactions(repeats))
    print_table("Known d and q terms, 300 pairs", _orders(repeats))


if __name__ == "__main__":
    main()
