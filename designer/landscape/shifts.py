"""Round and plate effects, estimated only from the communities that were measured more than once.

Later rounds hold better communities by design, so a round's mean says nothing about the day. For a community c in a
batch b (a round and plate), the model is ``y = m_c + e_b h(m_c) + noise``, with m_c free and e_b normal about 0. The
form h is an offset or a gain for amounts, and a change of odds for fractions. The form and the variance of e are those
of highest marginal likelihood, and nothing is corrected unless that clearly beats having no effects.
"""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from designer.data.arrays import Bools, Floats, Ints, distinct
from designer.data.wells import Wells
from designer.errors import listed

Form: TypeAlias = Literal["offset", "gain", "odds"]
_EVIDENCE = 3.0
"""The gain in log likelihood that effects must bring; chance gives it about once in a hundred."""
_VARIANCES = np.geomspace(0.03, 100, 15)
_FEWEST_SHARED = 3
_MOST_BATCHES = 600
_NEGLIGIBLE = 0.02
_LEAST_GAIN = 0.25
_SOFTENING = 0.02
"""Added to both sides of the odds, so that a strain that failed in one well does not set its round's effect."""


@dataclass(frozen=True)
class Shift:
    """How one response (a column of the wells) departed, in each batch, from the average well's conditions."""

    response: int
    form: Form
    effects: dict[str, float]


class _Estimate(NamedTuple):
    evidence: float
    form: Form
    effects: Floats


def _batches(wells: Wells) -> tuple[list[str], Ints]:
    """Return the names of the batches, and each well's."""
    pairs = list(zip(wells.rounds, wells.plates, strict=True))
    places = {pair: place for place, pair in enumerate(sorted(set(pairs)))}
    names = [
        ", ".join(f"{kind} {name}" for kind, name in zip(("round", "plate"), pair, strict=True) if name)
        or "the wells without a round"
        for pair in places
    ]
    return names, np.array([places[pair] for pair in pairs], dtype=np.int64)


def shifted(wells: Wells, shifts: list[Shift], *, undo: bool = False) -> Wells:
    """Return the wells as their batches would read them; with ``undo``, as the average well's conditions would."""
    if not shifts:
        return wells
    values, (names, batch) = wells.values.copy(), _batches(wells)
    for shift in shifts:
        effects, sign = np.array([shift.effects.get(name, 0) for name in names])[batch], -1 if undo else 1
        if shift.form == "offset":
            # An amount that was never negative has a floor: no correction takes it below, or makes none into some.
            given = values[:, shift.response]
            moved = given + sign * effects
            values[:, shift.response] = moved if (given < 0).any() else np.maximum(moved, 0) * (given != 0)
        elif shift.form == "gain":
            values[:, shift.response] *= np.maximum(1 + effects, _LEAST_GAIN) ** sign
        else:
            values[:, shift.response] *= np.exp(sign * effects)
    if any(shift.form == "odds" for shift in shifts):
        shares = values[:, : len(wells.pool)]
        shares /= np.maximum(np.nansum(shares, axis=1, keepdims=True), 1e-12)
    return replace(wells, values=values)


def find_shifts(wells: Wells) -> list[Shift]:
    """Return the effects on each response for which there is clear evidence."""
    names, batch = _batches(wells)
    if not 1 < len(names) <= _MOST_BATCHES:
        return []
    # Plates of one round share its day, so each batch has the sum of its round's effect and its own.
    _, day = np.unique(wells.rounds[np.unique(batch, return_index=True)[1]], return_inverse=True)
    parts = np.hstack([np.eye(day.max() + 1)[day], np.eye(len(names))])
    _, community = distinct(wells.communities)
    # A retested leader was chosen for reading high, and its fall to its true level is not the day's doing.
    fair = np.array([role.casefold() != "replicate" for role in wells.roles], dtype=bool)

    def estimate(values: Floats, column: int) -> _Estimate | None:
        rows = fair & ~np.isnan(values[:, column])
        is_share = wells.fractions and wells.responses[column].strain is not None
        return _estimate(values[rows, column], community[rows], batch[rows], parts, is_share)

    # One strain's weak inoculum raises every other's share, so the clearest is undone before the next is judged.
    first = {column: found for column in range(len(wells.responses)) if (found := estimate(wells.values, column))}
    shifts, corrected = [], wells
    for column in sorted(first, key=lambda column: -first[column].evidence):
        if found := estimate(corrected.values, column):
            effects = found.effects - found.effects[batch[~np.isnan(wells.values[:, column])]].mean()
            shifts.append(Shift(column, found.form, dict(zip(names, effects.tolist(), strict=True))))
            corrected = shifted(corrected, shifts[-1:], undo=True)
    return shifts


