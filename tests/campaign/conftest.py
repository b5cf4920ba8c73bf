import numpy as np
import pandas as pd
import pytest

from designer import Campaign

STRAINS = list("ABCDEFGHIJ")


def butyrate(community):
    """A small landscape with one interaction, whose top has A, B and C and no D."""
    has = set(community.split("+"))
    return 1 + 4 * ("A" in has) + 2 * ("B" in has) - 3 * ("D" in has) + 3 * ({"A", "C"} <= has) + 0.01 * len(has)


@pytest.fixture
def readings():
    """Make a table by well of a plate's butyrate, with a little noise."""

    def make(plate, column="butyrate"):
        layout = plate.layout.frame()
        values = np.where(layout.community == "", 0, layout.community.map(butyrate))
        noise = np.random.default_rng(plate.number).normal(0, 0.05, len(layout))
        return pd.DataFrame({"well": layout.well, column: values + noise})

    return make


@pytest.fixture
def start(tmp_path):
    """Start a campaign with a quick solver."""

    def make(name="gut", strains=STRAINS, **sections):
        usual = {"goal": {"maximize": "butyrate"}, "model": {"solver": "gp"}}
        return Campaign.create(tmp_path / name, strains, **(usual | sections))

    return make


@pytest.fixture
def planned(start):
    """A campaign with one pending plate."""
    campaign = start()
    campaign.propose()
    return campaign


@pytest.fixture
def contents():
    """Read a campaign's stored files, without its cache and lock."""

    def read(folder):
        files = [path.relative_to(folder) for path in folder.rglob("*") if path.is_file()]
        return {path.as_posix(): (folder / path).read_bytes() for path in files if path.parts[0][0] != "."}

    return read
