"""The basis my-method: a term's column says whether all of its strains are present, scaled down by its order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from designer.plugin import Bools, Floats, Method, Options, Term, hookimpl


class MyOptions(Options):
    decay: float = 0.5
    """The size of a column over that of one order lower; a smaller column costs lasso more to use."""


@dataclass
class MyBasis:
    options: MyOptions

    def terms(self, strains: Sequence[str], order: int) -> Iterator[Term]:
        return combinations(range(len(strains)), order)

    def columns(self, strains: Sequence[str], communities: Bools, terms: Sequence[Term]) -> Floats:
        columns = np.empty((len(communities), len(terms)))
        for place, term in enumerate(terms):
            columns[:, place] = communities[:, list(term)].all(axis=1) * self.options.decay ** len(term)
        return columns


@hookimpl
def designer_methods() -> list[Method]:
    return [Method("basis", "my-method", "Joint presence, shrinking with order.", MyBasis, MyOptions, contract=1)]
