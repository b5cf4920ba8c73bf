"""What a file of readings brought, and how the predictions for its plate fared."""

from dataclasses import asdict, dataclass, field, replace

from designer.campaign.history import Recorded
from designer.campaign.passages import settling
from designer.campaign.recording import Arrival
from designer.campaign.state import State
from designer.campaign.study import Study
from designer.errors import counted, listed, unless_it_fails
from designer.landscape.readable import Readable, Section, table_of
from designer.planning.review import Fared, how_they_fared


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
            ("How the predictions fared (90% should be inside the band)", table_of(fared)),
        ]


def receipt(state: State, arrival: Arrival) -> Receipt:
    """Describe an arrival, given the campaign as it is afterwards."""
    wells, plate = arrival.wells, arrival.plate
    responses = ["abundances", *wells.functions] if wells.has_abundances else list(wells.functions)
    stored = [event.file for event in arrival.change.events if isinstance(event, Recorded)]
    if not stored:
        return Receipt(None, plate, len(wells), responses)
    column, label = ("import", stored[0]) if plate is None else ("plate", plate)
    own = state.measurements.text(column) == str(label)
    findings = [finding.message for finding in state.findings if own[finding.rows].any()]
    if wells.excluded.any():
        findings.append(f"The file marks {counted(int(wells.excluded.sum()), 'well')} to leave out.")
    changes = zip(wells.text("well"), wells.text("correction"), strict=True)
    corrections = [f"Well {well}: {text}." for well, text in changes if text]
    made = Receipt(stored[0], plate, len(wells), responses, corrections, findings)
    if plate is None:
        return made
    predictions = unless_it_fails(lambda: fared(Study.of(state), state, plate))
    return replace(made, settling=settling(state, plate), predictions=predictions or [])


def fared(study: Study, state: State, plate: int) -> list[Fared]:
    """Compare a plate's readings with what was predicted when it was proposed."""
    table = state.plates[plate].predictions()
    if table is None:
        return []
    names = [name for name in table.columns if name != "community"]
    predictions = dict(zip(names, table.numbers(names).T, strict=True))
    wells = study.scaled.rows(study.scaled.plates == str(plate))
    return how_they_fared(table.communities(state.pool), predictions, wells)
