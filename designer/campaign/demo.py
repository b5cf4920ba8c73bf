"""A whole campaign against a simulated laboratory."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from designer.campaign.campaign import Campaign
from designer.campaign.plates import Plate
from designer.campaign.receipts import Receipt
from designer.contracts.registry import create
from designer.data.arrays import is_among, numbered_communities
from designer.files.output import write_file
from designer.files.sheets import PathLike
from designer.landscape.scores import r_squared
from designer.planning.simulation.tables import simulate

STRAINS = 12
PRODUCT = "r3"
"""The by-product that the demo maximises: resource 3 of the consumer-resource model."""
_ABOUT = "Every reading here is simulated, by a consumer-resource model with laboratory noise.\n"


@dataclass(frozen=True)
class DemoRound:
    """One round, judged by the simulator's noiseless truth.

    Attributes
    ----------
    product_r2, abundance_r2
        On every community not yet tried; for abundances, the median over the strains that vary.
    best_found
        The true product of the best community tried so far, as a share of the best that exists.
    top_found
        The share of the best 1% of communities that have been tried.
    """

    plate: Plate
    receipt: Receipt
    communities: int
    product_r2: float
    abundance_r2: float
    best_found: float
    top_found: float


def demo(folder: PathLike, rounds: int = 3, seed: int = 0) -> Iterator[DemoRound]:
    """Play rounds of propose, simulate and record in a new campaign, which is left to explore."""
    world = create("simulator", "micrm", {"strains": STRAINS, "seed": seed, "report": PRODUCT})
    campaign = Campaign.create(folder, world.strains, goal={"maximize": PRODUCT})
    write_file(campaign.folder / "SIMULATED.txt", _ABOUT)
    everything = numbered_communities(np.arange(1, 2**STRAINS), STRAINS)
    truth = world.simulate(everything)
    product, totals = truth.functions[PRODUCT], truth.abundances.sum(axis=1, keepdims=True)
    shares = np.where(everything & (totals > 0), truth.abundances / np.where(totals > 0, totals, 1), np.nan)
    for _ in range(rounds):
        (plate,) = campaign.propose(seed=seed)
        readings = simulate(world, plate.path("layout.csv"), noise=True, seed=1000 * seed + plate.number)
        receipt = campaign.record(readings, plate.number)
        study = campaign.study()
        tried = is_among(everything, study.wells.communities)
        predicted = study.landscape.predict(everything[~tried])[:, [*range(STRAINS), study.wells.index(PRODUCT)]]
        r2 = r_squared(np.column_stack([shares, product])[~tried], predicted)
        top = product >= np.quantile(product, 0.99)
        yield DemoRound(
            plate,
            receipt,
            int(tried.sum()),
            float(r2[-1]),
            float(np.nanmedian(r2[:-1])),
            float(product[tried].max() / product.max()),
            float(tried[top].mean()),
        )
