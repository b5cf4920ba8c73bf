"""Elastic-net generalised linear models: the objective, its path and its held-out deviance."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from designer.plugin import Bools, Floats, Ints
from designer_poisson_ar.kernel import GAUSSIAN, solve_path

TOLERANCE = 1e-3


class NotConvergedError(ArithmeticError):
    """The solver did not reach a solution."""


class Columns:
    """Predictors, standardised once and shared by every response and fold.

    The first column of ``standard`` is the intercept.
    """

    def __init__(self, x: Floats) -> None:
        self.mean = x.mean(axis=0)
        self.scale = np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), np.inf)
        self.standard = np.ones((len(x), x.shape[1] + 1))
        self.standard[:, 1:] = (x - self.mean) / self.scale
        self._squares = self.standard**2

    def spread(self, weights: Floats) -> Floats:
        """Each standardised column's standard deviation over rows with these weights."""
        variance = weights @ self._squares - (weights @ self.standard) ** 2
        return np.sqrt(np.where(variance > 1e-12, variance, 0.0))


@dataclass(frozen=True)
class Path:
    """Solutions at decreasing penalties, on the predictors' own scale; it ends where one fails."""

    penalties: Floats
    intercepts: Floats
    coefficients: Floats
    etas: Floats


@dataclass(frozen=True)
class Problem:
    """One response's elastic net, with the objective that glmnet documents.

    With ``eta = offset + b0 + x @ b`` it minimises ::

        mean(loss(y, eta)) + penalty * sum(v * (alpha * |s b| + (1 - alpha) / 2 * (s b)**2))

    where ``s`` is each column's standard deviation over the fitted rows and ``v`` is ``factors``
    rescaled to a mean of 1. A factor of 0 leaves a column unpenalised, and an infinite one keeps it
    out. ``overdispersion`` is ``k`` in the variance ``mu + k mu**2``, or ``GAUSSIAN``; the Gaussian
    ridge term is divided by the spread of ``y``, so that the unit of ``y`` does not matter.
    """

    columns: Columns
    y: Floats
    offset: Floats
    factors: Floats
    alpha: float
    overdispersion: float = 0.0
    tolerance: float = TOLERANCE

    def penalties(self, steps: int = 100, smallest: float = 0.01) -> Floats:
        """A geometric sequence down from the least penalty that zeroes every penalised column."""
        weights = np.full(len(self.y), 1 / len(self.y))
        lasso, ridge = self._terms(weights)
        size = float(np.abs(self.y - self.y.mean()).mean()) or 1.0
        only_free = np.where(lasso > 0, np.inf, 0.0)
        etas = self._run(weights, only_free, ridge, np.array([1e-6 * size]), None)
        if not len(etas):
            raise NotConvergedError("the unpenalised terms did not converge")
        scores = np.abs((weights * self.slope(etas[0])) @ self.columns.standard)
        largest = np.max(scores[lasso > 0] / lasso[lasso > 0], initial=1e-6 * size)
        return np.asarray(largest * smallest ** np.linspace(0, 1, steps))

    def has_signal(self, eta: Floats) -> bool:
        """Say whether any column follows the residuals of ``eta`` more closely than the best would by chance."""
        slope = self.slope(eta)
        best = np.abs(slope @ self.columns.standard[:, 1:]).max()
        return bool(best > np.sqrt(2 * np.log(len(self.factors)) * (slope @ slope)))

    def path(self, penalties: Floats, rows: Floats | None = None) -> Path:
        """Fit at each penalty; ``rows`` says how often each row counts (default: once)."""
        weights = np.full(len(self.y), 1 / len(self.y)) if rows is None else rows / rows.sum()
        standard = np.zeros((len(penalties), len(self.factors) + 1))
        etas = self._run(weights, *self._terms(weights), penalties, standard)
        standard = standard[: len(etas)]
        coefficients = standard[:, 1:] / self.columns.scale
        intercepts = standard[:, 0] + self.level(weights) - coefficients @ self.columns.mean
        return Path(penalties[: len(etas)], intercepts, coefficients, etas)

    def held_out(self, penalties: Floats, folds: Bools) -> Floats:
        """Total deviance (folds, penalties) of the rows that each fold (folds, n) holds out.

        It is NaN from where a fold's path did not converge.
        """
        fold_of, row_of = np.nonzero(folds)
        starts = np.searchsorted(fold_of, np.arange(len(folds) + 1))
        held = np.full((len(penalties), len(row_of)), np.nan)
        for fold, start, stop in zip(folds, starts, starts[1:], strict=False):
            weights = ~fold / (len(fold) - (stop - start))
            etas = self._run(weights, *self._terms(weights), penalties, None)
            held[: len(etas), start:stop] = etas[:, fold] + self.calibration(etas, weights)
        return np.add.reduceat(self.deviance(held, row_of), starts[:-1], axis=1).T

    def level(self, weights: Floats | None = None) -> float:
        """The intercept of a Poisson or Gaussian model with no columns; every path starts from it."""
        weights = np.full(len(self.y), 1 / len(self.y)) if weights is None else weights
        if self.overdispersion == GAUSSIAN:
            return float(weights @ (self.y - self.offset))
        return float(np.log(max(float(weights @ self.y), 1e-9) / (weights @ np.exp(self.offset))))

    def calibration(self, etas: Floats, weights: Floats) -> Floats | float:
        """The change of intercept, for each of (steps, n) predictors, that makes the fitted reads add up.

        Poisson and Gaussian fits need none. The negative binomial matches the mean ratio of observed
        to expected instead, which a few blooms from near zero inflate for all other samples.
        """
        if self.overdispersion <= 0:
            return 0.0
        return np.asarray(np.log((weights @ self.y + 1e-9) / (self.mean(etas) @ weights + 1e-9))[:, None])

    def mean(self, eta: Floats) -> Floats:
        """The expected response."""
        return eta if self.overdispersion == GAUSSIAN else np.exp(np.minimum(eta, 100.0))

    def deviance(self, eta: Floats, rows: Ints | slice = slice(None)) -> Floats:
        """Each row's deviance, for linear predictors with the rows on their last axis.

        Counts are scored by the Poisson deviance whatever their errors: the negative binomial's
        forgives large overshoots, and so selects terms that forecast reads badly.
        """
        y, mean = self.y[rows], self.mean(eta)
        if self.overdispersion == GAUSSIAN:
            return (y - mean) ** 2
        return np.asarray(2 * (y * (np.log(np.where(y > 0, y, 1.0)) - eta) - y + mean))

    def slope(self, eta: Floats) -> Floats:
        """Minus the derivative of each row's loss."""
        mean = self.mean(eta)
        return (self.y - mean) / (1 + max(self.overdispersion, 0.0) * mean)

    @cached_property
    def _factors(self) -> Floats:
        finite = self.factors[np.isfinite(self.factors)]
        return np.concatenate([[0.0], self.factors / (finite.mean() if finite.any() else 1.0)])

    def _terms(self, weights: Floats) -> tuple[Floats, Floats]:
        """The multipliers of each standardised coefficient's absolute value and half square."""
        spread = self.columns.spread(weights)
        usable = (spread > 0) & np.isfinite(self._factors)
        usable[0] = True
        scaled = np.where(usable, self._factors, 0.0) * spread
        unit = (float(self.y.std()) or 1.0) if self.overdispersion == GAUSSIAN else 1.0
        lasso = np.where(usable, self.alpha * scaled, np.inf)
        return lasso, (1 - self.alpha) / unit * scaled * spread

    def _run(self, weights: Floats, lasso: Floats, ridge: Floats, penalties: Floats, out: Floats | None) -> Floats:
        etas = np.empty((len(penalties), len(self.y)))
        solved = solve_path(
            self.columns.standard,
            np.array(self.y, dtype=float),  # One array type, so one compilation.
            self.offset + self.level(weights),
            weights,
            float(self.overdispersion),
            lasso,
            ridge,
            np.array(penalties, dtype=float),
            self.tolerance,
            etas,
            np.empty((0, len(lasso))) if out is None else out,
        )
        return etas[:solved]
