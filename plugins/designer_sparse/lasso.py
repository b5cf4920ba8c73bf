"""The solver ``lasso``."""

from designer.plugin import Basis, OneResponse
from designer_sparse.models import SparseSolver, TermSum
from designer_sparse.search import QUICK, THOROUGH, Search
from designer_sparse.working_set import WorkingSet


class Lasso(SparseSolver):
    """Finds the optimum over all terms, or says which orders it searched."""

    def solve(self, data: OneResponse, basis: Basis, penalty: float) -> TermSum:
        """Fit at one penalty, keeping the costly check for a fit that is nearly final."""
        fit, caveat = WorkingSet(data.values, data.weights), ""
        for effort in (QUICK, THOROUGH):
            search = Search(basis, data.strains, data.communities, effort, self.options.max_order)
            fit.solve(penalty, search)
            if search.is_complete(penalty, fit.residual):
                break
        else:
            caveat = f"the lasso searched terms up to order {search.order}; higher orders are too many to check"
        return TermSum(basis, data.strains, fit.terms, fit.coefficients, caveat)
