"""Plates for a multichannel pipette, in which a well is the union of a row mix and a column mix."""

from collections import Counter
from dataclasses import replace
from math import ceil

import numpy as np

from designer.bench.placement import cycled
from designer.bench.room import Room
from designer.data.arrays import Bools, Floats, is_among
from designer.data.doses import Dosing, Premix, whole_steps
from designer.data.layout import Layout, Mixes
from designer.errors import InputError, notify


def mix_grid(room: Room) -> tuple[list[str], list[str]]:
    """Return the rows and columns that get a mix.

    No two cross at a reserved well, and the last columns are kept back until the controls have room.
    """
    usable = set(room.settings.usable_wells())
    rows = sorted({well[0] for well in usable})
    columns = sorted({well[1:] for well in usable}, key=int)
    while blocked := [(row, column) for row in rows for column in columns if row + column not in usable]:
        (row, in_row), (column, in_column) = (Counter(line).most_common(1)[0] for line in zip(*blocked, strict=True))
        if in_row / len(columns) > in_column / len(rows):
            rows.remove(row)
        else:
            columns.remove(column)
    # Each control is pipetted singly, so a reference is sure of only one well.
    while len(usable) - len(rows) * len(columns) < room.blanks + min(room.references, room.reference_wells):
        columns.pop()
    if min(len(rows), len(columns)) < 2:
        raise InputError("Too few whole rows and columns are free for a multichannel design. Reserve fewer wells.")
    return rows, columns


def lay_out_mixes(
    room: Room, rows: Bools, columns: Bools, references: Bools, tried: Bools | None = None, seed: int = 0
) -> Layout:
    """Lay out one plate from a mix for each row and column of `mix_grid`, shuffled, with controls beside them.

    ``tried`` replaces the room's, for a round's later plates. No strain may be in both a row and a column mix.
    """
    rng, pool = np.random.default_rng(seed), room.pool
    tried = room.tried if tried is None else tried
    letters, numbers = mix_grid(room)
    if room.settings.monocultures or room.retests:
        notify("A multichannel plate has no wells set aside for monocultures or re-tests.")
    mixes = Mixes(
        rows=dict(zip(letters, pool.names(rng.permutation(rows)), strict=True)),
        columns=dict(zip(numbers, pool.names(rng.permutation(columns)), strict=True)),
    )
    contents = mixes.crossed(pool)
    beside = [well for well in room.settings.usable_wells() if well not in contents]
    # An untried reference spends its first well as `new`, unless the mixes make it too.
    waiting = references[~is_among(references, np.concatenate([tried, np.array(list(contents.values()))]))]
    filled = np.concatenate([waiting, cycled(references, room.reference_wells)])[: len(beside) - room.blanks]
    controls = np.zeros((len(beside), len(pool)), dtype=bool)
    controls[np.linspace(0, len(beside), len(filled), endpoint=False).astype(int)] = filled
    contents |= dict(zip(beside, controls, strict=True))
    return replace(Layout.of(pool, room.settings.size, contents, tried, references), mixes=mixes)


def premixes(
    layout: Layout, volumes: Floats, dosing: Dosing, well_volume: float
) -> tuple[tuple[Premix, ...], tuple[Premix, ...]]:
    """Return the row mixes and column mixes that give ``volumes``; none unless the plate was designed for them.

    The mixes hold the medium too, so a well is finished in two strokes of about half its volume each.
    """
    mixes, pool = layout.mixes, layout.pool
    if mixes is None:
        return (), ()
    doses = volumes.max(axis=0)
    rows, columns = (pool.communities(side.values()) * doses for side in (mixes.rows, mixes.columns))
    half = whole_steps(np.array(well_volume / 2), dosing.step)
    from_row = float(np.clip(half, rows.sum(axis=1).max(), well_volume - columns.sum(axis=1).max()))
    if dosing.equal == "total" or min(from_row, well_volume - from_row) < dosing.min_transfer:
        notify(
            "Mixes cannot give these doses, so every well is pipetted singly. Use --equal strain, with denser stocks."
        )
        return (), ()

    def premix(name: str, wells: list[str], stocks: Floats, each: float) -> Premix:
        portions = len(wells) + max(ceil(dosing.dead_volume / each), ceil(len(wells) / 10))
        strains = {
            pool.strains[strain]: round(float(stocks[strain]) * portions, 6) for strain in np.flatnonzero(stocks)
        }
        medium = round((each - float(stocks.sum())) * portions, 6)
        return Premix(name, tuple(wells), round(each, 6), strains, medium if medium >= dosing.min_transfer else 0)

    return (
        tuple(
            premix(f"Row {letter}", [letter + number for number in mixes.columns], stocks, from_row)
            for letter, stocks in zip(mixes.rows, rows, strict=True)
        ),
        tuple(
            premix(f"Column {number}", [letter + number for letter in mixes.rows], stocks, well_volume - from_row)
            for number, stocks in zip(mixes.columns, columns, strict=True)
        ),
    )
