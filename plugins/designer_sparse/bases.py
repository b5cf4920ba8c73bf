"""The paper's three bases. In each, a term's column is a product over its strains of one of two levels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import ClassVar

from designer.plugin import Bools, Floats, Options, Term, product_columns


@dataclass(frozen=True)
class _Products:
    options: Options
    levels: ClassVar[tuple[float, float]]

    def terms(self, strains: Sequence[str], order: int) -> Iterator[Term]:
        """Yield every set of ``order`` strains."""
        return combinations(range(len(strains)), order)

    def columns(self, strains: Sequence[str], communities: Bools, terms: Sequence[Term]) -> Floats:
        """Return the (communities, terms) design matrix."""
        return product_columns(self.levels, communities, terms)


class Walsh(_Products):
    """The columns of (VH)^-1, Eq. 5 and 6: products of x - 1/2, whose size 2^-k is the prior against high orders."""

    levels = (-0.5, 0.5)


class UnweightedWalsh(_Products):
    """The columns of H, Eq. 5, signed so that presence is positive: products of 2x - 1."""

    levels = (-1.0, 1.0)


class Taylor(_Products):
    """The columns of G^-1, Eq. 9: products of x."""

    levels = (0.0, 1.0)
