"""How measuring one community lowers the doubt about others."""

from collections.abc import Callable

import numpy as np

from designer.plugin import Bools, Floats, Ints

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
    """

    def __init__(self, communities: Bools, draws: Floats) -> None:
        deviations = (draws - draws.mean(axis=0)) / np.sqrt((len(draws) - 1) * draws.shape[2])
        self._features = deviations.transpose(1, 0, 2).reshape(len(communities), -1).astype(np.float32)
        self._signs = np.where(communities, 1, -1).astype(np.float32)
        self.variance: Floats = np.einsum("ij,ij->i", self._features, self._features).astype(float)

    def covariance(self, other: "Doubt", places: Ints | slice = slice(None)) -> Floats:
        """Return the covariance, before any pick, of some of these communities with all of ``other``."""
        differing = (1 - self._signs[places] @ other._signs.T / self._signs.shape[1]) / 2
        return np.asarray((self._features[places] @ other._features.T) * np.exp(-differing / _REACH))

    def pick(
        self,
        count: int,
        offered: int,
        noise: float,
        merit: Callable[[Floats, Floats], Floats],
        watched: "Doubt | None" = None,
    ) -> Ints:
        """Pick ``count`` of the first ``offered`` communities, each with the highest merit given those before it.

        The communities after ``offered`` are pending, and count as picked already. A well lowers variances by the
        same amount whatever it reads, so no reading is needed.

        Parameters
        ----------
        noise
            The variance of a new well.
        merit
            Is given each community's remaining variance, and its remaining covariance with ``watched``.
        """
        variance, noise = self.variance.copy(), max(noise, 1e-3 * float(self.variance.mean()), 1e-30)
        links = self.covariance(watched) if watched else np.zeros((len(variance), 0))
        picks = list(range(offered, len(variance)))
        explained = np.zeros((len(picks) + count, len(variance)), dtype=np.float32)
        for step in range(len(explained)):
            if step == len(picks):
                merits = merit(variance, links)
                merits[picks] = -np.inf
                picks.append(int(merits.argmax()))
            place, scale = picks[step], float(variance[picks[step]] + noise) ** -0.5
            left = self.covariance(self, slice(place, place + 1))[0] - explained[:step, place] @ explained[:step]
            explained[step] = scale * left
            variance = np.maximum(variance - explained[step] ** 2, 0)
            links -= np.outer(explained[step], scale * links[place])
        return np.array(picks[-count:])
