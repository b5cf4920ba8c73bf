"""The strategy my-method: the best predictions for the goal, and some communities at random."""

from dataclasses import dataclass

import numpy as np
from pydantic import Field

from designer.plugin import Aim, Bools, Method, Options, Situation, hookimpl, is_among


class MyOptions(Options):
    explore: float = Field(default=0.25, ge=0, le=1)
    """The share of the plate that is chosen at random."""


@dataclass
class MyStrategy:
    options: MyOptions

    def choose(self, situation: Situation, count: int, rng: np.random.Generator) -> tuple[Bools, list[str]]:
        visited, scores = situation.candidates.search(situation.aim.expected, rng)
        best = visited[np.argsort(-scores)[: round(count * (1 - self.options.explore))]]
        drawn = situation.candidates.sample(count, rng)
        others = drawn[~is_among(drawn, best)][: count - len(best)]
        return np.concatenate([best, others]), ["predicted to be good"] * len(best) + ["exploring"] * len(others)


@hookimpl
def designer_methods() -> list[Method]:
    summary = "The best predictions, and some communities at random."
    return [Method("strategy", "my-method", summary, MyStrategy, MyOptions, needs=(Aim,), contract=1)]