def _estimate(values: Floats, community: Ints, batch: Ints, parts: Floats, is_share: bool) -> _Estimate | None:
    """Return the likeliest effects, if they are clear. The wells of one community and batch count as one."""
    cells, cell = np.unique(community * len(parts) + batch, return_inverse=True)
    values = _means(values, cell)
    community, batch = np.divmod(cells, len(parts))
    _, community = np.unique(community, return_inverse=True)
    level = _means(values, community)[community]
    size = level * (1 - level) if is_share else np.abs(level)
    # Communities that always read about 0 agree exactly, which would make any other difference look real.
    shared: Bools = size > _NEGLIGIBLE * (0.25 if is_share else size.max(initial=0))
    shared &= np.bincount(community)[community] > 1
    linked, community = np.unique(community[shared], return_inverse=True)
    if len(linked) < _FEWEST_SHARED:
        return None
    values, level, size, design = values[shared], level[shared], size[shared], parts[batch[shared]]
    if is_share:
        values = size * np.log((values + _SOFTENING) / (1 - values + _SOFTENING))
    errors, noise = values - _means(values, community)[community], np.sqrt(size + size.mean())
    if np.abs(errors).max() <= 1e-10 * size.max():
        return None

    # One odd well must not move a whole plate.
    design = design * (design.sum(axis=0) > 1)
    design -= np.column_stack([_means(column, community) for column in design.T])[community]
    forms: dict[Form, Floats] = {"odds": size} if is_share else {"offset": np.ones(len(level)), "gain": level}
    freedom = len(values) - len(linked)
    found = [_likeliest(form, design, shape / noise, errors / noise, freedom) for form, shape in forms.items()]
    best = max(found, key=lambda estimate: estimate.evidence)
    return best._replace(effects=parts @ best.effects) if best.evidence > _EVIDENCE else None


def _likeliest(form: Form, design: Floats, shape: Floats, errors: Floats, freedom: int) -> _Estimate:
    """Fit ``errors`` by ridge regression at each prior variance, with the noise's own variance profiled out."""
    unit = np.sqrt(np.mean(shape**2))
    columns = design * shape[:, None] / unit
    strengths, axes = np.linalg.eigh(columns.T @ columns)
    along = axes.T @ (columns.T @ errors)
    solved = along / (strengths + 1 / _VARIANCES[:, None])
    left = 1 - solved @ along / (errors @ errors)
    evidence = -(np.log1p(np.outer(_VARIANCES, strengths)).sum(axis=1) + freedom * np.log(left)) / 2
    return _Estimate(evidence.max(), form, axes @ solved[evidence.argmax()] / unit)


def _means(values: Floats, group: Ints) -> Floats:
    return np.asarray(np.bincount(group, values) / np.bincount(group))


def describe_shifts(wells: Wells, shifts: list[Shift]) -> list[str]:
    """Say what was corrected."""
    functions, strains = [], []
    for shift in shifts:
        response = wells.responses[shift.response]
        if response.strain is not None:
            strains.append(response.name)
            continue
        batch, effect = max(shift.effects.items(), key=lambda pair: abs(pair[1]))
        amount = f"{effect:+.0%}" if shift.form == "gain" else f"{effect:+.3g}"
        functions.append(f"{response.name} (most in {batch}: {amount})")
    found = [listed(functions)] if functions else []
    if strains:
        found.append(f"the abundance of {listed(strains)}")
    return [
        f"The same communities differed between rounds or plates in {what}. The fit corrects for it." for what in found
    ]
