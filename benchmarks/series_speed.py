"""The elastic-net solver beside R's glmnet and adelie: CPU seconds on one core, and distance from the optimum."""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.common import parser, print_table, seconds
from benchmarks.series_published import woodrat
from designer.contracts.registry import create
from designer.data.arrays import Floats
from designer.series.inputs import common_taxa, load_series
from designer.series.stored import SeriesSettings
from designer_poisson_ar.glm import Columns, Problem
from designer_poisson_ar.selection import PAPER_ALPHAS

# Both peers read the same files, and write their time and the path: an intercept, then coefficients, per penalty.
_GLMNET = """
suppressMessages(library(glmnet)); task <- commandArgs(TRUE)[1]
x <- as.matrix(read.table("x")); for (name in c("y", "offset", "factors", "penalties", "folds", "alphas"))
  assign(name, scan(name, quiet = TRUE))
run <- function(f, ...) suppressWarnings(f(x, y, family = "poisson", offset = offset, penalty.factor = factors, ...))
path <- function() run(glmnet, alpha = alphas[1], lambda = penalties)
work <- switch(task, path = path,
  cv = function() run(cv.glmnet, alpha = alphas[1], lambda = penalties, foldid = folds, grouped = FALSE),
  protocol = function() for (a in alphas) try(run(cv.glmnet, alpha = a, grouped = FALSE), silent = TRUE))
write.table(t(as.matrix(coef(path()))), "path", row.names = FALSE, col.names = FALSE)
set.seed(0); write(min(replicate(3, sum(system.time(work())[1:2]))), "seconds")
"""
_ADELIE = """
import time, timeit, adelie, numpy as np
x, y, offset, factors, penalties, alphas = map(np.loadtxt, ["x", "y", "offset", "factors", "penalties", "alphas"])
x = np.asfortranarray(x)
def path():
    return adelie.grpnet(x, adelie.glm.poisson(y), offsets=offset, alpha=float(alphas), lmda_path=penalties,
        penalty=factors / factors.mean(), early_exit=False, progress_bar=False, n_threads=1)
fit = path()
np.savetxt("path", np.column_stack([fit.intercepts, fit.betas.toarray()]))
np.savetxt("seconds", [min(timeit.repeat(path, timer=time.process_time, number=1, repeat=3))])
"""
_REPEATS = 500


@dataclass(frozen=True)
class Peers:
    """Where the peers' interpreters are."""

    rscript: Path
    adelie: Path

    def run(self, peer: str, task: str, problem: Problem, penalties: Floats) -> tuple[float, float]:
        """Return a peer's CPU seconds, and the excess objective of its path."""
        arrays = {
            "x": problem.columns.standard[:, 1:],
            "y": problem.y,
            "offset": problem.offset,
            "factors": problem.factors,
            "penalties": penalties,
            "folds": np.arange(len(problem.y)) % 10 + 1,
            "alphas": np.array(PAPER_ALPHAS if task == "protocol" else [problem.alpha]),
        }
        program, script = (self.rscript, _GLMNET) if peer == "glmnet" else (self.adelie, _ADELIE)
        with tempfile.TemporaryDirectory() as folder:
            for name, array in arrays.items():
                np.savetxt(Path(folder, name), array)
            Path(folder, "script").write_text(script)
            one_core = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
            subprocess.run([program.absolute(), "script", task], cwd=folder, check=True, env=one_core)
            path = np.loadtxt(Path(folder, "path"), ndmin=2)
            return float(np.loadtxt(Path(folder, "seconds"))), excess(problem, penalties, path)


def _solve(problem: Problem, penalties: Floats) -> Floats:
    path, columns = problem.path(penalties), problem.columns
    scale = np.where(np.isfinite(columns.scale), columns.scale, 0.0)
    return np.column_stack([path.intercepts + path.coefficients @ columns.mean, path.coefficients * scale])


def excess(problem: Problem, penalties: Floats, path: Floats) -> float:
    """The most that a standardised path's objective, as half the mean deviance plus penalty, exceeds the least."""

    def objective(b: Floats) -> Floats:
        terms = problem.alpha * np.abs(b[:, 1:]) + (1 - problem.alpha) / 2 * b[:, 1:] ** 2
        fit = problem.deviance(problem.offset + b @ problem.columns.standard.T).mean(axis=1) / 2
        return np.asarray(fit + penalties[: len(b)] * (terms @ problem.factors) / problem.factors.mean())

    found, least = objective(path), objective(_solve(replace(problem, tolerance=1e-7), penalties))
    shared = min(len(found), len(least))
    # A taxon seen in only two samples can be fitted exactly, and a ratio to its zero objective is rounding noise.
    return float(np.max((found[:shared] - least[:shared]) / np.maximum(least[:shared], 1.0)))


