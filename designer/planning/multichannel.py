"""A plate for a multichannel pipette: each well is the union of its row's mix and its column's mix."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from designer.contracts.registry import create
from designer.contracts.strategies import RatesPlates, Strategy
from designer.data.arrays import Bools, Floats, distinct
from designer.errors import InputError
from designer.parallel import one_blas_thread
from designer.planning.candidates import OpenCommunities
from designer.planning.choose import Planner, Selection
from designer.planning.space import Seen, Space
from designer.progress import track

_STARTS = 12
_SWEEPS = 3
_RIVALS = 16


@dataclass(frozen=True)
class Grid:
    """A multichannel design. No strain is in both a row mix and a column mix, so none is dosed twice.

    Attributes
    ----------
    rows : (rows, S) bool
    columns : (columns, S) bool
        The mixes. One may be empty, but no well is.
    selection
        The distinct untried communities among the wells. Any other well repeats one of these, or one that is
        measured or pending; that happens only where too few remain.
    """

    rows: Bools
    columns: Bools
    selection: Selection

    @property
    def wells(self) -> Bools:
        """(rows, columns, S) the community in each well."""
        return self.rows[:, None] | self.columns[None]


@dataclass(frozen=True)
class _Design:
    """The row mixes, then the column mixes, and the (S,) strains that belong to rows."""

    mixes: Bools
    n_rows: int
    in_rows: Bools

    @property
    def wells(self) -> Bools:
        return (self.mixes[: self.n_rows, None] | self.mixes[None, self.n_rows :]).reshape(-1, len(self.in_rows))

    def rivals(self, line: int, sources: Bools, space: Space, most: int) -> list["_Design"]:
        """Return designs in which one mix is instead its side's part of a source, and every well is allowed."""
        is_row = line < self.n_rows
        rows, columns = np.split(self.mixes, [self.n_rows])
        own, across = (rows, columns) if is_row else (columns, rows)
        mixes = Seen(own).fresh(sources & (self.in_rows == is_row))
        mixes = mixes[space.allows(mixes[:, None] | across).all(axis=1)][:most]
        here = (np.arange(len(self.mixes)) == line)[:, None]
        return [_Design(np.where(here, mix, self.mixes), self.n_rows, self.in_rows) for mix in mixes]


@one_blas_thread()
def choose_grid(planner: Planner, rows: int, columns: int, rng: np.random.Generator) -> Grid:
    """Design row and column mixes for the planner's goal, with every well inside its constraints.

    The strategy's free choice is cut into row parts and column parts in several ways. The best such design is
    then improved one mix at a time: first for more untried communities, then for the strategy's rating.
    """
    if planner.candidates is not None:
        raise InputError("A multichannel design builds its own communities, so it cannot take a list of candidates.")
    situation, untried, choice = planner.prepare(rows * columns, rng)
    strategy: Strategy = create("strategy", choice.name or "", choice.options)
    if not isinstance(strategy, RatesPlates):
        raise InputError(
            f"The strategy '{choice.name}' cannot compare whole plates, which a multichannel design needs. "
            "Use the default strategy."
        )
    free = planner.choose(rows * columns, rng).communities
    if not len(free):
        raise InputError("Every allowed community is measured or pending, so there is no multichannel design to make.")

    def best(designs: list[_Design]) -> _Design:
        return _best(designs, untried, lambda communities, plates: strategy.rate(situation, communities, plates))

    design = best([_start(free, rows, columns, planner.space, untried, rng) for _ in range(_STARTS)])
    for line in track(np.tile(np.arange(rows + columns), _SWEEPS), "Improving the mixes"):
        wells = design.wells.reshape(rows, columns, -1)
        varied = planner.space.vary(wells[line] if line < rows else wells[:, line - rows], 4 * _RIVALS, rng)
        sources = rng.permutation(np.concatenate([varied, rng.permutation(free)[:_RIVALS]]))
        design = best([design, *design.rivals(line, sources, planner.space, _RIVALS)])
    new = Seen(free[:0]).fresh(design.wells[untried.includes(design.wells)])
    selection = planner.selection(new, ["its row's mix with its column's"] * len(new), choice)
    return Grid(design.mixes[:rows], design.mixes[rows:], selection)


def _start(
    free: Bools, rows: int, columns: int, space: Space, untried: OpenCommunities, rng: np.random.Generator
) -> _Design:
    """Split the strains at random, fill the plate with one allowed community, and make its mixes differ."""
    # Dealing the strains in order of how much they vary gives both sides enough to make distinct mixes from.
    order = np.argsort(-free.var(axis=0) * rng.uniform(0.5, 1, space.n_strains) - 1e-6 * space.free)
    in_rows = np.zeros(space.n_strains, dtype=bool)
    in_rows[order[int(rows < columns) :: 2]] = True
    is_row = np.arange(rows + columns) < rows
    design = _Design(free[rng.integers(len(free))] & (in_rows == is_row[:, None]), rows, in_rows)
    for line in rng.permutation(rows + columns):
        sources = np.concatenate([rng.permutation(free), space.vary(free, 100, rng), space.draw(100, rng, spread=True)])
        rivals = [*design.rivals(line, sources, space, 4), design]
        design = _best(rivals, untried, lambda _, plates: np.zeros(len(plates)))
    return design


def _best(designs: list[_Design], untried: OpenCommunities, rate: Callable[[Bools, Bools], Floats]) -> _Design:
    """Return the best rated of the designs that have the most distinct untried communities."""
    communities, places = distinct(np.concatenate([design.wells for design in designs]))
    plates = np.zeros((len(designs), len(communities)), dtype=bool)
    np.put_along_axis(plates, places.reshape(len(designs), -1), True, axis=1)
    plates &= untried.includes(communities)
    fullest = np.flatnonzero(plates.sum(axis=1) == plates.sum(axis=1).max())
    used = plates[fullest].any(axis=0)
    if len(fullest) == 1 or not used.any():
        return designs[int(fullest[0])]
    return designs[int(fullest[np.argmax(rate(communities[used], plates[fullest][:, used]))])]
