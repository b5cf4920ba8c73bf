"""Fits one response at a time on a shared design."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from pydantic import JsonValue

from designer.plugin import Bools, Coefficient, CountSeries, Floats, Ints, ResponseFit, estimate_overdispersion
from designer_poisson_ar.glm import Columns, Problem
from designer_poisson_ar.kernel import GAUSSIAN
from designer_poisson_ar.lags import FEWEST_ROWS, Design, Predictor
from designer_poisson_ar.options import ArimaOptions
from designer_poisson_ar.selection import (
    PAPER_ALPHAS,
    Choice,
    beats,
    blocked_folds,
    select_as_paper,
    select_blocked,
    significant,
)

_ALPHA = 0.9
_FAVOURED = 0.5  # The penalty factor of the few terms that are not other taxa.
_PAPER_LEAST_R2 = 0.02
_RESIDUAL_ROUNDS = 6
_RESIDUAL_LIMIT = 5.0


def pearson(values: Floats, expected: Floats, variance: Floats, limit: float | Floats) -> Floats:
    """Return Pearson residuals, limited because they feed back into the next sample's exponent."""
    return np.clip(np.nan_to_num((values - expected) / np.sqrt(variance + 1e-12)), -limit, limit)


@dataclass(frozen=True)
class Fitter:
    """A design, and the means to fit each response on it."""

    series: CountSeries
    options: ArimaOptions
    design: Design
    shared: dict[str, JsonValue] = field(default_factory=dict)
    left_out: Mapping[int, str] = field(default_factory=dict)

    @cached_property
    def columns(self) -> Columns:
        """The whole design, standardised."""
        return Columns(self.design.x)

    @cached_property
    def labels(self) -> tuple[np.ndarray, np.ndarray]:
        """The predictors' kinds and sources."""
        predictors = self.design.predictors
        return np.array([one.kind for one in predictors], str), np.array([one.source for one in predictors], str)

    def fit(self, response: int, rng: np.random.Generator) -> ResponseFit:
        """Fit one column of the series' values."""
        values, name = self.series.values[self.design.rows, response], self.series.responses[response]
        values = values[np.isfinite(values)]
        if len(values) < FEWEST_ROWS or np.ptp(values) == 0:
            return ResponseFit(response=name, status="too rare", note="it is constant, or in too few fitted samples")
        return _Response(self, response).fit(rng)


class _Selected(NamedTuple):
    """The final choice and its columns; and the choice among all that were offered, which resamples repeat."""

    choice: Choice
    columns: Ints
    contest: Choice
    offered: Ints


