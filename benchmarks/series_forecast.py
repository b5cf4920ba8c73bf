"""One-step forecasts of held-out subjects in four studies, and the cost of the default fit."""

import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.common import parser, print_table, run_designer
from designer.contracts.registry import create
from designer.errors import Notice
from designer.series.evaluation import evaluate
from designer.series.inputs import load_series
from designer.series.stored import SeriesSettings

STUDIES = ("woodrat", "bucci_cdiff", "dethlefsen", "moving_pictures_gut")


def _scores(folder: Path) -> Iterator[dict[str, object]]:
    """The default model sees every taxon that passes its filter; a scored taxon that does not gets persistence."""
    settings, medians = SeriesSettings(), []
    for study in STUDIES:
        series = load_series(folder / study / "counts.tsv", folder / study / "samples.tsv", settings).series
        scored = tuple(series.taxa[place] for place in np.argsort(-series.counts.sum(axis=0), kind="stable")[:80])
        default, plain = (
            evaluate(create("count-model", "poisson-ar", options), series, settings, scored, 0)
            for options in ({}, {"memory": False, "interactions": False})
        )
        medians.append({"default": default.model, "own lag only": default.own_lag, "own lag, no memory": plain.model})
        worst = {"worst taxon": default.taxa["model"].max(), "90% band holds": default.coverage}
        yield {"study": study, "taxa": len(scored), **medians[-1], **worst}
    means = {name: np.exp(np.mean([np.log(row[name]) for row in medians])) for name in medians[0]}
    yield {"study": "geometric mean", "taxa": None, **means, "worst taxon": None, "90% band holds": None}


def _costs(folder: Path) -> Iterator[dict[str, object]]:
    for study in STUDIES:
        with tempfile.TemporaryDirectory() as out:
            tables = (folder / study / "counts.tsv", "--samples", folder / study / "samples.tsv")
            cost = run_designer("series", "fit", *tables, "--out", out, "--workers", 2)
        yield {"study": study, "seconds": cost.seconds, "MB": cost.megabytes}


def main() -> None:
    """Print both tables."""
    folder = parser(__doc__).parse_args().data / "series"
    warnings.simplefilter("ignore", Notice)
    print_table("Median deviance against persistence, one subject left out (target 0.80)", _scores(folder))
    print_table("Default `series fit`, 2 cores (woodrat target: 30 s, 1,000 MB)", _costs(folder))


if __name__ == "__main__":
    main()
