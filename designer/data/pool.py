"""A campaign's strains, and the names of their communities."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from designer import limits
from designer.data.arrays import Bools
from designer.errors import InputError, listed, suggest

METADATA = ("plate", "well", "role", "round", "replicate", "reads", "notes", "excluded")
"""Columns that describe a well and are never responses."""

FORMULA_STARTS = ("=", "+", "-", "@")
"""A spreadsheet runs a cell that starts with one of these."""


def check_name(name: str, what: str) -> str:
    """Refuse a strain's or function's name that would not stay text in a table or a robot's file."""
    limits.NAME_LENGTH.check(len(name), f"The {what} '{name[:20]}...'")
    if not name or name != name.strip():
        reason = "it is empty, or starts or ends with a space"
    elif not name.isprintable():
        reason = "it holds a line break, a tab or another invisible character"
    elif name.startswith(FORMULA_STARTS):
        reason = f"a spreadsheet would run a name that starts with '{name[0]}' as a formula"
    elif name.casefold() in (*METADATA, "community"):
        reason = "tables use that column for something else"
    elif what == "strain" and (joiner := next((mark for mark in "+,;" if mark in name), None)):
        reason = f"'{joiner}' separates strains, and the strains of a community are joined by '+'"
    else:
        return name
    raise InputError(f"{name!r} cannot name a {what}: {reason}. Rename it.")


def split_community(text: str) -> list[str]:
    """Return the strain names in ``A+B+C``; empty text is the empty community."""
    return [name.strip() for name in text.split("+")] if text.strip() else []


@dataclass(frozen=True)
class Pool:
    """Strain names, in column order. Names are matched without regard to letter case."""

    strains: tuple[str, ...]

    def __post_init__(self) -> None:
        if not self.strains:
            raise InputError("A pool needs at least one strain. Name them, such as A,B,C.")
        limits.STRAINS.check(len(self.strains), "The pool")
        uses = Counter(check_name(name, "strain").casefold() for name in self.strains)
        if twice := [name for name in self.strains if uses[name.casefold()] > 1]:
            raise InputError(f"The pool names a strain more than once: {listed(twice)}. Give each its own name.")

    def __len__(self) -> int:
        return len(self.strains)

    def __contains__(self, name: str) -> bool:
        return name.strip().casefold() in self._places

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name.casefold(): place for place, name in enumerate(self.strains)}

    def index(self, name: str) -> int:
        """Return a strain's column."""
        try:
            return self._places[name.strip().casefold()]
        except KeyError:
            raise InputError(f"'{name}' is not a strain of the pool. {suggest(name, self.strains)}") from None

    def community(self, text: str) -> Bools:
        """Read one community written as ``A+B+C``, in any order."""
        names = split_community(text)
        if "" in names:
            raise InputError(f"'{text}' has a '+' with no strain beside it. Remove it, or add the strain.")
        members = np.zeros(len(self), dtype=bool)
        members[[self.index(name) for name in names]] = True
        if members.sum() < len(names):
            raise InputError(f"'{text}' names a strain twice. Check which strain was meant.")
        return members

    def communities(self, texts: Iterable[str]) -> Bools:
        """Read many communities into a (communities, strains) matrix."""
        return np.array([self.community(text) for text in texts], dtype=bool).reshape(-1, len(self))

    def names(self, communities: Bools) -> list[str]:
        """Write each community as ``A+B+C``, in pool order."""
        return ["+".join(compress(self.strains, row)) for row in communities.tolist()]
