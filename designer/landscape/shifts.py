"""Round and plate effects, estimated only from the communities that were measured more than once.

Later rounds hold better communities by design, so a round's mean says nothing about the day. For a community c in a
round or plate b, the model is ``y = m_c + e_b h(m_c) + noise``, with m_c free and e_b normal about 0. The form h is an
offset or a gain for amounts, and a change of odds for fractions. The form and the variance of e are those of highest
marginal likelihood, and nothing is corrected unless that clearly beats having no effects.
"""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from designer.data.arrays import Bools, Floats, Ints, distinct
from designer.data.scaling import Wells
from designer.errors import listed

Form: TypeAlias = Literal["offset", "gain", "odds"]
_EVIDENCE = 3.0
"""The gain in log likelihood that effects must bring; chance gives it about once in a hundred."""
_VARIANCES = np.geomspace(0.03, 100, 15)
_FEWEST_SHARED = 3
_NEGLIGIBLE = 0.02
_LEAST_GAIN = 0.25


@dataclass(frozen=True)
class Shift:
    """How one response (a column of the wells) departed, in each batch, from the average well's conditions."""

    response: int
    form: Form
    effects: dict[str, float]

    def applied(self, values: Floats, batches: list[str], *, undo: bool = False) -> Floats:
        """Return ``values`` as their ``batches`` would read them, or with ``undo`` the other way."""
        effects = np.array([self.effects.get(batch, 0) for batch in batches])
        if self.form == "offset":
            return values - effects if undo else values + effects
        factor = np.maximum(1 + effects, _LEAST_GAIN) if self.form == "gain" else np.exp(effects)
        scaled = values / factor if undo else values * factor
        return np.asarray(scaled if self.form == "gain" else scaled / (1 - values + scaled))


def batch_names(wells: Wells) -> list[str]:
    """Name each well's round and plate."""
    return [
        ", ".join(f"{kind} {name}" for kind, name in (("round", round_), ("plate", plate)) if name)
        or "the wells without a round"
        for round_, plate in zip(wells.rounds, wells.plates, strict=True)
    ]


def find_shifts(wells: Wells) -> list[Shift]:
    """Return the effects on each response for which there is clear evidence."""
    names, first, batch = np.unique(batch_names(wells), return_index=True, return_inverse=True)
    if len(names) < 2:
        return []
    # Plates of one round share its day, so each batch has the sum of its round's effect and its own.
    _, day = np.unique(wells.rounds[first].astype(str), return_inverse=True)
    parts = np.hstack([np.eye(day.max() + 1)[day], np.eye(len(names))])
    _, community = distinct(wells.communities)
    # A retested leader was chosen for reading high, and its fall to its true level is not the day's doing.
    fair = np.array([role.casefold() != "replicate" for role in wells.roles], dtype=bool)
    shifts = []
    for column, response in enumerate(wells.responses):
        measured = ~np.isnan(wells.values[:, column])
        rows, is_share = measured & fair, wells.fractions and response.strain is not None
        if found := _estimate(wells.values[rows, column], community[rows], batch[rows], parts, is_share):
            form, effects = found
            effects -= effects[batch[measured]].mean()
            shifts.append(Shift(column, form, dict(zip(names.tolist(), effects.tolist(), strict=True))))
    return shifts


def _estimate(
    values: Floats, community: Ints, batch: Ints, parts: Floats, is_share: bool
) -> tuple[Form, Floats] | None:
    """Return the best form and each batch's effect, or None. Wells of one community and batch count as one."""
    cells, cell = np.unique(community * len(parts) + batch, return_inverse=True)
    values = np.bincount(cell, values) / np.bincount(cell)
    community, batch = np.divmod(cells, len(parts))
    counts = np.bincount(community)[community]
    level = np.bincount(community, values)[community] / counts
    size = level * (1 - level) if is_share else np.abs(level)
    # Communities that always read about 0 agree exactly, which would make any other difference look real.
    shared: Bools = (counts > 1) & (size > _NEGLIGIBLE * (0.25 if is_share else size.max(initial=0)))
    linked, place = np.unique(community[shared], return_inverse=True)
    if len(linked) < _FEWEST_SHARED:
        return None
    values, level, size, batch = values[shared], level[shared], size[shared], batch[shared]
    noise = np.sqrt(size + size.mean())
    design = parts[batch]
    means = np.zeros((len(linked), design.shape[1]))
    np.add.at(means, place, design)
    design = design - means[place] / counts[shared, None]
    # One odd well must not move a whole plate.
    design *= (parts[batch].sum(axis=0) > 1) / noise[:, None]
    errors, freedom = (values - level) / noise, len(values) - len(linked)
    if errors @ errors <= 1e-20 * (level / noise) @ (level / noise):
        return None

    forms: dict[Form, Floats] = {"odds": size} if is_share else {"offset": np.ones(len(level)), "gain": level}
    best, found = _EVIDENCE, None
    for form, shape in forms.items():
        unit = np.sqrt(np.mean((shape / noise) ** 2))
        columns = design * shape[:, None] / unit
        strengths, axes = np.linalg.eigh(columns.T @ columns)
        along = axes.T @ (columns.T @ errors)
        for variance in _VARIANCES:
            solved = along / (strengths + 1 / variance)
            left = 1 - along @ solved / (errors @ errors)
            evidence = -(np.log1p(variance * strengths).sum() + freedom * np.log(left)) / 2
            if evidence > best:
                best, found = evidence, (form, parts @ axes @ solved / unit)
    return found


def without_shifts(wells: Wells, shifts: list[Shift]) -> Wells:
    """Return the wells as they would have read under the average well's conditions."""
    if not shifts:
        return wells
    values, batches = wells.values.copy(), batch_names(wells)
    for shift in shifts:
        values[:, shift.response] = shift.applied(values[:, shift.response], batches, undo=True)
    if any(shift.form == "odds" for shift in shifts):
        shares = values[:, : len(wells.pool)]
        shares /= np.maximum(np.nansum(shares, axis=1, keepdims=True), 1e-12)
    return replace(wells, values=values)


def describe_shifts(wells: Wells, shifts: list[Shift]) -> list[str]:
    """Say what was corrected."""
    sentences, strains = [], []
    for shift in shifts:
        response = wells.responses[shift.response]
        if response.strain is not None:
            strains.append(response.name)
            continue
        batch, effect = max(shift.effects.items(), key=lambda pair: abs(pair[1]))
        amount = f"{abs(effect):.0%}" if shift.form == "gain" else f"{abs(effect):.3g}"
        sentences.append(
            f"The same communities gave different {response.name} in different rounds or plates, most of all in "
            f"{batch} ({amount} {'higher' if effect > 0 else 'lower'} than usual). The fit corrects for this."
        )
    if strains:
        sentences.append(
            f"The abundance of {listed(strains)} shifted between rounds or plates. The fit corrects for this."
        )
    return sentences
