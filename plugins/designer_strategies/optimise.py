"""Choosing communities in order to find the best."""

from dataclasses import dataclass

import numpy as np

from designer.plugin import Bools, Floats, Options, Situation
from designer_strategies import BoundOptions
from designer_strategies.batch import Doubt

_DRAWS = 48
_SHORTLIST = 1000


@dataclass(frozen=True)
class ConfidenceBound:
    """The upper confidence bound, with the variance lowered after each pick."""

    options: BoundOptions

    def choose(self, situation: Situation, count: int, rng: np.random.Generator) -> tuple[Bools, list[str]]:
        """Pick, one after another, the highest bound given the pending wells and the picks before it."""
        found, bounds = situation.candidates.search(lambda batch: self._bound(situation, batch), rng)
        shortlist = found[np.argsort(-bounds)[: max(_SHORTLIST, 2 * count)]]
        communities = np.concatenate([shortlist, situation.pending])
        draws = situation.aim.draws(communities, _DRAWS)
        doubt = Doubt(communities, np.nan_to_num(draws)[..., None], situation.aim.noise**2)
        for place in range(len(shortlist), len(communities)):
            doubt.observe(place)
        picks: list[int] = []
        for _ in range(count):
            bound = (draws.mean(axis=0) + self.options.optimism * np.sqrt(doubt.variance))[: len(shortlist)]
            bound[picks] = -np.inf
            picks.append(int(bound.argmax()))
            doubt.observe(picks[-1])
        return shortlist[picks], ["could be among the best"] * count

    def rate(self, situation: Situation, communities: Bools, plates: Bools) -> Floats:
        """Return the mean bound of each plate's wells."""
        return np.asarray(plates @ self._bound(situation, communities) / plates.sum(axis=1))

    def _bound(self, situation: Situation, communities: Bools) -> Floats:
        draws = situation.aim.draws(communities, _DRAWS)
        return np.asarray(draws.mean(axis=0) + self.options.optimism * draws.std(axis=0))


@dataclass(frozen=True)
class Thompson:
    """Each well is the best untried community in one plausible landscape."""

    options: Options

    def choose(self, situation: Situation, count: int, rng: np.random.Generator) -> tuple[Bools, list[str]]:
        """Search all the landscapes at once, and let each in turn take its best."""
        found, scores = situation.candidates.search(lambda batch: situation.aim.draws(batch, _DRAWS), rng)
        picks: list[int] = []
        for turn in range(count):
            picks.append(int(scores[turn % _DRAWS].argmax()))
            scores[:, picks[-1]] = -np.inf
        return found[picks], ["the best in one plausible landscape"] * count
