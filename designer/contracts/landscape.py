"""Contracts for learning a landscape: bases, solvers, and the models that solvers return."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Protocol, TypeAlias, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from designer.data.arrays import Bools, Floats, Term
from designer.data.training import TrainingData

State: TypeAlias = Mapping[str, NDArray[Any]]


@runtime_checkable
class Basis(Protocol):
    """Turns communities into columns. ``strains`` names the columns of ``communities``."""

    def terms(self, strains: Sequence[str], order: int) -> Iterator[Term]:
        """Yield the terms of one order, lazily. Order 0 is the constant, ``()``."""

    def columns(self, strains: Sequence[str], communities: Bools, terms: Sequence[Term]) -> Floats:
        """Return the (communities, terms) design matrix."""


@runtime_checkable
class ProductBasis(Protocol):
    """A basis whose column for a term is the product, over the term's strains, of one of two levels.

    That gives a kernel over all terms, ``prod_j [1 + level(x_j) level(z_j)]``, and a fast transform
    that finds the terms most correlated with a residual.
    """

    @property
    def levels(self) -> tuple[float, float]:
        """The factor for a strain that is absent, and for one that is present."""


@runtime_checkable
class Model(Protocol):
    """A fitted landscape."""

    def predict(self, communities: Bools) -> Floats:
        """Return (communities, responses). The core blanks absent strains and clips abundances to their range."""


@runtime_checkable
class Solver(Protocol):
    """Fits all responses at once."""

    def fit(self, data: TrainingData, basis: Basis, rng: np.random.Generator) -> Model:
        """Learn from ``data``, tuning on nothing else."""


@runtime_checkable
class HasTerms(Protocol):
    """A model that is a sum of basis terms."""

    def coefficients(self, response: int) -> Mapping[Term, float]:
        """Return the non-zero coefficients; terms index the whole pool."""


@runtime_checkable
class HasDraws(Protocol):
    """A model with a joint posterior. The core bootstraps a solver whose model has none."""

    def draws(self, communities: Bools, count: int, seed: int) -> Floats:
        """Return (count, communities, responses) plausible landscapes, without measurement noise.

        For one ``count`` and ``seed``, draw k is the same landscape whichever communities are asked
        for, so a search can call this many times.
        """


@runtime_checkable
class HasHeldOut(Protocol):
    """A model that validated itself while fitting, which saves the core from doing so to size the bands."""

    def held_out(self) -> Floats:
        """Return (training communities, responses), each predicted without that community."""


@runtime_checkable
class HasNotes(Protocol):
    """A model with something that users must know, such as the orders that were searched."""

    def notes(self) -> Sequence[str]:
        """Return plain sentences."""


@runtime_checkable
class HasState(Protocol):
    """A model that can be cached, provided that its solver is a `Restorer`."""

    def state(self) -> State:
        """Return arrays of numbers or text; nothing is pickled."""


@runtime_checkable
class Restorer(Protocol):
    """A solver that can rebuild its models without fitting."""

    def restore(self, state: State, data: TrainingData, basis: Basis) -> Model:
        """Return the model that gave ``state`` when fitted to ``data``."""
