"""Forecasts one and many steps ahead, as tables with bands."""

from statistics import NormalDist

import numpy as np
import pandas as pd

from designer import limits
from designer.contracts.counts import History
from designer.data.arrays import Floats, Ints
from designer.data.series import CountSeries, Visit, shares
from designer.errors import InputError, listed, suggest
from designer.files.samples import read_samples, read_times
from designer.files.tables import TableLike
from designer.progress import track
from designer.series.inputs import Loaded, read_covariates, read_subjects
from designer.series.running import BAND, Fitted, count_band, rows_of
from designer.series.stored import SeriesSettings

_PATHS = 400


def _table(
    series: CountSeries,
    rows: pd.DataFrame,
    model: list[Floats],
    persistence: Floats,
    depth: Floats,
    noise: float | Floats,
) -> pd.DataFrame:
    """Lay out the model's (rows, responses) expected, low and high, with persistence wherever a taxon has none."""
    taxa, by_model = len(series.taxa), np.isfinite(model[0])
    fallback = [persistence, *count_band(persistence, persistence + noise * persistence**2)]
    frame = rows.loc[rows.index.repeat(len(series.responses))].reset_index(drop=True)
    frame["taxon"] = np.tile(np.array(series.responses, dtype=object), len(rows))
    for name, values, other in zip(("expected", "low", "high"), model, fallback, strict=True):
        values[:, :taxa] = np.where(by_model[:, :taxa], values[:, :taxa], other)
        if name != "expected" and series.reference is None:
            values[:, :taxa] = np.minimum(values[:, :taxa], depth[:, None])
        frame[name] = values.ravel()
    kinds = np.where(by_model, 0, np.where(np.arange(by_model.shape[1]) < taxa, 1, 2))
    return frame.assign(method=np.array(["model", "persistence", "none"], dtype=object)[kinds.ravel()])


def one_step(fitted: Fitted, series: CountSeries, noise: float, *, first: bool = False) -> pd.DataFrame:
    """Forecast each sample from its subject's earlier ones; ``first`` keeps empty rows for first samples.

    ``noise`` is the overdispersion around persistence.
    """
    rows = np.flatnonzero((series.earlier > 0) | first)
    expected = fitted.follow(series)[0][rows]
    variance, taxa = fitted.variance(expected), len(fitted.series.taxa)
    band = [expected + NormalDist().inv_cdf(level) * np.sqrt(variance) for level in BAND]
    for limit, reads in zip(band, count_band(expected[:, :taxa], variance[:, :taxa]), strict=True):
        limit[:, :taxa] = reads
    model = [fitted.arrange(values, series.responses) for values in (expected, *band)]
    names = pd.DataFrame({"sample": np.array(series.samples)[rows]})
    return _table(series, names, model, series.persistence()[rows], series.depth[rows], noise)


def from_means(known: CountSeries, series: CountSeries, rows: Ints) -> pd.DataFrame:
    """Forecast samples that no reads came before, by each taxon's mean share in the ``known`` samples."""
    seen = shares(known.with_taxa(series.taxa).counts, known.depth)
    means, depth = seen.mean(axis=0), series.depth[rows]
    no_model = [np.full((len(rows), len(series.responses)), np.nan) for _ in range(3)]
    names = pd.DataFrame({"sample": np.array(series.samples)[rows]})
    frame = _table(series, names, no_model, depth[:, None] * means, depth, seen.var(axis=0) / means**2)
    return frame.replace({"method": {"persistence": "mean"}})


def plan_visits(future: int | TableLike, loaded: Loaded, settings: SeriesSettings, usual_gap: float) -> pd.DataFrame:
    """List the visits in order: ``sample``, ``subject``, ``time``, ``step``, ``gap`` and ``covariates``."""
    series = loaded.series
    last = dict(zip(series.subjects, series.times, strict=True))
    if isinstance(future, int):
        if series.covariate_names:
            raise InputError(
                f"The fit uses {listed(loaded.levels)}, so it needs their future values. "
                "Give a table of subject, time and those columns with --future."
            )
        if future < 1:
            raise InputError(f"{future} steps is no forecast. Ask for 1 or more.")
        limits.CELLS.check(future * len(last) * len(series.responses), "The forecast")
        steps = [(name, time + step * usual_gap) for name, time in last.items() for step in range(1, future + 1)]
        plan = pd.DataFrame(steps, columns=["subject", "time"]).assign(
            sample="", covariates=pd.Series([()] * len(steps))
        )
    else:
        plan = _read_plan(future, loaded, settings, last).sort_values(["subject", "time"], ignore_index=True)
    by_subject = plan.groupby("subject")["time"]
    plan["step"] = by_subject.cumcount() + 1
    plan["gap"] = plan["time"] - by_subject.shift().fillna(plan["subject"].map(last))
    plan["sample"] = plan["sample"].where(plan["sample"] != "", plan["subject"] + "+" + plan["step"].astype(str))
    return plan


