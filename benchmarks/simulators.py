"""Speed and accuracy of the simulators, beside SciPy's LSODA on the same communities."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.integrate import solve_ivp

from benchmarks.common import parser, print_table, run_designer, seconds
from designer.planning.simulation.tables import every_community, random_communities, simulate
from designer.plugin import Bools, Floats, create

PEER_COMMUNITIES = 20


def lsoda(pool: Any, community: Bools, end: float) -> Floats:
    """Integrate one community of either model the usual way; MiCRM in log N, which reaches the steady state."""
    if hasattr(pool, "A"):
        rates, effects = np.array(pool.r)[community], np.array(pool.A)[np.ix_(community, community)]
        first = np.full(community.sum(), pool.initial_abundance)
        return solve_ivp(lambda _, N: N * (rates + effects @ N), (0, end), first, "LSODA", rtol=1e-8, atol=1e-10).y[
            :, -1
        ]
    uptake, supply, count = np.array(pool.c)[community], np.array(pool.supply), community.sum()
    drain = np.eye(len(supply)) - pool.leakage * np.array(pool.D)

    def change(_: float, state: Floats) -> Floats:
        resources = state[count:]
        eaten = np.exp(state[:count]) @ uptake * resources
        return np.concatenate([(1 - pool.leakage) * uptake @ resources - 1, supply - resources - drain @ eaten])

    solved = solve_ivp(change, (0, end), np.r_[np.zeros(count), supply], "LSODA", rtol=1e-6, atol=1e-8)
    return np.exp(solved.y[:count, -1])


def accuracy(folder: Path) -> Iterator[dict[str, object]]:
    """Compare with stored answers, and time complete landscapes from the pool file on."""
    reference = pd.read_csv(folder / "reference_pool0.csv")
    found = simulate("micrm", reference, options={"pool": folder / "pool0.json"}, absolute=True)
    strains = reference.columns[1:]
    error = (found[strains].fillna(0) - reference[strains]).abs().max(axis=None)
    yield {"Reference": "200 stiff integrations", "Largest error": error, "Seconds": None}
    for number in range(3):

        def landscape(path: Path = folder / f"pool{number}.json") -> Floats:
            return create("simulator", "micrm", {"pool": path}).simulate(every_community(16)).abundances

        error = np.abs(landscape() - np.load(folder / f"pool{number}.npz")["abundance"][1:]).max()
        yield {"Reference": f"all of pool {number} (float32)", "Largest error": error, "Seconds": seconds(landscape)}


def per_community(name: str, size: int, end: float) -> dict[str, object]:
    """Time a plate, and single communities, which cannot reuse each other's states."""
    world = create("simulator", name, {"strains": size, "seed": 7})
    plate = random_communities(size, 96, np.random.default_rng(0))
    few, ours = plate[:PEER_COMMUNITIES], world.simulate(plate).abundances
    error = max(np.abs(lsoda(world.pool, row, end) - ours[place, row]).max() for place, row in enumerate(few))
    peer = seconds(lambda: [lsoda(world.pool, row, end) for row in few], 2, time.process_time) / len(few)
    batch = seconds(lambda: world.simulate(plate), 5, time.process_time) / len(plate)
    alone = seconds(lambda: [world.simulate(row[None]) for row in few], 3, time.process_time) / len(few)
    return {
        "Model": name,
        "Strains": size,
        "LSODA, ms": 1e3 * peer,
        "In a plate of 96, ms": 1e3 * batch,
        "Times faster": peer / batch,
        "One a call, ms": 1e3 * alone,
        "Times faster, one a call": peer / alone,
        "Largest difference": error,
    }


def commands() -> Iterator[dict[str, object]]:
    """Time whole processes."""
    with tempfile.TemporaryDirectory() as folder:
        for words in (
            "micrm --random 96",
            "micrm --all",
            "micrm --random 20000 --option strains=100",
            "glv --random 96",
        ):
            cost = run_designer("simulate", *words.split(), "--out", Path(folder) / "out.csv")
            yield {"designer simulate": words, "Seconds": cost.seconds, "MB": cost.megabytes}


def main() -> None:
    """Print the tables."""
    data = parser(__doc__).parse_args().data
    print_table("MiCRM against stored answers", accuracy(data / "micrm"))
    cases = [(name, size, end) for name, end in (("micrm", 1e7), ("glv", 50)) for size in (16, 25, 100)]
    print_table("CPU time per community", (per_community(*case) for case in cases))
    print_table("Whole commands", commands())


if __name__ == "__main__":
    main()
