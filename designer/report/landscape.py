"""The report on a campaign or a measurement table."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from designer.campaign.campaign import Campaign
from designer.campaign.passages import settling
from designer.campaign.study import Study, load
from designer.data.training import PREDICTION_ENDS
from designer.errors import InputError, counted, listed
from designer.files.tables import TableLike
from designer.landscape.scores import verdicts
from designer.planning.constraints import Constraints
from designer.planning.goals import Goal
from designer.report import answer
from designer.report.chart import Chart
from designer.report.effects import orders_chart, overview_chart, response_charts
from designer.report.methods import methods
from designer.report.page import Block, Part, Report, Table
from designer.report.plates import plate_charts
from designer.report.predictions import best_chart, held_out_chart, progress_chart
from designer.report.subject import Subject
from designer.report.words import banded, source_name

MOST_LISTED = 40
_MOST_PLATES, _MOST_AIMS, _TERMS = 24, 4, 5


def landscape_report(
    source: Study | Campaign | TableLike,
    goal: Goal | None = None,
    constraints: Constraints | None = None,
    *,
    responses: Sequence[str] | str | None = None,
    top: int = 10,
) -> Report:
    """Report on a campaign, a measurement table, or a study from `designer.load`, which takes the model's settings.

    Parameters
    ----------
    goal, constraints
        Replace a campaign's goal, and add to its constraints.
    responses
        Those that get figures of their own; the first colours the plates. Default: the goal's, or the first functions.
    top
        The number of communities to list.
    """
    if not 1 <= top <= MOST_LISTED:
        raise InputError(f"A report lists 1 to {MOST_LISTED} communities, not {top}. For more, use designer best.")
    if isinstance(source, Campaign):
        source = source.study()
    study = source if isinstance(source, Study) else load(source)
    subject = Subject(study, goal, constraints, [responses] if isinstance(responses, str) else responses or (), top)
    # A campaign may be waiting for its first readings, but a table without any is a mistake, which this reports.
    fitted = bool(len(study.scaled if study.campaign else study.wells))
    headline, cards, plates = answer.headline(subject), answer.cards(subject), plate_charts(subject)
    parts = [
        Part("Best communities", _best(subject)),
        Part("Plates", _plates(plates)),
        Part("Accuracy", _accuracy(subject) if fitted else []),
        Part("Progress", _progress(subject) if fitted else []),
        Part("Strains and interactions", _effects(subject) if fitted else []),
        Part("Quality", _quality(subject)),
        Part("Methods", methods(subject)),
    ]
    return Report(source_name(study.name), _overview(subject), headline, cards, parts, plates[:-_MOST_PLATES])


def _overview(subject: Subject) -> str:
    wells, limits = subject.wells, subject.study.constraints.merged(subject.constraints or Constraints()).describe()
    facts = [counted(len(wells.pool), "strain"), counted(len(wells), "usable well")]
    facts += [counted(len(subject.study.landscape.data), "community", "communities")] if len(wells) else []
    facts.append(f"goal: {subject.goal.describe()}")
    if limits != "none":
        facts.append(f"constraints: {limits}")
    return " · ".join(facts)


def _best(subject: Subject) -> list[Block]:
    if (best := subject.best) is None:
        return []
    tables = {
        "Their predictions, with 90% bands": best.top,
        f"The smallest within {best.within:.0%} of the best": best.smallest,
        "Trade-offs: no community is predicted to beat one of these in every response": best.front,
    }
    return [
        best_chart(subject, best.top),
        *(block for title, table in tables.items() if len(table) for block in _listing(subject, title, table)),
        [note for note in best.notes if note not in subject.study.landscape.notes],
    ]


def _listing(subject: Subject, title: str, communities: pd.DataFrame) -> list[Block]:
    """Tabulate communities; where their names are long, the strains that all of them hold are listed once."""
    table, pool, shared = communities[["community", "strains"]], subject.wells.pool, ""
    if "meets_thresholds" in communities and not communities["meets_thresholds"].all():
        table["meets thresholds"] = communities["meets_thresholds"]
    for name in subject.aims[:_MOST_AIMS]:
        table[f"predicted {name}"] = list(map(banded, *(communities[name + end] for end in PREDICTION_ENDS)))
    if len(subject.aims) == 1:
        table["measured"] = communities[f"{subject.aims[0]}_measured"]
    else:
        table["measured"] = communities["measured"]
    if len(table) > 1:
        table.insert(0, "", range(1, len(table) + 1))
        members = pool.communities(table["community"])
        common = np.all(members, axis=0, keepdims=True)
        if table["community"].str.len().max() > answer.SPELT_OUT and common.any():
            table["community"] = [f"core+{rest}" if rest else "core" for rest in pool.names(members & ~common)]
            shared = f"The core, which all of these hold, is {pool.names(common)[0]}."
    return [Table(title, table.dropna(axis="columns", how="all")), shared]


def _plates(plates: list[Chart]) -> list[Block]:
    guide = "Point at a well for its community, prediction and reading. A white well has no value."
    if len(plates) > _MOST_PLATES:
        guide += f" These are the last {_MOST_PLATES} of {len(plates)} plates; --figures writes them all."
    return [guide, *plates[-_MOST_PLATES:]] if plates else []


def _accuracy(subject: Subject) -> list[Block]:
    stricter = (
        "These scores come with the fit, whose settings may have been tuned on every community, which flatters it. "
        "For a stricter test, which tunes afresh in each fold, run designer evaluate."
    )
    return [held_out_chart(subject), [*verdicts(subject.study.landscape), stricter]]


def _progress(subject: Subject) -> list[Block]:
    chart, fared = progress_chart(subject), subject.forecasts
    blocks: list[Block] = [chart or "Progress is drawn once two rounds have readings."]
    if len(fared):
        fared = fared.assign(inside_band=fared["inside_band"].map("{:.0%}".format))
        names = {
            "inside_band": "inside the 90% band",
            "typical_error": "typical error",
            "bias": "measured minus predicted",
        }
        blocks.append(Table("Each plate against what was predicted beforehand", fared.rename(columns=names)))
    return blocks if chart or subject.study.campaign else []


def _effects(subject: Subject) -> list[Block]:
    landscape, pool = subject.study.landscape, subject.wells.pool
    explanation = subject.study.explain(top=_TERMS)
    explained = list(explanation.summary["response"])
    # The diversity is derived and has no terms, so the best-predicted response stands in for it.
    names = [name for name in subject.focus if name in explained]
    names = names or list(subject.scores["r2"][explained].sort_values(ascending=False, kind="stable").index[:1])
    blocks: list[Block] = [" ".join(note for note in explanation.notes if note not in landscape.notes)]
    for name in names:
        terms = explanation.terms[explanation.terms["response"] == name]
        largest = {
            "term": terms["meaning"],
            "effect, with its 90% interval": list(map(banded, terms["effect"], terms["low"], terms["high"])),
            "share of the variance": terms["share"].map("{:.0%}".format),
        }
        blocks += [*response_charts(explanation, name), Table(f"The largest terms of {name}", pd.DataFrame(largest))]
    return blocks + [chart for chart in (overview_chart(explanation, pool.strains), orders_chart(explanation)) if chart]


def _quality(subject: Subject) -> list[Block]:
    study, state = subject.study, subject.study.campaign
    if not study.measurements.has_reading.any():
        return []
    gone = study.measurements.rows(study.measurements.excluded & study.measurements.has_reading)
    by_reason = pd.Series(gone.origins).groupby(gone.text("excluded"), sort=False)
    excluded = [(reason, len(origins), listed(origins, 4)) for reason, origins in by_reason]
    findings = [(finding.check, finding.message.replace("`", "")) for finding in subject.findings]
    passages = [line for plate in state.plates for line in settling(state, plate)] if state else []
    return [
        Table("Wells left out of the fit", pd.DataFrame(excluded, columns=["why", "wells", "which"])),
        study.left_out + passages + (study.landscape.notes if len(subject.wells) else []),
        Table("What the checks found", pd.DataFrame(findings, columns=["check", "finding"]))
        if findings
        else "The quality checks found nothing to report.",
    ]
