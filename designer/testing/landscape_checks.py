"""Checks of bases and solvers."""

import tracemalloc
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from designer.contracts.landscape import Basis, HasDraws, HasHeldOut, HasState, HasTerms, ProductBasis, Restorer, Solver
from designer.contracts.registry import create
from designer.contracts.simulators import strain_names
from designer.data.arrays import Bools, Floats, Term
from designer.data.training import Response, TrainingData
from designer.testing.suite import (
    LARGE,
    SMALL,
    PoolSuite,
    able,
    require,
    require_shape,
    require_unbatched,
    same,
    some_communities,
)

_LAZY_BYTES = 1_000_000


def training_data(size: int) -> TrainingData:
    """Return noisy shares, and two functions that lie near 1,000 and near -5."""
    rng, communities = np.random.default_rng(0), some_communities(30, size)
    amounts = communities * np.exp(rng.normal(size=size) + communities @ rng.normal(0, size**-0.5, (size, size)))
    shares = np.where(communities, amounts / amounts.sum(axis=1, keepdims=True), np.nan)
    functions = [1000, -5] + communities[:, [0, -1]] * [50, 1] + rng.normal(0, 0.1, (len(communities), 2))
    values, strains = np.hstack([shares, functions]), strain_names(size)
    responses = (*map(Response, strains, range(size)), Response("acid"), Response("gas"))
    return TrainingData(strains, communities, responses, values, 1.0 * ~np.isnan(values), fractions=True)


def _applicable(data: TrainingData, communities: Bools, values: Floats) -> Floats:
    """Zero what a model says about absent strains, which the core never reads."""
    present = [
        np.ones(len(communities), bool) if r.strain is None else communities[:, r.strain] for r in data.responses
    ]
    return np.where(np.column_stack(present), values, 0)


class BasisSuite(PoolSuite[tuple[tuple[str, ...], Bools]]):
    """Checks of a basis."""

    contract = Basis

    def inputs(self, size: int) -> tuple[tuple[str, ...], Bools]:
        return strain_names(size), some_communities(20, size)

    def answer(self, subject: Basis, inputs: tuple[tuple[str, ...], Bools]) -> tuple[list[Term], Floats]:
        strains, communities = inputs
        terms = list(subject.terms(strains, 0))
        require(terms == [()], "terms() must yield the constant, (), as the one term of order 0.")
        for order in (1, 2, 3):
            found = list(islice(subject.terms(strains, order), 100))
            require(
                all(isinstance(term, tuple) and len(term) == order for term in found)
                and all(list(term) == sorted(set(term) & set(range(len(strains)))) for term in found)
                and len(set(found)) == len(found),
                f"terms() of order {order} must yield distinct tuples of {order} increasing strain indices.",
            )
            terms += found
        columns = subject.columns(strains, communities, terms)
        require_shape(columns, (len(communities), len(terms)), "columns()", "communities, terms")
        require(columns.dtype.kind == "f" and np.isfinite(columns).all(), "columns() must give finite floats.")
        return terms, columns

    def check_batching(self) -> None:
        """A value depends only on its own community and term."""
        strains, communities = self.inputs(SMALL)
        terms, whole = self.answer(self.subject, (strains, communities))
        rows = [self.subject.columns(strains, community[None], terms) for community in communities]
        columns = [self.subject.columns(strains, communities, [term]) for term in terms]
        require_unbatched(whole, np.vstack(rows), "A row of columns()")
        require_unbatched(whole, np.hstack(columns), "A column of columns()")

    def check_lazy_terms(self) -> None:
        """Terms are made one at a time."""
        basis, strains = self.subject, strain_names(LARGE)
        tracemalloc.start()
        try:
            next(iter(basis.terms(strains, 3)), None)
            peak = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
        require(peak < _LAZY_BYTES, "terms() builds a whole order at once. Yield the terms, as itertools does.")

    def check_product_levels(self) -> None:
        """A ProductBasis's columns are the products of its levels."""
        absent, present = able(self.subject, ProductBasis).levels
        strains, communities = self.inputs(SMALL)
        terms, columns = self.answer(self.subject, (strains, communities))
        products = [np.where(communities[:, list(term)], present, absent).prod(axis=1) for term in terms]
        require(
            np.allclose(columns, np.column_stack(products)),
            "columns() is not the product of levels, which solvers use in its place. Correct levels, or remove it.",
        )

    def check_works_with_lasso(self) -> None:
        """The solver lasso can fit with it."""
        data = training_data(SMALL)
        model = create("solver", "lasso", {"penalty": 0.01}).fit(data, self.subject, np.random.default_rng(0))
        require(np.isfinite(model.predict(data.communities)).all(), "lasso's fit is not finite. Scale the columns.")


