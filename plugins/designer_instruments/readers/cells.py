"""What the readers share: titles, times, and telling readings from labels."""

import contextlib
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import islice, pairwise

from designer.plugin import Rows, is_reading

_HOURS = {"d": 24.0, "h": 1.0, "m": 1 / 60, "s": 1 / 3600, "ms": 1 / 3_600_000}
_UNIT = r"(ms|d|h|m|s)(?:ays?|ours?|rs?|in(?:ute)?s?|ec(?:ond)?s?)?(?![a-z])"
_AMOUNT = r"(\d+(?:[.,]\d+)?)"
_CLOCK = re.compile(r"(?:(\d+)(?:\.| days?, ))?(\d+):(\d\d)(?::(\d\d(?:\.\d+)?))?")
_TIME_LABEL = re.compile(r"(kinetic |elapsed )?(time|zeit|hours?|minutes?|seconds?)(?![a-z]).*", re.IGNORECASE)
_SPREADSHEET_EPOCH = datetime(1899, 12, 31)
_TITLE_WITHIN = 30


def pick(row: Sequence[str], places: Iterable[int]) -> list[str]:
    """Return some cells of a row, empty where the row is too short."""
    return [row[place] if place < len(row) else "" for place in places]


def holds_readings(cells: Iterable[str]) -> bool:
    """Say whether cells are readings and not labels. A slip among them is refused later, with its well."""
    sample = list(islice(filter(None, cells), 400))
    return 2 * sum(map(is_reading, sample)) > len(sample)


def title_above(rows: Rows, header: int, left: int = 0, right: int | None = None) -> str:
    """Return the ``Label:`` line of a table's settings, or else a lone cell just above it."""
    above = [
        filled for row in rows[max(header - _TITLE_WITHIN, 0) : header] if (filled := [*filter(None, row[left:right])])
    ]
    for filled in reversed(above):
        if filled[0].casefold().startswith("label:"):
            return " ".join(filled)[len("label:") :].strip()
        if sum(map(is_reading, filled)) > 2:
            break
    return above[-1][0] if above and len(above[-1]) == 1 and not _CLOCK.fullmatch(above[-1][0]) else ""


def is_time_label(cell: str) -> bool:
    """Say whether a cell heads a row or column of times."""
    return bool(_TIME_LABEL.fullmatch(cell))


def hours(text: str, label: str | None = None) -> float | None:
    """Read ``26:15:00``, ``1.02:15:00``, ``2 h 15 min`` or ``900s``; None for anything else.

    Under a ``label`` such as ``Time [s]``, a plain number counts in its unit, or in hours when it names none.
    """
    text = text.casefold()
    if clock := _CLOCK.fullmatch(text):
        return sum(float(part or 0) * _HOURS[unit] for part, unit in zip(clock.groups(), "dhms", strict=True))
    if re.fullmatch(rf"({_AMOUNT} *{_UNIT} *)+", text):
        parts = re.findall(f"{_AMOUNT} *{_UNIT}", text)
        return sum(float(amount.replace(",", ".")) * _HOURS[unit] for amount, unit in parts)
    if label is None:
        return None
    if re.fullmatch(_AMOUNT, text):
        unit = re.search(f"(?<![a-z]){_UNIT}", label.casefold())
        return float(text.replace(",", ".")) * _HOURS[unit[1] if unit else "h"]
    # A workbook holds times past 24 hours as dates.
    with contextlib.suppress(ValueError, TypeError):
        return (datetime.fromisoformat(text) - _SPREADSHEET_EPOCH).total_seconds() / 3600
    return None


def runs(times: Sequence[float]) -> Iterator[slice]:
    """Split reads where the clock starts again, as it does for each further wavelength."""
    starts = [place for place in range(len(times)) if place == 0 or times[place] <= times[place - 1]]
    return (slice(*ends) for ends in pairwise([*starts, len(times)]))
