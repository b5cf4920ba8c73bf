"""The solver my-method: a ridge regression of each response on which strains are present."""

from dataclasses import dataclass

import numpy as np

from designer.plugin import Basis, EachResponse, Method, OneResponse, Options, Predictor, hookimpl


class MyOptions(Options):
    penalty: float = 1.0
    """How strongly effects are shrunk towards zero."""


@dataclass
class MySolver(EachResponse[Predictor]):
    options: MyOptions

    def fit_response(self, data: OneResponse, basis: Basis, rng: np.random.Generator) -> Predictor:
        from sklearn.linear_model import Ridge  # Imported late, so that other commands start quickly.

        model: Predictor = Ridge(self.options.penalty).fit(data.communities, data.values, data.weights)
        return model


@hookimpl
def designer_methods() -> list[Method]:
    return [Method("solver", "my-method", "Ridge regression on presence.", MySolver, MyOptions, contract=1)]
