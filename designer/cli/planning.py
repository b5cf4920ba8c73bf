"""The ``best`` command."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from designer.cli import options as shared
from designer.cli.fitting import Cores, Fitting, with_cores, with_fitting
from designer.cli.goals import with_goal_options
from designer.cli.output import next_step, show_result

if TYPE_CHECKING:
    from designer.planning.constraints import Constraints
    from designer.planning.goals import Goal

app = typer.Typer()


@app.command(epilog="Example: designer best measurements.csv --maximize butyrate --max-strains 6")
@with_cores
@with_goal_options
@with_fitting
def best(
    source: shared.Source,
    top: Annotated[int, Option(min=1, max=10_000, help="The number of communities to list.")] = 10,
    within: Annotated[float, Option(help="The share of the best that the smallest community must reach.")] = 0.95,
    json: shared.Json = False,
    goal: "Goal | None" = None,
    constraints: "Constraints | None" = None,
    *,
    fitting: Fitting,
    cores: Cores,
) -> None:
    """List the best communities for a goal, measured or not. A campaign's goal and constraints are the default."""
    from designer.campaign.study import load

    study = load(source, **fitting)
    with cores:
        result = study.best(goal, constraints, top=top, within=within, seed=study.seed)
    show_result(result, json)
    known = result.top["measured"].all()
    if source.is_dir() and (goal or constraints):
        next_step("propose", source, why="to pursue this goal, first set it in campaign.toml")
    elif source.is_dir():
        next_step(
            "propose",
            source,
            *(["--new", 0] if known else []),
            why="re-test the leaders" if known else "test the promising ones",
        )
    else:
        next_step("init", "DIR", "--from", source, why="start a campaign, with this goal, to test them")
