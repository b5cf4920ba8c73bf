"""Numbers as people and instruments write them."""

import math
import re
from collections.abc import Callable, Sequence

import numpy as np

from designer.data.arrays import Floats
from designer.errors import InputError, counted, notify

_LARGEST = 1e100
_AMBIGUOUS = (
    "is ambiguous: the mark could be decimal or could group thousands. "
    "Save the file with decimal points and no thousands marks, or as xlsx."
)
_EMPTY = {"", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", "-", "--", "\u2013", "\u2014"}
_NO_VALUE = re.compile(
    r"n\.? ?d\.?|b\.?d\.?l\.?|[<>]=? ?(l?lo[dq]|uloq|[\d.,]+)|over(flow)?|ovrflw|missed|masked|error|invalid"
    r"|range\?|path\?|\?+|#(div/0!|value!|num!|sat)"
)
_PLAIN = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?", re.ASCII)
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+", re.ASCII) for mark in ",."}
_SPACED = re.compile(r"(?<=\d)[ '\u2019\u00a0\u202f](?=\d{3}(\D|$))")


def parse_numbers(cells: Sequence[str], where: Callable[[int], str], columns: int = 1) -> Floats:
    """Read cells that were written together, so that each can settle what a comma means in the others.

    Empty cells and marks such as ``n.d.``, ``<LOD`` or ``OVRFLW`` are NaN, never 0, and the marks are
    reported. ``45%`` is 0.45, as in a spreadsheet. ``where(i)`` names the place of cell i in messages.
    The cells of a table come row by row, ``columns`` to a row.
    """
    for column in range(columns):
        if (place := _grouping_point(cells[column::columns])) is not None:
            raise InputError(f"{where(place * columns + column)}: {cells[place * columns + column]!r} {_AMBIGUOUS}")
    if (plain := _plain_numbers(cells)) is not None:
        return plain
    spellings = {cell: _tidy(cell) for cell in dict.fromkeys(cells)}
    decimals = {_decimal_mark(text.removesuffix("%")) for text in spellings.values()} - {""}
    values, marks = {}, set()
    for cell, text in spellings.items():
        if text in _EMPTY:
            values[cell] = math.nan
            continue
        try:
            values[cell] = _number(text, decimals)
        except ValueError as error:
            if not _NO_VALUE.fullmatch(text):
                raise InputError(f"{where(cells.index(cell))}: {cell[:40]!r} {error}") from None
            values[cell] = math.nan
            marks.add(cell)
    if marks:
        places = [place for place, cell in enumerate(cells) if cell in marks]
        others = f" and {counted(len(places) - 1, 'other such cell')}" if len(places) > 1 else ""
        advice = " Write 0 where it means none." if any(spellings[mark][0] in "<nb" for mark in marks) else ""
        notify(f"{where(places[0])}: '{cells[places[0]]}'{others} read as not measured.{advice}")
    return np.fromiter(map(values.__getitem__, cells), dtype=float, count=len(cells))


def _grouping_point(cells: Sequence[str]) -> int | None:
    """Find ``12.500`` beside ``20``: whatever keeps a trailing zero in one would have written the other as 20.000."""
    if not all(_GROUPED["."].fullmatch(cell) for cell in cells if "." in cell):
        return None
    padded = next((place for place, cell in enumerate(cells) if "." in cell and cell.endswith("0")), None)
    whole = [] if padded is None else [cell for cell in cells if cell.isdigit() and cell != "0"]
    return padded if whole and max(map(len, whole)) <= 3 else None


def _plain_numbers(cells: Sequence[str]) -> Floats | None:
    """Read cells at once when each is empty or a plain number, as nearly all are."""
    if "".join(cells).encode(errors="replace").translate(None, b"0123456789.eE+-"):
        return None
    try:
        values = np.array([float(cell) if cell else math.nan for cell in cells])
    except ValueError:
        return None
    return None if (np.abs(values) >= _LARGEST).any() else values


def is_number(cell: str) -> bool:
    """Say whether a cell looks like a number, with either decimal mark."""
    try:
        _number(_tidy(cell), {"."})
    except ValueError:
        return False
    return True


def is_reading(cell: str) -> bool:
    """Say whether a cell is a number, or a mark that stands in for one."""
    text = _tidy(cell)
    return is_number(cell) or bool(text and (text in _EMPTY or _NO_VALUE.fullmatch(text)))


def _tidy(cell: str) -> str:
    if _PLAIN.fullmatch(cell):
        return cell
    return _SPACED.sub("", cell.strip().lower().replace("\u2212", "-")).replace(" %", "%").replace("\u00a0%", "%")


def _decimal_mark(text: str) -> str:
    """Return the decimal mark that ``text`` proves to be in use, if any."""
    last = max(text.rfind(","), text.rfind("."))
    if last < 0:
        return ""
    mark, other = (",", ".") if text[last] == "," else (".", ",")
    if _GROUPED[mark].fullmatch(text):
        return other if text.count(mark) > 1 else ""
    return mark if _PLAIN.fullmatch(text.replace(other, "").replace(mark, ".")) else ""


def _number(text: str, decimals: set[str]) -> float:
    digits = text.removesuffix("%")
    if "," in digits or "," in decimals:
        digits = _with_decimal_point(digits, decimals)
    elif digits.count(".") > 1 and _GROUPED["."].fullmatch(digits):
        digits = digits.replace(".", "")
    if not _PLAIN.fullmatch(digits) or not abs(value := float(digits)) < _LARGEST:
        raise ValueError("is not a number. Correct it, or leave the cell empty if nothing was measured.")
    return value / 100 if text.endswith("%") else value


def _with_decimal_point(digits: str, decimals: set[str]) -> str:
    mark = _decimal_mark(digits)
    if not mark and any(pattern.fullmatch(digits) for pattern in _GROUPED.values()):
        # A lone point among decimal commas is as likely a slip of the hand as a thousands mark.
        if len(decimals) != 1 or "." in digits:
            raise ValueError(_AMBIGUOUS)
        (mark,) = decimals
    if not mark:
        return digits
    grouping = "," if mark == "." else "."
    whole, _, rest = digits.partition(mark)
    if _GROUPED[grouping].fullmatch(whole):
        whole = whole.replace(grouping, "")
    return f"{whole}.{rest}" if rest else whole
