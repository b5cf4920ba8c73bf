"""The default model: replicator dynamics, Gaussian processes and the lasso, blended by validation."""

from pydantic import Field

from designer.plugin import Method, Options, ProductBasis, hookimpl


class ReplicatorOptions(Options):
    """Options of the solvers ``replicator`` and ``ensemble``."""

    members: int = Field(default=16, ge=4, le=256, multiple_of=4)
    """The number of replicator fits that are averaged. Time grows in proportion; accuracy, slowly."""


@hookimpl
def designer_methods() -> list[Method]:
    """Announce three solvers."""
    return [
        Method(
            "solver",
            "ensemble",
            "The default: replicator, gp and lasso, blended by how well each predicts held-out communities.",
            f"{__name__}.ensemble:Ensemble",
            ReplicatorOptions,
        ),
        Method(
            "solver",
            "replicator",
            "All strains jointly, as competition for one well; functions follow from the composition.",
            f"{__name__}.replicator:Replicator",
            ReplicatorOptions,
        ),
        Method(
            "solver",
            "gp",
            "A Gaussian process for each response, with a learned weight per strain.",
            f"{__name__}.gp:Gp",
            needs=(ProductBasis,),
        ),
    ]
