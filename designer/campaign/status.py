"""Where a campaign stands, and what a file of readings brought."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, TypeVar

import numpy as np

from designer.bench.quality.evidence import Finding
from designer.campaign.folder import PREDICTIONS
from designer.campaign.history import Cancelled, Planned, Recorded, Withdrawn
from designer.campaign.passages import settling
from designer.campaign.recording import Arrival
from designer.campaign.state import State
from designer.campaign.study import Study
from designer.data.arrays import distinct
from designer.errors import DesignerError, counted, listed, notify
from designer.files.tables import read_table
from designer.landscape.readable import Readable, Section
from designer.landscape.scores import verdicts
from designer.planning.review import Fared, Outlook, how_they_fared, outlook

_Result = TypeVar("_Result")
_NEWEST = 2


@dataclass(frozen=True, repr=False)
class Status(Readable):
    """A campaign at a glance. ``wells`` and ``communities`` count those with a reading, blanks aside."""

    folder: str
    strains: list[str]
    goal: str
    constraints: str
    wells: int
    communities: int
    responses: list[str]
    plates: list[dict[str, Any]]
    pending_plates: list[int]
    files: list[dict[str, Any]]
    excluded: list[dict[str, str]]
    left_out: list[str]
    findings: list[str]
    settling: list[str]
    predictability: list[str]
    outlook: Outlook | None
    brief_findings: list[str] = field(repr=False)

    def sections(self) -> list[Section]:
        """The overview, then plates, files, quality and what the model can predict."""
        functions = [name for name in self.responses if name not in self.strains]
        measured = ["abundances"] * (len(functions) < len(self.responses)) + functions
        overview = [
            f"Pool: {counted(len(self.strains), 'strain')} ({listed(self.strains, 30)})",
            f"Goal: {self.goal}. Constraints: {self.constraints}",
            f"Measured: {counted(self.wells, 'well')} of {counted(self.communities, 'community', 'communities')}"
            + (f" ({listed(measured, 30)})" if measured else "")
            + (f"; {len(self.excluded):,} excluded" if self.excluded else ""),
        ]
        reasons = Counter(well["reason"] for well in self.excluded)
        excluded = [
            f"Excluded {reason}: {counted(wells, 'well')} "
            f"({listed((well['well'] for well in self.excluded if well['reason'] == reason), 4)})."
            for reason, wells in reasons.items()
        ]
        return [
            (f"Campaign {self.folder}", overview),
            ("Plates", _frame(self.plates)),
            ("Files", _frame(self.files)),
            ("Quality", self.brief_findings + excluded + self.left_out),
            ("Passages", self.settling),
            ("Model", self.predictability + ([self.outlook.reason] if self.outlook else [])),
        ]


def status(study: Study, state: State, *, fit: bool = True) -> Status:
    """Describe a campaign. A model that cannot be fitted is reported, and the rest is still shown."""
    wells = state.measurements
    read = wells.rows(wells.has_reading & wells.communities.any(axis=1))
    strains = [] if np.isnan(read.abundances).all() else list(state.pool.strains)
    excluded = read.rows(read.excluded)
    left_out = _unless_it_fails(lambda: study.left_out)
    fitted = fit and left_out is not None and len(study.scaled)
    predictability = _unless_it_fails(lambda: verdicts(study.landscape) + study.landscape.notes) if fitted else None
    return Status(
        folder=str(state.folder),
        strains=list(state.pool.strains),
        goal=state.settings.goal.describe(),
        constraints=state.settings.constraints.describe(),
        wells=len(read),
        communities=len(distinct(read.communities)[0]),
        responses=strains + list(read.functions),
        plates=_plates(state),
        pending_plates=state.pending_plates,
        files=_files(state),
        excluded=[
            {"well": at, "reason": why} for at, why in zip(excluded.origins, excluded.text("excluded"), strict=True)
        ],
        left_out=left_out or [],
        findings=[finding.message for finding in state.findings],
        settling=[sentence for plate in state.plates for sentence in settling(state, plate)],
        predictability=predictability or [],
        outlook=advice(study) if predictability else None,
        brief_findings=_brief(state.findings),
    )


def _brief(findings: Sequence[Finding]) -> list[str]:
    """Keep the newest findings of each check, and count the rest."""
    messages = defaultdict(list)
    for finding in findings:
        messages[finding.check].append(finding.message)
    older = [f"{check} ({len(all_) - _NEWEST})" for check, all_ in messages.items() if len(all_) > _NEWEST]
    more = [f"Older findings, which the report and status --json list: {', '.join(older)}."] if older else []
    return [message for all_ in messages.values() for message in all_[-_NEWEST:]] + more


def advice(study: Study) -> Outlook | None:
    """Say whether another plate is likely to help; None, with a notice, when the model cannot be fitted."""
    return _unless_it_fails(lambda: outlook(study.planner()))


def _unless_it_fails(work: Callable[[], _Result]) -> _Result | None:
    try:
        return work()
    except DesignerError as error:
        notify(str(error))
        return None


def _plates(state: State) -> list[dict[str, Any]]:
    wells, cancelled = state.measurements, {event.plate for event in state.history.of(Cancelled)}
    read = Counter(wells.text("plate")[wells.has_reading & wells.communities.any(axis=1)])
    rows = []
    for event in state.history.of(Planned):
        row: dict[str, Any] = {"plate": event.plate, "round": event.round, "state": "cancelled", "wells": ""}
        if event.plate not in cancelled:
            layout, have = state.plates[event.plate].layout, read[str(event.plate)]
            filled = len(layout) - layout.roles.count("blank")
            words = "pending" if not have else "recorded" if have >= filled else f"recorded ({have} of {filled} wells)"
            row |= {"state": words, "wells": layout.summary}
        rows.append(row)
    return rows


def _files(state: State) -> list[dict[str, Any]]:
    withdrawn = {event.file: f"withdrawn: {event.reason}" for event in state.history.of(Withdrawn)}
    return [
        {
            "file": event.file,
            "name": event.name,
            "of": ("imported" if event.plate is None else f"plate {event.plate}")
            + ("" if event.passage is None else f", passage {event.passage}"),
            "state": withdrawn.get(event.file, "in use"),
        }
        for event in state.history.of(Recorded)
    ]


@dataclass(frozen=True, repr=False)
class Receipt(Readable):
    """What `Campaign.record` did. ``file`` is None when the campaign already had every value."""

    file: int | None
    plate: int | None
    wells: int
    responses: list[str]
    corrections: list[str] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)
    settling: list[str] = field(default_factory=list)
    predictions: list[Fared] = field(default_factory=list)

    def sections(self) -> list[Section]:
        """What was stored, what looks wrong, and how the plate's predictions fared."""
        place = "from outside the campaign's plates" if self.plate is None else f"of plate {self.plate}"
        what = f"{counted(self.wells, 'well')} {place} ({listed(self.responses) or 'transfer report'})"
        done = f"Already recorded, so nothing changed: {what}." if self.file is None else f"File {self.file}: {what}."
        fared = [asdict(one) | {"inside_band": f"{one.inside_band:.0%}"} for one in self.predictions]
        return [
            ("Recorded", [done, *self.corrections]),
            ("Quality", self.findings),
            ("Passages", self.settling),
            ("How the predictions fared (90% should be inside the band)", _frame(fared)),
        ]


