"""Simulated measurement tables, at the end point or through time."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from designer import limits
from designer.contracts.registry import create
from designer.contracts.simulators import HasTimeCourses, Outcome, Simulator
from designer.data.arrays import Bools, Floats, numbered_communities
from designer.data.pool import Pool
from designer.errors import InputError
from designer.files.tables import TableLike, read_table
from designer.planning.simulation.laboratory import NOISELESS, TYPICAL, Noise, observe

if TYPE_CHECKING:
    import pandas as pd

NoiseLike: TypeAlias = Noise | Mapping[str, Any] | bool
_LISTED = limits.Limit(20, "strains", "Simulate some of the communities, with --communities or --random.")
_PASSAGES = limits.Limit(10_000, "passages", "Passage less often, or stop earlier.")
_CARRIED = ("plate", "well", "role")


def as_noise(noise: NoiseLike) -> Noise:
    """Read True as a typical laboratory, False as none, and a mapping as changes to the typical one."""
    if isinstance(noise, bool):
        return TYPICAL if noise else NOISELESS
    return noise if isinstance(noise, Noise) else Noise.parse(noise, "Noise")


def as_simulator(simulator: str | Simulator, options: Mapping[str, Any] | None = None) -> Simulator:
    """Build an installed simulator by name; one that is already built passes through."""
    if not isinstance(simulator, str) and options:
        raise InputError("This simulator is already built, so it takes no options. Give its name instead.")
    return create("simulator", simulator, options) if isinstance(simulator, str) else simulator


def every_community(n_strains: int) -> Bools:
    """List every non-empty community, with strain i at bit i of the row's number, counting from 1."""
    _LISTED.check(n_strains, "Every community of the pool")
    return numbered_communities(np.arange(1, 2**n_strains), n_strains)


def simulate(
    simulator: str | Simulator,
    communities: "TableLike | int | None" = None,
    *,
    options: Mapping[str, Any] | None = None,
    absolute: bool = False,
    noise: NoiseLike = False,
    times: Sequence[float] | None = None,
    passage: float | None = None,
    dilution: float = 100,
    seed: int = 0,
) -> "pd.DataFrame":
    """Return a simulated measurement table.

    Parameters
    ----------
    simulator
        A name such as ``micrm`` or ``glv``, built with ``options``; or a simulator.
    communities
        A table with a ``community`` column, whose ``plate``, ``well`` and ``role`` are kept; or a number of distinct
        random communities; or None for every non-empty one.
    absolute
        Give amounts instead of shares of each well.
    noise
        True for a typical laboratory, or settings of `Noise`.
    times, passage, dilution
        Give a row per community and time, as `time_courses` does.
    seed
        Draws the noise and the random communities. The pool has its own seed among ``options``.
    """
    import pandas as pd

    world, rng = as_simulator(simulator, options), np.random.default_rng(seed)
    pool = Pool(tuple(world.strains))
    members, labels = _communities(pool, communities, rng)
    if times is None:
        if passage is not None:
            raise InputError("Passages need the times at which to read the wells. Give --times too.")
        outcome = world.simulate(members)
    else:
        limits.WELLS.check(len(members) * len(times), "Communities at all times")
        courses = time_courses(world, members, times, passage, dilution)
        functions = {name: values.ravel() for name, values in courses.functions.items()}
        outcome = Outcome(courses.abundances.reshape(-1, len(pool)), functions)
        labels = {name: np.repeat(cells, len(times)) for name, cells in labels.items()}
        labels["time"] = np.tile(np.array(times, dtype=float), len(members))
        members = np.repeat(members, len(times), axis=0)
    wells = observe(pool, members, outcome, as_noise(noise), rng, absolute=absolute)
    columns: dict[str, Any] = {"community": wells.origins, **labels}
    if not np.isnan(outcome.abundances).all():
        columns |= dict(zip(pool.strains, wells.abundances.T, strict=True))
    if clash := [name for name in wells.functions if name in pool]:
        raise InputError(f"'{clash[0]}' names both a strain and a function of the simulator. Rename the strain.")
    depth = {} if np.isnan(wells.reads).all() else {"reads": wells.reads}
    return pd.DataFrame(columns | dict(wells.functions) | depth)


def _communities(pool: Pool, asked: "TableLike | int | None", rng: np.random.Generator) -> tuple[Bools, dict[str, Any]]:
    if asked is None:
        return every_community(len(pool)), {}
    if isinstance(asked, int):
        limits.WELLS.check(asked, "Random communities")
        if not 0 < asked < 2 ** len(pool):
            raise InputError(f"Ask for between 1 and {2 ** len(pool) - 1:,} random communities, not {asked:,}.")
        return random_communities(len(pool), asked, rng), {}
    table = read_table(asked, ["community"])
    limits.WELLS.check(len(table), table.source)
    if not len(table):
        raise InputError(f"{table.source} lists no community. Write one like A+B in each row.")
    return table.communities(pool), {name: table.text(name) for name in _CARRIED if name in table}


def random_communities(n_strains: int, count: int, rng: np.random.Generator) -> Bools:
    """Draw ``count`` distinct non-empty communities, each as likely as any other."""
    if n_strains < 63:
        return numbered_communities(1 + rng.choice(2**n_strains - 1, count, replace=False), n_strains)
    return rng.random((count, n_strains)) < 0.5


def time_courses(
    simulator: Simulator,
    communities: Bools,
    times: "Sequence[float] | Floats",
    passage: float | None = None,
    dilution: float = 100,
) -> Outcome:
    """Follow (n, S) communities from their inoculum; abundances are (n, times, S) and functions (n, times).

    With ``passage``, the cells are diluted ``dilution``-fold into fresh medium at every multiple of that interval.
    A time that falls on a passage is read just before it.
    """
    if not isinstance(simulator, HasTimeCourses):
        raise InputError("This simulator gives only end points. Leave out the times, or use micrm or glv.")
    when = np.array(times, dtype=float)
    if not (len(when) and np.isfinite(when).all() and when[0] >= 0 and (np.diff(when) > 0).all()):
        raise InputError("Times must start at 0 or later and increase, such as 0,6,24.")
    start = np.where(communities, simulator.inoculum, 0.0)
    if passage is None:
        return simulator.time_courses(start, when)
    if not (0 < passage < np.inf and 1 <= dilution < np.inf):
        raise InputError("Passages need an interval above 0 and a dilution of 1 or more, such as 100 for 1:100.")
    # Rounding keeps 3 x 0.1 from falling just after the third passage.
    cycles = np.maximum(np.ceil(np.round(when / passage, 9)) - 1, 0)
    _PASSAGES.check(int(cycles[-1]), "The time course")
    parts = []
    for cycle in range(int(cycles[-1]) + 1):
        offsets = np.minimum(when[cycles == cycle] - cycle * passage, passage)
        grid, asked = np.unique(np.r_[offsets, passage], return_inverse=True)
        course = simulator.time_courses(start, grid)
        parts.append((course, asked[:-1]))
        start = course.abundances[:, -1] / dilution
    return Outcome(
        np.concatenate([course.abundances[:, asked] for course, asked in parts], axis=1),
        {name: np.hstack([part.functions[name][:, asked] for part, asked in parts]) for name in course.functions},
    )
