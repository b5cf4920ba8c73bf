"""The default model against the paper's method at its best penalty in hindsight, and what replicates and rounds add."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import pandas as pd

from benchmarks import replicates
from benchmarks.common import parser, print_table, run_designer
from designer.data.arrays import numbered_communities
from designer.data.pool import Pool
from designer.data.scaling import Scaling, scale_wells
from designer.files.measurements import read_measurements
from designer.landscape.choice import ModelChoice
from designer.landscape.fit import fit
from designer.parallel import parallel_map

REAL = ("gould5", "sanchez6", "friedman8", "clark16", "clark25", "wine12", "langenheder6", "kehe14")
POOLS = tuple(f"pool{pool}-{size}" for size in (192, 654) for pool in range(3))
TIME_TARGETS = {"clark16": "3 s", "clark25": "10 s", "kehe14": "20 s, 1,000 MB"}
PARTS = ("errors", "richer", "time", "replicates")
Row = dict[str, object]


@dataclass(frozen=True)
class Split:
    """Measurement tables to learn from and to be scored on."""

    dataset: str
    train: pd.DataFrame
    test: pd.DataFrame


def splits(data: Path, dataset: str) -> Iterator[Split]:
    """Yield a real dataset's five folds, or a simulated pool's one split."""
    if dataset in REAL:
        table = pd.read_csv(data / "landscapes" / f"{dataset}.csv")
        folds = replicates.folds_of(data, dataset, table)
        yield from (Split(dataset, table[folds != fold], table[folds == fold]) for fold in np.unique(folds))
        return
    number, size = map(int, dataset.removeprefix("pool").split("-"))
    amounts = np.load(data / "micrm" / f"pool{number}.npz")["abundance"].astype(float)
    order = np.random.default_rng(number).permutation(np.flatnonzero(amounts.sum(axis=1) > 0))
    rows, pool = np.append(order[:size], order[-4000:]), Pool(tuple(f"s{strain}" for strain in range(16)))
    present = numbered_communities(rows, len(pool))
    shares = np.where(present, amounts[rows] / amounts[rows].sum(axis=1, keepdims=True), np.nan)
    table = pd.DataFrame(shares, columns=pool.strains).assign(community=pool.names(present))
    yield Split(dataset, table[:size], table[size:])


def predictions(split: Split, solver: str, seed: int) -> pd.DataFrame:
    """Fit with the defaults, and return a row per tested value, which is as the table gives it."""
    wells = scale_wells(read_measurements(split.train).measurements, Scaling())
    landscape = fit(wells, ModelChoice(solver=solver), seed)
    communities = wells.pool.communities(split.test["community"])
    predicted = landscape.predict(communities)
    low, high = landscape.band(communities, predicted)
    frames = [
        pd.DataFrame(
            {
                "dataset": split.dataset,
                "kind": "function" if response.strain is None else "abundance",
                "response": response.name,
                "measured": split.test[response.name].to_numpy(),
                "predicted": predicted[:, column],
                "low": low[:, column],
                "high": high[:, column],
            }
        )
        for column, response in enumerate(wells.responses)
    ]
    return pd.concat(frames).dropna(subset="measured")


def scores(tasks: list[Split], solver: str, seed: int) -> pd.DataFrame:
    """Return each response's unexplained variance over the stacked folds, and how many values its bands held."""
    values = pd.concat(parallel_map(partial(predictions, solver=solver, seed=seed), tasks, "Fitting"))
    values["error"] = (values["measured"] - values["predicted"]) ** 2
    values["held"] = values["measured"].between(values["low"], values["high"])
    groups = values.groupby(["dataset", "kind", "response"], sort=False)
    unexplained = groups["error"].mean() / groups["measured"].var(ddof=0)
    return pd.DataFrame(
        {"unexplained": unexplained, "held": groups["held"].sum(), "values": groups.size()}
    ).reset_index()


def coverage(scored: pd.DataFrame) -> str:
    """Format the share of values inside their bands."""
    return f"{scored['held'].sum() / scored['values'].sum():.1%}" if len(scored) else ""