class SolverSuite(PoolSuite[tuple[TrainingData, Bools]]):
    """Checks of a solver, with the basis walsh."""

    contract = Solver

    def inputs(self, size: int) -> tuple[TrainingData, Bools]:
        data = training_data(size)
        if size == LARGE:
            # A fit for each of 70 strains would take long and show no more.
            data = data.columns(~data.is_abundance)
        return data, some_communities(12, size, seed=1)

    def answer(self, subject: Solver, inputs: tuple[TrainingData, Bools]) -> Floats:
        data, asked = inputs
        return self._predict(subject.fit(data, create("basis", "walsh"), np.random.default_rng(0)), data, asked)

    def _predict(self, model: Any, data: TrainingData, asked: Bools) -> Floats:
        require(hasattr(model, "predict"), "fit() must return a model that has predict(communities).")
        predicted = model.predict(asked)
        require_shape(predicted, (len(asked), len(data.responses)), "predict()", "communities, responses")
        predicted = _applicable(data, asked, predicted)
        require(
            np.isfinite(predicted).all(),
            "predict() gave NaN or infinity. Values are NaN where nothing was measured: leave those out of the fit, "
            "and fall back on a constant for a response with none.",
        )
        return np.asarray(predicted)

    @cached_property
    def _fitted(self) -> tuple[Any, TrainingData, Bools]:
        data, asked = self.inputs(SMALL)
        return self.subject.fit(data, create("basis", "walsh"), np.random.default_rng(0)), data, asked

    def check_batching(self) -> None:
        """A prediction depends only on its own community."""
        model, data, asked = self._fitted
        alone = np.vstack([self._predict(model, data, community[None]) for community in asked])
        for whole, parts in zip(self._predict(model, data, asked).T, alone.T, strict=True):
            require_unbatched(whole, parts, "A prediction")

    def check_response_order(self) -> None:
        """Predictions keep the order and the units of the responses."""
        acid, gas = self._predict(*self._fitted)[:, -2:].mean(axis=0)
        require(
            abs(acid - 1025) < 500 and abs(gas + 4.5) < 4,
            f"Functions measured near 1,025 and -4.5 were predicted near {acid:.4g} and {gas:.4g}. "
            "Return a column per entry of data.responses, in that order, and undo any scaling.",
        )

    def check_missing_values(self) -> None:
        """It copes with failed readings, a constant response, and a strain that is in no community yet."""
        data, asked = self.inputs(SMALL)
        data = data.rows(~data.communities[:, 2])
        values = data.values.copy()
        values[::3, -1], values[1, :SMALL], values[:, -2] = np.nan, np.nan, 7
        self.answer(self.subject, (replace(data, values=values, weights=1.0 * ~np.isnan(values)), asked))

    def check_draws(self) -> None:
        """A HasDraws model's draw is one landscape, whichever communities are asked for."""
        model, data, asked = self._fitted
        whole = able(model, HasDraws).draws(asked, 3, 0)
        require_shape(whole, (3, len(asked), len(data.responses)), "draws()", "count, communities, responses")
        parts = np.concatenate([model.draws(asked[:5], 3, 0), model.draws(asked[5:], 3, 0)], axis=1)
        for one, other in zip(_applicable(data, asked, whole).T, _applicable(data, asked, parts).T, strict=True):
            require_unbatched(one, other, "A draw")
        require(not same(whole[0], whole[1]), "draws() gives the same landscape each time. Vary it, or remove draws().")

    def check_held_out(self) -> None:
        """A HasHeldOut model has a prediction for every measured value."""
        model, data, _ = self._fitted
        held_out = able(model, HasHeldOut).held_out()
        require_shape(held_out, data.values.shape, "held_out()", "training communities, responses")
        require(np.isfinite(held_out[data.weights > 0]).all(), "held_out() must predict every measured value.")

    def check_coefficients(self) -> None:
        """A HasTerms model is the sum of its terms."""
        model, data, asked = self._fitted
        for index, predicted in enumerate(self._predict(able(model, HasTerms), data, asked).T):
            terms = model.coefficients(index)
            summed = create("basis", "walsh").columns(data.strains, asked, list(terms)) @ list(terms.values())
            require(
                np.allclose(_applicable(data, asked, summed[:, None])[:, index], predicted, rtol=1e-4, atol=1e-6),
                "coefficients() do not add up to predict(). Include the constant, and index terms by the whole pool.",
            )

    def check_restoring(self) -> None:
        """A HasState model comes back from its state unchanged."""
        model, data, asked = self._fitted
        state = {name: np.asarray(value) for name, value in able(model, HasState).state().items()}
        require(not any(value.dtype.hasobject for value in state.values()), "state() may hold only numbers and text.")
        restored = able(self.subject, Restorer).restore(state, data, create("basis", "walsh"))
        require(
            np.allclose(self._predict(restored, data, asked), self._predict(model, data, asked)),
            "The restored model predicts otherwise. Put all that predict() needs in state().",
        )
