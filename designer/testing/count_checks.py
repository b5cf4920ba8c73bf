"""Checks of count models."""

import json
from copy import deepcopy
from dataclasses import replace

import numpy as np

from designer.contracts.counts import CountModel, Forecaster, ResponseFit
from designer.contracts.simulators import strain_names
from designer.data.arrays import Floats
from designer.data.series import CountSeries
from designer.testing.suite import SMALL, PoolSuite, require, require_shape, require_unbatched, same

_SUBJECTS, _VISITS = 3, 10


class CountModelSuite(PoolSuite[CountSeries]):
    """Checks of a count model, on unevenly spaced samples in which one taxon has no reads."""

    contract = CountModel

    def inputs(self, size: int) -> CountSeries:
        rng, count = np.random.default_rng(0), _SUBJECTS * _VISITS
        reads = rng.poisson(200 * np.exp(rng.normal(0, 0.3, (_SUBJECTS, _VISITS, size)).cumsum(axis=1))).astype(float)
        reads[..., -1] = 0
        subjects = tuple(f"mouse{row // _VISITS}" for row in range(count))
        times = rng.integers(1, 3, (_SUBJECTS, _VISITS)).cumsum(axis=1).ravel().astype(float)
        samples, values = tuple(map(str, range(count))), reads.reshape(count, size)
        return CountSeries(
            samples, subjects, times, values.sum(axis=1), strain_names(size), values, np.empty((count, 0))
        )

    def answer(self, subject: CountModel, inputs: CountSeries) -> Floats:
        return _forecast(*_fitted(subject, inputs), inputs)

    def check_batching(self) -> None:
        """A subject's forecast depends only on its own samples."""
        series = self.inputs(SMALL)
        fitted = _fitted(self.subject, series)
        alone = [series.rows(np.flatnonzero(series.subject_numbers == number)) for number in range(_SUBJECTS)]
        parts = np.vstack([_forecast(*fitted, one) for one in alone])
        require_unbatched(_forecast(*fitted, series), parts, "A subject's forecast")

    def check_new_subjects(self) -> None:
        """It forecasts subjects that the fit never saw."""
        series = self.inputs(SMALL)
        _forecast(*_fitted(self.subject, series), replace(series, subjects=tuple(f"new {n}" for n in series.subjects)))


def _fitted(model: CountModel, series: CountSeries) -> tuple[Forecaster, list[ResponseFit]]:
    fitter = model.prepare(series)
    fits = [fitter.fit(response, np.random.default_rng(response)) for response in range(len(series.responses))]
    require(
        all(isinstance(fit, ResponseFit) for fit in fits) and tuple(fit.response for fit in fits) == series.responses,
        "fit(response) must return a ResponseFit that is named series.responses[response].",
    )
    require(set(fitter.left_out) <= set(range(len(series.samples))), "left_out must be keyed by rows of the series.")
    # The core stores a fit as JSON, and rebuilds it from that.
    return model.forecaster(series, json.loads(json.dumps(fitter.shared)), fits), fits


def _forecast(forecaster: Forecaster, fits: list[ResponseFit], series: CountSeries) -> Floats:
    history, expected = forecaster.begin(list(dict.fromkeys(series.subjects))), np.zeros(series.values.shape)
    for step, (rows, visit) in enumerate(series.visits()):
        require(all(len(part) == len(rows) for part in history.values()), "A history's arrays need a row per subject.")
        given, before = history, deepcopy(history)
        if step:
            found = forecaster.expect(history, visit)
            require_shape(found, (len(rows), len(fits)), "expect()", "subjects, responses")
            expected[rows] = np.where([fit.has_model for fit in fits], found, 0)
        history = forecaster.observe(history, visit, series.values[rows])
        require(same(before, given), "The forecaster changed the history that it was given. Return a new one.")
    require(np.isfinite(expected).all() and expected.min() >= 0, "Expected reads must be finite and not negative.")
    return expected
