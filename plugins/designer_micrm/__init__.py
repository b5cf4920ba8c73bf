"""The microbial consumer-resource model, as a simulator."""

from typing import Literal

from pydantic import Field

from designer.plugin import Method, Names, PoolOptions, hookimpl


class MicrmOptions(PoolOptions):
    """The defaults are the regime of Arya, George and O'Dwyer (2023)."""

    resources: int = Field(default=20, ge=2, le=500)
    """How many resources to draw, called r0, r1 and so on."""
    supplied: int = Field(default=5, ge=0)
    """The number of the one resource that the medium supplies."""
    supply: float = Field(default=100, gt=0, le=1e9)
    """The supplied resource's concentration in fresh medium."""
    uptake_mean: float = Field(default=15, gt=0)
    """The mean of a strain's summed uptake rates; also how many resources it consumes, on average."""
    uptake_sd: float = Field(default=2.3, gt=0, le=1e3)
    """The standard deviation of a strain's summed uptake rates."""
    sparsity: float = Field(default=0.3, gt=0, le=1)
    """Near 0, a resource leaks into all others evenly; near 1, into a few."""
    leakage: float = Field(default=0.6, ge=0, lt=1)
    """The share of consumed energy that is released as by-products."""
    maintenance: float = Field(default=1, gt=0)
    """The energy that a strain needs to hold its abundance."""
    g: float = Field(default=1, gt=0)
    """Growth per unit of spare energy."""
    w: float = Field(default=1, gt=0)
    """Energy per unit of a resource."""
    tau: float = Field(default=1, gt=0)
    """The time in which the medium is exchanged."""
    report: Names = ("biomass",)
    """The functions to give: biomass, resources such as r3, or all."""
    duration: float | None = Field(default=None, gt=0)
    """Read the wells after this time. Default: at the steady state."""
    method: Literal["auto", "integrate"] = "auto"
    """auto solves for steady states unless the pool shows signs of having several; integrate always follows time."""


@hookimpl
def designer_methods() -> list[Method]:
    """Announce the simulator."""
    return [
        Method(
            "simulator",
            "micrm",
            "Strains that compete for resources and feed on each other's by-products, at exact steady states.",
            load="designer_micrm.simulator:Micrm",
            options=MicrmOptions,
            citation="Arya, George and O'Dwyer (2023), PNAS",
        )
    ]
