"""``designer series``: read counts over time."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from designer.cli.fitting import Cores, with_cores
from designer.cli.flags import flags_for
from designer.cli.options import Json, MethodOptions, Seed, comma_list, key_values
from designer.cli.output import next_step, say, show, show_json, show_table
from designer.errors import InputError, counted, number

app = typer.Typer(help="Model read counts over time: forecasts, and who affects whom.", no_args_is_help=True)

_COLUMNS, _TAXA = "Columns of the sample table", "Taxa"
_SHOWN = 12


def _columns(flag: str, text: str) -> Any:
    return Option(flag, metavar="COLUMN", help=f"{text}; repeat for more.", rich_help_panel=_COLUMNS)


Counts = Annotated[Path, Argument(metavar="COUNTS", help="Raw reads: TSV, CSV, xlsx, BIOM, .qza or mothur .shared.")]
Samples = Annotated[Path, Option(metavar="TABLE", help="A table of sample, subject and time, or QIIME 2 metadata.")]
FitFolder = Annotated[Path, Argument(metavar="DIR", help="The folder of a fit.")]
Label = Annotated[str | None, Option(help="The OTU definition in a mothur file, such as 0.03.", rich_help_panel=_TAXA)]


def _given(**settings: Any) -> dict[str, Any]:
    given = {key: comma_list(value) if isinstance(value, list) else value for key, value in settings.items()}
    return {key: value for key, value in given.items() if value not in (None, [])}


def _protect(out: Path, folder: Path, *inputs: object) -> None:
    from designer.campaign.guard import protect
    from designer.series.results import FILES

    protect(out, *inputs, *(folder / name for name in FILES))


def _modelling(
    subject: Annotated[list[str] | None, _columns("--subject", "The column of subjects, if not 'subject'")] = None,
    covariates: Annotated[list[str] | None, _columns("--covariate", "A column that the model may use")] = None,
    forced: Annotated[list[str] | None, _columns("--force", "A covariate that the model must keep")] = None,
    reference: Annotated[
        str | None, Option(metavar="TAXON", help="Use this taxon's reads as the depth.", rich_help_panel=_TAXA)
    ] = None,
    min_reads: Annotated[
        float | None, Option(min=0, help="Least mean reads of a modelled taxon. Default: 6.", rich_help_panel=_TAXA)
    ] = None,
    top: Annotated[
        int | None, Option(min=1, help="Model only this many, the most abundant.", rich_help_panel=_TAXA)
    ] = None,
    label: Label = None,
    model: Annotated[str, Option(help="The count model.", rich_help_panel="Model")] = "poisson-ar",
    options: MethodOptions = None,
    seed: Seed = 0,
) -> dict[str, Any]:
    columns = _given(subject=subject, covariates=covariates, forced=forced)
    taxa = _given(reference=reference, min_reads=min_reads, top=top, label=label)
    return columns | taxa | {"model": model, "options": key_values(options), "seed": seed}


_with_modelling = flags_for("modelling", _modelling)


@app.command(epilog="Example: designer series fit counts.tsv --samples samples.tsv --force dose --out fit")
@with_cores
@_with_modelling
def fit(
    counts: Counts,
    samples: Samples,
    out: Annotated[Path, Option(metavar="DIR", help="Where to store the fit. Run again to resume.")],
    time: Annotated[
        str | None,
        Option(metavar="COLUMN", help="The column of times or dates, if not 'time'.", rich_help_panel=_COLUMNS),
    ] = None,
    outcomes: Annotated[list[str] | None, _columns("--outcome", "A continuous column to model beside the taxa")] = None,
    taxonomy: Annotated[
        Path | None, Option(metavar="TABLE", help="Lineages, for grouping the network.", rich_help_panel=_TAXA)
    ] = None,
    json: Json = False,
    *,
    modelling: dict[str, Any],
    cores: Cores,
) -> None:
    """Fit each taxon's reads on the earlier samples of its subject.

    Set the ARIMA order with --option p=2, d=1 or q=1, and the published protocol with --option protocol=paper.
    """
    from designer.series.fitting import fit_series

    with cores:
        result = fit_series(
            counts, samples, out, taxonomy=taxonomy, **modelling, **_given(time=time, outcomes=outcomes)
        )
    summary, left_out = result.summary(), result.left_out()
    if json:
        show_json(summary | {"left_out": left_out, "taxa": result.taxa()})
    else:
        show(f"Fitted {counted(summary['pairs'], 'pair')} of samples from {counted(summary['subjects'], 'subject')}.")
        show(f"Taxa: {', '.join(f'{count:,} {status}' for status, count in summary['statuses'].items())}.")
        if "no terms" in summary["statuses"]:
            show("A taxon with no terms still has a model, but no other taxon or covariate earned a place in it.")
        interactions = counted(summary["interactions"], "interaction")
        show(f"Median pseudo-R2 {number(summary['median_pseudo_r2'])}; {interactions} between taxa.\n")
        if len(left_out):
            show_table(left_out, "Left out of the fit", _SHOWN)
    say(f"Stored in {out}; taxa.csv has every taxon's status.")
    next_step("series", "evaluate", out, why="does it forecast better than the last sample does?")


@app.command(epilog="Example: designer series forecast fit counts.tsv --samples samples.tsv --out forecast.csv")
def forecast(
    folder: FitFolder,
    counts: Counts,
    samples: Samples,
    out: Annotated[Path, Option(metavar="FILE", help="The table to write: CSV, TSV or xlsx.")],
    steps: Annotated[
        int | None, Option(min=1, help="Forecast this many steps past each subject's last sample.")
    ] = None,
    future: Annotated[
        Path | None, Option(metavar="TABLE", help="Forecast these later visits: subject, time and the covariates.")
    ] = None,
    depth: Annotated[
        float | None, Option(min=1, max=1e12, help="Reads per future sample. Default: each subject's median.")
    ] = None,
    label: Label = None,
    seed: Seed = 0,
) -> None:
    """Forecast each sample from its subject's earlier ones, or visits still to come, with 90% bands."""
    from designer.files.output import write_table
    from designer.series.results import SeriesFit

    _protect(out, folder, counts, samples, future)
    if steps and future:
        raise InputError("--steps and --future both say which visits to forecast. Give one of them.")
    if ahead := steps or future:
        table = SeriesFit.open(folder).forecast_ahead(counts, samples, ahead, depth=depth, seed=seed, label=label)
    elif depth:
        raise InputError("--depth is for visits still to come. Add --steps or --future.")
    else:
        table = SeriesFit.open(folder).forecast(counts, samples, label=label)
    write_table(out, table)
    modelled = table.loc[table["method"] == "model", "taxon"].nunique()
    say(
        f"Wrote {out}: {counted(table['sample'].nunique(), 'sample')}, {modelled:,} of "
        f"{counted(table['taxon'].nunique(), 'taxon', 'taxa')} by the model and any others by persistence."
    )
    next_step("series", "evaluate", folder, why="how far to trust it")


