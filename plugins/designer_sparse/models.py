"""Fitted sums of terms, and what the solvers that find them have in common."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from designer.plugin import (
    Basis,
    Bools,
    EachResponse,
    Floats,
    OneResponse,
    ResponseModels,
    State,
    Term,
    TrainingData,
    listed,
    other_strains,
)
from designer_sparse import LassoOptions
from designer_sparse.search import QUICK, Search
from designer_sparse.tuning import tune


@dataclass(frozen=True)
class TermSum:
    """One response as a sum of terms, which index ``strains``. ``caveat`` says how it may miss the optimum."""

    basis: Basis
    strains: Sequence[str]
    terms: Sequence[Term]
    coefficients: Floats
    caveat: str = ""
    held_out: Floats | None = None

    def predict(self, communities: Bools) -> Floats:
        """Return a value for each community."""
        if not self.terms:
            return np.zeros(len(communities))
        return self.basis.columns(self.strains, communities, self.terms) @ self.coefficients


class SparseModel(ResponseModels[TermSum]):
    """A sum of terms for each response."""

    def coefficients(self, response: int) -> dict[Term, float]:
        """Return the non-zero coefficients, with terms that index the whole pool."""
        part, others = self.parts[response], other_strains(self.data, self.data.responses[response])
        if part is None:
            return {(): self.guess(response)}
        terms = [tuple(others[strain] for strain in term) for term in part.terms]
        return dict(zip(terms, part.coefficients.tolist(), strict=True))

    def notes(self) -> list[str]:
        """Say which responses are not proven to be at the optimum."""
        names = defaultdict(list)
        for response, part in zip(self.data.responses, self.parts, strict=True):
            if part and part.caveat:
                names[part.caveat].append(response.name)
        return [f"For {listed(group)}, {caveat}." for caveat, group in names.items()]

    def state(self) -> State:
        """Return each fit's arrays, under names that end with the response's place."""
        state = {}
        for index, part in enumerate(self.parts):
            if part:
                state[f"orders{index}"] = np.array([len(term) for term in part.terms], dtype=int)
                state[f"members{index}"] = np.array([strain for term in part.terms for strain in term], dtype=int)
                state[f"coefficients{index}"] = part.coefficients
                state[f"caveat{index}"] = np.array(part.caveat)
                if part.held_out is not None:
                    state[f"held_out{index}"] = part.held_out
        return state


class TunedModel(SparseModel):
    """A sparse model whose penalties were chosen by cross-validation."""

    def held_out(self) -> Floats:
        """Return (training communities, responses), each predicted without that community."""
        predicted = self.predict(self.data.communities)
        for index, part in enumerate(self.parts):
            if part:
                predicted[~np.isnan(self.data.values[:, index]), index] = part.held_out
        return predicted


@dataclass(frozen=True)
class SparseSolver(EachResponse[TermSum]):
    """Minimises Eq. 7 for each response, at the penalty that is given or else tuned."""

    options: LassoOptions

    @abstractmethod
    def solve(self, data: OneResponse, basis: Basis, penalty: float) -> TermSum:
        """Fit at one penalty."""

    def fit_response(self, data: OneResponse, basis: Basis, rng: np.random.Generator) -> TermSum:
        """Fit one response."""
        if self.options.penalty is not None:
            return self.solve(data, basis, self.options.penalty)
        penalty, held_out = tune(
            data, Search(basis, data.strains, data.communities, QUICK, self.options.max_order), rng
        )
        return replace(self.solve(data, basis, penalty), held_out=held_out)

    def fit(self, data: TrainingData, basis: Basis, rng: np.random.Generator) -> SparseModel:
        """Fit every response."""
        return self._model(data, self.fit_parts(data, basis, rng))

    def restore(self, state: State, data: TrainingData, basis: Basis) -> SparseModel:
        """Rebuild the model that gave ``state``."""
        parts: list[TermSum | None] = [None] * len(data.responses)
        for index, response in enumerate(data.responses):
            if f"orders{index}" in state:
                members = iter(state[f"members{index}"].tolist())
                parts[index] = TermSum(
                    basis,
                    [data.strains[strain] for strain in other_strains(data, response)],
                    [tuple(islice(members, order)) for order in state[f"orders{index}"]],
                    state[f"coefficients{index}"],
                    str(state[f"caveat{index}"]),
                    state.get(f"held_out{index}"),
                )
        return self._model(data, parts)

    def _model(self, data: TrainingData, parts: Sequence[TermSum | None]) -> SparseModel:
        return (TunedModel if self.options.penalty is None else SparseModel)(data, parts)
