"""Passage simulated MiCRM communities, and ask after each passage which wells have settled.

The verdicts come from noisy reads of the passages so far. The simulation then runs on, to show
how much each well really had left to change.
"""

import numpy as np

from designer.planning.simulation.tables import as_simulator, random_communities, time_courses
from designer.series.settling import check_settled

WELLS, HOURS, PASSAGES, AHEAD = 24, 5, 6, 3

rng, world = np.random.default_rng(0), as_simulator("micrm")
given = random_communities(len(world.strains), WELLS, rng)
times = HOURS * np.arange(1.0, PASSAGES + AHEAD + 1)
amounts = time_courses(world, given, times, passage=HOURS, dilution=4).abundances
shares = amounts / amounts.sum(axis=2, keepdims=True)
reads = rng.poisson(10_000 * shares * rng.lognormal(0, 0.03, shares.shape))

print("passages  unsettled wells  true change to come: unsettled  settled")
for done in range(2, PASSAGES + 1):
    verdicts = check_settled(
        reads[:, :done].reshape(-1, len(world.strains)),
        wells=[f"well{number}" for number in range(WELLS) for _ in range(done)],
        passages=np.tile(np.arange(done), WELLS),
        given=np.repeat(given, done, axis=0),
    )
    moving = np.array([not verdict.settled for verdict in verdicts])
    to_come = np.abs(shares[:, done - 1 + AHEAD] - shares[:, done - 1]).sum(axis=1) / 2
    means = [f"{to_come[group].mean():.1%}" if group.any() else "-" for group in (moving, ~moving)]
    print(f"{done:8}  {moving.sum():15}  {means[0]:>30}  {means[1]:>7}")
