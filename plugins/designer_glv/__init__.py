"""The generalised Lotka-Volterra model, as a simulator."""

from pydantic import Field

from designer.plugin import Method, PoolOptions, hookimpl


class GlvOptions(PoolOptions):
    """Interactions are measured against a strain's limitation of itself."""

    competition: float = Field(default=0.5, ge=-10, le=10)
    """The mean harm that one strain does to another."""
    spread: float = Field(default=0.35, ge=0, le=10)
    """The standard deviation of that harm; where it is negative, the strain helps."""
    connectance: float = Field(default=0.7, ge=0, le=1)
    """The share of ordered pairs that interact."""
    higher_order: float = Field(default=0, ge=0, le=100)
    """The mean harm that a pair of strains does to a third; 0 leaves such terms out."""
    triples: int = Field(default=10, ge=1, le=100)
    """How many pairs harm each strain in that way."""
    duration: float = Field(default=50, gt=0, le=1e4)
    """The time after which wells are read; growth rates are about 1."""


@hookimpl
def designer_methods() -> list[Method]:
    """Announce the simulator."""
    summary = "Generalised Lotka-Volterra dynamics, with optional higher-order terms, read after a fixed time."
    return [Method("simulator", "glv", summary, load="designer_glv.simulator:Glv", options=GlvOptions)]
