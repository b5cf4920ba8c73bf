"""Which solver and basis to fit with."""

from typing import Any

from pydantic import Field

from designer.contracts.landscape import Basis, Solver
from designer.contracts.registry import registry
from designer.data.settings import Settings
from designer.errors import InputError


class ModelChoice(Settings):
    """A solver, a basis, and their options."""

    solver: str = "ensemble"
    """The name of a solver; `designer plugins list` shows them."""
    basis: str = "walsh"
    """The name of a basis."""
    options: dict[str, Any] = Field(default_factory=dict)
    """Options of the solver, or of the basis when it has one of that name."""

    def overridden(self, solver: str | None, basis: str | None, options: dict[str, Any] | None) -> "ModelChoice":
        """Return this choice with one command's own; options do not carry over to another solver or basis."""
        same = solver in (None, self.solver) and basis in (None, self.basis)
        merged = (self.options if same else {}) | (options or {})
        return ModelChoice(solver=solver or self.solver, basis=basis or self.basis, options=merged)

    def create(self) -> tuple[Solver, Basis]:
        """Build both parts, refusing an impossible pairing before any fitting."""
        solver_options, basis_options = self._split_options()
        solver = registry().find("solver", self.solver).method
        basis = registry().find("basis", self.basis).method.create(basis_options)
        if lacking := [ability.__name__ for ability in solver.needs if not isinstance(basis, ability)]:
            raise InputError(
                f"The solver '{self.solver}' cannot use the basis '{self.basis}', which is not a {lacking[0]}. "
                "Choose another basis, or the solver 'lasso', which takes any."
            )
        return solver.create(solver_options), basis

    def resolved(self) -> dict[str, Any]:
        """Describe both parts with every default filled in, and their versions, for manifests and cache keys."""
        entries = (registry().find("solver", self.solver), registry().find("basis", self.basis))
        return {
            entry.method.kind: entry.describe(options)
            for entry, options in zip(entries, self._split_options(), strict=True)
        }

    def _split_options(self) -> tuple[dict[str, Any], dict[str, Any]]:
        of_basis = registry().find("basis", self.basis).method.options.model_fields
        return (
            {key: value for key, value in self.options.items() if key not in of_basis},
            {key: value for key, value in self.options.items() if key in of_basis},
        )
