"""Read counts over time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from designer.data.arrays import Floats, Ints

PSEUDOCOUNT = 0.5


class Visit(NamedTuple):
    """What is known of several subjects' next samples before their reads: a row for each subject.

    ``gap`` is the time since the subject's last sample, and NaN at its first.
    """

    gap: Floats
    depth: Floats
    covariates: Floats


@dataclass(frozen=True)
class CountSeries:
    """Samples in order of subject and then time.

    Attributes
    ----------
    samples, subjects, times, depth
        One entry per sample. ``depth`` is positive: all its reads, of taxa that are not listed too.
    values
        (samples, responses): the reads of ``taxa``, then the ``outcomes``. NaN where a taxon was never
        given to the subject, or an outcome was not measured.
    covariates
        (samples, covariate_names), as they stood at each sample; NaN where unknown.
    forced
        The covariates that a model must keep.
    reference
        The taxon whose reads serve as ``depth``, if any. Shares can then exceed 1.
    """

    samples: tuple[str, ...]
    subjects: tuple[str, ...]
    times: Floats
    depth: Floats
    taxa: tuple[str, ...]
    values: Floats
    covariates: Floats
    outcomes: tuple[str, ...] = ()
    covariate_names: tuple[str, ...] = ()
    forced: tuple[str, ...] = ()
    reference: str | None = None

    @property
    def responses(self) -> tuple[str, ...]:
        """The names of the columns of ``values``."""
        return self.taxa + self.outcomes

    @property
    def counts(self) -> Floats:
        """Reads, (samples, taxa)."""
        return self.values[:, : len(self.taxa)]

    @cached_property
    def subject_numbers(self) -> Ints:
        """Each sample's subject, numbered from 0 in order."""
        names = np.array(self.subjects)
        return np.cumsum(np.concatenate([[0], names[1:] != names[:-1]]), dtype=np.int64)

    @cached_property
    def earlier(self) -> Ints:
        """How many samples of the same subject come before each."""
        return np.arange(len(self.samples)) - np.searchsorted(self.subject_numbers, self.subject_numbers)

    @cached_property
    def gaps(self) -> Floats:
        """The time since the subject's last sample; NaN at its first."""
        return np.where(self.earlier > 0, np.diff(self.times, prepend=np.nan), np.nan)

    @property
    def usual_gap(self) -> float:
        """The median time between a subject's samples."""
        return float(np.nanmedian(self.gaps))

    def visits(self) -> Iterator[tuple[Ints, Visit]]:
        """Yield the rows of every subject's first sample, then of the second, and so on."""
        order = np.argsort(self.earlier, kind="stable")
        for rows in np.split(order, np.cumsum(np.bincount(self.earlier))[:-1]):
            yield rows, self.visit(rows)

    def visit(self, rows: Ints) -> Visit:
        """Return what is known of these samples before their reads."""
        return Visit(self.gaps[rows], self.depth[rows], self.covariates[rows])

    def persistence(self) -> Floats:
        """Each taxon's last share, (reads + 0.5) / depth, times the new depth; NaN at a subject's first sample."""
        last = np.roll(shares(self.counts, self.depth), 1, axis=0)
        return np.where(self.earlier[:, None] > 0, last * self.depth[:, None], np.nan)

    def rows(self, rows: Ints) -> Self:
        """Return some samples, which must stay in order."""
        return replace(
            self,
            samples=tuple(self.samples[row] for row in rows),
            subjects=tuple(self.subjects[row] for row in rows),
            times=self.times[rows],
            depth=self.depth[rows],
            values=self.values[rows],
            covariates=self.covariates[rows],
        )

    def with_taxa(self, taxa: tuple[str, ...]) -> Self:
        """Return these taxa, at unchanged depths. One that the series lacks has no reads."""
        places = {name: place for place, name in enumerate(self.taxa)}
        columns = np.array([places.get(name, -1) for name in taxa], dtype=np.int64)
        counts = np.where(columns < 0, 0.0, self.counts[:, columns])
        return replace(self, taxa=taxa, values=np.hstack([counts, self.values[:, len(self.taxa) :]]))


def shares(counts: Floats, depth: Floats) -> Floats:
    """Return (reads + 0.5) / depth for reads whose last axis is the taxa; it is never zero."""
    return (counts + PSEUDOCOUNT) / depth[..., None]


def count_log_likelihood(reads: Floats, expected: Floats, overdispersion: float) -> Floats:
    """Return the log-probability of each count, when its variance is ``mu + overdispersion * mu**2``."""
    from scipy.special import gammaln, xlogy

    common = xlogy(reads, expected) - gammaln(reads + 1)
    if overdispersion == 0:
        return np.asarray(common - expected)
    size = 1 / overdispersion
    mixing = gammaln(reads + size) - gammaln(size) - reads * np.log(size)
    return np.asarray(common + mixing - (reads + size) * np.log1p(expected / size))


def estimate_overdispersion(reads: Floats, expected: Floats) -> float:
    """Return the most likely ``k`` in the variance ``mu + k mu**2``, to about 15%, between 1e-5 and 10."""

    def best(grid: Floats) -> float:
        return float(max(grid, key=lambda k: count_log_likelihood(reads, expected, k).sum()))

    return min(best(best(np.geomspace(3e-5, 3, 6)) * np.geomspace(1 / 3, 3, 9)), 10.0)
