"""Contracts for simulators, which answer for communities in place of a laboratory."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Protocol, runtime_checkable

from pydantic import BeforeValidator, Field

from designer import limits
from designer.contracts.methods import Options
from designer.data.arrays import Bools, Floats
from designer.data.pool import Pool
from designer.data.settings import Settings
from designer.errors import InputError, listed


@dataclass(frozen=True)
class Outcome:
    """What n communities of S strains come to, free of noise. Time courses have the axes (n, times, ...).

    Attributes
    ----------
    abundances : (n, S)
        Absolute amounts: 0 for a strain that died out or was not inoculated. All NaN when there are only functions.
    functions
        An (n,) array per function.
    """

    abundances: Floats
    functions: Mapping[str, Floats] = field(default_factory=dict)


@runtime_checkable
class Simulator(Protocol):
    """One fixed world. Whatever is random about it is drawn when it is built, from a seed among its options."""

    @property
    def strains(self) -> Sequence[str]:
        """The pool's names, in column order."""

    def simulate(self, communities: Bools) -> Outcome:
        """Return each community's outcome, whichever others are asked for. The empty community is a blank."""


@runtime_checkable
class HasTimeCourses(Protocol):
    """A simulator that follows communities through time. The core builds serial passages from it."""

    @property
    def inoculum(self) -> float:
        """The amount at which an inoculated strain starts."""

    def time_courses(self, start: Floats, times: Floats) -> Outcome:
        """Put the (n, S) amounts ``start`` into fresh medium at time 0, and return them at increasing ``times``."""


@runtime_checkable
class HasPool(Protocol):
    """A simulator whose world can be saved, and read back through its option ``pool``."""

    @property
    def pool(self) -> Settings:
        """Every parameter of the world."""


def _split(value: Any) -> Any:
    if isinstance(value, str) and not value.strip().isdigit():
        return [name.strip() for name in value.split(",") if name.strip()]
    return value


Names = Annotated[tuple[str, ...], BeforeValidator(_split)]
"""An option that the command line gives as ``A,B,C``."""


class PoolOptions(Options):
    """The options of a simulator that draws its pool at random or reads it from a file."""

    pool: Path | None = None
    """A JSON file to read the pool from, in place of drawing one."""
    strains: Annotated[int | tuple[str, ...], BeforeValidator(_split)] = 16
    """How many strains to draw, called s0, s1 and so on; or their names, as A,B,C."""
    seed: int = Field(default=0, ge=0)
    """Which pool to draw."""

    def names(self) -> tuple[str, ...]:
        """Return the names of the strains to draw."""
        return strain_names(self.strains)

    def refuse_beside_pool(self, *, but: Collection[str]) -> None:
        """Refuse the options that only shape a drawn pool, which a pool file would silently override."""
        if unused := sorted(self.model_fields_set - {"pool", *but}):
            raise InputError(f"{self.pool} already settles {listed(unused)}. Leave out the file or those options.")


def strain_names(strains: int | Sequence[str]) -> tuple[str, ...]:
    """Check a simulator's names, or make up s0, s1, ... for a number of strains."""
    if isinstance(strains, int):
        limits.STRAINS.check(strains, "The pool")
        strains = [f"s{index}" for index in range(strains)]
    return Pool(tuple(strains)).strains
