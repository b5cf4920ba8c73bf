"""The count model my-method: a taxon's next share lies between its last share and its mean share."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from designer.plugin import CountSeries, Floats, History, Method, Options, ResponseFit, Visit, hookimpl, shares


class MyOptions(Options):
    memory: float = 0.7
    """The weight of the last share, from 0 to 1."""


@dataclass
class MyFitter:
    series: CountSeries
    shared: dict[str, Any] = field(default_factory=dict)
    left_out: dict[int, str] = field(default_factory=dict)

    def fit(self, response: int, rng: np.random.Generator) -> ResponseFit:
        name, seen = self.series.responses[response], shares(self.series.values, self.series.depth)[:, response]
        if response >= len(self.series.taxa) or np.isnan(seen).all():
            return ResponseFit(response=name, status="discarded", note="only counted taxa are modelled")
        return ResponseFit(response=name, status="no terms", details={"mean": float(np.nanmean(seen))})


@dataclass
class MyForecaster:
    means: Floats
    memory: float

    def begin(self, subjects: Sequence[str]) -> History:
        return {"last": np.tile(self.means, (len(subjects), 1))}

    def expect(self, history: History, visit: Visit) -> Floats:
        return visit.depth[:, None] * (self.memory * history["last"] + (1 - self.memory) * self.means)

    def observe(self, history: History, visit: Visit, values: Floats) -> History:
        return {"last": shares(values, visit.depth)}


@dataclass
class MyModel:
    options: MyOptions

    def prepare(self, series: CountSeries) -> MyFitter:
        return MyFitter(series)

    def forecaster(self, series: CountSeries, shared: dict[str, Any], fits: Sequence[ResponseFit]) -> MyForecaster:
        return MyForecaster(np.array([fit.details.get("mean", np.nan) for fit in fits]), self.options.memory)


@hookimpl
def designer_methods() -> list[Method]:
    return [Method("count-model", "my-method", "Shares that return to their mean.", MyModel, MyOptions, contract=1)]
