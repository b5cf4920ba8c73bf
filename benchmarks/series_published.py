"""Agreement with the woodrat models that Ridenhour et al. published, at their alpha and lambda."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import parser, print_table
from designer.contracts.registry import create
from designer.data.arrays import Floats
from designer.data.series import CountSeries
from designer.series.inputs import common_taxa, load_series
from designer.series.stored import SeriesSettings
from designer_poisson_ar.glm import Problem
from designer_poisson_ar.kernel import GAUSSIAN


def woodrat(folder: Path) -> CountSeries:
    """The 624 taxa and two outcomes of the paper, with oxalate forced."""
    settings = SeriesSettings(top=624, forced=("oxalate_consumed",), outcomes=("oxalate_excreted", "oxalate_degraded"))
    loaded = load_series(folder / "woodrat" / "counts.tsv", folder / "woodrat" / "samples.tsv", settings)
    return common_taxa(loaded.series, settings)


def compare(folder: Path, every: int = 1) -> pd.DataFrame:
    """Refit published models, a row each; a negative ``objective`` difference means that ours is nearer the optimum."""
    series = woodrat(folder)
    fitter = create("count-model", "poisson-ar", {"protocol": "paper-script"}).prepare(series)
    design, rows = fitter.design, []
    names = [("subject" if one.kind == "subject" else "") + one.source for one in design.predictors]
    factors = np.array([float(one.kind != "covariate") for one in design.predictors])
    published = pd.read_csv(folder / "woodrat" / "published_forced.tsv", sep="\t")
    for response, model in list(published.groupby("response"))[::every]:
        place, first = series.responses.index(str(response)), model.iloc[0]
        y = series.values[design.rows, place]
        problem = Problem(fitter.columns, y, np.zeros(len(y)), factors, first["alpha"], GAUSSIAN, tolerance=1e-7)
        if response in series.taxa:
            problem = replace(problem, offset=design.offsets[:, place], overdispersion=0.0)
        path = problem.path(np.geomspace(max(problem.penalties()[0], first["lambda"]), first["lambda"], 30))
        ours = np.append(path.intercepts[-1], path.coefficients[-1])
        theirs = model.set_index("term")["coefficient"].loc[lambda terms: terms != 0]
        assert set(theirs.index) <= {"intercept", *names}
        theirs = theirs.reindex(["intercept", *names], fill_value=0.0).to_numpy()
        effects = np.array([ours, theirs])[:, 1:] * fitter.columns.scale
        null, objectives = problem.deviance(problem.offset + problem.level()).sum(), []
        for b in (ours, theirs):
            objectives.append(_objective(problem, design.x, b, first["lambda"]))
        rows.append(
            {
                "converged": len(path.etas) == 30,
                "same terms": np.array_equal(*(np.abs(effects) > 1e-6 * np.abs(effects).max())),
                "coefficients": np.abs(effects[0] - effects[1]).max() / np.abs(effects[1]).max(),
                "pseudo-R2": abs(1 - problem.deviance(path.etas[-1]).sum() / null - first["dev.ratio"]),
                "objective": objectives[0] / objectives[1] - 1,
            }
        )
    return pd.DataFrame(rows)


def _objective(problem: Problem, x: Floats, b: Floats, penalty: float) -> float:
    standard = b[1:] * problem.columns.scale
    terms = problem.alpha * np.abs(standard) + (1 - problem.alpha) / 2 * standard**2
    deviance = problem.deviance(problem.offset + b[0] + x @ b[1:]).mean()
    return float(deviance / 2 + penalty * terms @ problem.factors / problem.factors.mean())


def main() -> None:
    """Print the table."""
    table = compare(parser(__doc__).parse_args().data / "series")
    counts = {
        "published models": len(table),
        "converged here": table["converged"].sum(),
        "objective as low or lower (to 1e-9)": (table["objective"] < 1e-9).sum(),
        "same terms": table["same terms"].sum(),
        "standardised coefficients within 1% of the largest": (table["coefficients"] < 0.01).sum(),
        "within 10%": (table["coefficients"] < 0.1).sum(),
        "pseudo-R2 within 0.001": (table["pseudo-R2"] < 0.001).sum(),
    }
    print_table("The published forced models", ({"measure": name, "models": int(n)} for name, n in counts.items()))


if __name__ == "__main__":
    main()
