"""The lasso's speed beside celer and SPORCO, and its agreement with the paper's method on the public datasets."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import parser, print_table, seconds
from designer.data.arrays import Bools, Floats, Ints, Term, numbered_communities
from designer.data.products import numbered_term
from designer.parallel import one_blas_thread, parallel_map
from designer.plugin import OneResponse, create
from designer_sparse.search import THOROUGH, Search
from designer_sparse.working_set import WorkingSet

WALSH = create("basis", "walsh")
GAP = 1e-5
DATASETS = ("gould5", "sanchez6", "friedman8", "clark16", "clark25", "langenheder6", "wine12", "kehe14")
Row = dict[str, object]


def one_strain(data: Path, pool: int, strain: int) -> OneResponse:
    """Return a simulated strain's fraction in 327 random viable communities that hold it."""
    abundances = np.load(data / "micrm" / f"pool{pool}.npz")["abundance"].astype(float)
    communities = numbered_communities(np.arange(len(abundances)), 16)
    viable = np.flatnonzero(communities[:, strain] & (abundances.sum(axis=1) > 0))
    rows = np.random.default_rng(pool).permutation(viable)[:327]
    values = abundances[rows, strain] / abundances[rows].sum(axis=1)
    others = np.delete(communities[rows], strain, axis=1)
    return OneResponse(tuple(map(str, range(15))), others, values, np.ones(327), (0, 1))


def path(one: OneResponse, penalties: Floats) -> list[tuple[list[Term], Floats]]:
    """Return the terms and coefficients at each penalty."""
    search, fit, found = Search(WALSH, one.strains, one.communities, THOROUGH), WorkingSet(one.values, one.weights), []
    for penalty in penalties:
        fit.solve(penalty, search)
        found.append((fit.terms, fit.coefficients))
    return found


def dense(terms: list[Term], coefficients: Floats) -> Floats:
    """Spread coefficients over all the terms of 15 strains."""
    whole = np.zeros(2**15)
    whole[[sum(1 << strain for strain in term) for term in terms]] = coefficients
    return whole


def worst_gap(design: Floats, values: Floats, coefficients: Floats, penalties: Floats) -> float:
    """Return the largest duality gap on the whole dictionary, as a share of the objective; a column per penalty."""
    residuals = values[:, None] - design @ coefficients
    primal = 0.5 * (residuals**2).sum(axis=0) + penalties * np.abs(coefficients).sum(axis=0)
    feasible = residuals * np.minimum(1, penalties / np.abs(design.T @ residuals).max(axis=0))
    return float((1 - (values @ feasible - 0.5 * (feasible**2).sum(axis=0)) / primal).max())


def whole_dictionary(one: OneResponse) -> Floats:
    """Build all 32,768 columns, which the peers need and are not charged for."""
    return np.asfortranarray(WALSH.columns(one.strains, one.communities, [numbered_term(n) for n in range(2**15)]))


def against_celer(name: str, one: OneResponse) -> Row:
    """Time a path of 50 penalties, giving celer the loosest tolerance at which it meets the gap."""
    from celer import celer_path

    design = whole_dictionary(one)
    penalties = np.abs(design.T @ one.values).max() * np.geomspace(1, 1e-3, 50)

    def celer(tolerance: float) -> Floats:
        return np.asarray(celer_path(design, one.values, "lasso", alphas=penalties / 327, tol=tolerance)[1])

    tolerance = next(
        (tol for tol in 10.0 ** -np.arange(4, 12) if worst_gap(design, one.values, celer(tol), penalties) <= GAP), 1e-12
    )
    found = np.column_stack([dense(*step) for step in path(one, penalties)])
    ours = seconds(lambda: path(one, penalties), 5, time.process_time)
    theirs = seconds(lambda: celer(tolerance), 2, time.process_time)
    return {
        "Strain": name,
        "Last lambda": penalties[-1],
        "Terms there": np.count_nonzero(found[:, -1]),
        "Gap": worst_gap(design, one.values, found, penalties),
        "lasso, s": ours,
        "celer, s": theirs,
        "Times as fast (target 5)": theirs / ours,
        "Against celer at tol=1e-5": seconds(lambda: celer(GAP), 2, time.process_time) / ours,
    }


def against_sporco(one: OneResponse) -> Iterator[Row]:
    """Time one penalty from a cold start."""
    from sporco.admm.bpdn import BPDN

    from designer_sparse.bpdn import AUTHORS_SETTINGS

    design, lasso = whole_dictionary(one), create("solver", "lasso")
    for penalty in (0.224, 0.008):
        start = time.process_time()
        found = BPDN(design, one.values[:, None], penalty, BPDN.Options(AUTHORS_SETTINGS)).solve()
        theirs = time.process_time() - start
        fit = lasso.solve(one, WALSH, penalty)
        ours = seconds(lambda penalty=penalty: lasso.solve(one, WALSH, penalty), 5, time.process_time)
        yield {
            "Lambda": penalty,
            "lasso, s": ours,
            "Its gap": worst_gap(design, one.values, dense(fit.terms, fit.coefficients)[:, None], np.array([penalty])),
            "SPORCO, s": theirs,
            "SPORCO's gap": worst_gap(design, one.values, found, np.array([penalty])),
            "Times as fast (target 100)": theirs / ours,
        }


