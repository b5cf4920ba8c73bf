"""Figures of a fitted series, after those of Ridenhour et al. (2017)."""

from collections.abc import Sequence
from math import ceil

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator, StrMethodFormatter

from designer.errors import counted, number
from designer.report.chart import PAGE_WIDTH, Chart, Spot
from designer.report.drawing import BLUE, INK, KINDS, by_sign, cloud, label, legend, mark, name_rows, panels
from designer.series.evaluation import Evaluation
from designer.series.results import SeriesFit

_MOST_GROUPS, _MOST_SPOTS = 14, 600


def fit_chart(models: pd.DataFrame) -> Chart:
    """Draw the taxa's pseudo-R2: its distribution, and how it goes with their reads and with the chosen alpha."""
    against = {"mean": "mean reads per sample"}
    if "alpha" in models and models["alpha"].nunique() > 1:
        against["alpha"] = "alpha, the lasso's share of the penalty"
    # A few very poor fits would squeeze the rest into a corner.
    r2 = models["pseudo_r2"].clip(lower=0)

    def draw(figure: Figure) -> list[Spot]:
        counts, *beside = panels(figure, len(against) + 1, len(against) + 1)
        _histogram(counts, r2, np.linspace(0, 1, 21).tolist(), "pseudo-R²", r2.median())
        for axes, (column, meaning) in zip(beside, against.items(), strict=True):
            cloud(axes, models[column].to_numpy(), r2.to_numpy())
            axes.set(xlabel=meaning, ylabel="pseudo-R²", ylim=(-0.03, 1.03))
            if column == "alpha":
                axes.plot(r2.groupby(models["alpha"]).mean(), color=INK)
        _logarithmic(beside[0])
        return [
            Spot(beside[0], mean, max(value, 0), f"{taxon}\npseudo-R² {value:.2f}", 3)
            for taxon, mean, value in models[["taxon", "mean", "pseudo_r2"]].to_numpy()[:_MOST_SPOTS]
        ]

    mean = ", and the solid one the mean" if "alpha" in against else ""
    caption = (
        "The share of each taxon's deviance that its model explains, on the samples that it was fitted to; "
        f"under 0 is drawn as 0. The dashed line is the median{mean}."
    )
    return Chart("pseudo-r2", "Pseudo-R² of each taxon's model", caption, (PAGE_WIDTH, 2.7), draw)


def forecast_chart(evaluation: Evaluation) -> Chart:
    """Draw each taxon's held-out deviance, with interactions and without, relative to repeating the last sample."""
    taxa = evaluation.taxa.replace([0, np.inf], np.nan).dropna(subset=["own_lag", "model"])

    def draw(figure: Figure) -> list[Spot]:
        counts, axes = panels(figure, 2, 2)
        far = max(1 / taxa["model"].min(), taxa["model"].max(), 2)
        bins = np.geomspace(1 / far, far, 25).tolist()
        _histogram(counts, taxa["model"], bins, "deviance, relative to the last sample's", 1)
        cloud(axes, taxa["model"].to_numpy(), (taxa["model"] / taxa["own_lag"]).to_numpy())
        axes.axhline(1, color=INK, linestyle="--", linewidth=1)
        axes.set(xlabel=counts.get_xlabel(), ylabel="with interactions over without")
        _logarithmic(counts)
        _logarithmic(axes)
        return [
            Spot(axes, model, model / own, f"{taxon}\nmodel {model:.2f}, without interactions {own:.2f}", 3)
            for taxon, model, own in taxa[["taxon", "model", "own_lag"]].to_numpy()[:_MOST_SPOTS]
        ]

    caption = (
        f"One-step forecasts, holding out {evaluation.held_out}. Left of the dashed line, the model beats repeating "
        "the last sample; under the other one, interactions help."
    )
    return Chart("forecasts", "Held-out forecasts of each taxon", caption, (PAGE_WIDTH, 2.7), draw)


