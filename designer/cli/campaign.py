"""The loop: ``demo``, ``init``, ``propose``, ``record`` and ``status``."""

from collections import defaultdict
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from designer.cli import options as shared
from designer.cli.fitting import Cores, with_cores
from designer.cli.goals import with_goal_options
from designer.cli.options import comma_list, key_values
from designer.cli.output import next_step, plain, say, show, show_json, show_result, show_table
from designer.cli.platemap import next_export, show_plates
from designer.cli.table_options import with_columns, with_read_options
from designer.errors import counted, listed

if TYPE_CHECKING:
    from designer.bench.readings.options import ReadOptions
    from designer.files.columns import Columns
    from designer.planning.constraints import Constraints
    from designer.planning.goals import Goal
    from designer.planning.review import Outlook

app = typer.Typer()


@app.command(epilog="Example: designer demo my-demo")
def demo(
    folder: Annotated[Path | None, Argument(metavar="[DIR]", help="A new folder. Default: demo.")] = None,
    seed: shared.Seed = 0,
    json: shared.Json = False,
) -> None:
    """Play three rounds against a simulated laboratory, and leave the campaign to explore."""
    import pandas as pd

    from designer.campaign.demo import PRODUCT, STRAINS, demo

    folder = folder or next(path for n in count(1) if not (path := Path("demo" if n == 1 else f"demo-{n}")).exists())
    say(f"Simulated: {STRAINS} strains, {2**STRAINS - 1:,} communities. Goal: the most of the by-product {PRODUCT}.\n")
    rows = []
    for played in demo(folder, seed=seed):
        if not json:
            show_plates([played.plate])
            show_result(played.receipt, json)
        rows.append(
            {
                "round": played.plate.round,
                "communities": played.communities,
                f"R2 of {PRODUCT}": played.product_r2,
                "R2 of abundances": played.abundance_r2,
                "best found / true best": played.best_found,
                "share of top 1% found": played.top_found,
            }
        )
    if json:
        show_json({"folder": folder, "rounds": rows})
    else:
        show_table(pd.DataFrame(rows), "Against the simulator's truth, on untried communities")
    next_step("report", folder, why="or best, explain, status")


@app.command(epilog="Example: designer init gut --from earlier.csv --maximize butyrate")
@with_goal_options
@with_columns
def init(
    folder: shared.Folder,
    columns: "Columns",
    strains: Annotated[str | None, Option(metavar="A,B,C", help="The pool. Default: the strains of --from.")] = None,
    table: Annotated[Path | None, Option("--from", metavar="TABLE", help="Earlier measurements.")] = None,
    goal: "Goal | None" = None,
    constraints: "Constraints | None" = None,
    plate_size: Annotated[int | None, Option(metavar="24|48|96|384", help="Wells on a plate. Default: 96.")] = None,
    scale: shared.Scale = None,
    total: shared.Total = None,
    solver: shared.Solver = None,
    basis: shared.Basis = None,
    option: shared.MethodOptions = None,
    json: shared.Json = False,
) -> None:
    """Start a campaign, from strains alone or from earlier measurements."""
    from designer.campaign.campaign import Campaign
    from designer.data.scaling import Scaling
    from designer.landscape.choice import ModelChoice

    campaign = Campaign.create(
        folder,
        comma_list(strains),
        table,
        columns,
        goal=goal,
        constraints=constraints,
        abundances=Scaling().overridden(scale, total),
        plate=None if plate_size is None else {"size": plate_size},
        model=ModelChoice().overridden(solver, basis, key_values(option)),
    )
    status = campaign.status(fit=False)
    if json:
        show_json(plain(status) | {"columns": campaign.columns})
    else:
        by_meaning = defaultdict(list)
        for name, meaning in campaign.columns.items():
            by_meaning[meaning].append(name)
        if by_meaning:
            show(f"Columns of {table}", "bold")
            show("".join(f"{meaning}: {listed(names, len(names))}\n" for meaning, names in by_meaning.items()))
        show_result(status, json)
    say(f"The settings are in {folder / 'campaign.toml'}.")
    next_step("propose", folder)


