"""Puts a round's communities in wells: at random, with blanks spread out and replicates apart."""

import numpy as np

from designer.bench.room import Room
from designer.data.arrays import Bools, Floats, Ints, distinct, is_among
from designer.data.layout import Layout
from designer.data.plates import SHAPES, well_position
from designer.errors import InputError

_USEFUL_WELLS = 3
"""Past this many wells of a new community, testing a known one again is worth more."""


def pick_references(new: Bools, count: int) -> Bools:
    """Pick references from a first round: no richer than is usual there, and holding many strains between them."""
    picked: list[int] = []
    uses = np.zeros(new.shape[1])
    richness = new.sum(axis=1)
    for _ in range(min(count, len(new))):
        gain = new @ 0.25**uses * (richness <= np.median(richness))
        gain[picked] = -1
        picked.append(int(gain.argmax()))
        uses += new[picked[-1]]
    return new[picked]


def lay_out(room: Room, new: Bools, references: Bools, retests: Bools | None = None, seed: int = 0) -> list[Layout]:
    """Fill the round's plates.

    Parameters
    ----------
    new : (n, S) bool
        Distinct untried communities, at most ``room.new``. Each gets exactly one ``new`` well.
    references
        These go on every plate. One that is untried and not in ``new`` waits for a later round.
    retests
        Tried communities, most wanted first. The first ``room.retests`` get a well, and the others any that are spare.
    """
    if len(new) > room.new or len(distinct(new)[0]) < len(new) or is_among(new, room.tried).any():
        raise InputError(f"The new communities must be distinct, untried, and at most {room.new} in number.")
    rng = np.random.default_rng(seed)
    retests = new[:0] if retests is None else retests
    references = references[is_among(references, np.concatenate([room.tried, new]))]
    again = np.concatenate([retests[: room.retests], room.repeated])
    # References come first, so that the first plate holds their `new` wells.
    shuffled = rng.permutation(new)
    first = is_among(shuffled, references)
    cuts = np.ceil(np.arange(1, room.plates) * len(new) / room.plates).astype(int)
    cuts = cuts.clip(min(first.sum(), room.new // room.plates))
    hands = np.split(np.concatenate([shuffled[first], shuffled[~first]]), cuts)
    wells = room.settings.usable_wells()
    layouts, tried = [], room.tried
    for plate, hand in enumerate(hands):
        known = references[is_among(references, np.concatenate([tried, hand]))]
        placed = np.concatenate([hand, cycled(known, room.reference_wells), again[plate :: room.plates]])
        spare = len(wells) - room.blanks - len(placed)
        others = retests[room.retests :][plate :: room.plates]
        filling = _filling(hand[~is_among(hand, known)], others, placed if len(placed) else retests, spare)
        contents = _scatter(np.concatenate([placed, filling]), wells, room.settings.size, rng)
        layouts.append(Layout.of(room.pool, room.settings.size, contents, tried, known))
        tried = np.concatenate([tried, hand])
    return layouts


def cycled(communities: Bools, count: int) -> Bools:
    """Return ``count`` communities, going round the given ones; none when none is given."""
    return communities[np.arange(count) % len(communities)] if len(communities) else communities


def _filling(new: Bools, retests: Bools, placed: Bools, count: int) -> Bools:
    """Choose what the spare wells repeat."""
    first = np.concatenate([*[new] * (_USEFUL_WELLS - 1), retests])[:count]
    everything = distinct(np.concatenate([placed, retests]))[0]
    if not len(everything):
        raise InputError("A plate would have no community. Ask for some new ones, or for fewer plates.")
    return np.concatenate([first, cycled(everything, count - len(first))])


def _scatter(communities: Bools, wells: list[str], size: int, rng: np.random.Generator) -> dict[str, Bools]:
    """Give each community a well; those that are left are blanks."""
    positions = np.array([well_position(well) for well in wells])
    offsets = positions[:, None] - positions
    distance, in_line = np.hypot(offsets[..., 0], offsets[..., 1]), (offsets == 0).any(axis=2)
    n_blanks = len(wells) - len(communities)

    # Blanks that trade places when the plate is turned round would hide that mistake.
    opposite = (positions[:, None] + positions == np.array(SHAPES[size]) - 1).all(axis=2)
    spacing = 0.8 * np.sqrt(len(wells) / max(n_blanks, 1))
    kinds = np.maximum(np.arange(len(wells)) - n_blanks + 1, 0)
    is_blank = _apart(kinds, (spacing - distance).clip(0) + 0.5 * in_line + 3 * opposite, rng) < min(n_blanks, 1)

    members, kinds = distinct(communities)
    crowding = 10 * (distance < 2) + (distance < 3) + in_line
    placed = np.zeros((len(wells), communities.shape[1]), dtype=bool)
    placed[~is_blank] = members[_apart(kinds, crowding[~is_blank][:, ~is_blank], rng)]
    return dict(zip(wells, placed, strict=True))


def _apart(kinds: Ints, crowding: Floats, rng: np.random.Generator) -> Ints:
    """Shuffle ``kinds``, then swap wells for as long as that lowers the crowding summed over pairs of one kind."""
    kinds = rng.permutation(kinds)
    crowding = crowding * (1 - np.eye(len(kinds)))
    cost = crowding @ np.eye(kinds.max() + 1)[kinds]  # of putting each kind in each well
    places, improved = np.arange(len(kinds)), True
    while improved:
        improved = False
        for well in np.flatnonzero(cost[places, kinds] > 1e-9):
            kind = kinds[well]
            change = cost[:, kind] + cost[well, kinds] - cost[well, kind] - cost[places, kinds] - 2 * crowding[well]
            better = np.flatnonzero((change < -1e-9) & (kinds != kind))
            if len(better):
                other = rng.choice(better)
                shift = crowding[other] - crowding[well]
                cost[:, kind] += shift
                cost[:, kinds[other]] -= shift
                kinds[[well, other]] = kinds[[other, well]]
                improved = True
    return kinds
