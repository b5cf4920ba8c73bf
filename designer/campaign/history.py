"""history.json: everything that was done to a campaign, in order. Events are added and never changed."""

import datetime
import hashlib
from typing import Annotated, Literal, Self, TypeVar

from pydantic import Field, PositiveInt

from designer.bench.readings.options import ReadOptions
from designer.data.settings import Settings

_STORED_TABLE = r"^(imported|plates/\d+/readings)/[\w-][\w.-]*$"


def sha256(content: bytes) -> str:
    """Return the hash by which the history and the manifests know a file."""
    return hashlib.sha256(content).hexdigest()


class _Event(Settings):
    date: datetime.date = Field(default_factory=datetime.date.today)


class Planned(_Event):
    """A plate was proposed, or brought in from the user's own map."""

    event: Literal["planned"] = "planned"
    plate: PositiveInt
    round: PositiveInt


class Cancelled(_Event):
    """A plate will not be made, so its communities are untried again."""

    event: Literal["cancelled"] = "cancelled"
    plate: PositiveInt
    reason: str = ""


class Edited(_Event):
    """The user's changes to a plate's layout.csv were accepted."""

    event: Literal["edited"] = "edited"
    plate: PositiveInt
    was: dict[str, str | None]
    """The planned community of each well that changed; None for a well that was unused."""


class Recorded(_Event):
    """A file of readings was stored."""

    event: Literal["recorded"] = "recorded"
    file: PositiveInt
    """Its number in the campaign. A file that covers several passages has an event for each."""
    name: str
    """What the user's file was called."""
    sha256: str
    """Of the user's file."""
    table: str = Field(pattern=_STORED_TABLE)
    """The measurement table that was made from it, relative to the campaign's folder."""
    plate: PositiveInt | None = None
    """None for measurements from outside the campaign's plates."""
    passage: int | None = Field(default=None, ge=0)
    update: bool = False
    """Its values take the place of those that earlier files gave the same wells."""
    metadata: list[str] = Field(default_factory=list)
    """The stored table's columns that are not responses."""
    options: ReadOptions = Field(default_factory=ReadOptions)


class Withdrawn(_Event):
    """A recorded file is no longer used. It stays on disk."""

    event: Literal["withdrawn"] = "withdrawn"
    file: PositiveInt
    reason: str


class Selection(Settings):
    """The wells that match every part that is given."""

    plate: PositiveInt | None = None
    wells: list[str] = Field(default_factory=list)
    round: str | None = None
    strain: str | None = None
    """Wells that were inoculated with this strain."""
    file: PositiveInt | None = None
    """An imported table."""
    rows: list[PositiveInt] = Field(default_factory=list)
    """Rows of the imported table, as it is stored."""


class Judged(_Event):
    """Wells were left out of every fit, or taken back in."""

    event: Literal["excluded", "included"]
    selection: Selection
    reason: str


Event = Planned | Cancelled | Edited | Recorded | Withdrawn | Judged
_Kind = TypeVar("_Kind", bound=Event)


class History(Settings):
    """The list of a campaign's plates, files and decisions."""

    format: int = 1
    events: list[Annotated[Event, Field(discriminator="event")]] = Field(default_factory=list)

    def of(self, kind: type[_Kind]) -> list[_Kind]:
        """List the events of one kind, oldest first."""
        return [event for event in self.events if isinstance(event, kind)]

    def extended(self, *events: Event) -> Self:
        """Return the history with more events."""
        return self.model_copy(update={"events": [*self.events, *events]})

    @property
    def rounds(self) -> dict[int, int]:
        """The round of each plate that is not cancelled."""
        cancelled = {event.plate for event in self.of(Cancelled)}
        return {event.plate: event.round for event in self.of(Planned) if event.plate not in cancelled}

    @property
    def in_use(self) -> list[Recorded]:
        """The recorded files that are not withdrawn."""
        withdrawn = {event.file for event in self.of(Withdrawn)}
        return [event for event in self.of(Recorded) if event.file not in withdrawn]

    @property
    def next_plate(self) -> int:
        """Numbers are never used again, so that a cancelled plate's print-out cannot pass for a live one."""
        return max((event.plate for event in self.of(Planned)), default=0) + 1

    @property
    def next_file(self) -> int:
        """The number of the next file to be recorded."""
        return max((event.file for event in self.of(Recorded)), default=0) + 1
