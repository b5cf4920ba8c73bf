"""The count model and its forecaster."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import JsonValue
from scipy.sparse import dok_array

from designer.plugin import CountSeries, Floats, History, ResponseFit, Visit
from designer_poisson_ar.fitter import Fitter, pearson
from designer_poisson_ar.lags import Design, Lags, Predictor, abundance
from designer_poisson_ar.memory import FEATURES
from designer_poisson_ar.options import ArimaOptions

_MOST_CORRECTION = np.log(3.0)


@dataclass(frozen=True)
class PoissonArima:
    """Fits each taxon's reads on the earlier abundances of all taxa."""

    options: ArimaOptions

    def prepare(self, series: CountSeries) -> Fitter:
        """Build the lagged design, and fit the shared memory."""
        lags = Lags(series, self.options)
        design, weights = lags.design()
        shared: dict[str, JsonValue] = {} if weights is None else dict(zip(FEATURES, weights.tolist(), strict=True))
        return Fitter(series, self.options, design, shared, lags.left_out())

    def forecaster(self, series: CountSeries, shared: dict[str, JsonValue], fits: Sequence[ResponseFit]) -> "Filter":
        """Rebuild a stored fit."""
        return Filter(series, self.options, shared, fits)

    def without_interactions(self) -> "PoissonArima":
        """Return the same model with only a taxon's own past, the subjects and the covariates."""
        return PoissonArima(self.options.changed("poisson-ar", interactions=False, products=()))

    def regress(self, series: CountSeries, rng: np.random.Generator) -> ResponseFit:
        """Fit the outcome on the taxa and covariates of the same sample."""
        rows = np.arange(len(series.samples))
        predictors = [Predictor("taxon", name) for name in series.taxa]
        predictors += [Predictor("covariate", name) for name in series.covariate_names]
        x = np.hstack([abundance(series.counts, series.depth, self.options.abundance), series.covariates])
        design = Design(rows, predictors, x, x, np.empty((len(rows), 0)))
        return Fitter(series, self.options.changed("poisson-ar", q=0), design).fit(len(series.taxa), rng)


class Filter:
    """Forecasts a subject's next sample from its earlier ones."""

    def __init__(
        self, series: CountSeries, options: ArimaOptions, shared: dict[str, JsonValue], fits: Sequence[ResponseFit]
    ) -> None:
        self._lags, self._taxa, self._closed = Lags(series, options), len(series.taxa), series.reference is None
        self._memory = np.array([shared[name] for name in FEATURES], dtype=float) if options.memory else None
        self._intercepts = np.array([fit.intercept for fit in fits])
        self._variance = np.array([[fit.dispersion, fit.overdispersion] for fit in fits]).T
        self._residual_limits = np.array([fit.details.get("residual_limit", 0.0) for fit in fits])
        self._moving_average = np.zeros((options.q, len(fits)))
        places = {predictor: place for place, predictor in enumerate(self._lags.predictors)}
        by_taxa, by_rest = (dok_array((len(places), len(fits))) for _ in range(2))
        self._rest_at_mean = np.zeros(len(fits))
        for response, fit in enumerate(fits):
            for term in fit.coefficients:
                if term.kind == "residual":
                    self._moving_average[term.lag - 1, response] = term.value
                elif term.kind in ("own", "taxon"):
                    by_taxa[places[Predictor("taxon", term.source, term.lag)], response] = term.value
                else:
                    by_rest[places[Predictor(term.kind, term.source, term.lag)], response] = term.value
                    self._rest_at_mean[response] += term.effect_at_mean
        self._by_taxa, self._by_rest = by_taxa.tocsc(), by_rest.tocsc()

    def begin(self, subjects: Sequence[str]) -> History:
        """Return an empty history."""
        return self._lags.begin(subjects) | {"residuals": np.zeros((len(subjects), *self._moving_average.shape))}

    def expect(self, history: History, visit: Visit) -> Floats:
        """Return the expected reads and outcomes."""
        x, taxa, depth = self._lags.row(history, visit), self._taxa, visit.depth[:, None]
        level = self._intercepts + self._rest_at_mean + x @ self._by_taxa
        if taxa < level.shape[1]:
            by_outcomes = self._lags.row(history, visit, outcomes=True) @ self._by_taxa[:, taxa:]
            level[:, taxa:] = (self._intercepts + self._rest_at_mean)[taxa:] + by_outcomes
        if self._memory is not None:
            # A taxon that was scarce in the fitted subjects can thrive in the next, far outside what its terms saw.
            level[:, :taxa] = np.clip(level[:, :taxa], -_MOST_CORRECTION, _MOST_CORRECTION)
        eta = level + x @ self._by_rest - self._rest_at_mean + (history["residuals"] * self._moving_average).sum(axis=1)
        most = np.log(depth) if self._closed else 30.0
        reads = np.exp(np.clip(eta[:, :taxa] + self._lags.offset(history, visit, self._memory), -40.0, most))
        if self._memory is not None and self._closed:
            unlisted = 1 - history["reads"][:, 0].sum(axis=1, keepdims=True) / history["depth"][:, :1]
            reads /= np.nansum(reads, axis=1, keepdims=True) / depth + unlisted
        return np.hstack([reads, eta[:, taxa:]])

    def observe(self, history: History, visit: Visit, values: Floats) -> History:
        """Add a sample, and its residual."""
        after = self._lags.observe(history, visit, values)
        if len(self._moving_average) and history["seen"].all():
            mean = self.expect(history, visit)
            unit = np.where(np.arange(mean.shape[1]) < self._taxa, mean, 1.0)
            newest = pearson(
                values, mean, self._variance[0] * unit + self._variance[1] * mean**2, self._residual_limits
            )
            after["residuals"] = np.concatenate([newest[:, None], history["residuals"][:, :-1]], axis=1)
        return after
