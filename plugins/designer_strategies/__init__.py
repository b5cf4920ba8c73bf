"""Strategies that choose the communities of a plate."""

from pydantic import Field

from designer.plugin import Aim, Fit, Method, Options, hookimpl


class BoundOptions(Options):
    """Options of `confidence-bound`."""

    optimism: float = Field(default=1.0, ge=0, le=3)
    """How far above the median draw the bound is, in standard deviations: 0 only exploits, and more explores."""


@hookimpl
def designer_methods() -> list[Method]:
    """Announce the strategies."""
    return [
        Method(
            "strategy",
            "balanced",
            "Each strain and pair about equally often, over a spread of richness; needs no data.",
            "designer_strategies.blind:Balanced",
        ),
        Method(
            "strategy", "random", "Untried communities at random: the baseline.", "designer_strategies.blind:Random"
        ),
        Method(
            "strategy",
            "information",
            "The batch that teaches the model most; the default for learning a landscape.",
            "designer_strategies.information:Information",
            needs=(Fit,),
        ),
        Method(
            "strategy",
            "confidence-bound",
            "The best communities under an optimistic reading of the model; the default for any other goal.",
            "designer_strategies.optimise:ConfidenceBound",
            BoundOptions,
            needs=(Aim,),
        ),
        Method(
            "strategy",
            "thompson",
            "The best community in each of many plausible landscapes.",
            "designer_strategies.optimise:Thompson",
            needs=(Aim,),
        ),
    ]
