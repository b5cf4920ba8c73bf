"""The report on a fitted series of read counts."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from designer.contracts.registry import registry
from designer.errors import InputError, counted, find_name, listed, number
from designer.files.sheets import PathLike
from designer.report.network import degrees_chart, interactions_chart, network_chart
from designer.report.page import Block, Card, Part, Report, Table
from designer.report.series_charts import effects_chart, fit_chart, forecast_chart, trajectories_chart
from designer.report.words import software, source_name, with_options
from designer.series.evaluation import Evaluation
from designer.series.network import Network
from designer.series.results import SeriesFit

_EXAMPLES, _MOST_TRAJECTORIES, _MOST_COVARIATES, _ROWS = 6, 12, 6, 12


def series_report(
    source: SeriesFit | PathLike,
    *,
    taxa: Sequence[str] = (),
    rank: str | None = None,
    min_effect: float = 0.0,
    min_stability: float = 0.0,
    evaluate: bool = False,
    seed: int = 0,
) -> Report:
    """Report on a fit, or on the folder that holds one.

    Parameters
    ----------
    taxa
        Those whose trajectories are drawn. Default: any outcomes, and abundant taxa from well to poorly fitted.
    rank, min_effect, min_stability, seed
        As for `SeriesFit.network`.
    evaluate
        Score held-out forecasts, which fits the series again for each fold.
    """
    fit, folder = (source, None) if isinstance(source, SeriesFit) else (SeriesFit.open(source), Path(source))
    table, summary = fit.taxa(), fit.summary()
    modelled = [one.response for one in fit.stored.responses if one.has_model]
    models = table[table["taxon"].isin(set(modelled) - set(fit.series.outcomes))].dropna(subset="pseudo_r2")
    drawn = _drawn(fit, models, modelled, [taxa] if isinstance(taxa, str) else taxa)
    network = fit.network(min_effect=min_effect, min_stability=min_stability, rank=rank, seed=seed)
    evaluation = fit.evaluate() if evaluate and len(models) else None

    accuracy: list[Block] = [forecast_chart(evaluation), evaluation.verdict] if evaluation else []
    accuracy += [fit_chart(models)] if len(models) else []
    how = "The taxa that were asked for." if taxa else "Abundant taxa, from the best fitted to the worst."
    parts = [
        Part("Accuracy", accuracy),
        Part("Trajectories", [trajectories_chart(fit, drawn, how)] if drawn else []),
        Part("Effects", _effects(fit, rank)),
        Part("Interactions", _interactions(network, seed, bool(min_effect or min_stability))),
        Part("Quality", _quality(fit, table)),
        Part("Methods", _methods(fit, min_effect, min_stability)),
    ]
    facts = [counted(summary["subjects"], "subject"), counted(summary["samples"], "sample")]
    facts.append(f"{len(models):,} of {counted(len(fit.series.taxa), 'taxon', 'taxa')} modelled")
    cards = [_found(network, models), _trust(evaluation), _next(evaluation, network, folder or "DIR")]
    title = source_name(folder) if folder else "Time series"
    return Report(title, " · ".join(facts), _headline(evaluation, network, models), cards, parts)


def _drawn(fit: SeriesFit, models: pd.DataFrame, modelled: list[str], asked: Sequence[str]) -> list[str]:
    if len(asked) > _MOST_TRAJECTORIES:
        raise InputError(f"A report draws up to {_MOST_TRAJECTORIES} trajectories, not {len(asked)}. Name fewer taxa.")
    if asked:
        return list(dict.fromkeys(modelled[find_name(name, modelled, "taxon with a model")] for name in asked))
    outcomes = [name for name in fit.series.outcomes if name in modelled][: _EXAMPLES // 2]
    ranked = models.nlargest(50, "mean").sort_values("pseudo_r2", ascending=False, kind="stable")["taxon"]
    places = np.linspace(0, len(ranked) - 1, min(_EXAMPLES - len(outcomes), len(ranked))).round().astype(int)
    return outcomes + list(ranked.iloc[places])


def _headline(evaluation: Evaluation | None, network: Network, models: pd.DataFrame) -> str:
    if models.empty:
        return "No taxon could be modelled."
    if evaluation is None:
        found = counted(len(network.edges), "interaction")
        return f"The models of {counted(len(models), 'taxon', 'taxa')} hold {found}, not yet put to the test."
    if evaluation.model >= 1:
        return "The model forecasts no better than repeating the last sample."
    links = "and interactions help" if evaluation.interactions_help else "but interactions add nothing overall"
    return f"The model forecasts better than repeating the last sample, {links}."


def _found(network: Network, models: pd.DataFrame) -> Card:
    details = (
        [f"The median pseudo-R² is {models['pseudo_r2'].median():.2f}, on the fitted samples."] if len(models) else []
    )
    if len(network.edges):
        edge = network.edges.iloc[0]
        moves = "more" if edge["effect"] > 0 else "less"
        details.append(f"The strongest: more {edge['source']} is followed by {moves} {edge['target']}.")
    if hubs := list(network.nodes["taxon"][network.nodes["hub"]]):
        details.append(f"Better connected than chance allows: {listed(hubs, 3)}.")
    return Card("What was found", counted(len(network.edges), "interaction"), details)


def _trust(evaluation: Evaluation | None) -> Card:
    question = "How far to trust it"
    if evaluation is None:
        why = (
            "Pseudo-R² is measured on the samples that were fitted, which flatters a model that chose from many terms."
        )
        return Card(question, "Not tested yet", [why, "Treat the interactions as hypotheses."])
    details = [
        f"Holding out {evaluation.held_out}, the median taxon's deviance is {evaluation.model:.2f} times that of "
        f"repeating the last sample, and {evaluation.own_lag:.2f} times without interactions.",
        f"The 90% bands hold {evaluation.coverage:.0%} of the held-out counts.",
    ]
    good = "For forecasts and interactions" if evaluation.interactions_help else "For forecasts only"
    return Card(question, good if evaluation.model < 1 else "Not yet", details)


def _next(evaluation: Evaluation | None, network: Network, folder: str | Path) -> Card:
    question = "What to do next"
    if evaluation is None:
        why = "Forecasts of held-out samples show whether the model, and its interactions, are worth anything."
        return Card(question, "Test the forecasts", [why], ["series", "report", folder, "--evaluate"])
    if evaluation.model >= 1:
        return Card(
            question, "Sample more", ["More subjects, or samples closer in time, give the model more to learn."]
        )
    if evaluation.interactions_help and len(network.edges):
        why = "An interaction here is a prediction over time, which only an experiment can show to be a cause."
        step = ["series", "network", folder, "--min-stability", "0.8"]
        return Card(question, "Test the stable interactions", [why], step)
    step = ["series", "forecast", folder, "COUNTS", "--samples", "TABLE", "--steps", "3", "--out", "ahead.csv"]
    return Card(question, "Forecast", ["Treat any interactions as hypotheses."], step)


def _effects(fit: SeriesFit, rank: str | None) -> list[Block]:
    terms, outcomes = fit.coefficients(), fit.series.outcomes
    of_taxa = terms[~terms["response"].isin(outcomes)].set_index("response")
    covariates = of_taxa[of_taxa["kind"] == "covariate"]
    groups = fit.covariate_effects(rank) if fit.stored.taxonomy and len(covariates) else None
    blocks: list[Block] = [
        effects_chart(
            name,
            covariates["effect"][covariates["source"] == name],
            None if groups is None else groups[groups["covariate"] == name],
        )
        for name in covariates["source"].value_counts().index[:_MOST_COVARIATES]
    ]
    if unused := [name for name in fit.series.covariate_names if name not in set(covariates["source"])]:
        blocks.append(f"No taxon's model has an effect of {listed(unused)}.")
    for outcome in outcomes:
        own = terms[terms["response"] == outcome].sort_values("effect", key=abs, ascending=False, kind="stable")
        blocks.append(
            Table(f"The largest effects on {outcome}", own[["source", "kind", "effect", "stability"]][:_ROWS])
        )
    return blocks


def _interactions(network: Network, seed: int, filtered: bool) -> list[Block]:
    if network.edges.empty:
        return [f"No interaction between taxa was selected{' at these thresholds' if filtered else ''}."]
    strongest = network.edges[["source", "target", "lag", "effect", "stability"]][:_ROWS]
    if "group" in network.nodes:
        groups = network.nodes.set_index("taxon")["group"]
        named = groups.index.to_series() + " (" + groups + ")"
        strongest = strongest.assign(source=strongest["source"].map(named), target=strongest["target"].map(named))
    names = {"source": "acting", "target": "affected", "lag": "samples later"}
    return [
        "An effect is the change in a taxon's log reads for one standard deviation of another, earlier. "
        "Stability is the share of resamples that keep it.",
        Table("The strongest interactions", strongest.rename(columns=names).dropna(axis="columns", how="all")),
        interactions_chart(network),
        network_chart(network, seed),
        degrees_chart(network),
        Table("Against random graphs of the same size", network.structure.rename(columns={"random_sd": "± sd"})),
    ]


def _quality(fit: SeriesFit, taxa: pd.DataFrame) -> list[Block]:
    statuses = taxa.groupby("status", sort=False).agg(taxa=("taxon", "size"), example=("note", "first")).reset_index()
    left_out = fit.left_out()
    shown = "" if len(left_out) <= 2 * _ROWS else f": {2 * _ROWS} of {len(left_out):,}, which left_out.csv lists"
    return [
        Table("What became of each taxon", statuses.rename(columns={"example": "why, for example"})),
        Table(f"Samples and pairs left out of the fit{shown}", left_out[: 2 * _ROWS]),
    ]


def _methods(fit: SeriesFit, min_effect: float, min_stability: float) -> list[Block]:
    stored, settings, summary = fit.stored, fit.stored.settings, fit.summary()
    sentences = [
        f"Taxa with a mean of at least {number(settings.min_reads)} reads per sample"
        f"{f' (at most the top {settings.top})' if settings.top else ''} were modelled on "
        f"{counted(summary['pairs'], 'pair')} of consecutive samples from {counted(summary['subjects'], 'subject')}, "
        f"by the count model {with_options(stored.model, stored.options)}, version {stored.model_version}, "
        f"with the seed {stored.seed}."
    ]
    roles = {
        "Covariates that were offered": settings.covariates,
        "Covariates that were forced in": settings.forced,
        "Outcomes": settings.outcomes,
        "The taxon whose reads served as the depth": [settings.reference] if settings.reference else [],
    }
    sentences += [f"{role}: {listed(names, len(names))}." for role, names in roles.items() if names]
    if min_effect or min_stability:
        sentences.append(f"Interactions needed an effect of {min_effect:g} and a stability of {min_stability:g}.")
    sentences.append(f"The fit was made by consortium-designer {stored.version}, and this report by {software()}.")
    citation = registry().find("count-model", stored.model).method.citation
    return [" ".join(sentences), [f"Cite: {citation}"] if citation else []]
