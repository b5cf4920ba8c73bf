"""What an exporter does: turn a dosed plate into the content of one file."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from designer.data.doses import DosedPlate


@runtime_checkable
class Exporter(Protocol):
    """Formats a plate. The core writes the file."""

    def export(self, plate: DosedPlate) -> str | bytes:
        """Return the file's content; text is saved as UTF-8. Raise `InputError` for what the format cannot do."""


@dataclass(frozen=True)
class Source:
    """A well that is filled before a robot starts; ``strain`` is None for medium, and ``fill`` is in microlitres."""

    labware: str
    well: str
    strain: str | None
    fill: float


@runtime_checkable
class HasSources(Protocol):
    """An exporter whose file expects the liquids in particular places."""

    def sources(self, plate: DosedPlate) -> list[Source]:
        """List what to load. The core shows it, and refuses a stock that is too small."""
