"""A made-up world whose truth is a formula, and landscapes of it."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from designer.data.measurements import Measurements
from designer.data.pool import Pool
from designer.data.scaling import Scaling, scale_wells
from designer.landscape.choice import ModelChoice
from designer.landscape.fit import Landscape, fit
from designer.landscape.replicates import combine


class World:
    """Strains share a well by fixed strengths; `acid` and `gas` have effects of strains and of pairs."""

    def __init__(self, strains, seed=0):
        rng = np.random.default_rng(seed)
        self.pool = Pool(tuple(f"s{strain}" for strain in range(strains)))
        self.strength = rng.lognormal(size=strains)
        self.effects = np.triu(rng.normal(size=(2, strains, strains)) * (np.eye(strains) + 0.25))

    def predict(self, communities):
        shares = communities * self.strength
        functions = 50 + np.einsum("ci,fij,cj->cf", communities * 1.0, self.effects, communities * 1.0)
        return np.hstack([shares / shares.sum(axis=1, keepdims=True), functions])

    def acid(self, communities):
        return self.predict(communities)[:, -2]

    def some(self, count, seed=0):
        drawn = np.unique(np.random.default_rng(seed).random((3 * count, len(self.pool))) < 0.5, axis=0)
        return np.random.default_rng(seed).permutation(drawn[drawn.any(axis=1)])[:count]

    def wells(self, communities, abundances=True):
        values = self.predict(communities)
        measured = replace(
            Measurements.unread(self.pool, communities), functions={"acid": values[:, -2], "gas": values[:, -1]}
        )
        return scale_wells(replace(measured, abundances=values[:, :-2]) if abundances else measured, Scaling())

    def fitted(self, count, abundances=False):
        return fit(self.wells(self.some(count), abundances), ModelChoice(solver="gp"))

    def known(self):
        """A landscape that predicts the truth."""
        wells = self.wells(self.some(30))
        data = combine(wells)
        model = SimpleNamespace(predict=self.predict, held_out=lambda: 1.01 * self.predict(data.communities))
        model.draws = lambda communities, count, seed: np.array([self.predict(communities)] * count)
        return Landscape(wells, data, ModelChoice(solver="gp"), 0, model)


@pytest.fixture(scope="session")
def make_world():
    return World


@pytest.fixture(scope="session")
def world():
    return World(10)


@pytest.fixture(scope="session")
def landscape(world):
    return world.fitted(60)


@pytest.fixture
def rng():
    return np.random.default_rng(0)
