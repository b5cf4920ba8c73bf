"""The ``best`` command."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from designer.cli import options as shared
from designer.cli.goals import with_goal_options
from designer.cli.output import next_step, show_result
from designer.parallel import use_workers

if TYPE_CHECKING:
    from designer.planning.constraints import Constraints
    from designer.planning.goals import Goal

app = typer.Typer()


@app.command(epilog="Example: designer best measurements.csv --maximize butyrate --max-strains 6")
@with_goal_options
def best(
    source: shared.Source,
    top: Annotated[int, Option(min=1, max=10_000, help="The number of communities to list.")] = 10,
    within: Annotated[float, Option(help="The share of the best that the smallest community must reach.")] = 0.95,
    solver: shared.Solver = None,
    basis: shared.Basis = None,
    option: shared.MethodOptions = None,
    scale: shared.Scale = None,
    total: shared.Total = None,
    metadata: shared.Metadata = None,
    seed: shared.Seed = 0,
    workers: shared.Workers = None,
    json: shared.Json = False,
    goal: "Goal | None" = None,
    constraints: "Constraints | None" = None,
) -> None:
    """List the best communities for a goal, measured or not. A campaign's goal and constraints are the default."""
    from designer.campaign.study import load

    options = shared.key_values(option)
    study = load(
        source, solver=solver, basis=basis, options=options, scale=scale, total=total, metadata=metadata, seed=seed
    )
    with use_workers(workers):
        result = study.best(goal, constraints, top=top, within=within)
    show_result(result, json)
    known = result.top["measured"].all()
    if source.is_dir():
        next_step(
            "propose",
            source,
            *(["--new", 0] if known else []),
            why="re-test the leaders" if known else "test the promising ones",
        )
    else:
        next_step("init", "DIR", "--from", source, why="start a campaign, with this goal, to test them")
