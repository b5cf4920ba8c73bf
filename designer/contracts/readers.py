"""What a reader does: find the readings among the cells of an instrument's export."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, TypeAlias, runtime_checkable

Rows: TypeAlias = Sequence[Sequence[str]]
"""One sheet's cells as stripped text. Rows may differ in length, and may be empty."""


@dataclass(frozen=True)
class Grid:
    """One quantity, read across a plate once or over time.

    Cells stay text. The core turns them into numbers, so that decimal commas and marks such as ``OVRFLW`` are
    treated alike for every instrument.

    Attributes
    ----------
    name
        What ``--grid`` calls it; may be empty.
    row
        The index of its header among the sheet's rows.
    wells
        Such as ``A1``.
    reads
        A sequence per read, with a cell per well; an unread well's cell is empty.
    hours
        The time of each read of a kinetic run; empty for a single read.
    """

    name: str
    row: int
    wells: Sequence[str]
    reads: Sequence[Sequence[str]]
    hours: Sequence[float] = ()


@runtime_checkable
class Reader(Protocol):
    """Finds grids by their shape. Every installed reader is shown every sheet."""

    def grids(self, rows: Rows) -> list[Grid]:
        """Return the grids found, which is none for a sheet of another shape."""


@runtime_checkable
class ClaimsSheets(Protocol):
    """A reader of one vendor's format, which the general readers could misread."""

    def claims(self, rows: Rows) -> bool:
        """Say whether the sheet is in this reader's format; other readers are then not asked."""
