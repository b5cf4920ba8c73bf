"""A goal's score by rank, for landscapes that saturate.

Where many communities sit just under a ceiling (all the sugar eaten, the pathogen gone), a model spends itself on
telling failures from successes. Its doubt is then far wider than the differences along the plateau, so optimism
leads to the least known communities and not to the best. Ranks stretch the plateau out again.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from statistics import NormalDist

import numpy as np

from designer.data.arrays import Bools, Floats, is_among
from designer.data.training import Response
from designer.landscape.fit import Landscape, fit
from designer.planning.beliefs import FittedAim

_CROWDED = 0.6
_SHARES = np.linspace(0, 1, 11)


def saturates(scores: Floats) -> bool:
    """Say whether the better half of the scores is much more crowded than the worse half."""
    low, middle, high = np.quantile(scores, [0.1, 0.5, 0.9])
    return bool(high - middle < _CROWDED * (middle - low))


@dataclass(frozen=True)
class RankedAim:
    """Scores as the normal quantiles of their ranks; see `designer.plugin.Aim`.

    Two opinions are blended by their held-out errors: the landscape's, and the same solver's fit to the ranks.
    """

    plain: FittedAim

    @property
    def noise(self) -> float:
        """The standard deviation of one new well's score."""
        return self._blend[1]

    @property
    def measured(self) -> tuple[Bools, Floats]:
        """The communities whose score is known, and those scores."""
        return self.plain.measured[0], self._ranked(self.plain.measured[1])

    def expected(self, communities: Bools) -> Floats:
        """Return the (communities,) scores of the predicted responses."""
        return self._mixed(self.plain.expected(communities), self._refit.predict(communities), self._blend[0])

    def draws(self, communities: Bools, count: int) -> Floats:
        """Return (count, communities) scores in plausible landscapes."""
        of_ranks = self._refit.draws(communities, count, self.plain.seed + 1)
        return self._mixed(self.plain.draws(communities, count), of_ranks, self._blend[0])

    def _mixed(self, scores: Floats, of_ranks: Floats, share: float) -> Floats:
        return share * self._ranked(scores) + (1 - share) * of_ranks[..., 0]

    def _ranked(self, scores: Floats) -> Floats:
        """Interpolate between the measured scores, and go on beyond them at their overall slope."""
        levels, quantiles = self._steps
        beyond = (scores - np.clip(scores, levels[0], levels[-1])) / self.plain.measured[1].std()
        return np.asarray(np.interp(scores, levels, quantiles) + beyond)

    @cached_property
    def _steps(self) -> tuple[Floats, Floats]:
        levels, counts = np.unique(self.plain.measured[1], return_counts=True)
        return levels, np.array([NormalDist().inv_cdf(rank) for rank in (counts.cumsum() - counts / 2) / counts.sum()])

    @cached_property
    def _refit(self) -> Landscape:
        landscape = self.plain.landscape
        ranks = self._ranked(self.plain.objective.score(landscape.wells.values, landscape.wells.communities))
        wells = replace(landscape.wells, responses=(Response("rank"),), values=ranks[:, None])
        return fit(wells.rows(~np.isnan(ranks)), landscape.choice, landscape.seed)

    @cached_property
    def _blend(self) -> tuple[float, float]:
        """Return the landscape's share, as a posterior mean over a grid, and the held-out error of the blend."""
        landscape, data = self.plain.landscape, self._refit.data
        shared = is_among(landscape.data.communities, data.communities)
        held_out = self.plain.objective.score(landscape.held_out[shared], data.communities)
        blends = np.array([self._mixed(held_out, self._refit.held_out, share) for share in _SHARES])
        errors = np.mean((blends - data.values[:, 0]) ** 2, axis=1) + 1e-12
        belief = (errors.min() / errors) ** (len(data) / 4)
        return float(np.average(_SHARES, weights=belief)), float(np.average(errors, weights=belief) ** 0.5)