def _row(task: str, peer: str, target: int, results: list[tuple[float, float, float, float]]) -> dict[str, object]:
    ours, our_excess, theirs, their_excess = np.array(results).T
    times = {"ours, s": ours.mean(), "peer, s": theirs.mean(), "times as fast": theirs.sum() / ours.sum()}
    gaps = {"our excess": our_excess.max(), "peer's excess": their_excess.max()}
    return {"problem": task, "peer": peer, **times, "target": target or None, **gaps}


def _time(peers: Peers, peer: str, task: str, problem: Problem, smallest: float) -> tuple[float, float, float, float]:
    penalties, x = problem.penalties(100, smallest), problem.columns.standard[:, 1:]
    folds = np.arange(len(x)) % 10 == np.arange(10)[:, None]

    def work() -> None:
        fresh = replace(problem, columns=Columns(x))
        fresh.path(penalties)
        if task == "cv":
            fresh.held_out(penalties, folds)

    ours = seconds(work, clock=time.process_time), excess(problem, penalties, _solve(problem, penalties))
    return *ours, *peers.run(peer, task, problem, penalties)


def _rows(folder: Path, peers: Peers, taxa: int) -> Iterator[dict[str, object]]:
    rng, series = np.random.default_rng(0), woodrat(folder)
    chosen = rng.choice(len(series.taxa), taxa, replace=False)
    for protocol in ("paper", "paper-script"):
        fitter = create("count-model", "poisson-ar", {"protocol": protocol, "resamples": 0}).prepare(series)
        design = fitter.design
        factors = np.array([float(one.kind != "covariate") for one in design.predictors])
        problems = [
            Problem(fitter.columns, series.counts[design.rows, i], design.offsets[:, i], factors, 0.5) for i in chosen
        ]
        if protocol == "paper":
            yield _row(
                "10-fold CV, 23 x 631", "glmnet", 5, [_time(peers, "glmnet", "cv", one, 0.01) for one in problems]
            )
        results = []
        for taxon, problem in zip(chosen, problems, strict=True):
            start, penalties = time.process_time(), problem.penalties()
            fitter.fit(taxon, rng)
            ours = time.process_time() - start, excess(problem, penalties, _solve(problem, penalties))
            one_repeat, their_excess = peers.run("glmnet", "protocol", problem, penalties)
            results.append((*ours, _REPEATS * one_repeat, their_excess))
        yield _row(f"protocol={protocol}, per taxon", f"glmnet, one repeat x {_REPEATS}", 20, results)

    settings, study = SeriesSettings(min_reads=0, top=277), folder / "moving_pictures_gut"
    series = common_taxa(load_series(study / "counts.tsv", study / "samples.tsv", settings).series, settings)
    options = {"memory": False, "subjects": "none", "max_gap": 1e9}
    design = create("count-model", "poisson-ar", options).prepare(series).design
    columns, rows = Columns(design.x[:460]), design.rows[:460]
    chosen = rng.choice(277, taxa, replace=False)
    problems = [Problem(columns, series.counts[rows, i], design.offsets[:460, i], np.ones(277), 0.5) for i in chosen]
    for smallest in (0.01, 1e-4):
        for peer, target in (("adelie", 2), ("glmnet", 0)):
            results = [_time(peers, peer, "path", one, smallest) for one in problems]
            yield _row(f"path, 460 x 277, down to {smallest:g}", peer, target, results)


def main() -> None:
    """Print the table."""
    arguments = parser(__doc__)
    arguments.add_argument("--rscript", type=Path, required=True, help="an Rscript that has glmnet")
    arguments.add_argument("--adelie", type=Path, required=True, help="a Python that has adelie")
    arguments.add_argument("--taxa", type=int, default=3, help="how many random taxa to time")
    given = arguments.parse_args()
    with threadpool_limits(1):
        print_table(
            "Elastic-net paths of 100 penalties",
            _rows(given.data / "series", Peers(given.rscript, given.adelie), given.taxa),
        )


if __name__ == "__main__":
    main()
