"""How a round's wells are shared between untried communities and controls."""

from dataclasses import dataclass
from itertools import zip_longest
from math import ceil
from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from designer.data.arrays import Bools, is_among
from designer.data.plates import SHAPES, plate_wells, well_name, well_position
from designer.data.pool import Pool
from designer.data.settings import Settings
from designer.errors import InputError, counted, listed, notify
from designer.limits import WELLS


class _Controls(NamedTuple):
    blanks: int
    references: int
    replicates: int


_USUAL = {24: _Controls(2, 1, 2), 48: _Controls(2, 2, 2), 96: _Controls(4, 3, 6), 384: _Controls(8, 6, 20)}


class PlateSettings(Settings):
    """What a plate holds besides untried communities. A count that is left out suits the plate's size."""

    size: Literal[24, 48, 96, 384] = 96
    """Wells on a plate: 24, 48, 96 or 384."""
    blanks: int | None = Field(default=None, ge=0, le=384)
    """Wells of medium alone on each plate."""
    references: int | list[str] | None = None
    """The communities that go on every plate, such as `["A+B", "C+D"]`, or how many to pick in the first round."""
    reference_wells: int = Field(default=2, ge=1, le=384)
    """Wells for each reference on each plate."""
    replicates: int | None = Field(default=None, ge=0, le=384)
    """Wells on each plate that repeat one of its untried communities."""
    retests: int = Field(default=0, ge=0, le=384)
    """How many of the best communities so far to test again in each round."""
    monocultures: bool = False
    """Grow each strain alone in each round."""
    reserved: list[str] = Field(default_factory=list)
    """Wells to leave unused, such as `["A1", "H1:H12"]`."""
    outer_ring: bool = True
    """Use the outermost wells, which evaporate fastest."""

    @field_validator("references")
    @classmethod
    def _sensible_count(cls, references: int | list[str] | None) -> int | list[str] | None:
        if isinstance(references, int) and not 0 <= references <= 384:
            raise ValueError("give a number from 0 to 384, or a list of communities")
        return references

    @model_validator(mode="after")
    def _leaves_wells(self) -> Self:
        if not self.usable_wells():
            raise ValueError("Every well is reserved or on the outer ring. Reserve fewer")
        return self

    def usable_wells(self) -> list[str]:
        """List the wells that may be filled, row by row."""
        rows, columns = SHAPES[self.size]
        reserved = {well for block in self.reserved for well in _block(block)}
        if outside := reserved.difference(plate_wells(self.size)):
            raise InputError(f"A {self.size}-well plate has no well {listed(sorted(outside))} to reserve")
        free = plate_wells(self.size) if self.outer_ring else _block(f"B2:{well_name(rows - 2, columns - 2)}")
        return [well for well in free if well not in reserved]

    def named_references(self, pool: Pool) -> Bools:
        """Return the references that are given by name."""
        named = pool.communities(self.references if isinstance(self.references, list) else [])
        if not named.any(axis=1).all() or len(set(pool.names(named))) < len(named):
            raise InputError("A reference community is empty or named twice. Correct 'references' under [plate].")
        return named


def _block(text: str) -> list[str]:
    """List the wells of ``A1`` or ``A1:H2``."""
    first, _, last = text.partition(":")
    rows, columns = map(sorted, zip(well_position(first), well_position(last or first), strict=True))
    return [
        well_name(row, column) for row in range(rows[0], rows[1] + 1) for column in range(columns[0], columns[1] + 1)
    ]


@dataclass(frozen=True, eq=False)
class Room:
    """What a round has room for.

    Attributes
    ----------
    new
        Untried communities in the whole round, ``required`` among them.
    required : (r, S) bool
        Untried references and monocultures; the strategy picks the other ``new - r``.
    blanks, references, reference_wells
        On each plate: blank wells, reference communities, and the wells that those share.
    retests
        Leaders to test again in the whole round.
    repeated : (m, S) bool
        Monocultures that are grown again.
    """

    pool: Pool
    settings: PlateSettings
    tried: Bools
    plates: int
    new: int
    required: Bools
    blanks: int
    references: int
    reference_wells: int
    retests: int
    repeated: Bools


def plan_room(
    pool: Pool,
    settings: PlateSettings,
    tried: Bools,
    references: Bools | None = None,
    *,
    plates: int | None = None,
    new: int | None = None,
) -> Room:
    """Share out a round's wells.

    By default controls take at most half of each plate. With ``new``, exactly that many untried communities go on
    as few plates as hold them, and controls get what is left. ``tried`` is everything measured or pending, and
    ``references`` those of earlier plates, if any.
    """
    usable, usual = len(settings.usable_wells()), _USUAL[settings.size]
    plates = _plate_count(usable, plates, new)
    if references is None or not len(references) or isinstance(settings.references, list):
        references = settings.named_references(pool)
    wanted = settings.references if isinstance(settings.references, int) else usual.references
    n_references = len(references) or (0 if settings.references == [] else wanted)
    singles = np.eye(len(pool), dtype=bool)[: len(pool) if settings.monocultures else 0]
    singles = singles[~is_among(singles, references)]
    repeated = singles[is_among(singles, tried)]
    retests = min(settings.retests, len(tried))

    # When wells are short, blanks and references take turns, so that a plate keeps some of each.
    blanks = ["blank"] * (usual.blanks if settings.blanks is None else settings.blanks)
    turns = zip_longest(blanks, ["reference"] * (n_references * settings.reference_wells))
    controls = [control for pair in turns for control in pair if control]
    queue = controls + ["retest"] * ceil((retests + len(repeated)) / plates)
    essential = len(queue)
    queue += ["replicate"] * (usual.replicates if settings.replicates is None else settings.replicates)
    granted = queue[: usable // 2 if new is None else usable - ceil(new / plates)]
    if len(granted) < essential:
        _report_shortage(granted, essential, new)

    new = (usable - len(granted)) * plates if new is None else new
    required = np.concatenate([references, singles])
    required = required[~is_among(required, tried)]
    if len(required) > new:
        notify(f"Only {new} of the {len(required)} untried references and monocultures fit in this round.")
    again = granted.count("retest") * plates
    return Room(
        pool=pool,
        settings=settings,
        tried=tried,
        plates=plates,
        new=new,
        required=required[:new],
        blanks=granted.count("blank"),
        references=n_references,
        reference_wells=granted.count("reference"),
        retests=min(retests, again),
        repeated=repeated[: max(again - retests, 0)],
    )


def _plate_count(usable: int, plates: int | None, new: int | None) -> int:
    if (plates is not None and plates < 1) or (new is not None and new < 0):
        raise InputError("A round needs at least one plate, and cannot have fewer than 0 new communities.")
    fewest = max(ceil((new or 0) / usable), 1)
    if plates is not None and plates < fewest:
        raise InputError(f"{new} new communities need {fewest} plates of {usable} wells. Ask for fewer, or add plates.")
    WELLS.check((plates or fewest) * usable, "The round")
    return plates or fewest


def _report_shortage(granted: list[str], wanted: int, new: int | None) -> None:
    reason = "With half of the wells kept for untried communities" if new is None else f"With {new} new communities"
    kinds = ", ".join(counted(granted.count(kind), f"{kind} well") for kind in dict.fromkeys(granted))
    left = f"only {len(granted)} of its {wanted} controls: {kinds}" if granted else "no controls: no blank or reference"
    notify(f"{reason}, a plate has room for {left}.")