@app.command(epilog="Example: designer series evaluate fit")
@with_cores
def evaluate(
    folder: FitFolder,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write every taxon's scores here.")] = None,
    json: Json = False,
    *,
    cores: Cores,
) -> None:
    """Score forecasts of held-out subjects against persistence, and against each taxon's own past alone."""
    from designer.files.output import write_table
    from designer.series.results import SeriesFit

    if out:
        _protect(out, folder)
    with cores:
        result = SeriesFit.open(folder).evaluate()
    if out:
        write_table(out, result.taxa)
    if json:
        show_json(result)
    else:
        show_table(result.taxa, f"Deviance relative to persistence, holding out {result.held_out}", 2 * _SHOWN)
        show(f"Median: model {result.model:.2f}, own lag only {result.own_lag:.2f}; under 1 beats persistence.")
        show(f"The 90% bands hold {result.coverage:.0%} of the held-out counts.")
        show(result.verdict, "bold")
    next_step("series", "network", folder)


@app.command(epilog="Example: designer series network fit --min-stability 0.8 --out network.graphml")
def network(
    folder: FitFolder,
    out: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Write GraphML (.graphml) or the edges (.csv); repeat for both.")
    ] = None,
    min_effect: Annotated[float, Option(min=0, help="Least change in log reads per deviation of the source.")] = 0.0,
    min_stability: Annotated[float, Option(min=0, max=1, help="Least share of resamples that keep an edge.")] = 0.0,
    rank: Annotated[str | None, Option(help="The taxonomic rank to group by. Default: family.")] = None,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Show which taxa affect which: effect sizes, stability, hubs, and the network's structure."""
    from designer.series.results import SeriesFit

    result = SeriesFit.open(folder).network(min_effect=min_effect, min_stability=min_stability, rank=rank, seed=seed)
    for path in out or []:
        _protect(path, folder)
    for path in out or []:
        say(f"Wrote {result.write(path)}.")
    if json:
        show_json(result)
    elif result.edges.empty:
        filtered = " at these thresholds" if min_effect or min_stability else ""
        show(f"No interaction between taxa was selected{filtered}.")
    else:
        show_table(result.edges.drop(columns="effect_at_mean"), counted(len(result.edges), "interaction"), _SHOWN)
        show_table(result.nodes[result.nodes["neighbours"] > 0], "Best-connected taxa", _SHOWN // 2)
        show_table(result.degrees, "Degrees", _SHOWN)
        show_table(result.structure, "Against random graphs")
        if len(result.groups):
            show_table(result.groups, "Between groups", _SHOWN)
    next_step("series", "report", folder)


@app.command(epilog="Example: designer series regress counts.tsv --samples samples.tsv --outcome butyrate")
@_with_modelling
def regress(
    counts: Counts,
    samples: Samples,
    outcome: Annotated[str, Option(metavar="COLUMN", help="The continuous column to explain.")],
    json: Json = False,
    *,
    modelling: dict[str, Any],
) -> None:
    """Explain an outcome by the taxa of the same sample; no times are needed."""
    from designer.series.fitting import regress_outcome

    result = regress_outcome(counts, samples, outcome, **modelling)
    if json:
        show_json(result)
    elif result.coefficients.empty:
        show(f"Nothing explains {outcome} in {counted(result.samples, 'sample')}: {result.note}.")
    else:
        terms = result.coefficients.sort_values("effect", key=abs, ascending=False)
        title = f"{outcome}: R2 {number(result.r2)} on the {counted(result.samples, 'fitted sample')}"
        show_table(terms[["kind", "source", "coefficient", "effect", "stability"]], title, 2 * _SHOWN)
    words = ("fit", counts, "--samples", samples, "--outcome", outcome, "--out", "fit")
    next_step("series", *words, why="forecast it from earlier samples")
