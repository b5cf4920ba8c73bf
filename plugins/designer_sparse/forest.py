"""The solver ``forest``: the paper's baseline."""

from dataclasses import dataclass

import numpy as np
from sklearn.ensemble import RandomForestRegressor

from designer.plugin import Basis, EachResponse, OneResponse, Predictor
from designer_sparse import ForestOptions


@dataclass(frozen=True)
class Forest(EachResponse[Predictor]):
    """A random forest on presence, trying a third of the strains at each split. It has no use for the basis."""

    options: ForestOptions

    def fit_response(self, data: OneResponse, basis: Basis, rng: np.random.Generator) -> Predictor:
        """Fit one response."""
        forest = RandomForestRegressor(self.options.trees, max_features=1 / 3, random_state=int(rng.integers(2**32)))
        fitted: Predictor = forest.fit(data.communities, data.values, data.weights)
        return fitted
