"""Lifts a solver of one response to the `Solver` contract, which fits them all."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

import numpy as np

from designer.contracts.landscape import Basis, Model
from designer.data.arrays import Bools, Floats
from designer.data.training import Response, TrainingData
from designer.parallel import parallel_map

_BATCH = 4096


@dataclass(frozen=True)
class OneResponse:
    """The n communities in which one response was measured, n being at least 1.

    A strain's abundance exists only where it was inoculated, so its own column is left out.

    Attributes
    ----------
    strains
        The names of the columns of ``communities``.
    communities : (n, strains) bool
    values : (n,)
        Never NaN.
    weights : (n,)
        Relative precision, with a mean of 1.
    limits
        The range to which predictions will be clipped.
    """

    strains: tuple[str, ...]
    communities: Bools
    values: Floats
    weights: Floats
    limits: tuple[float, float]


class Predictor(Protocol):
    """The fit of one response; a scikit-learn regressor is one."""

    def predict(self, communities: Bools, /) -> Floats:
        """Return a value for each community, whose columns are `OneResponse.strains`."""


_Part = TypeVar("_Part", bound=Predictor)


def other_strains(data: TrainingData, response: Response) -> list[int]:
    """Return the places in the pool of the strains that a response is fitted on."""
    return [strain for strain in range(len(data.strains)) if strain != response.strain]


def _one_response(data: TrainingData, index: int) -> OneResponse | None:
    response, measured = data.responses[index], ~np.isnan(data.values[:, index])
    others, weights = other_strains(data, response), data.weights[measured, index]
    if not others or not measured.any():
        return None
    limits = (-np.inf, np.inf) if response.strain is None else (0.0, 1.0 if data.fractions else np.inf)
    names = tuple(data.strains[strain] for strain in others)
    communities = data.communities[measured][:, others]
    return OneResponse(names, communities, data.values[measured, index], weights / weights.mean(), limits)


@dataclass(frozen=True)
class ResponseModels(Generic[_Part]):
    """A model made of a fit per response, with None where there was nothing to fit."""

    data: TrainingData
    parts: Sequence[_Part | None]

    def predict(self, communities: Bools) -> Floats:
        """Return (communities, responses), 0 for a strain that is absent."""
        predicted = np.zeros((len(communities), len(self.parts)))
        for index, (response, part) in enumerate(zip(self.data.responses, self.parts, strict=True)):
            applies = np.ones(len(communities), bool) if response.strain is None else communities[:, response.strain]
            rows, others = np.flatnonzero(applies), other_strains(self.data, response)
            if part is None:
                predicted[rows, index] = self.guess(index)
                continue
            for start in range(0, len(rows), _BATCH):
                batch = rows[start : start + _BATCH]
                predicted[batch, index] = part.predict(communities[batch][:, others])
        return predicted

    def guess(self, response: int) -> float:
        """Return the value of a response without a fit: the mean abundance for a strain, and 0 for a function."""
        known = self.data.values[:, self.data.is_abundance & self.data.is_abundance[response]]
        return 0.0 if np.isnan(known).all() else float(np.nanmean(known))


class EachResponse(ABC, Generic[_Part]):
    """A solver that fits each response alone. Subclass it and write `fit_response`."""

    @abstractmethod
    def fit_response(self, data: OneResponse, basis: Basis, rng: np.random.Generator) -> _Part:
        """Learn one response, and return anything with a ``predict(communities)``."""

    def fit(self, data: TrainingData, basis: Basis, rng: np.random.Generator) -> Model:
        """Fit every response."""
        return ResponseModels(data, self.fit_parts(data, basis, rng))

    def fit_parts(self, data: TrainingData, basis: Basis, rng: np.random.Generator) -> list[_Part | None]:
        """Return each response's fit, for a solver that builds a model with more abilities from them."""
        seed = int(rng.integers(2**63))

        def fit_one(index: int) -> _Part | None:
            one = _one_response(data, index)
            # One seed for all, so that a response's fit does not depend on which others are in the table.
            return None if one is None else self.fit_response(one, basis, np.random.default_rng(seed))

        return list(parallel_map(fit_one, range(len(data.responses)), "Fitting responses", threads=True))
