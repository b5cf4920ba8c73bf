"""Gaussian processes: the posterior mean, leave-one-out predictions, and whole landscapes drawn from the posterior."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self, TypeAlias

import numpy as np
from scipy.linalg import blas, lapack

from designer.plugin import Floats, Ints, State, parallel_map
from designer_ensemble.adam import Reals
from designer_ensemble.kernel import Kernel, cholesky, learn_kernel
from designer_ensemble.posterior import nested, section

_MOST_EXACT = 4500
_MOST_CENTRES, _MOST_CELLS = 2000, 30_000_000
_PATHS, _WAVES = 64, 384
_TAILS = 4
"""Degrees of freedom of the noise, as if it were Student's t."""

_Solve: TypeAlias = Callable[[Floats], tuple[Floats, Floats]]
"""From (n, k) values to the centres' coefficients, and to the values times the inverse of their covariance."""


def exact(kernel: Kernel, features: Floats, noise: Floats) -> tuple[_Solve, Floats]:
    """Return the solver, and the diagonal of the inverse covariance."""
    root, _ = lapack.dtrtri(cholesky(kernel(features, features), noise), lower=True, overwrite_c=True)

    def solve(values: Floats) -> tuple[Floats, Floats]:
        solved = root.T @ (root @ values)
        return solved, solved

    return solve, np.einsum("ij,ij->j", root, root)


def low_rank(kernel: Kernel, features: Floats, noise: Floats, centres: Ints) -> tuple[_Solve, Floats]:
    """Do as `exact` through some of the communities; what they cannot express counts as noise (FITC)."""
    root, _ = lapack.dtrtri(cholesky(kernel(features[centres], features[centres]), 1e-6), lower=True)
    columns = blas.dtrmm(1, root, kernel(features, features[centres]).T, lower=True, overwrite_b=True)
    missed = 1 + kernel.size(features) ** 2 - np.einsum("ij,ij->j", columns, columns)
    scale = (noise + np.maximum(missed, 0))[:, None] ** -0.5
    columns *= scale.T
    inner, _ = lapack.dtrtri(cholesky(columns @ columns.T, 1.0), lower=True)
    columns = blas.dtrmm(1, inner, columns, lower=True, overwrite_b=True)

    def solve(values: Floats) -> tuple[Floats, Floats]:
        projected = columns @ (scale * values)
        return root.T @ (inner.T @ projected), scale * (scale * values - columns.T @ projected)

    return solve, scale[:, 0] ** 2 * (1 - np.einsum("ij,ij->j", columns, columns))


@dataclass(frozen=True)
class _Prior:
    """Landscapes drawn from the prior, as sums of random waves; the Matern kernel's spectrum is Student's t."""

    kernel: Kernel
    seed: int

    @cached_property
    def _waves(self) -> tuple[Reals, Reals, Reals]:
        rng = np.random.default_rng(self.seed)
        frequencies = rng.normal(size=(len(self.kernel.logs) - 2, _WAVES)) / np.sqrt(rng.chisquare(3, _WAVES))
        phases, heights = rng.uniform(0, 2 * np.pi, _WAVES), rng.normal(size=(_WAVES + 1, _PATHS))
        return frequencies.astype(np.float32), phases.astype(np.float32), heights.astype(np.float32)

    def __call__(self, features: Reals, paths: Ints) -> Reals:
        frequencies, phases, heights = self._waves
        waves = np.cos(self.kernel.place(features) @ frequencies + phases) @ heights[1:, paths]
        return np.asarray(heights[0, paths] + (2 / _WAVES) ** 0.5 * self.kernel.size(features)[:, None] * waves)


