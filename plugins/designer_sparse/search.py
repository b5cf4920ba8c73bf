"""The lasso's optimality check: finds the terms most correlated with a residual, without building every column."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from math import comb, prod
from typing import NamedTuple

import numpy as np

from designer.plugin import Basis, Bools, Floats, Ints, ProductBasis, Term, numbered_term, product_transform

QUICK, THOROUGH = 5e6, 3e8
"""Multiplications for one check. The transform over all terms fits the first to 16 strains, the second to 22."""

_TRANSFORM_COST = 70
_LEAST_EFFORT_A_ROW = 10_000
_LISTED_CELLS = 50_000
_MOST_CELLS = 20_000_000


class Found(NamedTuple):
    """Terms by their ``places`` in one stage of a search, with ``|column . residual|`` for each."""

    places: Ints
    correlations: Floats
    term_at: Callable[[int], Term]

    def terms(self, which: Ints | slice = slice(None)) -> list[Term]:
        """Spell out some of the terms."""
        return list(map(self.term_at, self.places[which].tolist()))


def _reaching(floor: float, correlations: Floats, term_at: Callable[[int], Term]) -> Found:
    places = ((correlations >= floor) | (correlations <= -floor)).nonzero()[0]
    return Found(places, np.abs(correlations[places]), term_at)


class Search:
    """Checks a basis's terms on fixed communities, cheapest first, as far as ``effort`` multiplications allow.

    Low orders are held as columns, and that is all for a plain basis. The higher orders of a `ProductBasis` are
    reached by the fast transform in a small pool, and as products of two lower orders in a large one.

    Attributes
    ----------
    order
        The highest order that is checked.
    """

    def __init__(
        self, basis: Basis, strains: Sequence[str], communities: Bools, effort: float, max_order: int | None = None
    ) -> None:
        self._basis, self._strains, self._communities = basis, strains, communities
        self._levels = basis.levels if isinstance(basis, ProductBasis) else None
        self._halves: dict[int, tuple[Floats, Ints]] = {}
        size, rows = len(strains), len(communities)
        self._wanted = min(max_order or size, size)
        cells = _LISTED_CELLS if self._levels else min(effort / 5, _MOST_CELLS)
        self._terms, self._listed = self._list(int(cells) // rows)
        self._columns = self.columns(self._terms)
        self.order = self._listed
        self._numbers = None
        if self._levels and 2**size * _TRANSFORM_COST <= min(effort, prod(self._shape(self._wanted))):
            self._numbers, self.order = communities @ (1 << np.arange(size)), self._wanted
        while self._levels and self.order < self._wanted and self._affordable(self.order + 1, effort):
            self.order += 1

    def columns(self, terms: Sequence[Term]) -> Floats:
        """Return (terms, communities)."""
        return np.asarray(self._basis.columns(self._strains, self._communities, terms), dtype=float).T

    def stages(self, floor: float, residual: Floats) -> Iterator[Found]:
        """Yield the terms with ``|column . residual| >= floor``, each once, in stages of rising order and cost."""
        yield _reaching(floor, self._columns @ residual, self._terms.__getitem__)
        for order in range(self._listed + 1, self.order + 1):
            if self._ruled_out(order, floor, residual):
                return
            if self._levels and self._numbers is not None:
                spread = np.bincount(self._numbers, residual, 2 ** len(self._strains)).astype(float, copy=False)
                every = _reaching(floor, product_transform(spread, ((1, 1), self._levels)), numbered_term)
                orders = np.bitwise_count(every.places)
                new = (orders >= order) & (orders <= self.order)
                yield Found(every.places[new], every.correlations[new], numbered_term)
                return
            yield _reaching(floor, *self._by_halves(order, residual))

    def is_complete(self, threshold: float, residual: Floats) -> bool:
        """Say whether the orders that are not checked are proven to stay within ``threshold``."""
        return self.order == self._wanted or self._ruled_out(self.order + 1, threshold, residual)

    def _ruled_out(self, order: int, threshold: float, residual: Floats) -> bool:
        """Bound this order and all above it: no entry of an order-k column is larger than max|level|^k."""
        reach = max(map(abs, self._levels)) if self._levels else np.inf
        return bool(reach <= 1 and reach**order * np.abs(residual).sum() <= threshold)

    def _list(self, most: int) -> tuple[list[Term], int]:
        """Return the terms of as many whole orders as fit in ``most``, and the last of those orders."""
        # Single strains are always held. So are the pairs of a plain basis, memory allowing: nothing else finds them.
        room = {0: _MOST_CELLS, 1: _MOST_CELLS, 2: 0 if self._levels else _MOST_CELLS // len(self._communities)}
        terms: list[Term] = []
        for order in range(self._wanted + 1):
            free = max(most, room.get(order, 0)) - len(terms)
            batch = list(islice(self._basis.terms(self._strains, order), max(free, 0) + 1))
            if len(batch) > max(free, 0):
                return terms, order - 1
            terms += batch
        return terms, self._wanted

    def _shape(self, order: int) -> tuple[int, int, int]:
        """Return the sides of the matrix product that checks one order by halves."""
        size = len(self._strains)
        return comb(size, order // 2), len(self._communities), comb(size, order - order // 2)

    def _affordable(self, order: int, effort: float) -> bool:
        first, rows, second = self._shape(order)
        quick = first * second <= max(effort / rows, _LEAST_EFFORT_A_ROW)
        return order <= 2 or (quick and max(first, rows) * second <= _MOST_CELLS / 4)

    def _by_halves(self, order: int, residual: Floats) -> tuple[Floats, Callable[[int], Term]]:
        (first, heads), (second, tails) = self._half(order // 2), self._half(order - order // 2)
        correlations = (first * residual) @ second.T
        correlations *= heads[:, -1:] < tails[:, 0]

        def term_at(place: int) -> Term:
            return (*heads[place // len(tails)].tolist(), *tails[place % len(tails)].tolist())

        return correlations.ravel(), term_at

    def _half(self, order: int) -> tuple[Floats, Ints]:
        if order not in self._halves:
            terms = list(self._basis.terms(self._strains, order))
            self._halves[order] = self.columns(terms), np.array(terms)
        return self._halves[order]
