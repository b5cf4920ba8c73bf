"""The solver ``sporco-bpdn``: the paper's own route, ADMM on the whole dictionary."""

from dataclasses import dataclass
from itertools import chain, compress, islice

import numpy as np

from designer.plugin import Basis, InputError, OneResponse
from designer_sparse import BpdnOptions
from designer_sparse.models import SparseSolver, TermSum

AUTHORS_SETTINGS = {"MaxMainIter": 500, "RelStopTol": 1e-8, "AutoRho": {"RsdlTarget": 1.0}}
_MOST_CELLS = 40_000_000
_CLOSE_ENOUGH = 0.05


@dataclass(frozen=True)
class Bpdn(SparseSolver):
    """Basis pursuit denoising through SPORCO, at the authors' settings."""

    options: BpdnOptions

    def solve(self, data: OneResponse, basis: Basis, penalty: float) -> TermSum:
        """Fit at one penalty."""
        orders, most = range((self.options.max_order or len(data.strains)) + 1), _MOST_CELLS // len(data.values)
        terms = list(islice(chain.from_iterable(basis.terms(data.strains, order) for order in orders), most + 1))
        if len(terms) > most:
            raise InputError(
                f"The solver 'sporco-bpdn' builds every term, and has room for {most:,} of them, too few for this "
                "pool. Use --solver lasso, which has the same optimum, or limit the terms with --option max_order=2."
            )
        from sporco.admm.bpdn import BPDN

        root = np.sqrt(data.weights)[:, None]
        design, values = basis.columns(data.strains, data.communities, terms) * root, data.values[:, None] * root
        settings = AUTHORS_SETTINGS | {"MaxMainIter": self.options.iterations}
        found = BPDN(design, values, penalty, BPDN.Options(settings)).solve()
        # At the optimum no column's correlation with the residual is over the penalty.
        converged = np.abs(design.T @ (values - design @ found)).max() <= penalty * (1 + _CLOSE_ENOUGH)
        caveat = "" if converged else "ADMM stopped short of the optimum; raise --option iterations, or use lasso"
        used = found[:, 0] != 0
        return TermSum(basis, data.strains, list(compress(terms, used)), found[used, 0], caveat)
