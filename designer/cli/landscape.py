"""The commands ``predict``, ``evaluate`` and ``explain``."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from designer.cli import options as shared
from designer.cli.fitting import Cores, Fitting, with_cores, with_fitting
from designer.cli.options import comma_list, key_values
from designer.cli.output import next_step, say, show_json, show_result
from designer.errors import counted

app = typer.Typer()

Responses = Annotated[
    list[str] | None, Option("--response", metavar="NAME", help="A response; repeat for more. Default: all.")
]


@app.command(epilog="Example: designer predict gut --communities ideas.csv --out predicted.csv")
@with_cores
@with_fitting
def predict(
    source: shared.Source,
    communities: Annotated[Path, Option(metavar="TABLE", help="A table with a community column.")],
    out: Annotated[Path, Option(metavar="FILE", help="The table to write: .csv, .tsv or .xlsx.")],
    response: Responses = None,
    json: shared.Json = False,
    *,
    fitting: Fitting,
    cores: Cores,
) -> None:
    """Predict the responses of communities, with 90% bands."""
    from designer.campaign.guard import protect
    from designer.campaign.study import load
    from designer.files.output import write_table

    protect(out, source, communities)
    study = load(source, **fitting)
    with cores:
        predicted = study.predict(communities, response)
    write_table(out, predicted)
    if json:
        show_json(predicted)
    say(f"Wrote predictions for {counted(len(predicted), 'community', 'communities')} to {out}.")
    next_step("evaluate", source, why="how far to trust them")


@app.command(epilog="Example: designer evaluate gut --solver ensemble,lasso,forest")
@with_cores
def evaluate(
    source: shared.Source,
    response: Responses = None,
    folds: Annotated[int, Option(min=2, help="The number of folds of whole communities.")] = 5,
    curve: Annotated[bool, Option(help="Also fit on fewer communities, to see what more would bring.")] = True,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write the held-out predictions to this table.")] = None,
    solver: Annotated[
        list[str] | None,
        Option(
            metavar="NAME[:BASIS]",
            help="The solver, or several to compare with the first. Default: the campaign's, or ensemble.",
            rich_help_panel="Model",
        ),
    ] = None,
    basis: shared.Basis = None,
    option: shared.MethodOptions = None,
    scale: shared.Scale = None,
    total: shared.Total = None,
    metadata: shared.Metadata = None,
    seed: shared.Seed = 0,
    json: shared.Json = False,
    *,
    cores: Cores,
) -> None:
    """Score predictions on communities that the fit has not seen, and compare solvers."""
    from designer.campaign.guard import protect
    from designer.campaign.study import load
    from designer.files.output import write_table

    if out:
        protect(out, source)
    study = load(source, basis=basis, scale=scale, total=total, metadata=metadata, seed=seed)
    with cores:
        result = study.evaluate(
            solvers=comma_list(solver), options=key_values(option), responses=response, folds=folds, curve=curve
        )
    if out:
        write_table(out, result.held_out)
    show_result(result, json)
    next_step("explain", source, why="which strains matter")


@app.command(epilog="Example: designer explain gut --response butyrate")
@with_cores
@with_fitting
def explain(
    source: shared.Source,
    response: Responses = None,
    top: Annotated[int, Option(min=1, help="The number of terms for each response.")] = 10,
    json: shared.Json = False,
    *,
    fitting: Fitting,
    cores: Cores,
) -> None:
    """Say which strains and interactions move each response, and how surely."""
    from designer.campaign.study import load

    study = load(source, **fitting)
    with cores:
        result = study.explain(response, top=top)
    show_result(result, json)
    next_step("best", source, why="the top communities")