def print_errors(data: Path, solver: str, seed: int) -> None:
    """Print error ratios and coverage by dataset, then against the targets."""
    scored = scores([split for dataset in (*REAL, *POOLS) for split in splits(data, dataset)], solver, seed)
    compared = scored.merge(pd.read_csv(data / "landscapes" / "baselines.csv"))
    ratios = (compared["unexplained"] / compared["paper"]).groupby([compared["kind"], compared["dataset"]]).median()
    print_table(
        "Error ratio to the paper's method, and coverage of the 90% band (target: 85% to 96%)",
        (
            {
                "Dataset": dataset,
                "Abundances": ratios["abundance"].get(dataset),
                "Functions": ratios["function"].get(dataset),
                "Coverage": coverage(rows),
                "of abundances": coverage(rows[rows["kind"] == "abundance"]),
                "of functions": coverage(rows[rows["kind"] == "function"]),
            }
            for dataset, rows in scored.groupby("dataset", sort=False)
        ),
    )
    targets = [
        ("Abundances, real datasets", ratios["abundance"].drop(list(POOLS)), 0.5, 0.75),
        ("Abundances, simulated pools", ratios["abundance"][list(POOLS)], 0.45, 0.7),
        ("Functions", ratios["function"], 0.95, 1.1),
    ]
    print_table(
        "Error ratios against the targets",
        (
            {
                "Measure": name,
                "Geometric mean": geometric_mean(found),
                "Worst": found.max(),
                "Target": f"{mean:.2f}, none above {worst:.2f}",
                "Met": bool(geometric_mean(found) <= mean and found.max() <= worst),
            }
            for name, found, mean, worst in targets
        ),
    )


def richer(data: Path, solver: str, seed: int) -> Iterator[Row]:
    """Train on small communities, and test on rich ones."""
    table = pd.read_csv(data / "landscapes" / "clark25.csv")
    richness = table["community"].str.count(r"\+") + 1
    split = Split("clark25", table[richness <= 5], table[richness >= 10])
    both = scores([split], solver, seed), scores([split], "lasso", seed)
    for kind in ("abundance", "function"):
        ours, lasso = (scored[scored["kind"] == kind] for scored in both)
        ratios = ours["unexplained"] / lasso["unexplained"]
        yield {
            "Responses": f"{kind}s",
            "Median unexplained variance": ours["unexplained"].median(),
            "Median ratio to lasso": ratios.median(),
            "Better than lasso": f"{(ratios < 1).sum()} of {len(ratios)}",
            "Coverage": coverage(ours),
            "Coverage of lasso": coverage(lasso),
        }


def times(data: Path, solver: str) -> Iterator[Row]:
    """Time ``designer predict`` as a process: it reads, fits every response, and writes predictions with bands."""
    with tempfile.TemporaryDirectory() as folder:
        for dataset, target in TIME_TARGETS.items():
            table, out = data / "landscapes" / f"{dataset}.csv", Path(folder) / f"{dataset}.csv"
            cost = run_designer("predict", table, "--communities", table, "--out", out, "--solver", solver)
            yield {"Dataset": dataset, "Seconds": cost.seconds, "Peak MB": round(cost.megabytes), "Target": target}


def main() -> None:
    """Run the benchmark."""
    arguments = parser(__doc__)
    arguments.add_argument("--solver", default=ModelChoice().solver)
    arguments.add_argument("--seed", type=int, default=0)
    arguments.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    asked = arguments.parse_args()
    if "errors" in asked.parts:
        print_errors(asked.data, asked.solver, asked.seed)
    if "richer" in asked.parts:
        title = "clark25, trained on up to 5 strains and tested on 10 or more (target: no worse than lasso)"
        print_table(title, richer(asked.data, asked.solver, asked.seed))
    if "time" in asked.parts:
        print_table("Fit and predict", times(asked.data, asked.solver))
    if "replicates" in asked.parts:
        replicates.print_gains(asked.data, asked.solver, asked.seed)


if __name__ == "__main__":
    main()
