"""Compressive sensing of landscapes (Arya, George and O'Dwyer 2023), with the paper's baselines."""

from pydantic import Field

from designer.plugin import Method, Options, hookimpl

_PAPER = (
    "Arya, George and O'Dwyer (2023). Sparsity of higher-order landscape interactions enables learning and "
    "prediction for microbiomes. PNAS."
)


class LassoOptions(Options):
    """Options of the solver ``lasso``."""

    penalty: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    """The paper's lambda. Default: chosen for each response by cross-validation."""
    max_order: int | None = Field(default=None, ge=1)
    """The most strains in a term. Default: no limit."""


class BpdnOptions(LassoOptions):
    """Options of the solver ``sporco-bpdn``."""

    iterations: int = Field(default=500, ge=1)
    """The most ADMM iterations; the default is the authors'."""


class ForestOptions(Options):
    """Options of the solver ``forest``."""

    trees: int = Field(default=100, ge=1, le=10_000)
    """The number of trees for each response."""


@hookimpl
def designer_methods() -> list[Method]:
    """Announce three bases and three solvers."""
    bases = [
        ("walsh", "Weighted Walsh-Hadamard terms, which favour low orders.", "Walsh"),
        ("walsh-unweighted", "Walsh-Hadamard terms with all orders alike.", "UnweightedWalsh"),
        ("taylor", "Products of presence: effects measured from the empty community.", "Taylor"),
    ]
    solvers: list[tuple[str, str, str, type[Options]]] = [
        ("lasso", "The paper's sparse fit, solved exactly without building every term.", "lasso:Lasso", LassoOptions),
        ("sporco-bpdn", "The paper's sparse fit by its own route, SPORCO's ADMM. Slow.", "bpdn:Bpdn", BpdnOptions),
        ("forest", "A random forest for each response, the paper's baseline.", "forest:Forest", ForestOptions),
    ]
    return [
        *(Method("basis", name, text, f"{__name__}.bases:{load}", citation=_PAPER) for name, text, load in bases),
        *(Method("solver", name, text, f"{__name__}.{load}", options, _PAPER) for name, text, load, options in solvers),
    ]
