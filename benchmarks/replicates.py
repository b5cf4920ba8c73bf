"""What weighting replicates and correcting for rounds gain; a part of ``benchmarks.accuracy``."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import print_table
from designer.contracts.registry import create
from designer.data.arrays import Bools, Floats, Ints, distinct
from designer.data.pool import Pool
from designer.data.scaling import Scaling, scale_wells
from designer.data.wells import Wells
from designer.files.measurements import read_measurements
from designer.landscape.choice import ModelChoice
from designer.landscape.replicates import combine
from designer.landscape.shifts import find_shifts, shifted
from designer.parallel import parallel_map

WAYS = ("Equal weights", "Weighted", "Weighted and corrected")
_ROUNDS, _PER_ROUND, _REFERENCES, _WORLDS = 4, 60, 4, 8


def folds_of(data: Path, dataset: str, table: pd.DataFrame) -> Ints:
    """Return the fold of each row of a table."""
    folds = pd.read_csv(data / "landscapes" / "folds.csv").query("dataset == @dataset")
    return table["community"].map(folds.set_index("community")["fold"]).to_numpy(int)


def three_ways(wells: Wells, communities: Bools, solver: str, seed: int) -> Floats:
    """Return the predictions of each of `WAYS`."""
    weighted, shifts = combine(wells, []), find_shifts(wells)
    tables = [replace(weighted, weights=np.sign(weighted.weights)), weighted] + [combine(wells)] * bool(shifts)
    method, basis = ModelChoice(solver=solver).create()
    predicted = [method.fit(table, basis, np.random.default_rng(seed)).predict(communities) for table in tables]
    return np.array([*predicted[:2], predicted[-1]])


def _fold(task: tuple[Wells, Wells], solver: str, seed: int) -> Floats:
    """Predict held-out wells; the corrected fit adds back what the training wells showed of each well's round."""
    train, test = task
    predicted = three_ways(train, test.communities, solver, seed)
    predicted[-1] = shifted(replace(test, values=predicted[-1]), find_shifts(train)).values
    return predicted


def real(data: Path, solver: str, seed: int) -> Iterator[dict[str, object]]:
    """Score on clark25's single wells, holding out whole communities; each community counts once."""
    wells = scale_wells(read_measurements(data / "landscapes" / "clark25_replicates.csv").measurements, Scaling())
    averaged = pd.read_csv(data / "landscapes" / "clark25.csv")
    known, place = distinct(np.vstack([wells.communities, wells.pool.communities(averaged["community"])]))
    by_community = np.zeros(len(known), dtype=int)
    by_community[place[len(wells) :]] = folds_of(data, "clark25", averaged)
    place = place[: len(wells)]
    folds, predicted = by_community[place], np.empty((len(WAYS), *wells.values.shape))
    tasks = [(wells.rows(folds != fold), wells.rows(folds == fold)) for fold in np.unique(folds)]
    results = parallel_map(partial(_fold, solver=solver, seed=seed), tasks, "Fitting")
    for fold, result in zip(np.unique(folds), results, strict=True):
        predicted[:, folds == fold] = result
    weights = ~np.isnan(wells.values) / np.bincount(place)[place, None]
    mean = np.nansum(weights * wells.values, axis=0) / weights.sum(axis=0)
    unexplained = np.nansum(weights * (predicted - wells.values) ** 2, axis=1)
    unexplained /= np.nansum(weights * (wells.values - mean) ** 2, axis=0)
    strains = len(wells.pool)
    rows = {"abundances (geometric mean)": np.exp(np.log(unexplained[:, :strains]).mean(axis=1))}
    rows |= {
        response.name: unexplained[:, column] for column, response in enumerate(wells.responses[strains:], strains)
    }
    yield from ({"Response": name, **dict(zip(WAYS, found.tolist(), strict=True))} for name, found in rows.items())


def _campaign(task: tuple[str, int], solver: str) -> Floats:
    """Return the unexplained variance of a simulated function after four rounds, each better than the last."""
    fault, seed = task
    world, rng = create("simulator", "glv", {"strains": 12, "seed": seed}), np.random.default_rng(seed)
    communities = rng.permutation(distinct(rng.random((1500, 12)) < 0.5)[0][1:])
    truth = world.simulate(communities).functions["product"]
    tried = _ROUNDS * _PER_ROUND
    chosen = np.argsort(truth[:tried] + rng.normal(0, truth.std(), tried)).reshape(_ROUNDS, -1)
    test = slice(tried + _REFERENCES, None)
    rows = np.hstack([chosen, np.tile(tried + np.arange(_REFERENCES), (_ROUNDS, 2))])
    if fault == "uneven":
        rows = np.hstack([rows, chosen[:, ::4].repeat(5, axis=1)])
    day = rng.normal(size=(_ROUNDS, 1))
    day -= day.mean()
    values = truth[rows] * (1 + 0.25 * day * (fault == "gain")) + 0.5 * truth.std() * day * (fault == "offset")
    values += rng.normal(0, (0.6 if fault == "uneven" else 0.2) * truth.std(), rows.shape)
    names = Pool(tuple(world.strains)).names(communities[rows.ravel()])
    table = pd.DataFrame({"community": names, "round": np.indices(rows.shape)[0].ravel(), "product": values.ravel()})
    wells = scale_wells(read_measurements(table, pool=Pool(tuple(world.strains))).measurements, Scaling())
    predicted = three_ways(wells, communities[test], solver, seed)[..., 0]
    return np.asarray(((predicted - truth[test]) ** 2).mean(axis=1) / truth[test].var())


def simulated(solver: str, seed: int) -> Iterator[dict[str, object]]:
    """Score against the noise-free truth, with and without round effects."""
    faults = {
        "none": "no round effects",
        "offset": "offsets, SD half the function's",
        "gain": "gains, SD 25%",
        "uneven": "no round effects, thrice the noise, a quarter measured 6 times",
    }
    for fault, label in faults.items():
        tasks = [(fault, seed + world) for world in range(_WORLDS)]
        found = np.mean(list(parallel_map(partial(_campaign, solver=solver), tasks, "Simulating")), axis=0)
        yield {"Campaign": label, **dict(zip(WAYS, found.tolist(), strict=True))}


def print_gains(data: Path, solver: str, seed: int) -> None:
    """Print both comparisons."""
    print_table("Unexplained variance of held-out wells of clark25_replicates", real(data, solver, seed))
    print_table(f"Unexplained variance in simulated campaigns, mean of {_WORLDS} worlds", simulated(solver, seed))
