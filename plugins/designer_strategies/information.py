"""Choosing communities in order to learn the whole landscape."""

from dataclasses import dataclass

import numpy as np

from designer.plugin import Bools, Floats, Options, Situation
from designer_strategies.batch import Doubt

_DRAWS = 24
_SHORTLIST = 1500


@dataclass(frozen=True)
class Information:
    """Greedy information gain."""

    options: Options

    def choose(self, situation: Situation, count: int, rng: np.random.Generator) -> tuple[Bools, list[str]]:
        """Pick, one after another, the community that is most in doubt given the picks before it."""
        fit = situation.fit
        found, variance = situation.candidates.search(
            lambda batch: fit.draws(batch, _DRAWS).var(axis=0).sum(axis=1), rng
        )
        shortlist = found[np.argsort(-variance)[: max(_SHORTLIST, 2 * count)]]
        communities = np.concatenate([shortlist, situation.pending])
        doubt = Doubt(communities, fit.draws(communities, _DRAWS), float(np.mean(fit.noise**2)))
        for place in range(len(shortlist), len(communities)):
            doubt.observe(place)
        picks: list[int] = []
        for _ in range(count):
            gain = doubt.variance[: len(shortlist)].copy()
            gain[picks] = -1
            picks.append(int(gain.argmax()))
            doubt.observe(picks[-1])
        return shortlist[picks], ["the model is unsure here"] * count

    def rate(self, situation: Situation, communities: Bools, plates: Bools) -> Floats:
        """Return each plate's information gain."""
        doubt = Doubt(communities, situation.fit.draws(communities, _DRAWS), float(np.mean(situation.fit.noise**2)))
        total = doubt.covariance(slice(None)) / doubt.noise + np.eye(len(communities))
        return np.array([np.linalg.slogdet(total[np.ix_(plate, plate)])[1] for plate in plates])
