"""Choosing communities in order to learn the whole landscape."""

from dataclasses import dataclass

import numpy as np

from designer.plugin import Bools, Fit, Floats, Options, Situation
from designer_strategies.batch import Doubt

_DRAWS = 24
_TYPICAL, _TYPICAL_FOR_RATING = 800, 200
_SHORTLIST = 600
_LEAST_NOISE = 0.05


@dataclass(frozen=True)
class Information:
    """Picks the wells that most lower the variance of predictions over the whole space (I-optimal design).

    The communities that are themselves most in doubt are mostly tiny ones, which say little about any other.
    So a well is valued by what it tells about a sample of typical communities.
    """

    options: Options

    def choose(self, situation: Situation, count: int, rng: np.random.Generator) -> tuple[Bools, list[str]]:
        """Search for the most telling communities, then pick each given the pending wells and the picks before it."""
        fit, typical = situation.fit, situation.candidates.sample(_TYPICAL, rng)
        watched = _doubt(fit, typical)
        noise = _noise(watched)

        def gain(variance: Floats, links: Floats) -> Floats:
            return np.asarray(np.einsum("ij,ij->i", links, links) / (variance + noise))

        def gain_alone(communities: Bools) -> Floats:
            doubt = _doubt(fit, communities)
            return gain(doubt.variance, doubt.covariance(watched))

        found, gains = situation.candidates.search(gain_alone, rng)
        # The search's best resemble each other, so the typical communities stay on offer for later picks.
        shortlist = found[np.argsort(-gains)[: max(_SHORTLIST, 2 * count)]]
        offered = np.unique(np.concatenate([shortlist, typical]), axis=0)
        doubt = _doubt(fit, np.concatenate([offered, situation.pending]))
        chosen = offered[doubt.pick(count, len(offered), noise, gain, watched)]
        least_sure = _in_errors(fit, chosen).var(axis=0).argmax(axis=1)
        return chosen, [f"teaches the model, above all about {fit.responses[place]}" for place in least_sure]

    def rate(self, situation: Situation, communities: Bools, plates: Bools) -> Floats:
        """Return how much each plate, with the pending wells, lowers the variance of typical communities."""
        watched = _doubt(situation.fit, situation.candidates.sample(_TYPICAL_FOR_RATING, np.random.default_rng(0)))
        doubt = _doubt(situation.fit, np.concatenate([communities, situation.pending]))
        links, among = (
            doubt.covariance(watched),
            doubt.covariance(doubt) + _noise(watched) * np.eye(len(doubt.variance)),
        )
        told = links @ links.T
        plates = np.pad(plates, ((0, 0), (0, len(situation.pending))), constant_values=True)
        return np.array([np.linalg.solve(among[np.ix_(on, on)], told[np.ix_(on, on)]).trace() for on in plates])


def _in_errors(fit: Fit, communities: Bools) -> Floats:
    """Measure each response in its own typical error, so that halving any one's error counts the same."""
    return fit.draws(communities, _DRAWS) / np.maximum(fit.noise, _LEAST_NOISE)


def _doubt(fit: Fit, communities: Bools) -> Doubt:
    return Doubt(communities, _in_errors(fit, communities))


def _noise(typical: Doubt) -> float:
    """Take a well to halve a typical community's variance, as draws overstate what one well settles."""
    return float(typical.variance.mean()) + 1e-12