@dataclass(frozen=True)
class Problem:
    """One response of a public dataset, on the baselines' folds and terms."""

    name: str
    communities: Bools
    values: Floats
    folds: Ints
    max_order: int
    baseline: float

    @property
    def strains(self) -> list[str]:
        return [str(strain) for strain in range(self.communities.shape[1])]

    def ratio(self, predicted: Floats) -> float:
        """Return the unexplained variance over the baseline's."""
        return float(np.mean((np.maximum(predicted, 0) - self.values) ** 2) / self.values.var() / self.baseline)


def problems(folder: Path, dataset: str) -> Iterator[Problem]:
    """Yield each response that has a baseline."""
    table = pd.read_csv(folder / f"{dataset}.csv")
    folds = pd.read_csv(folder / "folds.csv").query("dataset == @dataset").set_index("community")["fold"]
    table = table.assign(fold=table["community"].map(folds)).dropna(subset="fold")
    presence = table["community"].str.get_dummies("+").astype(bool)
    for row in pd.read_csv(folder / "baselines.csv").query("dataset == @dataset").itertuples():
        used = table[row.response].notna() & presence.get(row.response, True)
        communities = presence[used].drop(columns=row.response, errors="ignore").to_numpy()
        values, fold = table[row.response][used].to_numpy(), table["fold"][used].to_numpy(int)
        yield Problem(row.response, communities, values, fold, 3 if presence.shape[1] > 16 else 4, row.paper)


def hindsight(problem: Problem) -> tuple[float, float]:
    """Return the best ratio over the baselines' 19 penalties, and its penalty; stop once it has clearly risen."""
    search = Search(WALSH, problem.strains, problem.communities, THOROUGH, problem.max_order)
    fits = [WorkingSet(problem.values, 1.0 * (problem.folds != fold)) for fold in range(problem.folds.max() + 1)]
    tried = []
    for penalty in np.logspace(0.5, -4, 19) * max(problem.values.max(), 1):
        for fit in fits:
            fit.solve(penalty, search)
        tried.append((problem.ratio(np.choose(problem.folds, [fit.fitted for fit in fits])), penalty))
        if len(fits[0].terms) > 150 and min(tried) not in tried[-3:]:
            break
    return min(tried)


def other_optima(problem: Problem, penalty: float) -> str:
    """Return the range of celer's ratios on the same problem, with nothing changed but the order of the columns."""
    from celer import celer_path

    terms = [term for order in range(problem.max_order + 1) for term in WALSH.terms(problem.strains, order)]
    design, rng, ratios = WALSH.columns(problem.strains, problem.communities, terms), np.random.default_rng(0), []
    for _ in range(6):
        design, predicted = rng.permutation(design, axis=1), np.empty(len(design))
        for held in problem.folds == np.unique(problem.folds)[:, None]:
            alphas = penalty * np.array([9, 3, 1]) / np.sum(~held)
            found = celer_path(design[~held], problem.values[~held], "lasso", alphas=alphas, tol=1e-6)[1]
            predicted[held] = design[held] @ found[:, -1]
        ratios.append(problem.ratio(predicted))
    return f"{min(ratios):.2f} to {max(ratios):.2f}"


def agreement(task: tuple[Path, str]) -> Row:
    """Compare one dataset with its baselines."""
    found = [(problem, *hindsight(problem)) for problem in problems(*task)]
    apart = [
        f"{problem.name} {ratio:.2f} ({other_optima(problem, penalty)})"
        for problem, ratio, penalty in found
        if abs(ratio - 1) > 0.05
    ]
    return {
        "Dataset": task[1],
        "Responses": len(found),
        "Median ratio": f"{np.median([ratio for _, ratio, _ in found]):.3f}",
        "Over 5% apart (celer's range over 6 orders of the columns)": ", ".join(apart) or "none",
    }


def main() -> None:
    """Print the three tables."""
    data = parser(__doc__).parse_args().data
    strains = {f"pool{pool} s{strain}": one_strain(data, pool, strain) for pool, strain in ((0, 0), (1, 1), (2, 2))}
    with one_blas_thread():
        print_table("A path of 50 lambdas, one core", map(against_celer, strains, strains.values()))
        print_table("One lambda, one core", against_sporco(strains["pool0 s0"]))
    found = parallel_map(agreement, [(data / "landscapes", dataset) for dataset in DATASETS], "Datasets")
    print_table("Error in hindsight over the baseline's", found)


if __name__ == "__main__":
    main()