@app.command(epilog="Example: designer propose gut --plates 2")
@with_cores
def propose(
    folder: shared.Folder,
    seed: shared.Seed = 0,
    new: Annotated[int | None, Option(min=0, help="Exactly this many untried communities.")] = None,
    plates: Annotated[int | None, Option(min=1, help="Plates in the round. Default: as few as will do.")] = None,
    candidates: Annotated[Path | None, Option(metavar="TABLE", help="Choose only from its community column.")] = None,
    multichannel: Annotated[bool, Option("--multichannel", help="Make each well a row mix plus a column mix.")] = False,
    strategy: Annotated[
        str | None, Option(help="The strategy. Default: the campaign's, or one to suit the goal.")
    ] = None,
    strategy_option: Annotated[list[str] | None, Option(metavar="KEY=VALUE", help="An option of the strategy.")] = None,
    solver: shared.Solver = None,
    basis: shared.Basis = None,
    option: shared.MethodOptions = None,
    json: shared.Json = False,
    *,
    cores: Cores,
) -> None:
    """Choose the next round's communities, and lay them out on plates."""
    from designer.campaign.campaign import Campaign

    with cores:
        made = Campaign.open(folder).propose(
            seed=seed,
            new=new,
            plates=plates,
            candidates=candidates,
            multichannel=multichannel,
            strategy=strategy,
            strategy_options=key_values(strategy_option),
            solver=solver,
            basis=basis,
            options=key_values(option),
        )
    show_plates(made, json)
    next_export(folder, made[0].number)


@app.command(epilog="Example: designer record gut readings.csv --plate 1")
@with_read_options
def record(
    folder: shared.Folder,
    file: Annotated[Path, Argument(metavar="FILE", help="A table, counts, a reader's export or an Echo report.")],
    options: "ReadOptions",
    plate: Annotated[int | None, Option(min=1, help="The plate's number. Default: the only one that fits.")] = None,
    replaces: Annotated[str | None, Option(metavar="FILE", help="The number or name of the file it corrects.")] = None,
    update: Annotated[bool, Option("--update", help="Its values correct those that its wells have.")] = False,
    imported: Annotated[bool, Option("--imported", help="The table is not of the campaign's plates.")] = False,
    fit: Annotated[bool, Option(help="Also fit, to say whether another plate is likely to help.")] = True,
    json: shared.Json = False,
) -> None:
    """Store a plate's readings, check their quality, and see how the predictions fared."""
    from designer.campaign.campaign import Campaign

    campaign = Campaign.open(folder)
    receipt = campaign.record(file, plate, options, replaces=replaces, update=update, imported=imported)
    if not json:
        show_result(receipt, json)
    outlook = campaign.outlook() if fit and receipt.file and receipt.responses else None
    if json:
        show_json(plain(receipt) | {"outlook": outlook})
    elif outlook:
        show(outlook.reason)
    _next_round(folder, outlook)


def _next_round(folder: Path, outlook: "Outlook | None") -> None:
    next_step("best" if outlook and not outlook.worthwhile else "propose", folder)


@app.command(epilog="Example: designer status gut")
def status(
    folder: shared.Folder,
    fit: Annotated[bool, Option(help="Also say what the model can predict so far.")] = True,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write every measured well to this table.")] = None,
    json: shared.Json = False,
) -> None:
    """Show a campaign's plates, files and quality, and what can be predicted so far."""
    from designer.campaign.campaign import Campaign
    from designer.campaign.guard import protect
    from designer.files.output import write_table

    campaign = Campaign.open(folder)
    if out:
        protect(out)
        wells = campaign.measurements()
        say(f"Wrote {counted(len(wells), 'well')} to {write_table(out, wells)}.")
    result = campaign.status(fit=fit)
    show_result(result, json)
    if result.pending_plates:
        next_step("record", folder, "READINGS", "--plate", result.pending_plates[0])
    else:
        _next_round(folder, result.outlook)
