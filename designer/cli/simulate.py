"""``designer simulate`` and ``designer rehearse``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from designer.cli import options as shared
from designer.cli.fitting import Cores, Fitting, with_cores, with_fitting
from designer.cli.goals import with_goal_options
from designer.cli.options import comma_list, key_values
from designer.cli.output import next_step, say, show_result
from designer.errors import InputError, counted

if TYPE_CHECKING:
    from designer.planning.constraints import Constraints
    from designer.planning.goals import Goal

app = typer.Typer()

_NOISE, _TIME = "Laboratory noise", "Time courses"
PoolFile = Annotated[Path | None, Option("--pool", metavar="FILE", help="Read the simulator's pool from this file.")]
SimulatorOptions = Annotated[
    list[str] | None, Option(metavar="KEY=VALUE", help="An option of the simulator; see designer plugins list micrm.")
]
NoiseOptions = Annotated[
    list[str] | None,
    Option(
        "--noise-option",
        metavar="KEY=VALUE",
        help="Add noise, changing reads, error, background, plate_effect, failed or plate_size.",
        rich_help_panel=_NOISE,
    ),
]


def _simulator_options(pool: Path | None, pairs: list[str] | None) -> dict[str, Any]:
    return key_values(pairs) | ({"pool": pool} if pool else {})


@app.command(epilog="Example: designer simulate micrm --random 200 --noise --out simulated.csv")
def simulate(
    simulator: Annotated[str, Argument(metavar="SIMULATOR", help="micrm, glv, or a plugin's simulator.")],
    out: Annotated[Path, Option(metavar="FILE", help="The measurement table to write.")],
    every: Annotated[bool, Option("--all", help="Simulate every non-empty community.")] = False,
    communities: Annotated[
        Path | None, Option(metavar="TABLE", help="Simulate this table's communities, such as a plate's layout.csv.")
    ] = None,
    random: Annotated[int | None, Option(min=1, metavar="N", help="Simulate N random communities.")] = None,
    pool: PoolFile = None,
    save_pool: Annotated[Path | None, Option(metavar="FILE", help="Also write the pool, for --pool to read.")] = None,
    option: SimulatorOptions = None,
    absolute: Annotated[bool, Option("--absolute", help="Write amounts instead of shares of each well.")] = False,
    noise: Annotated[bool, Option("--noise", help="Add a typical laboratory's noise.", rich_help_panel=_NOISE)] = False,
    noise_option: NoiseOptions = None,
    times: Annotated[
        str | None, Option(metavar="0,6,24", help="Write a row for each of these times.", rich_help_panel=_TIME)
    ] = None,
    passage: Annotated[
        float | None, Option(help="Dilute into fresh medium at this interval.", rich_help_panel=_TIME)
    ] = None,
    dilution: Annotated[float, Option(help="The fold dilution of a passage.", rich_help_panel=_TIME)] = 100,
    seed: shared.Seed = 0,
) -> None:
    """Write a simulated measurement table.

    --seed draws the noise and the random communities. For another pool, give --option seed=1.
    """
    from designer.campaign.guard import protect
    from designer.contracts.simulators import HasPool
    from designer.files.numbers import parse_numbers
    from designer.files.output import write_file, write_table
    from designer.files.records import record_text
    from designer.planning.simulation import tables

    if every + (communities is not None) + (random is not None) != 1:
        raise InputError("Say which communities to simulate, with one of --all, --communities TABLE and --random N.")
    options = _simulator_options(pool, option)
    for path in filter(None, (out, save_pool)):
        protect(path, communities, *options.values())
    world = tables.as_simulator(simulator, options)
    if save_pool and (not isinstance(world, HasPool) or save_pool.resolve() == out.resolve()):
        raise InputError("--save-pool needs a file of its own, and a simulator that can save its pool, such as micrm.")
    table = tables.simulate(
        world,
        communities or random,
        absolute=absolute,
        noise=key_values(noise_option) or noise,
        times=None if times is None else parse_numbers(comma_list(times), lambda _: "--times").tolist(),
        passage=passage,
        dilution=dilution,
        seed=seed,
    )
    write_table(out, table)
    if save_pool and isinstance(world, HasPool):
        write_file(save_pool, record_text(world.pool))
    say(f"Wrote {counted(len(table), 'simulated well')} of {counted(len(world.strains), 'strain')} to {out}.")
    if times is not None:
        next_step("rehearse", simulator, why="play whole campaigns")
    elif communities and communities.name == "layout.csv" and communities.parent.name.isdigit():
        next_step("record", communities.parent.parent.parent, out, "--plate", int(communities.parent.name))
    else:
        next_step("evaluate", out, *(("--scale", "as-given") if absolute else ()))


@app.command(epilog="Example: designer rehearse glv --maximize biomass --plates 3")
@with_cores
@with_goal_options
@with_fitting
def rehearse(
    source: Annotated[
        str, Argument(metavar="SOURCE", help="A simulator such as micrm, a measurement table, or a campaign's folder.")
    ] = "micrm",
    strategy: Annotated[
        list[str] | None, Option(metavar="A,B", help="The strategies to compare. Default: the goal's own, and random.")
    ] = None,
    plates: Annotated[int, Option(min=1, help="Plates in each campaign.")] = 4,
    new: Annotated[
        int | None, Option(min=1, metavar="N", help="New communities on each plate. Default: as on a default plate.")
    ] = None,
    repeats: Annotated[int, Option(min=1, help="Campaigns for each strategy.")] = 5,
    enough: Annotated[
        float | None, Option(help="When a campaign is done. Default: R2 0.8 for learning, otherwise progress 0.95.")
    ] = None,
    replay: Annotated[bool, Option("--replay", help="Treat a campaign's wells as a table, and start afresh.")] = False,
    pool: PoolFile = None,
    simulator_option: SimulatorOptions = None,
    noise: Annotated[
        bool | None,
        Option(
            "--noise/--no-noise", help="A typical laboratory's noise. Default: for simulators.", rich_help_panel=_NOISE
        ),
    ] = None,
    noise_option: NoiseOptions = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write the curves to this table.")] = None,
    figure: Annotated[Path | None, Option(metavar="FILE", help="Draw the curves: .svg, .png or .pdf.")] = None,
    json: shared.Json = False,
    goal: "Goal | None" = None,
    constraints: "Constraints | None" = None,
    *,
    fitting: Fitting,
    cores: Cores,
) -> None:
    """Play whole campaigns without growing them, to see how many plates a goal will take."""
    from designer.campaign.guard import protect
    from designer.campaign.rehearse import rehearse
    from designer.files.output import write_table

    if noise is False and noise_option:
        raise InputError("--no-noise and --noise-option contradict each other. Leave one out.")
    simulator_options = _simulator_options(pool, simulator_option)
    for path in filter(None, (out, figure)):
        protect(path, source, *simulator_options.values())
    if figure:
        from designer.report.chart import check_format

        check_format(figure)
    with cores:
        result = rehearse(
            source,
            goal=goal,
            constraints=constraints,
            strategies=comma_list(strategy),
            plates=plates,
            new=new,
            repeats=repeats,
            enough=enough,
            noise=key_values(noise_option) or noise,
            simulator_options=simulator_options,
            replay=replay,
            **fitting,
        )
    show_result(result, json)
    if out:
        write_table(out, result.curves)
        say(f"Wrote the curves to {out}.")
    if figure:
        from designer.report.rehearsal import rehearsal_figure

        say(f"Drew the curves in {rehearsal_figure(result).save(figure)}.")
    if Path(source).is_dir():
        next_step("propose", source)
    else:
        next_step("init", "DIR", "--strains", "A,B,C", why="start a campaign with your own strains")