def _read_plan(future: TableLike, loaded: Loaded, settings: SeriesSettings, last: dict[str, float]) -> pd.DataFrame:
    table = read_samples(future)
    if not len(table):
        raise InputError(f"{table.source} has no rows. Give one for each visit to forecast.")
    limits.CELLS.check(len(table) * len(loaded.series.responses), "The forecast")
    spellings = {name.casefold(): name for name in last}
    subjects = [spellings.get(name.casefold(), name) for name in read_subjects(table, settings)]
    (times, dated), covariates = read_times(table, settings.time), read_covariates(table, loaded.levels)
    if dated != loaded.dated:
        raise InputError(f"{table.source} and the sample table must both give times as dates, or both as numbers.")
    seen = set()
    for row, (subject, time) in enumerate(zip(subjects, times, strict=True)):
        if subject not in last:
            raise InputError(f"{table.where(row)}: '{subject}' has no counts to start from. {suggest(subject, last)}")
        if time <= last[subject] or (subject, time) in seen:
            raise InputError(f"{table.where(row)}: '{subject}' has a sample at or after that time. Delete the row.")
        if np.isnan(covariates[row]).any():
            raise InputError(f"{table.where(row)} lacks a covariate. Fill in {listed(loaded.levels)}.")
        seen.add((subject, time))
    names = table.text("sample") if "sample" in table else ""
    return pd.DataFrame({"sample": names, "subject": subjects, "time": times, "covariates": list(covariates)})


def ahead(
    fitted: Fitted, series: CountSeries, plan: pd.DataFrame, noise: float, depth: float | None, rng: np.random.Generator
) -> pd.DataFrame:
    """Forecast the planned visits by simulating paths on from each subject's last sample."""
    history, own = fitted.follow(series)[1], series.with_taxa(fitted.series.taxa)
    summaries, persistence, depths = [], [], []
    for subject, visits in track(list(plan.groupby("subject", sort=False)), "Simulating"):
        rows = np.flatnonzero(np.array(series.subjects) == subject)
        reads = depth or float(np.median(series.depth[rows]))
        paths = rows_of(history, np.full(_PATHS, series.subject_numbers[rows[0]]))
        last = own.counts[rows[-1]] / own.depth[rows[-1]] * reads
        for gap, covariates in zip(visits["gap"], visits["covariates"], strict=True):
            visit = Visit(np.full(_PATHS, gap), np.full(_PATHS, reads), np.tile(covariates, (_PATHS, 1)))
            paths, summary = _step(fitted, paths, visit, last, rng)
            summaries.append(summary)
            persistence.append(shares(series.counts[rows[-1]], series.depth[rows[-1]]) * reads)
            depths.append(reads)
    model = [fitted.arrange(values, series.responses) for values in np.stack(summaries, axis=1)]
    names = plan[["sample", "subject", "time", "step"]]
    return _table(series, names, model, np.array(persistence), np.array(depths), noise)


def _step(
    fitted: Fitted, paths: History, visit: Visit, last: Floats, rng: np.random.Generator
) -> tuple[History, Floats]:
    """Draw every path's next sample; taxa without a model stay at ``last``. Also return the mean and the band."""
    expected, taxa = fitted.expect(paths, visit), len(last)
    known = np.isfinite(expected)
    mean, variance = np.nan_to_num(expected), np.nan_to_num(fitted.variance(expected))
    values = rng.normal(mean, np.sqrt(variance))
    excess = np.maximum(variance[:, :taxa] / (mean[:, :taxa] + 1e-300) - 1, 1e-9)
    values[:, :taxa] = np.where(known[:, :taxa], rng.poisson(rng.gamma(mean[:, :taxa] / excess, excess)), last)
    if fitted.series.reference is None:
        # Taxa are drawn one by one, but a sample's reads must add up to its depth.
        total = values[:, :taxa].sum(axis=1) + visit.depth - last.sum()
        values[:, :taxa] *= (visit.depth / np.maximum(total, 1.0))[:, None]
    else:
        # No depth bounds these paths, and the few that run away would make up the whole mean.
        mean[:, :taxa] = np.minimum(mean[:, :taxa], np.quantile(mean[:, :taxa], BAND[1], axis=0))
    summary = np.vstack([mean.mean(axis=0), np.quantile(values, BAND, axis=0)])
    summary[1:, :taxa] = np.rint(summary[1:, :taxa])
    return fitted.forecaster.observe(paths, visit, values), np.where(known.all(axis=0), summary, np.nan)