@dataclass(frozen=True)
class Process:
    """One response, as ``mean + scale * kernel(x, centres) @ coefficients[:, 0]``.

    The other columns of ``coefficients`` bend each of the prior's landscapes to the data (Matheron's rule), so a draw
    is a function that can be asked about any community, at any time.
    """

    prior: _Prior
    mean: float
    scale: float
    centres: Ints
    coefficients: Reals

    def sample(self, features: Reals, training: Reals, picks: Ints) -> Reals:
        """Return (communities, 1 + picks): the posterior mean, then the landscapes that ``picks`` number."""
        paths, signs = picks % _PATHS, np.where(picks // _PATHS % 2, -1, 1)
        values = self.prior.kernel(features, training[self.centres]) @ self.coefficients[:, np.append(0, 1 + paths)]
        if len(picks):
            values[:, 1:] = values[:, :1] + signs * (self.prior(features, paths) - values[:, 1:])
        return self.mean + self.scale * values

    def state(self) -> State:
        """Return the arrays that `restore` needs."""
        kernel, numbers = self.prior.kernel, [self.prior.kernel.tilt, self.prior.seed, self.mean, self.scale]
        return {"logs": kernel.logs, "numbers": np.array(numbers), "centres": self.centres, "fit": self.coefficients}

    @classmethod
    def restore(cls, state: State) -> Self:
        """Rebuild a process."""
        tilt, seed, mean, scale = state["numbers"].tolist()
        return cls(_Prior(Kernel(state["logs"], tilt), int(seed)), mean, scale, state["centres"], state["fit"])


def fit_process(
    features: Floats, values: Floats, weights: Floats, tilt: float, seed: int, like: Floats | None = None
) -> tuple[Process, Floats]:
    """Fit the values that are not NaN, and predict every row without its own value.

    ``like`` holds values of the same kind, which give a level and a spread when there are under two of its own.
    """
    rng, rows = np.random.default_rng(seed), np.flatnonzero(~np.isnan(values))
    typical = values[rows] if len(rows) > 1 or like is None else like
    mean, scale = (float(typical.mean()), float(typical.std())) if len(typical) else (0.0, 0.0)
    known, standard = features[rows], (values[rows] - mean) / (scale or 1)
    held_out = np.full(len(values), mean)
    if not len(rows):
        kernel, _ = learn_kernel(features, np.zeros(len(features)), np.full(len(features), 1e-9), tilt, rng)
        return Process(_Prior(kernel, seed), mean, scale, rows, np.zeros((0, 1 + _PATHS), np.float32)), held_out

    kernel, spent = learn_kernel(known, standard, weights[rows], tilt, rng)
    prior = _Prior(kernel, seed)
    noise, centres = kernel.noise / weights[rows], np.arange(len(rows))
    if len(rows) > _MOST_EXACT:
        centres = rng.permutation(len(rows))[: min(_MOST_CENTRES, _MOST_CELLS // len(rows))]

    def condition(noise: Floats, targets: Floats) -> tuple[Floats, Floats, Floats]:
        whole = len(centres) == len(rows)
        solve, precision = exact(kernel, known, noise) if whole else low_rank(kernel, known, noise, centres)
        coefficients, solved = solve(targets)
        return coefficients, solved[:, 0] / precision, 1 / precision

    _, errors, variances = condition(noise, standard[:, None])
    # The kernel has seen every value, which flatters leave-one-out errors by about Akaike's factor.
    held_out[rows] = values[rows] - scale * errors * (1 + (1 + spent) / (len(rows) + spent))
    # A value far from what the others predict is given more noise, so that one failed well bends little.
    # Replicates that agree are no accident, and may be the very community that is sought.
    noise = noise + np.maximum(errors**2 - variances, 0) / (_TAILS + 1) / np.maximum(weights[rows], 1) ** 2
    paths = prior(known.astype(np.float32), np.arange(_PATHS)) + rng.normal(0, np.sqrt(noise), (_PATHS, len(rows))).T
    coefficients, _, _ = condition(noise, np.column_stack([standard, paths]))
    return Process(prior, mean, scale, rows[centres], coefficients.astype(np.float32)), held_out


@dataclass(frozen=True)
class Processes:
    """A process for each of several responses, over the same ``training`` features."""

    training: Reals
    parts: list[Process]
    held_out: Floats

    @classmethod
    def fit(
        cls, features: Floats, values: Floats, weights: Floats, tilt: float, rng: np.random.Generator, alike: int = 0
    ) -> Self:
        """Fit each column of ``values``; the first ``alike`` are of one kind, such as abundances."""
        seeds, pooled = rng.integers(2**31, size=(len(values.T),)), values[:, :alike]
        pooled = pooled[~np.isnan(pooled)]

        def fit_column(column: int) -> tuple[Process, Floats]:
            like = pooled if column < alike else None
            return fit_process(features, values[:, column], weights[:, column], tilt, int(seeds[column]), like)

        fits = list(parallel_map(fit_column, range(values.shape[1]), "Fitting Gaussian processes", threads=True))
        held_out = np.array([held for _, held in fits]).reshape(values.shape[::-1]).T
        return cls(features.astype(np.float32), [process for process, _ in fits], held_out)

    def sample(self, features: Floats, picks: Ints) -> Floats:
        """Return (1 + picks, communities, responses)."""
        single, values = features.astype(np.float32), np.empty((1 + len(picks), len(features), len(self.parts)))
        for column, part in enumerate(self.parts):
            values[:, :, column] = part.sample(single, self.training, picks).T
        return values

    def state(self) -> State:
        """Return the arrays that `restore` needs."""
        parts = nested({str(column): part.state() for column, part in enumerate(self.parts)})
        return {"training": self.training, "held_out": self.held_out, **parts}

    @classmethod
    def restore(cls, state: State) -> Self:
        """Rebuild the processes."""
        parts = [Process.restore(section(state, str(column))) for column in range(state["held_out"].shape[1])]
        return cls(state["training"], parts, state["held_out"])
