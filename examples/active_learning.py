"""A whole campaign from Python, against a simulated laboratory: ``python examples/active_learning.py``."""

import tempfile
from pathlib import Path

import designer

STRAINS = "Ac,Bf,Bt,Bv,Cc,Dp,Ec,El,Er,Fp"


def main() -> None:
    """Seek the community of at most five strains that makes the most product, in three small plates."""
    with tempfile.TemporaryDirectory() as folder:
        campaign = designer.Campaign.create(
            Path(folder) / "gut",
            STRAINS.split(","),
            goal=designer.Goal(maximize=["product"]),
            constraints=designer.Constraints(max_strains=5),
            plate={"size": 48},
        )
        for _ in range(3):
            (plate,) = campaign.propose()
            # At the bench, this is a week's work.
            readings = designer.simulate(
                "glv", plate.layout.frame(), options={"strains": STRAINS}, noise=True, seed=plate.number
            )
            print(campaign.record(readings, plate.number), end="\n\n")
        print(campaign.study().best(top=5))


if __name__ == "__main__":
    main()
