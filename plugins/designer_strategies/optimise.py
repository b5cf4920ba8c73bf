"""Choosing communities in order to find the best."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from designer.plugin import Bools, Floats, Options, Situation
from designer_strategies import BoundOptions
from designer_strategies.batch import Doubt

_DRAWS = 48
_SHORTLIST = 1000
_TRUE_NOISE = 0.1
"""Most of a held-out error is the model's own doubt, which a well does settle. Taking it all for noise would spend
the plate on near copies of one community."""


@dataclass(frozen=True)
class ConfidenceBound:
    """An upper confidence bound, which narrows around pending wells and after each pick.

    The bound is a quantile of the draws. A mean plus standard deviations would promise less than no pathogen,
    or more than all of the well, wherever the draws are lopsided.
    """

    options: BoundOptions

    def choose(self, situation: Situation, count: int, rng: np.random.Generator) -> tuple[Bools, list[str]]:
        """Pick the highest bound, one after another."""
        aim = situation.aim
        found, bounds = situation.candidates.search(lambda batch: self._bound(aim.draws(batch, _DRAWS)), rng)
        shortlist = found[np.argsort(-bounds)[: max(_SHORTLIST, 2 * count)]]
        communities = np.concatenate([shortlist, situation.pending])
        # A pending community that lacks a strain of the goal has no score, and tells nothing.
        draws = np.nan_to_num(aim.draws(communities, _DRAWS))
        doubt, middle = Doubt(communities, draws[..., None]), np.median(draws, axis=0)
        hope = (self._bound(draws) - middle) / np.sqrt(np.maximum(doubt.variance, 1e-30))
        picks = doubt.pick(
            count, len(shortlist), _TRUE_NOISE * aim.noise**2, lambda variance, _: middle + hope * np.sqrt(variance)
        )
        sure = np.argsort(-middle[: len(shortlist)])[:count]
        reasons = [
            "predicted to be among the best" if pick in sure else "uncertain, and could be among the best"
            for pick in picks
        ]
        return shortlist[picks], reasons

    def rate(self, situation: Situation, communities: Bools, plates: Bools) -> Floats:
        """Return the mean bound of each plate's wells."""
        return np.asarray(plates @ self._bound(situation.aim.draws(communities, _DRAWS)) / plates.sum(axis=1))

    def _bound(self, draws: Floats) -> Floats:
        return np.asarray(np.quantile(draws, NormalDist().cdf(self.options.optimism), axis=0))


@dataclass(frozen=True)
class Thompson:
    """Each well is the best untried community in one plausible landscape."""

    options: Options

    def choose(self, situation: Situation, count: int, rng: np.random.Generator) -> tuple[Bools, list[str]]:
        """Search all the landscapes at once, and let each in turn take its best."""
        found, scores = situation.candidates.search(lambda batch: situation.aim.draws(batch, _DRAWS), rng)
        # A landscape whose best community is pending has had its turn.
        turns = np.zeros(_DRAWS)
        if len(situation.pending):
            turns += (situation.aim.draws(situation.pending, _DRAWS) > scores.max(axis=1, keepdims=True)).sum(axis=1)
        picks: list[int] = []
        for _ in range(count):
            landscape = turns.argmin()
            turns[landscape] += 1
            picks.append(int(scores[landscape].argmax()))
            scores[:, picks[-1]] = -np.inf
        return found[picks], ["the best in one plausible landscape"] * count
