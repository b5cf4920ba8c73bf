"""``designer simulate`` and ``designer rehearse``."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from designer.cli.options import MethodOptions, Seed, comma_list, key_values
from designer.cli.output import next_step, say
from designer.errors import InputError, counted

app = typer.Typer()

_NOISE, _TIME = "Laboratory noise", "Time courses"
PoolFile = Annotated[Path | None, Option("--pool", metavar="FILE", help="Read the simulator's pool from this file.")]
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
    option: MethodOptions = None,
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
    seed: Seed = 0,
) -> None:
    """Write a simulated measurement table.

    --seed draws the noise and the random communities. For another pool, give --option seed=1.
    """
    from designer.contracts.simulators import HasPool
    from designer.files.numbers import parse_numbers
    from designer.files.output import protect_inputs, write_file, write_table
    from designer.files.records import record_text
    from designer.planning import simulation

    if every + (communities is not None) + (random is not None) != 1:
        raise InputError("Say which communities to simulate, with one of --all, --communities TABLE and --random N.")
    options = _simulator_options(pool, option)
    for path in filter(None, (out, save_pool)):
        protect_inputs(path, communities, *options.values())
    world = simulation.as_simulator(simulator, options)
    if save_pool and (not isinstance(world, HasPool) or save_pool.resolve() == out.resolve()):
        raise InputError("--save-pool needs a file of its own, and a simulator that can save its pool, such as micrm.")
    table = simulation.simulate(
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