def trajectories_chart(fit: SeriesFit, names: Sequence[str], chosen_how: str) -> Chart:
    """Draw measured and fitted values over time, for the subjects with the most samples."""
    every, r2 = fit.trajectories(), fit.taxa().set_index("taxon")["pseudo_r2"]
    samples = every.drop_duplicates("sample")["subject"].value_counts(sort=False)
    looks = dict(zip(sorted(samples.nlargest(len(KINDS)).index), KINDS, strict=False))
    shown = every[every["taxon"].isin(names)]
    share = "reads per reference read" if fit.series.reference else "% of reads"
    columns = min(len(names), 3 if samples.max() <= 30 else 2)

    def draw(figure: Figure) -> list[Spot]:
        for axes, name in zip(panels(figure, len(names), columns), names, strict=True):
            is_taxon = name not in fit.series.outcomes
            for subject, (colour, marker) in looks.items():
                own = shown[(shown["taxon"] == name) & (shown["subject"] == subject)]
                unit = (1 if fit.series.reference else 100) / own["depth"] if is_taxon else 1
                size = 4 if len(own) <= 30 else 2
                axes.plot(own["time"], own["observed"] * unit, marker, color=colour, markersize=size, alpha=0.8)
                axes.plot(own["time"], own["expected"] * unit, color=colour, linewidth=1.1)
            score = "" if np.isnan(r2[name]) else f" ({r2[name]:.2f})"
            axes.set(
                title=label(name, 22) + score, xlabel=label(fit.stored.settings.time), ylabel=share if is_taxon else ""
            )
        key = [(mark(INK), "measured"), (mark(INK, "", linestyle="-"), "fitted")]
        legend(figure, key + [(mark(*look), label(subject, 14)) for subject, look in looks.items()], 8)
        return []

    caption = f"{chosen_how} Each fitted value comes from the subject's earlier samples; pseudo-R² is in brackets."
    if len(samples) > len(looks):
        caption += f" Shown are the {len(looks)} of {len(samples):,} subjects with the most samples."
    size = (PAGE_WIDTH, 2.3 * ceil(len(names) / columns) + 0.3)
    return Chart("trajectories", "Measured and fitted trajectories", caption, size, draw)


def effects_chart(source: str, effects: pd.Series, groups: pd.DataFrame | None) -> Chart:
    """Draw the sizes of one source's ``effects``, by taxon, beside the largest means of ``groups``, or of taxa."""
    if groups is None:
        largest, each = effects.groupby(level=0).sum(), "effect"
    else:
        names = [f"{label(group, 18)} ({taxa})" for group, taxa in zip(groups["group"], groups["taxa"], strict=True)]
        largest, each = groups["mean_effect"].set_axis(names), "mean effect on the group (number of taxa)"
    largest = largest.sort_values(key=abs, ascending=False, kind="stable")[:_MOST_GROUPS].sort_values(ascending=False)

    def draw(figure: Figure) -> list[Spot]:
        counts, bars = panels(figure, 2, 2)
        limit = effects.abs().max() or 1
        _histogram(counts, effects, np.linspace(-limit, limit, 31).tolist(), "effect", effects.mean())
        bars.barh(range(len(largest)), largest, 0.7, color=by_sign(largest))
        bars.axvline(0, color=INK, linewidth=0.6)
        name_rows(bars, list(largest.index), max(len(largest), 6))
        bars.set_xlabel(each)
        return [
            Spot(bars, value, row, f"{name}\n{number(value)}", 6) for row, (name, value) in enumerate(largest.items())
        ]

    caption = (
        f"The change in log reads for one standard deviation of {source}, in the "
        f"{counted(effects.index.nunique(), 'taxon', 'taxa')} whose model has it; the dashed line is the mean."
    )
    return Chart(f"effects-{source}", f"Effect sizes of {source}", caption, (PAGE_WIDTH, 2.9), draw)


def _histogram(axes: Axes, values: pd.Series, bins: list[float], meaning: str, line: float) -> None:
    axes.hist(values, bins, color=BLUE, edgecolor="white", linewidth=0.5)
    axes.axvline(line, color=INK, linestyle="--", linewidth=1)
    axes.set(xlabel=meaning, ylabel="taxa")
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))


def _logarithmic(axes: Axes) -> None:
    """Give the x axis a log scale in plain numbers; its usual labels are mathematical text, which is off."""
    axes.set_xscale("log")
    low, high = axes.get_xlim()
    axes.locator_params("x", subs=(1, 2, 5) if high < 300 * low else (1,))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
    axes.xaxis.set_minor_locator(NullLocator())
