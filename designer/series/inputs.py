"""Joining a count table and a sample table into a series."""

from collections import Counter
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from designer.data.arrays import Floats, Ints
from designer.data.series import CountSeries
from designer.errors import InputError, counted, listed, notify, suggest
from designer.files.counts import CountTable, read_counts
from designer.files.numbers import is_number, is_reading
from designer.files.samples import filled, read_samples, read_times, sample_ids
from designer.files.tables import Table, TableLike
from designer.series.stored import LeftOut, SeriesSettings, covariate_names

Levels: TypeAlias = dict[str, tuple[str, ...]]
_MOST_CATEGORIES = 100


@dataclass(frozen=True)
class Loaded:
    """A series, and what was learnt on the way to it.

    ``empty`` names the samples without reads that follow others, and ``after_empty`` has the rows of the series that
    follow only samples without reads.
    """

    series: CountSeries
    left_out: list[LeftOut]
    empty: list[str]
    after_empty: Ints
    levels: Levels
    dated: bool
    lineages: dict[str, str]


def load_series(
    counts: TableLike, samples: TableLike, settings: SeriesSettings, levels: Levels | None = None, *, timed: bool = True
) -> Loaded:
    """Read both tables and match their samples. ``levels`` are a fit's categories, when the data are for a forecast.

    Without ``timed``, times are not read, and each sample is its own subject unless there is a column for that.
    """
    table, found = read_samples(samples), read_counts(counts, settings.label)
    if not len(table):
        raise InputError(f"{table.source} has no rows. Give one for each sample.")
    ids = sample_ids(table, found.samples + found.taxa)
    found = found.facing(samples=ids).as_reads()
    table, columns, left_out = _match(table, ids, found)
    names, reads = [found.samples[column] for column in columns], found.counts[:, columns].T

    grouped = timed or all(name in table for name in settings.subject) or "subject" in settings.model_fields_set
    subjects = read_subjects(table, settings) if grouped else names
    if timed and settings.time not in table:
        raise InputError(f"{table.source} has no column '{settings.time}'. Name the column of times with --time.")
    times, dated = read_times(table, settings.time) if timed else (np.arange(len(names), dtype=float), False)
    order = np.lexsort((times, np.array(subjects)))
    empty = order[reads[order].sum(axis=1) == 0]
    order = order[~np.isin(order, empty)]
    left_out += [LeftOut(sample=names[row], reason="it has no reads") for row in empty]
    if not len(order):
        raise InputError(f"No sample of {table.source} has any reads in {found.source}. Check both files.")

    for_fit = levels is None
    outcomes = _outcomes(table, settings, found, required=for_fit)
    levels = _levels(table, settings) if levels is None else levels
    series = CountSeries(
        samples=tuple(names[row] for row in order),
        subjects=tuple(subjects[row] for row in order),
        times=times[order],
        depth=_depth(found, reads[order], [names[row] for row in order], settings.reference),
        taxa=found.taxa,
        values=np.hstack([reads, outcomes])[order],
        covariates=read_covariates(table, levels)[order],
        outcomes=settings.outcomes,
        covariate_names=covariate_names(levels),
        forced=covariate_names({name: levels[name] for name in settings.forced}),
        reference=settings.reference,
    )
    if len(same := np.flatnonzero(series.gaps == 0)):
        raise InputError(
            f"{table.source}: '{series.samples[same[0] - 1]}' and '{series.samples[same[0]]}' have the same subject "
            "and time. Keep one, or add the column that tells them apart, such as a body site, with another --subject."
        )
    if timed and for_fit and not series.earlier.any():
        raise InputError(f"{table.source}: no subject has two samples. Check the column named with --subject.")
    for reason in dict.fromkeys(one.reason for one in left_out):
        these = [one.sample for one in left_out if one.reason == reason]
        notify(f"{counted(len(these), 'sample')} left out ({reason}): {listed(these)}.")
    _, subject = np.unique(subjects, return_inverse=True)
    begun = np.full(subject.max() + 1, np.inf)
    np.minimum.at(begun, subject, times)
    follows = times > begun[subject]
    followers = [names[row] for row in empty[follows[empty]]]
    after_empty = np.flatnonzero(follows[order] & (series.earlier == 0))
    return Loaded(series, left_out, followers, after_empty, levels, dated, found.lineages)


