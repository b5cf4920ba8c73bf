"""Solves one lasso exactly: SciPy's non-negative least squares on a working set, a check of the rest, and again."""

from itertools import compress

import numpy as np

from designer.plugin import Bools, Floats, Term
from designer_sparse.search import Found, Search

_TOLERANCE = 1e-7
_DAMPING = 1e-10
_RIDGE = 1e-8
_LARGEST_STEP = 3.0
_MOST_TIES = 300
_CELLS_KEPT = 1_000_000


class WorkingSet:
    """Minimises ``0.5 sum(weights (D b - values)^2) + penalty |b|_1`` (Eq. 7) for one falling penalty after another.

    Each term in the set has a fixed sign, which makes the penalty linear and the sizes ``|b|`` a non-negative
    least-squares problem. A term whose size reaches 0 leaves the set, and may come back with the other sign.

    Attributes
    ----------
    terms
        Those with a non-zero coefficient.
    fitted : (n,)
        ``D b``, which is a held-out prediction where the weight is 0.
    residual : (n,)
        ``weights (values - fitted)``.
    """

    def __init__(self, values: Floats, weights: Floats) -> None:
        self._values, self._weights = values, weights
        self.terms: list[Term] = []
        self.fitted, self.residual = np.zeros(len(values)), weights * values
        self._signs, self._sizes = np.zeros(0), np.zeros(0)
        self._columns, self._gram = np.zeros((0, len(values))), np.zeros((0, 0))
        self._penalty = float(np.abs(self.residual).sum())

    @property
    def coefficients(self) -> Floats:
        """(terms,) b."""
        return self._signs * self._sizes

    def solve(self, penalty: float, search: Search) -> None:
        """Move to the optimum over all the terms that ``search`` checks."""
        if len(self._columns) < len(self.terms):
            self._columns = search.columns(self.terms) * self._signs[:, None]
        # A long jump would let in a crowd of terms that only leave again.
        while self._penalty > _LARGEST_STEP * penalty:
            self._optimise(self._penalty / _LARGEST_STEP, search)
        self._optimise(penalty, search)
        # Cross-validation holds a set for each fold, so large columns are built again when they are next needed.
        if self._columns.size > _CELLS_KEPT:
            self._columns = self._columns[:0].copy()

    def _optimise(self, penalty: float, search: Search) -> None:
        self._penalty, previous = penalty, np.inf
        while True:
            self._refit()
            objective = 0.5 * self.residual @ (self._values - self.fitted) + penalty * self._sizes.sum()
            if objective >= previous:  # Only rounding errors are left.
                return
            previous = objective
            threshold = np.abs(self._columns @ self.residual).max(initial=penalty) * (1 + _TOLERANCE)
            tied = []
            for found in search.stages(penalty * (1 - _TOLERANCE), self.residual):
                if len(over := (found.correlations > threshold).nonzero()[0]):
                    # One of each set of identical columns is enough until the optimum is reached.
                    _, first = np.unique(found.correlations[over].astype(np.float32), return_index=True)
                    self._add(found.terms(over[first[-20 - len(self.terms) // 2 :]]), search)
                    break
                tied.append(found)
            else:
                self._share_among(tied, search)
                return

    def _share_among(self, tied: list[Found], search: Search) -> None:
        """Move to the optimum with the least ``|b|_2``.

        Few or small communities cannot tell some terms apart, and then many coefficients are optimal. They fit alike
        and predict differently, and any other choice would depend on the order of the strains.
        """
        if 0 < sum(len(found.places) for found in tied) - len(self.terms) <= _MOST_TIES:
            present = set(self.terms)
            self._add([term for found in tied for term in found.terms() if term not in present], search)
            ridge = _RIDGE * self._gram.diagonal().max() * np.eye(len(self.terms))
            self._sizes = _non_negative(self._gram + ridge, self._target(), self._sizes > 0)
            self._refit()

    def _target(self) -> Floats:
        return self._columns @ (self._weights * self._values) - self._penalty

    def _add(self, terms: list[Term], search: Search) -> None:
        columns = search.columns(terms)
        old, signs = len(self.terms), np.sign(columns @ self.residual)
        self.terms = self.terms + terms
        self._signs = np.concatenate([self._signs, signs])
        self._sizes = np.concatenate([self._sizes, np.zeros(len(terms))])
        self._columns = np.concatenate([self._columns, columns * signs[:, None]])
        gram = np.empty((len(self.terms), len(self.terms)))
        gram[:old, :old] = self._gram
        gram[old:] = (self._columns[old:] * self._weights) @ self._columns.T
        gram[:old, old:] = gram[old:, :old].T
        self._gram = gram

    def _refit(self) -> None:
        if not self.terms:
            return
        # Columns can be dependent. A faint pull towards the present sizes keeps the Cholesky factor in existence.
        damping = _DAMPING * self._gram.diagonal()
        target = self._target() + damping * self._sizes
        self._sizes = _non_negative(self._gram + np.diag(damping), target, self._sizes > 0)
        self.fitted = self._sizes @ self._columns
        self.residual = self._weights * (self._values - self.fitted)
        if not (keep := self._sizes > 0).all():
            self.terms = list(compress(self.terms, keep.tolist()))
            self._signs, self._sizes, self._columns = self._signs[keep], self._sizes[keep], self._columns[keep]
            self._gram = self._gram[keep][:, keep]


def _non_negative(gram: Floats, target: Floats, free: Bools) -> Floats:
    """Minimise ``0.5 x' gram x - target' x`` over x >= 0, given a guess at the entries that are ``free`` of the bound.

    `nnls` has no warm start, so the free entries are eliminated and it gets only the rest, which are few.
    """
    # Imported here, so that predicting from a cached fit does not wait for SciPy.
    from scipy.linalg.lapack import dpotrf, dtrtrs
    from scipy.optimize import nnls

    sizes = np.zeros(len(target))
    while True:
        order, count = (~free).argsort(kind="stable"), np.count_nonzero(free)
        factor = dpotrf(gram[order][:, order])[0]
        rotated = dtrtrs(factor, target[order], trans=1)[0]
        bound = np.zeros(0)
        if count < len(target):
            bound = nnls(factor[count:, count:], rotated[count:], maxiter=30 * len(target))[0]
            rotated[count:] = factor[count:, count:] @ bound
        solution = dtrtrs(factor, rotated)[0]
        solution[count:] = bound
        sizes[order] = solution
        if sizes.min() >= 0:
            return sizes
        free = free & (sizes > 0)
