"""The commands ``report`` and ``series report``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Option

from designer.cli import options as shared
from designer.cli import series
from designer.cli.fitting import Cores, Fitting, with_cores, with_fitting
from designer.cli.goals import with_goal_options
from designer.cli.output import next_step, say, show, show_json
from designer.errors import counted

if TYPE_CHECKING:
    from designer.planning.constraints import Constraints
    from designer.planning.goals import Goal
    from designer.report.page import Report

app = typer.Typer()

Out = Annotated[
    Path | None,
    Option(metavar="FILE", help="The page to write. Default: report.html in the folder, or TABLE-report.html here."),
]
Figures = Annotated[Path | None, Option(metavar="DIR", help="Also write every figure into this folder.")]
FigureFormat = Annotated[Literal["svg", "png", "pdf"], Option(help="The format of --figures.")]


@app.command(epilog="Example: designer report gut --figures slides --figure-format png")
@with_cores
@with_goal_options
@with_fitting
def report(
    source: shared.Source,
    out: Out = None,
    response: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A response to draw in full; repeat for more. Default: the goal's."),
    ] = None,
    top: Annotated[int, Option(min=1, help="The number of communities to list.")] = 10,
    figures: Figures = None,
    figure_format: FigureFormat = "svg",
    json: shared.Json = False,
    goal: "Goal | None" = None,
    constraints: "Constraints | None" = None,
    *,
    fitting: Fitting,
    cores: Cores,
) -> None:
    """Write one HTML page with the best communities, how far to trust them, the plates, and the evidence."""
    from designer.campaign.study import load
    from designer.report.landscape import landscape_report

    out = _page(source, out)
    study = load(source, **fitting)
    with cores:
        made = landscape_report(study, goal, constraints, responses=response, top=top)
    _write(made, out, figures, figure_format, json)


@series.app.command("report", epilog="Example: designer series report fit --min-stability 0.8")
@with_cores
def series_report(
    folder: series.FitFolder,
    out: Out = None,
    taxon: Annotated[
        list[str] | None, Option(metavar="NAME", help="A taxon whose trajectory to draw; repeat for more.")
    ] = None,
    rank: Annotated[str | None, Option(help="The taxonomic rank to group by. Default: family.")] = None,
    min_effect: Annotated[float, Option(min=0, help="Least effect of an interaction that is drawn.")] = 0.0,
    min_stability: Annotated[float, Option(min=0, max=1, help="Least stability of one.")] = 0.0,
    evaluate: Annotated[
        bool, Option("--evaluate", help="Also score held-out forecasts; fits again for each fold.")
    ] = False,
    figures: Figures = None,
    figure_format: FigureFormat = "svg",
    seed: shared.Seed = 0,
    json: shared.Json = False,
    *,
    cores: Cores,
) -> None:
    """Write one HTML page with a fit's accuracy, trajectories, effect sizes and network."""
    from designer.report.series import series_report

    out = _page(folder, out)
    with cores:
        made = series_report(
            folder,
            taxa=taxon or (),
            rank=rank,
            min_effect=min_effect,
            min_stability=min_stability,
            evaluate=evaluate,
            seed=seed,
        )
    _write(made, out, figures, figure_format, json)


def _page(source: Path, out: Path | None) -> Path:
    """Settle where the page goes, before any long work."""
    from designer.campaign.guard import protect
    from designer.report.page import check_page

    out = out or (source / "report.html" if source.is_dir() else Path(f"{source.stem}-report.html"))
    protect(out, source)
    check_page(out)
    return out


def _write(made: "Report", out: Path, folder: Path | None, format: str, json: bool) -> None:
    made.save(out)
    figures = made.save_figures(folder, format) if folder else []
    if json:
        cards = [card._asdict() for card in made.cards]
        show_json({"report": out, "figures": figures, "headline": made.headline, "cards": cards})
    else:
        show(repr(made))
    say(f"Wrote {out}" + (f", and {counted(len(figures), 'figure')} in {folder}." if folder else "."))
    if words := made.cards[-1].command:
        next_step(*words)
