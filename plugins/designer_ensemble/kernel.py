"""The kernel of the Gaussian processes, and how its weights are learned.

A community's features are its strains' presence, the roots of their shares, and the logarithm of its richness::

    k(x, z) = 1 + amplitude s(x) s(z) (1 + r) exp(-r),    r^2 = 3 sum_f w_f (x_f - z_f)^2

On presence alone, ``s(x) s(z) exp(-sum_j w_j [x_j != z_j])`` is a product basis's kernel over all terms, with a weight
per strain. Here ``s(x) = exp(tilt sum_j w_j x_j)``: the tilt is 0 for Walsh terms and 1 for Taylor terms. The Matern
form is a mixture of such kernels over the weights' common scale, which leaves more room for high orders.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from designer.plugin import Bools, Floats, Ints
from designer_ensemble.adam import Reals, descend

_STEPS = 20
_BLOCK = 300
_RATE = 0.5
_LEAST_NOISE = 1e-4
_WITHIN_GROUP, _OF_GROUP = 0.9, 1.5
"""Standard deviations of the log-normal priors: of a weight about its group's, and of everything else."""


def describe(communities: Bools, shares: Reals | None = None) -> Floats:
    """Return the (communities, 2 S + 1) features; without ``shares``, strains split the well evenly."""
    richness = np.maximum(communities.sum(axis=1, keepdims=True), 1)
    return np.hstack([communities, np.sqrt(communities / richness if shares is None else shares), np.log(richness)])


def _groups(features: int) -> Ints:
    return np.arange(features) // (features // 2)


@dataclass(frozen=True)
class Kernel:
    """``logs`` holds the logarithms of each feature's weight, the amplitude, and the noise of a single well."""

    logs: Floats
    tilt: float

    @property
    def amplitude(self) -> float:
        """The landscape's prior variance."""
        return float(np.exp(self.logs[-2]))

    @property
    def noise(self) -> float:
        """The variance of a value of weight 1."""
        return float(np.exp(self.logs[-1])) + _LEAST_NOISE

    def place(self, features: Reals) -> Reals:
        """Return the points whose distances are r."""
        return np.asarray(features * np.sqrt(3 * np.exp(self.logs[:-2])).astype(features.dtype))

    def size(self, features: Reals) -> Reals:
        """Return each community's prior standard deviation."""
        strains = features.shape[1] // 2
        slopes = (self.tilt * np.exp(self.logs[:strains])).astype(features.dtype)
        return np.asarray(self.amplitude**0.5 * np.exp(np.minimum(features[:, :strains] @ slopes, 8)))

    def __call__(self, left: Reals, right: Reals) -> Reals:
        """Return the covariances, in the precision of the features."""
        values = _distances(self.place(left), self.place(right))
        decay = np.negative(values)
        values += 1
        values *= np.exp(decay, out=decay)
        values *= np.outer(self.size(left), self.size(right)) if self.tilt else self.amplitude
        values += 1
        return values

    def gradient(self, features: Floats, values: Floats, weights: Floats) -> Floats:
        """Return the gradient of the negative log marginal likelihood in ``logs``."""
        points, size = self.place(features), self.size(features)
        distances = _distances(points, points)
        decay = np.exp(-distances) * np.outer(size, size)
        signal = decay * (1 + distances)
        inverse, _ = lapack.dpotri(cholesky(signal + 1, self.noise / weights), lower=True, overwrite_c=True)
        inverse += np.tril(inverse, -1).T
        solved = inverse @ values
        slope = (inverse.T - np.outer(solved, solved)) / 2
        by_size, by_distance = np.einsum("ij,ij->i", slope, signal), slope * decay
        by_weight = ((by_distance @ points) * points).sum(axis=0) - by_distance.sum(axis=1) @ points**2
        strains = features.shape[1] // 2
        by_weight[:strains] += 2 * self.tilt * np.exp(self.logs[:strains]) * (by_size @ features[:, :strains])
        return np.append(by_weight, [by_size.sum(), np.exp(self.logs[-1]) * slope.diagonal() @ (1 / weights)])


def _distances(left: Reals, right: Reals) -> Reals:
    def padded(points: Reals) -> list[Reals]:
        return [np.einsum("ij,ij->i", points, points), np.ones(len(points), points.dtype)]

    squares = np.column_stack([-2 * left, *padded(left)]) @ np.column_stack([right, *padded(right)[::-1]]).T
    return np.asarray(np.sqrt(np.abs(squares, out=squares), out=squares))


def cholesky(covariance: Reals, diagonal: Floats | float) -> Floats:
    """Add to the diagonal of a symmetric matrix and return its lower factor, using up ``covariance``."""
    np.einsum("ii->i", covariance)[:] += diagonal
    factor, failed = lapack.dpotrf(covariance.T, lower=True, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("a Gaussian process's covariance is not positive definite")
    return np.asarray(factor)


def learn_kernel(
    features: Floats, values: Floats, weights: Floats, tilt: float, rng: np.random.Generator
) -> tuple[Kernel, float]:
    """Return the most probable kernel for standardised ``values``, and the degrees of freedom spent on it.

    Each step looks at a random block of the communities, so the cost does not grow with their number. The degrees of
    freedom are the squared distance moved from the prior, in its standard deviations (MacKay's estimate).
    """
    groups = _groups(features.shape[1])
    sizes = np.bincount(groups)[groups]
    spread = np.bincount(groups, features.var(axis=0))[groups] + 0.1
    centre = np.append(np.log(0.08 / spread), [0, np.log(0.1)])
    kernel = Kernel(centre.copy(), tilt)

    def pull() -> Floats:
        moved = kernel.logs - centre
        together = np.bincount(groups, moved[:-2])[groups] / sizes
        weights = (moved[:-2] - together) / _WITHIN_GROUP**2 + together / sizes / _OF_GROUP**2
        return np.append(weights, moved[-2:] / _OF_GROUP**2)

    def gradient(_: int) -> Floats:
        rows = rng.permutation(len(values))[:_BLOCK]
        slope = kernel.gradient(features[rows], values[rows], weights[rows])
        return np.asarray(slope * np.sqrt(len(values) / len(rows)) + pull())

    rates = _RATE * np.minimum(1, 2 * (1 - np.arange(_STEPS) / _STEPS))
    descend(kernel.logs, gradient, rates, memory=(0.6, 0.9), damping=0.3)
    return kernel, float(pull() @ (kernel.logs - centre))
