"""Small landscapes with known terms."""

import numpy as np
import pandas as pd
import pytest

from designer.data.arrays import numbered_communities
from designer.plugin import Response, TrainingData


@pytest.fixture
def training():
    """Wrap one function's values as training data."""

    def build(communities, values, weights=None):
        strains = tuple(f"s{strain}" for strain in range(communities.shape[1]))
        weights = np.ones(len(values)) if weights is None else weights
        return TrainingData(strains, communities, (Response("y"),), values[:, None], weights[:, None], False)

    return build


@pytest.fixture
def table():
    """All communities of A to F, with `acid` = 10 + 8 a - 4 b + 6 a b in centred presence, and pure `noise`."""
    communities = numbered_communities(np.arange(1, 64), 6)
    a, b = (communities[:, :2] - 0.5).T
    rng, growth = np.random.default_rng(0), communities * np.arange(1.0, 7.0)
    frame = pd.DataFrame(np.where(communities, growth / growth.sum(axis=1, keepdims=True), np.nan), columns=[*"ABCDEF"])
    frame.insert(0, "community", ["+".join(frame.columns[:6][row]) for row in communities])
    return frame.assign(acid=10 + 8 * a - 4 * b + 6 * a * b + rng.normal(0, 0.1, 63), noise=rng.normal(size=63))
