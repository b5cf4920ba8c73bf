"""Fitting a series from users' tables, resumably."""

import contextlib
import hashlib
import json
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from designer.contracts.counts import CountFitter, Regresses, ResponseFit
from designer.contracts.registry import create, registry
from designer.data.series import CountSeries, estimate_overdispersion
from designer.errors import DesignerError, InputError, counted, listed, notify
from designer.files.output import protect_inputs, write_file
from designer.files.records import read_record, record_text
from designer.files.sheets import PathLike
from designer.files.tables import TableLike
from designer.files.taxonomy import read_taxonomy, split_lineages
from designer.series.inputs import common_taxa, load_series
from designer.series.results import FILES, FIT_FILE, UNFINISHED, Regression, SeriesFit, check_folder, coefficient_table
from designer.series.running import fit_responses
from designer.series.stored import LeftOut, SeriesSettings, StoredFit, UnfinishedFit, stored_samples
from designer.version import __version__

DEFAULT_MODEL = "poisson-ar"
_SAVE_SECONDS = 10.0


def fit_series(
    counts: TableLike,
    samples: TableLike,
    out: PathLike | None = None,
    *,
    taxonomy: TableLike | None = None,
    model: str = DEFAULT_MODEL,
    options: Mapping[str, Any] | None = None,
    seed: int = 0,
    **settings: Any,
) -> SeriesFit:
    """Fit a count model to every taxon with enough reads.

    Parameters
    ----------
    counts
        Raw reads, taxa by samples or the reverse: a DataFrame, or a file in any format that the manual lists.
    samples
        A table of ``sample``, ``subject`` and ``time``.
    out
        A folder to store the fit in. An interrupted fit resumes from it, and an unchanged one is not repeated.
    taxonomy
        A table of the taxa's lineages, if the counts hold none.
    model, options
        The count model, and its options, such as ``{"d": 1}`` or ``{"protocol": "paper"}``.
    **settings
        The fields of `SeriesSettings`, such as ``forced=["dose"]`` or ``time="day"``.
    """
    chosen = SeriesSettings.parse(settings, "Series settings")
    described = registry().find("count-model", model).describe(options or {})
    if out is not None:
        for name in FILES:
            protect_inputs(Path(out, name), counts, samples, taxonomy)
        check_folder(Path(out))
    loaded = load_series(counts, samples, chosen)
    ranks = split_lineages(loaded.lineages) if taxonomy is None else read_taxonomy(taxonomy, loaded.series.taxa)
    series, stored = common_taxa(loaded.series, chosen), stored_samples(loaded.series)
    inputs = [__version__, described, seed, chosen.model_dump(), series.responses, loaded.levels]
    key = hashlib.sha256(json.dumps([*inputs, [one.model_dump() for one in stored]]).encode()).hexdigest()

    fitter = create("count-model", model, options).prepare(series)
    fits = _fit_resumably(fitter, series.responses, seed, None if out is None else Path(out), key)
    pairs = [
        LeftOut(sample=series.samples[row], previous=series.samples[row - 1], reason=reason)
        for row, reason in fitter.left_out.items()
    ]
    fit = SeriesFit(
        StoredFit(
            key=key,
            version=__version__,
            model=model,
            model_version=described["version"],
            options=described["options"],
            seed=seed,
            settings=chosen,
            dated=loaded.dated,
            levels=loaded.levels,
            shared=fitter.shared,
            persistence_overdispersion=_persistence_overdispersion(loaded.series, fits),
            left_out=(*loaded.left_out, *pairs),
            responses=tuple(fits),
            taxa=loaded.series.taxa,
            taxonomy=ranks,
            samples=stored,
        )
    )
    if failed := [one for one in fits if one.status == "failed"]:
        names = listed(one.response for one in failed)
        notify(f"{counted(len(failed), 'fit')} failed ({names}); the first said: {failed[0].note}")
    if out is not None:
        fit.save(out)
        Path(out, UNFINISHED).unlink(missing_ok=True)
    return fit


def _fit_resumably(
    fitter: CountFitter, names: tuple[str, ...], seed: int, folder: Path | None, key: str
) -> list[ResponseFit]:
    if folder is None:
        return list(fit_responses(fitter, names, seed))
    fits = _earlier_fits(folder, key)
    if fits:
        notify(f"{len(fits):,} of {counted(len(names), 'fit')} are taken from an earlier run on the same inputs.")

    def keep() -> float:
        write_file(folder / UNFINISHED, record_text(UnfinishedFit(key=key, responses=tuple(fits))))
        return time.monotonic()

    kept = keep()  # A folder that cannot be written is found before the work, not after.
    try:
        for fit in fit_responses(fitter, names, seed, start=len(fits)):
            fits.append(fit)
            if time.monotonic() - kept > _SAVE_SECONDS:
                kept = keep()
    finally:
        with contextlib.suppress(DesignerError):
            keep()
    return fits


def _earlier_fits(folder: Path, key: str) -> list[ResponseFit]:
    records: dict[str, type[StoredFit | UnfinishedFit]] = {FIT_FILE: StoredFit, UNFINISHED: UnfinishedFit}
    for name, kind in records.items():
        with contextlib.suppress(InputError):  # A missing or damaged file only means fitting again.
            earlier: Any = read_record(folder / name, kind)
            if earlier.key == key:
                return list(earlier.responses)
    return []


def _persistence_overdispersion(series: CountSeries, fits: list[ResponseFit]) -> float:
    modelled = {fit.response for fit in fits if fit.has_model}
    rest = series.with_taxa(tuple(name for name in series.taxa if name not in modelled) or series.taxa)
    reads, expected = rest.counts[series.earlier > 0].ravel(), rest.persistence()[series.earlier > 0].ravel()
    # Taxa that stay at zero would speak only of the half read that persistence adds.
    seen = np.flatnonzero(expected > 2)
    some = seen[:: max(len(seen) // 20_000, 1)]
    return estimate_overdispersion(reads[some], expected[some]) if len(some) else 1.0


def regress_outcome(
    counts: TableLike,
    samples: TableLike,
    outcome: str,
    *,
    model: str = DEFAULT_MODEL,
    options: Mapping[str, Any] | None = None,
    seed: int = 0,
    **settings: Any,
) -> Regression:
    """Explain a continuous column of the sample table by the taxa of the same sample.

    Times are not needed. If there are subjects, cross-validation holds them out whole. The other
    arguments are those of `fit_series`.
    """
    chosen = SeriesSettings.parse(settings | {"outcomes": [outcome]}, "Series settings")
    method = create("count-model", model, options)
    if not isinstance(method, Regresses):
        raise InputError(f"The count model '{model}' cannot regress an outcome on taxa. Use '{DEFAULT_MODEL}'.")
    series = common_taxa(load_series(counts, samples, chosen, timed=False).series, chosen)
    whole = np.isfinite(series.values[:, -1]) & np.isfinite(series.covariates).all(axis=1)
    if not whole.any():
        raise InputError(f"No sample has '{outcome}' and every covariate. Fill them in, or name other columns.")
    if not whole.all():
        notify(f"Left out, for a missing outcome or covariate: {listed(np.array(series.samples)[~whole])}.")
    fit = method.regress(series.rows(np.flatnonzero(whole)), np.random.default_rng(seed))
    return Regression(
        outcome, fit.status, fit.note, int(whole.sum()), fit.pseudo_r2, fit.intercept, coefficient_table([fit])
    )