def _match(table: Table, ids: list[str], found: CountTable) -> tuple[Table, list[int], list[LeftOut]]:
    """Return the rows that have counts, their columns there, and the samples that only one file has."""
    places = {name: place for place, name in enumerate(found.samples)}
    if len({name.casefold() for name in places}) == len(places):
        spellings = {name.casefold(): name for name in places}
        ids = [spellings.get(name.casefold(), name) for name in ids]
    rows = [row for row, name in enumerate(ids) if name in places]
    if not rows:
        raise InputError(
            f"{table.source} and {found.source} share no sample: one has {listed(ids, 3)}, the other "
            f"{listed(found.samples, 3)}. IDs are compared as text, so 007 is not 7."
        )
    times = Counter(ids)
    if repeated := [row for row in rows if times[ids[row]] > 1]:
        raise InputError(f"{table.where(repeated[-1])} repeats the sample '{ids[repeated[-1]]}'. Keep one row for it.")
    left_out = [LeftOut(sample=name, reason="not in the count table") for name in ids if name not in places]
    left_out += [LeftOut(sample=name, reason="not in the sample table") for name in places if name not in times]
    return table.select(rows), [places[ids[row]] for row in rows], left_out


def read_subjects(table: Table, settings: SeriesSettings) -> list[str]:
    """Name each row's subject."""
    for name in settings.subject:
        if name not in table:
            raise InputError(
                f"{table.source} has no column '{name}'. Name the column of subjects with --subject. "
                f"{suggest(name, filter(None, table.columns))}"
            )
    columns = [_one_spelling(filled(table, name)) for name in settings.subject]
    return ["/".join(parts) for parts in zip(*columns, strict=True)]


def _one_spelling(cells: list[str], known: tuple[str, ...] = ()) -> list[str]:
    first = {cell.casefold(): cell for cell in reversed([*known, *cells])}
    return [first[cell.casefold()] for cell in cells]


def _is_blank(cell: str) -> bool:
    # "none" is a usual name for the untreated group.
    return not cell or (is_reading(cell) and not is_number(cell) and cell.casefold() != "none")


def _levels(table: Table, settings: SeriesSettings) -> Levels:
    levels = {}
    for name in settings.forced + settings.covariates:
        cells = [cell for cell in _one_spelling(table.text(name)) if not _is_blank(cell)]
        if len(set(cells)) < 2:
            raise InputError(f"{table.source}: '{name}' does not vary, so it can explain nothing. Leave it out.")
        levels[name] = () if 2 * sum(map(is_number, cells)) > len(cells) else tuple(dict.fromkeys(cells))
        if len(levels[name]) > _MOST_CATEGORIES:
            raise InputError(f"{table.source}: '{name}' has over {_MOST_CATEGORIES} categories. Merge some.")
    return levels


def read_covariates(table: Table, levels: Levels) -> Floats:
    """Return (rows, covariates), with an indicator for each category but the first, and NaN where unknown."""
    columns = [np.empty((len(table), 0))]
    for name, known in levels.items():
        if not known:
            columns.append(table.numbers([name]))
            continue
        cells = _one_spelling(table.text(name), known)
        for row, cell in enumerate(cells):
            if cell not in known and not _is_blank(cell):
                raise InputError(f"{table.where(row, name)}: the fit never saw '{cell}'. {suggest(cell, known)}")
        columns.append(np.array([[cell == one if cell in known else np.nan for one in known[1:]] for cell in cells]))
    return np.hstack(columns)


def _outcomes(table: Table, settings: SeriesSettings, found: CountTable, *, required: bool) -> Floats:
    if clash := set(settings.outcomes) & set(found.taxa):
        raise InputError(f"'{clash.pop()}' is both an outcome and a taxon. Rename the column in {table.source}.")
    unknown = np.full((len(table), 1), np.nan)
    columns = [table.numbers([name]) if required or name in table else unknown for name in settings.outcomes]
    return np.hstack([unknown[:, :0], *columns])


def _depth(found: CountTable, reads: Floats, names: list[str], reference: str | None) -> Floats:
    if reference is None:
        return np.asarray(reads.sum(axis=1))
    if reference not in found.taxa:
        raise InputError(f"{found.source} has no taxon '{reference}'. {suggest(reference, found.taxa)}")
    depth = reads[:, found.taxa.index(reference)]
    if not depth.all():
        raise InputError(
            f"{found.source}: the reference '{reference}' has no reads in {listed(np.array(names)[depth == 0])}. "
            "Choose a taxon that every sample has, or delete those samples from the sample table."
        )
    return depth


def common_taxa(series: CountSeries, settings: SeriesSettings) -> CountSeries:
    """Keep the taxa with enough reads to model, most abundant first. Depths do not change."""
    means = series.counts.mean(axis=0)
    ranked = [place for place in np.argsort(-means, kind="stable") if means[place] >= max(settings.min_reads, 1e-9)]
    taxa = tuple(series.taxa[place] for place in ranked if series.taxa[place] != series.reference)[: settings.top]
    if not taxa:
        raise InputError(f"No taxon averages {settings.min_reads:g} reads a sample. Lower --min-reads.")
    return series.with_taxa(taxa)
