"""What users are told when something is wrong or worth knowing, and the wording that messages share."""

import difflib
import math
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

_Result = TypeVar("_Result")


class DesignerError(Exception):
    """A problem that the user can act on; the command line prints it without a traceback."""


class InputError(DesignerError, ValueError):
    """Bad input. The message names the file, the row or well, and the remedy."""


class PluginError(DesignerError):
    """A plugin that is needed is missing or faulty."""


class UnknownMethodError(PluginError, InputError):
    """No installed plugin has a method of the name that was given."""


class Notice(UserWarning):
    """Something that was assumed or left out. The command line prints these on stderr."""


def notify(message: str) -> None:
    """Tell the user something without stopping."""
    warnings.warn(message, Notice, stacklevel=2)


@contextmanager
def blaming(place: object) -> Iterator[None]:
    """Start the message of an error inside this block with the file or row at fault."""
    try:
        yield
    except DesignerError as error:
        raise type(error)(f"{place}: {error}") from None


def unless_it_fails(work: Callable[[], _Result]) -> _Result | None:
    """Return the result of ``work`` that can be done without; its failure is a notice, and gives None."""
    try:
        return work()
    except DesignerError as error:
        notify(str(error))
        return None


def listed(items: Iterable[object], most: int = 8) -> str:
    """Join items for a message, cutting a long list short."""
    names = [str(item) for item in items]
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def counted(count: int, noun: str, plural: str = "") -> str:
    """Return, for example, ``1 well`` or ``1,200 wells``."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def number(value: object) -> str:
    """Format a cell: three significant digits, and nothing for a missing value."""
    if isinstance(value, float):
        return "" if math.isnan(value) else format(value, ",.0f" if 999.5 <= abs(value) < 1e7 else ".3g")
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else str(value)


def suggest(name: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the nearest known name, or else lists them."""
    by_folded = {item.casefold(): item for item in known}
    nearest = difflib.get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.5)
    if nearest:
        return f"Did you mean '{by_folded[nearest[0]]}'?"
    return f"Choose from {listed(by_folded.values(), 30)}." if by_folded else "There is none to choose from."


def find_name(name: str, known: list[str], what: str) -> int:
    """Return the place of ``name`` among ``known``, whatever the letter case."""
    folded = [item.casefold() for item in known]
    if name.strip().casefold() not in folded:
        raise InputError(f"'{name}' is not a {what}. {suggest(name, known)}")
    return folded.index(name.strip().casefold())
