"""Running a count model on arrays: fitting every response, and stepping through samples."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil
from typing import Self

import numpy as np
from pydantic import JsonValue

from designer.contracts.counts import CountFitter, CountModel, Forecaster, History, ResponseFit
from designer.data.arrays import Floats, Ints
from designer.data.series import CountSeries, Visit
from designer.parallel import parallel_map

BAND = (0.05, 0.95)
_MOST_TASKS = 400


def fit_responses(fitter: CountFitter, names: Sequence[str], seed: int, start: int = 0) -> Iterator[ResponseFit]:
    """Yield the fit of each response from ``start`` on; each has its own seed, so resuming changes nothing."""
    todo = list(enumerate(names))[start:]
    size = max(ceil(len(todo) / _MOST_TASKS), 1)
    batches = [todo[first : first + size] for first in range(0, len(todo), size)]
    for fits in parallel_map(partial(_fit_batch, fitter, seed), batches, "Fitting taxa", threads=True):
        yield from fits


def _fit_batch(fitter: CountFitter, seed: int, batch: list[tuple[int, str]]) -> list[ResponseFit]:
    fits = []
    for response, name in batch:
        try:
            fits.append(fitter.fit(response, np.random.default_rng([seed, response])))
        except MemoryError:
            raise
        except Exception as error:  # One taxon must not cost the others their fits.
            fits.append(ResponseFit(response=name, status="failed", note=f"{type(error).__name__}: {error}"))
    return fits


def rows_of(history: History, rows: Ints) -> History:
    """Select or repeat subjects."""
    return {key: part[rows] for key, part in history.items()}


@dataclass(frozen=True)
class Fitted:
    """A model of a series' responses, ready to forecast."""

    series: CountSeries
    fits: Sequence[ResponseFit]
    forecaster: Forecaster

    @classmethod
    def restore(
        cls, model: CountModel, series: CountSeries, shared: dict[str, JsonValue], fits: Sequence[ResponseFit]
    ) -> Self:
        """Rebuild a fit from its parts."""
        return cls(series, fits, model.forecaster(series, shared, fits))

    @classmethod
    def fit(cls, model: CountModel, series: CountSeries, seed: int) -> Self:
        """Fit every response."""
        fitter = model.prepare(series)
        return cls.restore(model, series, fitter.shared, list(fit_responses(fitter, series.responses, seed)))

    def expect(self, history: History, visit: Visit) -> Floats:
        """Return (subjects, responses) expected values, NaN where there is no model."""
        return np.where([fit.has_model for fit in self.fits], self.forecaster.expect(history, visit), np.nan)

    def follow(self, series: CountSeries) -> tuple[Floats, History]:
        """Return (samples, responses) one-step forecasts, NaN where there is none, and each subject's final history.

        The responses are those of the fit, whichever taxa ``series`` has.
        """
        series = series.with_taxa(self.series.taxa)
        expected = np.full(series.values.shape, np.nan)
        begun = self.forecaster.begin(list(dict.fromkeys(series.subjects)))
        history = {key: np.array(part, dtype=float) for key, part in begun.items()}
        for rows, visit in series.visits():
            subjects = series.subject_numbers[rows]
            before = rows_of(history, subjects)
            if series.earlier[rows[0]]:
                expected[rows] = self.expect(before, visit)
            for key, part in self.forecaster.observe(before, visit, series.values[rows]).items():
                history[key][subjects] = part
        return expected, history

    def arrange(self, values: Floats, names: Sequence[str]) -> Floats:
        """Return (rows, responses) values as (rows, names), with NaN for a name that was not fitted."""
        places = {name: place for place, name in enumerate(self.series.responses)}
        padded: Floats = np.hstack([values, np.full((len(values), 1), np.nan)])
        return padded.take([places.get(name, -1) for name in names], axis=1)

    def variance(self, expected: Floats) -> Floats:
        """Return the variance around (..., responses) expected values."""
        dispersion, overdispersion = np.array([[fit.dispersion, fit.overdispersion] for fit in self.fits]).T
        is_count = np.arange(len(self.fits)) < len(self.series.taxa)
        return np.asarray(np.where(is_count, dispersion * expected + overdispersion * expected**2, dispersion))


def count_band(expected: Floats, variance: Floats) -> list[Floats]:
    """Return the 90% band of a count, from the gamma distribution with its mean and variance."""
    from scipy.special import gammaincinv

    scale = variance / expected
    # Rare taxa repeat a handful of values, and the quantile is slow.
    shapes, places = np.unique(expected / scale, return_inverse=True)
    return [np.rint(gammaincinv(shapes, level)[places].reshape(expected.shape) * scale) for level in BAND]
