"""The check for a plate that was read, or filled, turned by 180 degrees."""

from collections.abc import Iterator

import numpy as np

from designer.bench.quality.evidence import Evidence, Finding
from designer.data.arrays import Floats, Ints
from designer.data.plates import SHAPES, as_well, well_position

_LEAST_WELLS = 6
_SHUFFLES = 10_000
_SUSPECT = 0.002


def rotation(evidence: Evidence) -> Iterator[Finding]:
    """Report plates whose readings fit the layout far better when turned."""
    names = evidence.wells.text("well")
    positions = {name: well_position(name) for name in set(names) if as_well(name)}
    for plate in evidence.plates:
        placed = np.array([row for row in plate if names[row] in positions], dtype=np.int64)
        if len(placed) < _LEAST_WELLS:
            continue
        rows, opposite = _opposites(placed, [positions[name] for name in names[placed]])
        verdicts = {"abundances": _by_composition(evidence, rows, opposite)}
        for name, values in evidence.wells.functions.items():
            verdicts[name] = _by_agreement(evidence.community[rows], values[rows], values[opposite])
        if turned := {name: plain for name, plain in verdicts.items() if plain is not None}:
            leave_out = any(turned.values()) and evidence.settings.leave_out
            seen = f"the readings of {', '.join(turned)} fit the layout far better when turned by 180 degrees"
            remedy = "If it was turned, record that file again with --replaces and --rotated"
            if leave_out:
                seen += ", so the plate is left out"
                remedy += "; if not, `designer include --wells` brings wells back"
            yield evidence.finding("rotated", plate, f"{seen}. {remedy}.", leave_out=leave_out)


def _opposites(rows: Ints, positions: list[tuple[int, int]]) -> tuple[Ints, Ints]:
    """Pair wells with those opposite them, on the smallest plate that holds them all."""
    last_row, last_column = np.max(positions, axis=0)
    height, width = next(shape for shape in SHAPES.values() if last_row < shape[0] and last_column < shape[1])
    plate = np.full((height, width), -1)
    plate[tuple(np.transpose(positions))] = rows
    paired = (plate >= 0) & (plate[::-1, ::-1] >= 0)
    return plate[paired], plate[::-1, ::-1][paired]


def _by_composition(evidence: Evidence, rows: Ints, opposite: Ints) -> bool | None:
    """Return True when most wells hold foreign strains, and hardly any would with the opposite well's community."""
    read, other = rows[evidence.composed[rows]], opposite[evidence.composed[rows]]
    if len(read) < _LEAST_WELLS:
        return None
    turned = (evidence.shares[read] * ~evidence.wells.communities[other]).sum(axis=1)
    misfits, misfits_turned = ((share > 0.1).sum() for share in (evidence.foreign[read], turned))
    return True if misfits >= max(_LEAST_WELLS, len(read) / 4) and misfits_turned < misfits / 4 else None


def _by_agreement(communities: Ints, values: Floats, turned: Floats) -> bool | None:
    """Test whether wells of one community (blanks, references, replicates) only agree when the plate is turned.

    Returns True when no random placement of the values agrees as well, False when few do, and otherwise None.
    """
    known = ~np.isnan(values) & ~np.isnan(turned)
    _, group, sizes = np.unique(communities[known], return_inverse=True, return_counts=True)
    repeated = sizes[group] > 1
    if repeated.sum() < 3:
        return None
    members = group[repeated, None] == np.flatnonzero(sizes > 1)

    def scatter(placed: Floats) -> Floats:
        """Return the share of the wells' variation that lies within communities; 1 when there is none."""
        means = (placed @ members / members.sum(axis=0)) @ members.T
        within, total = ((placed - means) ** 2).mean(axis=-1), placed.var(axis=-1)
        return np.asarray(np.divide(within, total, out=np.ones_like(total), where=np.ptp(placed, axis=-1) > 0))

    as_turned = scatter(turned[known][repeated])
    if scatter(values[known][repeated]) <= 4 * as_turned:
        return None
    shuffled = np.random.default_rng(0).choice(values[known], size=(_SHUFFLES, len(members)))
    chance = (scatter(shuffled) <= as_turned + 1e-12).mean()
    return None if chance > _SUSPECT else bool(chance == 0)
