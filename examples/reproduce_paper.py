"""Reproduce the simulated results of Arya, George and O'Dwyer (PNAS 2023), Figures 2 and 3.

The pools are redrawn in the paper's regime, because the authors' own are unpublished. Each strain has a landscape: its
share of every community that it is inoculated into. A prediction score is 1 / (2 - R2); the mean alone scores 0.5.

    python examples/reproduce_paper.py            # 10 pools of 16 strains
    python examples/reproduce_paper.py --quick    # one pool of 7 strains, in seconds
"""

import argparse
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from designer.cli.output import progress_bars, show, show_table
from designer.landscape.evaluate import paired_test
from designer.landscape.spectrum import spectrum
from designer.plugin import Bools, Floats, Response, TrainingData, create, numbered_communities, parallel_map

KEPT = (5, 10, 50, 100)
LEADING = 4
PENALTIES = (1, 0.2, 0.04, 0.008, 0.0016)
METHODS = {"compressive sensing": ("lasso", "walsh"), "l1": ("lasso", "taylor"), "forest": ("forest", "walsh")}


def landscapes(pools: int, size: int) -> list[Floats]:
    """Return each strain's shares over the 2^(size - 1) combinations of the others, unless it never survives."""
    communities, found = numbered_communities(np.arange(2**size), size), []
    for seed in range(pools):
        amounts = create("simulator", "micrm", {"strains": size, "seed": seed}).simulate(communities).abundances
        # As in the paper, a community in which nothing grows has shares of 0.
        shares = amounts / np.maximum(amounts.sum(axis=1, keepdims=True), 1e-300)
        found += [shares[communities[:, strain], strain] for strain in range(size)]
    return [values for values in found if np.ptp(values) > 0]


def fit(method: str, options: dict[str, Any], others: Bools, values: Floats, train: Bools) -> tuple[float, Any]:
    """Fit the sampled communities; return the prediction score on all the rest, and the model."""
    names, measured = tuple(f"s{index}" for index in range(others.shape[1])), values[train, None]
    data = TrainingData(names, others[train], (Response("share"),), measured, np.ones_like(measured), fractions=False)
    solver, basis = METHODS[method]
    model = create("solver", solver, options).fit(data, create("basis", basis), np.random.default_rng(0))
    errors = model.predict(others[~train])[:, 0].clip(0, 1) - values[~train]
    variance = values[~train].var()
    return float(variance / (variance + np.mean(errors**2))) if variance else np.nan, model


def study(percents: tuple[float, ...], hindsight: bool, task: tuple[int, Floats]) -> list[dict[str, Any]]:
    """Return a row for each sample size and method, for one strain's landscape."""
    seed, values = task
    others = numbered_communities(np.arange(len(values)), len(values).bit_length() - 1)
    order, truth, rows = np.random.default_rng(seed).permutation(len(values)), spectrum(values), []
    for percent in percents:
        train = order < int(len(values) * percent / 100)
        for method in METHODS if percent == percents[-2] else ["compressive sensing"]:
            tried = [{"penalty": penalty} for penalty in PENALTIES] if hindsight and method != "forest" else [{}]
            score, model = max((fit(method, options, others, values, train) for options in tried), key=lambda f: f[0])
            rows.append({"landscape": seed, "method": method, "%": percent, "sampled": train.sum(), "score": score})
            if method == "compressive sensing":
                found = model.coefficients(0)
                for rank, effect in enumerate(truth.effects[:LEADING]):
                    rows[-1][f"term {rank + 1}"] = found.get(truth.term_at(rank), 0) / effect
    return rows


def quartiles(values: pd.DataFrame, by: list[str], column: str) -> pd.DataFrame:
    """Summarise a column over landscapes."""
    table = values.groupby(by, sort=False)[column].describe()[["25%", "50%", "75%"]]
    return table.set_axis(["lower quartile", "median", "upper quartile"], axis=1).reset_index()


def show_sparsity(shares: list[Floats]) -> None:
    """Figure 2: how much of a landscape its largest Walsh terms hold."""
    curves = [spectrum(values).kept() for values in shares]
    kept = pd.DataFrame([(n, curve[:n][-1]) for curve in curves for n in KEPT], columns=["terms", "explained"])
    show_table(quartiles(kept, ["terms"], "explained"), "Fig. 2: variance in the largest terms (paper: 0.99 in 50)")
    show(f"50 terms explain 99% in {np.mean([curve[:50][-1] >= 0.99 for curve in curves]):.0%} of the landscapes.\n")


def show_recovery(results: pd.DataFrame) -> None:
    """Figure 3: what can be learnt from a sample."""
    sensing = results[results["method"] == "compressive sensing"]
    recovered = sensing.groupby(["%", "sampled"])[[f"term {rank + 1}" for rank in range(LEADING)]].median()
    show_table(recovered.reset_index(), "Fig. 3A: the leading terms' estimates over their true values (median)")
    show_table(
        quartiles(results, ["method", "%", "sampled"], "score").sort_values("method", kind="stable"),
        "Fig. 3B and C: prediction score (paper, medians at 1%: compressive sensing 0.867, forest 0.781, l1 0.735)",
    )
    paired = results.pivot_table("score", ["%", "landscape"], "method").dropna()
    for rival, paper in (("l1", 0.97), ("forest", 0.67)):
        gains = (paired["compressive sensing"] - paired[rival]).to_numpy()
        show(
            f"Fig. 3D: compressive sensing beats {rival} in {np.mean(gains > 0):.0%} of the landscapes (paper: "
            f"{paper:.0%}); permutation test, p = {paired_test(gains, np.random.default_rng(0)):.2g}."
        )


def main() -> None:
    """Run everything, and print the tables."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--quick", action="store_true", help="one small pool, to see that it runs")
    parser.add_argument("--pools", type=int, default=10)
    parser.add_argument("--tuned", action="store_true", help="tune lambda on the sample, not in hindsight as the paper")
    asked = parser.parse_args()
    pools, size, percents = (1, 7, (25.0, 50.0)) if asked.quick else (asked.pools, 16, (0.1, 0.2, 1.0, 2.0))
    shares = landscapes(pools, size)
    show(f"{len(shares)} simulated landscapes vary, of {pools * size} in {pools} x {size} strains.\n")
    show_sparsity(shares)
    with progress_bars():
        studied = parallel_map(
            partial(study, percents, not asked.tuned), enumerate(shares), "Fitting", threads=asked.quick
        )
        results = pd.DataFrame([row for rows in studied for row in rows])
    show_recovery(results)


if __name__ == "__main__":
    main()
