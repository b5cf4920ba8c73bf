"""Where a campaign stands."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from designer.bench.quality.evidence import Finding
from designer.campaign.history import Cancelled, Planned, Recorded, Withdrawn
from designer.campaign.passages import settling
from designer.campaign.state import State
from designer.campaign.study import Study
from designer.data.arrays import distinct
from designer.data.measurements import listed_wells
from designer.errors import counted, listed, unless_it_fails
from designer.landscape.readable import Readable, Section, table_of
from designer.landscape.scores import verdicts
from designer.planning.review import Outlook, outlook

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
        measured = functions if functions == self.responses else ["abundances", *functions]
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
            f"({listed_wells([well['well'] for well in self.excluded if well['reason'] == reason])})."
            for reason, wells in reasons.items()
        ]
        return [
            (f"Campaign {self.folder}", overview),
            ("Plates", table_of(self.plates)),
            ("Files", table_of(self.files)),
            ("Quality", self.brief_findings + excluded + self.left_out),
            ("Passages", self.settling),
            ("Model", self.predictability + ([self.outlook.reason] if self.outlook else [])),
        ]


def status(study: Study, state: State, *, fit: bool = True) -> Status:
    """Describe a campaign. A model that cannot be fitted is reported, and the rest is still shown."""
    wells = state.measurements
    read = wells.rows(wells.has_reading & wells.communities.any(axis=1))
    strains = list(state.pool.strains) if read.has_abundances else []
    excluded = read.rows(read.excluded)
    left_out = unless_it_fails(lambda: study.left_out)
    fitted = fit and left_out is not None and len(study.scaled)
    predictability = unless_it_fails(lambda: verdicts(study.landscape) + study.landscape.notes) if fitted else None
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
    return unless_it_fails(lambda: outlook(study.planner()))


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
