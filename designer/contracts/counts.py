"""The contract of a count model, which fits read counts over time and forecasts them.

A model fits one response at a time, so that the core can run fits in parallel, resume them, and
contain a failure. It forecasts as a filter, and so never sees the sample that it is asked about.
"""

from collections.abc import Mapping, Sequence
from typing import Literal, Protocol, TypeAlias, runtime_checkable

import numpy as np
from pydantic import Field, JsonValue

from designer.data.arrays import Floats
from designer.data.series import CountSeries, Visit
from designer.data.settings import Settings

History: TypeAlias = dict[str, Floats]
"""What a forecaster remembers. Every array has a row per subject, which the core selects and repeats."""

Status: TypeAlias = Literal["fitted", "no terms", "discarded", "too rare", "failed"]
TermKind: TypeAlias = Literal["taxon", "own", "residual", "covariate", "subject", "product"]


class Coefficient(Settings):
    """One term of a response's model."""

    kind: TermKind
    """``taxon`` is another taxon's abundance, an edge of the network; ``own`` is the response's own."""
    source: str
    """The taxon, covariate or subject that the term stands for."""
    lag: int = 0
    """How many samples back it looks."""
    value: float
    effect: float = 0.0
    """The change in the linear predictor for one standard deviation of the term."""
    effect_at_mean: float = 0.0
    """The coefficient times the term's mean."""
    stability: float | None = None
    """The share of resamples that keep the term, with this sign."""


class ResponseFit(Settings):
    """The model of one taxon or outcome."""

    response: str
    status: Status
    """Only ``fitted`` and ``no terms`` are models; a taxon with any other status is forecast by persistence."""
    note: str = ""
    """The reason for any status but ``fitted``."""
    intercept: float = 0.0
    coefficients: tuple[Coefficient, ...] = ()
    pseudo_r2: float | None = None
    """The share of the deviance around an intercept and the depth that the model explains, on the fitted samples."""
    dispersion: float = 1.0
    """Reads vary by ``dispersion * mu + overdispersion * mu**2``, and an outcome by ``dispersion``."""
    overdispersion: float = 0.0
    details: dict[str, float] = Field(default_factory=dict)
    """Whatever else the model reports or needs, such as the chosen penalty."""

    @property
    def has_model(self) -> bool:
        """Whether the count model forecasts this response."""
        return self.status in ("fitted", "no terms")


class CountFitter(Protocol):
    """A series made ready for fitting. It is sent to worker processes, so it must be picklable."""

    @property
    def shared(self) -> dict[str, JsonValue]:
        """What was learnt for all responses together."""

    @property
    def left_out(self) -> Mapping[int, str]:
        """The samples, after a subject's first, that are not fitted, by row, and why."""

    def fit(self, response: int, rng: np.random.Generator) -> ResponseFit:
        """Fit one column of the series' values."""


class Forecaster(Protocol):
    """Steps through subjects' samples; it changes nothing that it is given."""

    def begin(self, subjects: Sequence[str]) -> History:
        """Return the history of subjects that have no samples yet. They need not be the fitted ones."""

    def expect(self, history: History, visit: Visit) -> Floats:
        """Return (subjects, responses) expected values, NaN where it has none. It is not asked about first samples."""

    def observe(self, history: History, visit: Visit, values: Floats) -> History:
        """Return the history after these (subjects, responses) values."""


@runtime_checkable
class CountModel(Protocol):
    """Fits read counts over time."""

    def prepare(self, series: CountSeries) -> CountFitter:
        """Do the work that all responses share."""

    def forecaster(self, series: CountSeries, shared: dict[str, JsonValue], fits: Sequence[ResponseFit]) -> Forecaster:
        """Rebuild the fit of ``series``; ``fits`` has an entry for each of its responses."""


@runtime_checkable
class HasInteractions(Protocol):
    """A count model with coefficients for other taxa, whose worth can therefore be measured."""

    def without_interactions(self) -> CountModel:
        """Return the same model with no other taxon among the predictors."""


@runtime_checkable
class Regresses(Protocol):
    """A count model that can explain an outcome by the taxa of the same sample."""

    def regress(self, series: CountSeries, rng: np.random.Generator) -> ResponseFit:
        """Fit the series' one outcome; times play no part."""