class _Response:
    """One response's rows, penalty factors, error variance and lagged residuals."""

    def __init__(self, fitter: Fitter, response: int) -> None:
        series, options, design = fitter.series, fitter.options, fitter.design
        self.fitter, self.options, self.name = fitter, options, series.responses[response]
        self.is_count = response < len(series.taxa)
        self.kept = np.flatnonzero(np.isfinite(series.values[design.rows, response]))
        self.rows = design.rows[self.kept]
        self.y = series.values[self.rows, response]
        self.offset = design.offsets[self.kept, response] if self.is_count else np.zeros(len(self.y))
        self.subjects = series.subject_numbers[self.rows]
        self.residuals = np.zeros((len(self.y), options.q))
        self.dispersion, self.overdispersion, self.residual_limit = 1.0, 0.0, _RESIDUAL_LIMIT

        kinds, sources = fitter.labels
        own = (kinds == "taxon") & (sources == self.name)
        others = (kinds == "taxon") & ~own
        self.local, self.everything = np.flatnonzero(~others), np.arange(len(kinds))
        self.factors = np.ones(len(kinds))
        if options.protocol == "forecast":
            self.factors[~others & (kinds != "subject")] = _FAVOURED
            # Without the shared memory, a penalised own lag would forecast worse than persistence.
            self.factors[own] = _FAVOURED if options.memory else 0.0
        self.factors[(kinds == "covariate") & np.isin(sources, series.forced)] = 0.0
        if options.subjects == "forced":
            self.factors[kinds == "subject"] = 0.0
        named = np.isin(kinds, ["covariate", "product"]) & (self.factors > 0)
        self.rivals = others * others.sum() + named * named.sum()

    def fit(self, rng: np.random.Generator) -> ResponseFit:
        """Select the terms, and describe the result."""
        unpenalised = self.local[self.factors[self.local] == 0]
        self._settle(Choice(self._problem(unpenalised), np.array([1e-4 * self.y.std()])), unpenalised)
        if selected := self._select(rng):
            return self._describe(selected._replace(choice=self._settle(selected.choice, selected.columns)), rng)
        if self.options.errors == "quasi-poisson":
            self.dispersion = float(np.mean((self.y - np.exp(self.offset)) ** 2 / np.exp(self.offset)))
        elif self.options.errors == "negative-binomial":
            self.overdispersion = estimate_overdispersion(self.y, np.exp(self.offset))
        return ResponseFit(
            response=self.name,
            status="no terms",
            note="no term improved on the shared memory",
            pseudo_r2=self._pseudo_r2(self.offset),
            dispersion=self.dispersion,
            overdispersion=self.overdispersion,
        )

    def _problem(self, columns: Ints) -> Problem:
        design = self.fitter.design
        x = design.x if self.is_count else design.x_outcomes
        if x is design.x and (len(self.kept), len(columns)) == x.shape and not self.options.q:
            standard = self.fitter.columns
        else:
            standard = Columns(np.hstack([x[np.ix_(self.kept, columns)], self.residuals]))
        factors = np.concatenate([self.factors[columns], np.zeros(self.options.q)])
        family = self.overdispersion if self.is_count else GAUSSIAN
        return Problem(standard, self.y, self.offset, factors, self.options.alpha or _ALPHA, family)

    def _select(self, rng: np.random.Generator) -> _Selected | None:
        """Return the chosen model, or None for the shared memory alone."""
        options = self.options
        if options.protocol != "forecast":
            columns = self.everything if options.interactions else self.local
            alphas = [options.alpha] if options.alpha else PAPER_ALPHAS
            quasi = options.errors == "quasi-poisson"
            choice = select_as_paper(self._problem(columns), alphas, options.repeats, quasi, rng)
            return _Selected(choice, columns, choice, columns)

        # Each larger set of columns must beat the best so far on held-out samples.
        folds = blocked_folds(self.subjects, by_subject=options.subjects != "forced")
        local = select_blocked(self._problem(self.local), folds)
        best: _Selected | None = self._pruned(local, self.local, folds)
        deviance = local.held_out
        if options.memory and self.is_count and local.problem.factors.all():
            memory_alone = folds @ local.problem.deviance(self.offset)
            if not beats(local, memory_alone):
                best, deviance = None, memory_alone
        if options.interactions and len(self.local) < len(self.everything):
            problem = self._problem(self.everything)
            if problem.has_signal(local.path.etas[-1]) and beats(full := select_blocked(problem, folds), deviance):
                pruned = self._pruned(full, self.everything, folds)
                if not np.isin(pruned.columns, self.local).all():
                    return pruned
        return best

    def _pruned(self, choice: Choice, columns: Ints, folds: Bools) -> _Selected:
        """Choose again without the taxa, covariates and products that are not significant."""
        rivals = np.pad(self.rivals[columns], (0, self.options.q))
        kept = columns[(significant(choice, rivals) | (rivals == 0))[: len(columns)]]
        final = choice if len(kept) == len(columns) else select_blocked(self._problem(kept), folds)
        return _Selected(final, kept, choice, columns)

    def _settle(self, choice: Choice, columns: Ints) -> Choice:
        """Estimate the error variance; with q > 0, refit until the lagged residuals are the model's own."""
        for turn in range(1 + _RESIDUAL_ROUNDS if self.options.q else 1):
            if turn:
                choice = Choice(replace(self._problem(columns), alpha=choice.problem.alpha), choice.penalties)
            mean = choice.problem.mean(choice.path.etas[-1])
            if not self.is_count or self.options.errors == "quasi-poisson":
                self.dispersion = choice.dispersion()
            elif self.options.errors == "negative-binomial":
                shortfall = len(mean) / max(len(mean) - choice.size, len(mean) / 4)
                self.overdispersion = estimate_overdispersion(self.y, mean) * shortfall
            if self.options.q:
                self._lag_residuals(mean)
        return choice

    def _lag_residuals(self, mean: Floats) -> None:
        series = self.fitter.series
        variance = self.dispersion * (mean if self.is_count else 1) + self.overdispersion * mean**2
        typical = np.abs(pearson(self.y, mean, variance, np.inf)).mean()
        self.residual_limit = _RESIDUAL_LIMIT * max(float(typical), 1.0)
        by_sample = np.zeros(len(series.samples))
        by_sample[self.rows] = pearson(self.y, mean, variance, self.residual_limit)
        lags = np.arange(1, self.options.q + 1)
        earlier = by_sample[np.maximum(self.rows[:, None] - lags, 0)]
        self.residuals = np.where(lags <= series.earlier[self.rows, None], earlier, 0.0)

    def _pseudo_r2(self, eta: Floats) -> float:
        plain = self.is_count and self.options.protocol != "paper-script"
        offset = np.log(self.fitter.series.depth[self.rows]) if plain else self.offset
        family = 0.0 if self.is_count else GAUSSIAN
        null = Problem(Columns(np.empty((len(self.y), 0))), self.y, offset, np.empty(0), 1.0, family)
        return float(1 - null.deviance(eta).sum() / max(null.deviance(offset + null.level()).sum(), 1e-300))

    def _describe(self, selected: _Selected, rng: np.random.Generator) -> ResponseFit:
        choice, columns, contest, offered = selected
        values, standard = choice.path.coefficients[-1], choice.problem.columns
        stability = None
        if self.options.resamples and np.any(values * choice.problem.factors):
            stability = contest.stability(self.subjects, self.options.resamples, rng)
            stability = stability[:, np.append(np.isin(offered, columns), np.ones(self.options.q, bool))]
        coefficients = []
        for place in np.flatnonzero(values):
            if place < len(columns):
                kind, source, lag = self.fitter.design.predictors[columns[place]]
            else:
                kind, source, lag = Predictor("residual", self.name, int(place) - len(columns) + 1)
            coefficients.append(
                Coefficient(
                    kind="own" if (kind, source) == ("taxon", self.name) else kind,
                    source=source,
                    lag=lag,
                    value=values[place],
                    effect=values[place] * standard.scale[place],
                    effect_at_mean=values[place] * standard.mean[place],
                    stability=None if stability is None else stability[int(values[place] > 0), place],
                )
            )
        pseudo_r2 = self._pseudo_r2(choice.path.etas[-1])
        details = {"alpha": choice.problem.alpha, "penalty": choice.penalties[-1], "aic": choice.aic()}
        fit = ResponseFit(
            response=self.name,
            status="fitted" if coefficients else "no terms",
            note="" if coefficients else "no term improved on the intercept",
            intercept=choice.path.intercepts[-1],
            coefficients=tuple(coefficients),
            pseudo_r2=pseudo_r2,
            dispersion=self.dispersion,
            overdispersion=self.overdispersion,
            details=details | ({"residual_limit": self.residual_limit} if self.options.q else {}),
        )
        if self.options.protocol != "forecast" and pseudo_r2 <= _PAPER_LEAST_R2:
            return fit.changed("fit", status="discarded", note=f"pseudo-R2 is at most {_PAPER_LEAST_R2}")
        return fit
