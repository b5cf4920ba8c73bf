"""How measuring one community lowers the doubt about others."""

import numpy as np

from designer.plugin import Bools, Floats

_REACH = 0.5
"""Communities that differ in this share of the strains keep 1/e of the correlation that the draws show."""


class Doubt:
    """The covariance of posterior draws, conditioned on communities as they are picked.

    A few dozen draws have a covariance of low rank, full of chance correlations: a few dozen picks would seem to
    explain everything. Damping it with distance between communities removes those and restores full rank.

    Parameters
    ----------
    draws : (draws, communities, responses)
        The responses share one covariance, the mean of theirs.
    noise
        The variance of a new well.
    """

    def __init__(self, communities: Bools, draws: Floats, noise: float) -> None:
        deviations = (draws - draws.mean(axis=0)) / np.sqrt((len(draws) - 1) * draws.shape[2])
        self._features = deviations.transpose(1, 0, 2).reshape(len(communities), -1).astype(np.float32)
        self._signs = np.where(communities, 1, -1).astype(np.float32)
        self._explained = np.zeros((0, len(communities)))
        self.variance: Floats = (self._features.astype(float) ** 2).sum(axis=1)
        self.noise = max(noise, 1e-3 * float(self.variance.mean()), 1e-30)

    def covariance(self, places: slice | list[int]) -> Floats:
        """Return the (places, communities) covariance that is left."""
        differing = (1 - self._signs[places] @ self._signs.T / self._signs.shape[1]) / 2
        prior = (self._features[places] @ self._features.T) * np.exp(-differing / _REACH)
        return np.asarray(prior - self._explained[:, places].T @ self._explained)

    def observe(self, place: int) -> Floats:
        """Lower the variances as one well of this community will, whatever it reads; return each one's share."""
        column = self.covariance([place])[0] / np.sqrt(self.variance[place] + self.noise)
        self._explained = np.vstack([self._explained, column])
        self.variance = np.maximum(self.variance - column**2, 0)
        return np.asarray(column)