def receipt(study: Study, state: State, arrival: Arrival) -> Receipt:
    """Describe an arrival, given the campaign as it is afterwards."""
    wells, plate = arrival.wells, arrival.plate
    responses = ["abundances"] * (wells.has_abundances) + list(wells.functions)
    stored = [event.file for event in arrival.change.events if isinstance(event, Recorded)]
    if not stored:
        return Receipt(None, plate, len(wells), responses)
    column, label = ("import", stored[0]) if plate is None else ("plate", plate)
    own = state.measurements.text(column) == str(label)
    return Receipt(
        stored[0],
        plate,
        len(wells),
        responses,
        [
            f"Well {well}: {text}."
            for well, text in zip(wells.text("well"), wells.text("correction"), strict=True)
            if text
        ],
        [finding.message for finding in state.findings if own[finding.rows].any()]
        + [f"The file marks {counted(int(wells.excluded.sum()), 'well')} to leave out."] * bool(wells.excluded.any()),
        [] if plate is None else settling(state, plate),
        [] if plate is None else _unless_it_fails(lambda: fared(study, state, plate)) or [],
    )


def fared(study: Study, state: State, plate: int) -> list[Fared]:
    """Compare a plate's readings with what was predicted when it was proposed."""
    path = state.plates[plate].path(PREDICTIONS)
    if not path.exists():
        return []
    table = read_table(path, ["community"])
    names = [name for name in table.columns if name != "community"]
    predictions = dict(zip(names, table.numbers(names).T, strict=True))
    wells = study.scaled.rows(study.scaled.plates == str(plate))
    return how_they_fared(table.communities(state.pool), predictions, wells)


def _frame(rows: Sequence[dict[str, Any]]) -> Any:
    if not rows:
        return []
    import pandas as pd

    return pd.DataFrame(rows)
