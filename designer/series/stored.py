"""A series fit as it is stored: settings, data and models in one versioned JSON file."""

from typing import Annotated, Self

import numpy as np
from pydantic import BeforeValidator, Field, JsonValue, model_validator

from designer.contracts.counts import ResponseFit
from designer.data.series import CountSeries
from designer.data.settings import Settings

_Columns = Annotated[tuple[str, ...], BeforeValidator(lambda names: [names] if isinstance(names, str) else names)]


class SeriesSettings(Settings):
    """How counts and a sample table become a series."""

    subject: _Columns = Field(("subject",), min_length=1)
    """The columns that together name a subject, such as a person and a body site."""
    time: str = "time"
    """The column of times, as numbers or dates."""
    covariates: _Columns = ()
    """Columns that the model may use."""
    forced: _Columns = ()
    """Columns that the model must use."""
    outcomes: _Columns = ()
    """Continuous columns to model beside the taxa."""
    reference: str | None = None
    """A taxon, such as a spike-in, whose reads replace the total as each sample's depth."""
    min_reads: float = Field(6.0, ge=0)
    """The least mean reads per sample of a modelled taxon."""
    top: int | None = Field(None, ge=1)
    """Model at most this many taxa, those with the most reads."""
    label: str | None = None
    """The OTU definition to read from a mothur file that holds several."""

    @model_validator(mode="after")
    def _one_role_each(self) -> Self:
        if both := {name.casefold() for name in self.outcomes} & {n.casefold() for n in self.covariates + self.forced}:
            raise ValueError(f"'{both.pop()}' cannot be an outcome and also a covariate that predicts it")
        return self


class LeftOut(Settings):
    """A sample that is not fitted."""

    sample: str
    previous: str = ""
    """The sample before it, when it is the pair that is left out."""
    reason: str


class StoredSample(Settings):
    """One sample of the fitted series."""

    sample: str
    subject: str
    time: float
    depth: float = Field(gt=0)
    covariates: tuple[float | None, ...]
    outcomes: tuple[float | None, ...]
    reads: str = Field(pattern=r"^[0-9 ]+$")
    """The reads of every taxon, separated by spaces."""


class StoredFit(Settings):
    """The file ``fit.json``."""

    format: int = 1
    key: str
    """A hash of the data, settings, options, seed and versions."""
    version: str
    """The release that wrote it."""
    model: str
    model_version: str
    options: dict[str, JsonValue]
    seed: int
    settings: SeriesSettings
    dated: bool
    """Whether times were dates; they are stored as days since 1970."""
    levels: dict[str, tuple[str, ...]]
    """For each covariate column, its categories, the baseline first; none for a numeric one."""
    shared: dict[str, JsonValue]
    persistence_overdispersion: float
    """Sets the bands of taxa that have no model."""
    left_out: tuple[LeftOut, ...]
    responses: tuple[ResponseFit, ...]
    """The taxa that passed the filter on reads, then the outcomes."""
    taxa: tuple[str, ...]
    taxonomy: dict[str, dict[str, str]]
    samples: tuple[StoredSample, ...] = Field(min_length=2)

    @model_validator(mode="after")
    def _whole(self) -> Self:
        widths = (len(self.taxa), len(covariate_names(self.levels)), len(self.settings.outcomes))
        for one in self.samples:
            if (len(one.reads.split()), len(one.covariates), len(one.outcomes)) != widths:
                raise ValueError(f"the sample '{one.sample}' has the wrong number of values. Fit the series again")
        return self

    def series(self) -> CountSeries:
        """Return the fitted data."""
        samples = self.samples
        reads = np.array([np.fromstring(one.reads, sep=" ") for one in samples])
        return CountSeries(
            samples=tuple(one.sample for one in samples),
            subjects=tuple(one.subject for one in samples),
            times=np.array([one.time for one in samples]),
            depth=np.array([one.depth for one in samples]),
            taxa=self.taxa,
            values=np.hstack([reads, np.array([one.outcomes for one in samples], dtype=float)]),
            covariates=np.array([one.covariates for one in samples], dtype=float),
            outcomes=self.settings.outcomes,
            covariate_names=covariate_names(self.levels),
            forced=covariate_names({name: self.levels[name] for name in self.settings.forced}),
            reference=self.settings.reference,
        )


class UnfinishedFit(Settings):
    """The file ``unfinished.json``, from which an interrupted fit resumes."""

    format: int = 1
    key: str
    responses: tuple[ResponseFit, ...]


def covariate_names(levels: dict[str, tuple[str, ...]]) -> tuple[str, ...]:
    """Name the covariates' columns: ``dose`` for a number, and ``diet=rich`` for each category but the first."""
    groups = ([f"{name}={level}" for level in known[1:]] if known else [name] for name, known in levels.items())
    return tuple(name for group in groups for name in group)


def stored_samples(series: CountSeries) -> tuple[StoredSample, ...]:
    """Describe a series' samples for storing."""

    def plain(values: np.ndarray) -> tuple[float | None, ...]:
        return tuple(None if np.isnan(value) else value for value in values.tolist())

    return tuple(
        StoredSample(
            sample=sample,
            subject=series.subjects[row],
            time=series.times[row],
            depth=series.depth[row],
            covariates=plain(series.covariates[row]),
            outcomes=plain(series.values[row, len(series.taxa) :]),
            reads=" ".join(map(str, series.counts[row].astype(np.int64).tolist())),
        )
        for row, sample in enumerate(series.samples)
    )
