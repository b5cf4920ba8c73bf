"""Held-out one-step forecasts, against persistence and against a model without interactions."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import kl_div

from designer.contracts.counts import CountModel, HasInteractions
from designer.data.arrays import Bools, Floats
from designer.data.series import CountSeries
from designer.errors import InputError
from designer.progress import track
from designer.series.inputs import common_taxa
from designer.series.running import Fitted, count_band
from designer.series.stored import SeriesSettings

_MOST_FOLDS = 10
_WORTHWHILE = 0.02


@dataclass(frozen=True)
class Evaluation:
    """Scores of held-out forecasts; a ratio under 1 beats persistence.

    Attributes
    ----------
    model, own_lag
        The median over taxa of the Poisson deviance relative to persistence.
    coverage
        The share of held-out reads inside the model's 90% bands.
    taxa
        For each taxon, ``persistence_deviance``, the ratios ``own_lag`` and ``model``, and ``coverage``.
    """

    held_out: str
    model: float
    own_lag: float
    coverage: float
    interactions_help: bool
    verdict: str
    taxa: pd.DataFrame


def evaluate(
    model: CountModel, series: CountSeries, settings: SeriesSettings, taxa: tuple[str, ...], seed: int
) -> Evaluation:
    """Score ``taxa``. Each fold filters, selects and fits again, so nothing is learnt from the samples it scores."""
    models = [model, *([model.without_interactions()] if isinstance(model, HasInteractions) else [])]
    scored = series.with_taxa(taxa)
    persistence = scored.persistence()
    expected, variance = np.full((2, len(models), *persistence.shape), np.nan)
    held_out, folds = _folds(series)
    tested = np.any(folds, axis=0) & (series.earlier > 0)
    for fold in track(folds, "Holding out"):
        for place, (mean, spread) in enumerate(_forecast_fold(models, series, settings, taxa, fold, seed)):
            expected[place, fold], variance[place, fold] = mean, spread

    reads, by_model = scored.counts[tested], np.isfinite(expected[0, tested])
    low, high = count_band(expected[0, tested], variance[0, tested])
    inside = pd.DataFrame(np.where(by_model, (low <= reads) & (reads <= high), np.nan))
    baseline = 2 * kl_div(reads, persistence[tested]).sum(axis=0)
    ratios = 2 * kl_div(reads, np.where(np.isfinite(expected), expected, persistence)[:, tested]).sum(axis=1) / baseline
    table = pd.DataFrame(
        {
            "taxon": taxa,
            "persistence_deviance": baseline,
            "own_lag": ratios[-1],
            "model": ratios[0],
            "coverage": inside.mean().to_numpy(),
        }
    )
    helps, verdict = _verdict(ratios[0], ratios[-1])
    medians = np.median(ratios, axis=1)
    return Evaluation(held_out, medians[0], medians[-1], float(inside.mean().mean()), helps, verdict, table)


def _folds(series: CountSeries) -> tuple[str, list[Bools]]:
    subjects = int(series.subject_numbers[-1]) + 1
    if subjects == 1:
        return "the last third of the series", [series.earlier >= 2 * len(series.samples) // 3]
    what = "one subject at a time" if subjects <= _MOST_FOLDS else f"{_MOST_FOLDS} groups of subjects in turn"
    return what, [series.subject_numbers % _MOST_FOLDS == fold for fold in range(min(subjects, _MOST_FOLDS))]


def _forecast_fold(
    models: list[CountModel],
    series: CountSeries,
    settings: SeriesSettings,
    taxa: tuple[str, ...],
    fold: Bools,
    seed: int,
) -> Iterator[tuple[Floats, Floats]]:
    """Yield each model's (held-out samples, taxa) means and variances."""
    followed = np.flatnonzero(np.isin(series.subject_numbers, series.subject_numbers[fold]))
    for model in models:
        try:
            training = series.rows(np.flatnonzero(~fold))
            if not training.earlier.any():
                raise InputError("No subject with two samples remains.")
            fitted = Fitted.fit(model, common_taxa(training, settings), seed)
        except InputError as error:
            raise InputError(f"There are too few samples to hold some out. {error}") from None
        expected = fitted.follow(series.rows(followed))[0][fold[followed]]
        yield fitted.arrange(expected, taxa), fitted.arrange(fitted.variance(expected), taxa)


def _verdict(model: Floats, own_lag: Floats) -> tuple[bool, str]:
    """Interactions help if they lower the deviance by 2% on average over taxa, and by two standard errors."""
    gains = np.log(own_lag / model)
    gain, error = gains.mean(), gains.std(ddof=1) / np.sqrt(len(gains)) if len(gains) > 1 else 0.0
    helps = bool(gain > max(2 * error, _WORTHWHILE))
    wins = f"{np.count_nonzero(model < 1):,} of {len(model):,} taxa"
    first = f"The model beats persistence for {wins}."
    if np.median(model) >= 1:
        first = f"The model is no better than repeating the last sample: it wins for {wins}."
    tally = f"taxa that gain more than 5%: {np.sum(gains > 0.05):,}; that lose as much: {np.sum(gains < -0.05):,}"
    if helps:
        return True, f"{first} Interactions help: they lower the deviance by {1 - np.exp(-gain):.0%} ({tally})."
    return False, (
        f"{first} Interactions add nothing to the forecasts overall ({tally}), so treat the network as hypotheses."
    )
