"""Sums over products of strains: a few columns directly, or all 2^S at once by a fast transform."""

from collections.abc import Sequence
from functools import lru_cache, reduce
from itertools import zip_longest
from typing import TypeAlias

import numpy as np

from designer.data.arrays import Bools, Floats, Term

Factor: TypeAlias = tuple[tuple[float, float], tuple[float, float]]
_STRAINS_A_PASS = 4


def product_columns(levels: tuple[float, float], communities: Bools, terms: Sequence[Term]) -> Floats:
    """Return (communities, terms): the product over each term's strains of the level for absent or present."""
    factors = np.ones((communities.shape[1] + 1, len(communities)))
    factors[:-1] = np.where(communities.T, levels[1], levels[0])
    columns = np.ones((len(terms), len(communities)))
    for strains in zip_longest(*terms, fillvalue=-1):
        columns *= factors[list(strains)]
    return columns.T


def product_transform(values: Floats, factor: Factor) -> Floats:
    """Multiply 2^S values by the S-fold Kronecker power of a 2 x 2 matrix, in O(S 2^S).

    Strain i is bit i of the index. ``((1, 1), (1, -1))`` gives the Walsh-Hadamard transform.
    """
    strains = len(values).bit_length() - 1
    for done in range(0, strains, _STRAINS_A_PASS):
        block = _power(factor, min(_STRAINS_A_PASS, strains - done))
        # Each pass transforms the highest bits and makes them the lowest, so the last restores their order.
        values = (values.reshape(len(block), -1).T @ block).ravel()
    return values


@lru_cache(maxsize=64)
def _power(factor: Factor, strains: int) -> Floats:
    return np.ascontiguousarray(reduce(np.kron, [np.array(factor, dtype=float).T] * strains))


def numbered_term(number: int) -> Term:
    """Return the term with strain i at bit i."""
    return tuple(strain for strain in range(number.bit_length()) if number >> strain & 1)
