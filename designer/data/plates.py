"""Plate shapes and well names."""

import re
from string import ascii_uppercase

from designer.errors import InputError

SHAPES = {24: (4, 6), 48: (6, 8), 96: (8, 12), 384: (16, 24)}
"""Rows and columns, by number of wells."""

_WELL = re.compile(r"([A-P])[ :_-]?0*([1-9]|1[0-9]|2[0-4])", re.IGNORECASE | re.ASCII)


def well_name(row: int, column: int) -> str:
    """Name a well from its zero-based position: ``(0, 1)`` is ``A2``."""
    return f"{ascii_uppercase[row]}{column + 1}"


def as_well(text: str) -> str | None:
    """Return the plain name (``A1``) of ``a01`` and the like, or None when the text names no well."""
    match = _WELL.fullmatch(text.strip())
    return match[1].upper() + match[2] if match else None


def well_position(text: str) -> tuple[int, int]:
    """Return a well's zero-based row and column."""
    well = as_well(text)
    if well is None:
        raise InputError(f"'{text}' is not a well. Write a row letter and a column number, from A1 to P24.")
    return ascii_uppercase.index(well[0]), int(well[1:]) - 1


def plate_wells(size: int) -> list[str]:
    """List a plate's wells, row by row."""
    rows, columns = SHAPES[size]
    return [well_name(row, column) for row in range(rows) for column in range(columns)]
