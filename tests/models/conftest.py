"""Small worlds with known answers."""

import numpy as np
import pytest

from designer.data.arrays import distinct
from designer.data.pool import Pool
from designer.data.training import Response
from designer.data.wells import Wells


@pytest.fixture(scope="session")
def communities_of():
    """Return distinct, non-empty random communities."""

    def draw(count, strains, seed=0, chance=0.5):
        rng = np.random.default_rng(seed)
        found = distinct(rng.random((4 * count, strains)) < chance)[0]
        return rng.permutation(found[found.any(axis=1)])[:count]

    return draw


@pytest.fixture(scope="session")
def wells_of():
    """Build wells from abundances (or None) and named functions."""

    def build(communities, abundances=None, *, fractions=True, rounds="", plates="", roles="", reads=np.nan, **named):
        count, pool = len(communities), Pool(tuple(f"s{index}" for index in range(communities.shape[1])))
        responses, columns = [Response(name) for name in named], list(named.values())
        if abundances is not None:
            responses = [Response(name, index) for index, name in enumerate(pool.strains)] + responses
            columns.insert(0, np.where(communities, abundances, np.nan))
        texts = [np.broadcast_to(text, count).astype(str).astype(object) for text in (rounds, plates, roles)]
        values = np.column_stack(columns).astype(float)
        return Wells(pool, communities, tuple(responses), values, fractions, *texts, np.broadcast_to(reads, count))

    return build


@pytest.fixture(scope="session")
def amounts_of():
    """Return amounts in a world where each strain is held back by the others; no solver has this form."""

    def grow(communities):
        strains = communities.shape[1]
        rng = np.random.default_rng(5)
        return communities * rng.lognormal(0, 0.7, strains) / (1 + communities @ rng.exponential(1, (strains,) * 2))

    return grow
