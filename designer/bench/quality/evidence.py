"""What the quality checks look at, and what they report."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from pydantic import Field

from designer.data.arrays import Bools, Floats, Ints, distinct
from designer.data.measurements import Measurements
from designer.data.scaling import Scaling, did_not_grow, growth_function
from designer.data.settings import Settings
from designer.errors import counted, listed


class QualitySettings(Settings):
    """When wells are reported, and when they are left out."""

    contaminated: float = Field(default=0.1, gt=0, le=1)
    """A well is plainly contaminated when this share of it is strains that were not inoculated."""
    cross_talk: float = Field(default=0.01, ge=0, le=1)
    """Stray reads up to this share of a plate's median depth are put down to sequencing, not to growth."""
    leave_out: bool = True
    """Leave plainly contaminated wells and plainly rotated plates out of fits. With false, they are only listed."""


@dataclass(frozen=True, eq=False)
class Finding:
    """Something about a plate or a round that deserves a look.

    Attributes
    ----------
    check
        ``rotated``, ``contaminated``, ``stray-reads``, ``unassigned-reads``, ``low-depth``, ``blank-growth``,
        ``replicates``, ``drift`` or ``failed-strain``.
    plate, round
        Empty when unknown; a finding about a whole round has no plate.
    rows
        The wells concerned, as indices into the measurements that were checked.
    message
        What was seen, and what to do.
    leave_out
        Whether fits should do without these wells unless the user includes them.
    """

    check: str
    plate: str
    round: str
    rows: Ints
    message: str
    leave_out: bool = False


@dataclass(frozen=True)
class Evidence:
    """The wells that the user has not excluded, and what several checks derive from them.

    ``rows`` are their places among all the measurements; every other index is into ``wells``.
    """

    wells: Measurements
    rows: Ints
    scaling: Scaling
    settings: QualitySettings

    def only(self, keep: Bools) -> "Evidence":
        """Return the evidence of some wells."""
        return Evidence(self.wells.rows(keep), self.rows[keep], self.scaling, self.settings)

    def groups(self, *columns: str) -> list[Ints]:
        """Split the wells by metadata, in order of first appearance."""
        found = defaultdict(list)
        for row, key in enumerate(zip(*map(self.wells.text, columns), strict=True)):
            found[key].append(row)
        return [np.array(rows) for rows in found.values()]

    @cached_property
    def plates(self) -> list[Ints]:
        """The wells of each plate, or of each round in a table that names no plates."""
        return self.groups("round", "plate")

    @cached_property
    def inoculated(self) -> Bools:
        """(n,) False for blanks."""
        return np.asarray(self.wells.communities.any(axis=1))

    @cached_property
    def community(self) -> Ints:
        """(n,) a number that the wells of one community share."""
        return distinct(self.wells.communities)[1]

    @cached_property
    def growth(self) -> Floats:
        """(n,) the function that shows growth; NaN when there is none."""
        return self.wells.function(growth_function(self.wells, self.scaling) or "")

    @cached_property
    def grew(self) -> Bools:
        """(n,) inoculated wells that are not known to be under the growth threshold."""
        return self.inoculated & ~did_not_grow(self.wells, self.scaling)

    @cached_property
    def amounts(self) -> Floats:
        """(n, S) abundances, with 0 for what was not measured."""
        return np.nan_to_num(self.wells.abundances)

    @cached_property
    def composed(self) -> Bools:
        """(n,) wells whose abundances say what grew in them: complete, grown, and deep enough."""
        partial = (np.isnan(self.wells.abundances) & self.wells.communities).any(axis=1)
        shallow = self.wells.reads < self.scaling.min_reads
        return np.asarray(self.grew & ~partial & ~shallow & self.amounts.any(axis=1))

    @cached_property
    def shares(self) -> Floats:
        """(n, S) each strain's share of the pool's strains in its well, inoculated or not; NaN unless composed."""
        return self.amounts / np.where(self.composed, self.amounts.sum(axis=1), np.nan)[:, None]

    @cached_property
    def foreign(self) -> Floats:
        """(n,) the share of the strains that were not inoculated."""
        return np.asarray((self.shares * ~self.wells.communities).sum(axis=1))

    @cached_property
    def usual_depth(self) -> Floats:
        """(n,) the median depth of the grown wells on each well's plate."""
        depth = np.full(len(self.wells), np.nan)
        for plate in self.plates:
            depth[plate] = median(self.wells.reads[plate[self.grew[plate]]])
        return depth

    def by_plate(self, marked: Bools) -> Iterator[Ints]:
        """Yield the marked wells of each plate that has any."""
        return (plate[marked[plate]] for plate in self.plates if marked[plate].any())

    def names(self, rows: Ints, most: int = 24) -> str:
        """List wells by name, or by their row in the user's table."""
        if all(wells := self.wells.text("well")[rows]):
            return listed(wells, most)
        origins = [origin.rpartition(", ")[2] for origin in self.wells.origins[rows]]
        return listed([origins[0], *(origin.removeprefix("row ") for origin in origins[1:])], most)

    def some(self, rows: Ints) -> str:
        """Count and list wells, as ``2 wells (A1, B7)``."""
        return f"{counted(len(rows), 'well')} ({self.names(rows)})"

    def finding(self, check: str, rows: Ints, text: str, *, leave_out: bool = False, of_round: bool = False) -> Finding:
        """Report on wells of one plate or round; the message starts by naming it."""
        plate, round_ = "" if of_round else self.wells.text("plate")[rows[0]], self.wells.text("round")[rows[0]]
        place = f"Plate {plate}" if plate else f"Round {round_}" if round_ else "Imported wells"
        return Finding(check, plate, round_, self.rows[rows], f"{place}: {text}", leave_out)

    @property
    def may_leave_out(self) -> bool:
        """Whether shares are grounds to drop wells; values kept as given may be logarithms, or in unlike units."""
        return self.settings.leave_out and self.scaling.scale != "as-given"


def median(values: Floats) -> float:
    """Return the median of what is not NaN, and NaN when nothing is left."""
    known = values[~np.isnan(values)]
    return float(np.median(known)) if len(known) else np.nan
