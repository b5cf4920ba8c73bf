"""The shipped example, and one fit of it."""

from pathlib import Path

import pandas as pd
import pytest

from designer import fit_series


@pytest.fixture(scope="session")
def example():
    return Path(__file__).parents[2] / "examples" / "series"


@pytest.fixture
def counts(example):
    return pd.read_csv(example / "counts.tsv", sep="\t", comment="#", index_col=0)


@pytest.fixture
def samples(example):
    return pd.read_csv(example / "samples.tsv", sep="\t", comment="#")


@pytest.fixture(scope="session")
def fit(example):
    tables = (example / "counts.tsv", example / "samples.tsv")
    return fit_series(*tables, taxonomy=example / "taxonomy.tsv", forced="fibre", outcomes="butyrate")
