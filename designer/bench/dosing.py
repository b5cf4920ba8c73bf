"""Works out each well's volumes, and refuses any that cannot be pipetted."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import ceil, floor, log10
from typing import NamedTuple

import numpy as np

from designer.bench.multichannel import premixes
from designer.data.arrays import Bools, Floats
from designer.data.doses import DosedPlate, Dosing, Stock, whole_steps
from designer.data.layout import Layout
from designer.errors import InputError, listed, notify


class _Well(NamedTuple):
    capacity: float
    volume: float
    transfer: float


_USUAL = {24: _Well(3400, 1000, 10), 48: _Well(1600, 500, 10), 96: _Well(360, 200, 5), 384: _Well(112, 50, 2)}
_FULLEST = 0.9
"""The share of a well's capacity that can be carried and sealed without spilling."""


@dataclass(frozen=True)
class _Recipe:
    """Everything that settles the stocks' volumes; ``ods`` has an entry for each strain of the pool."""

    layout: Layout
    dosing: Dosing
    od: float
    volume: float
    ods: Floats

    def exact(self) -> Floats:
        members = self.layout.communities
        sharers = members.sum(axis=1, keepdims=True).clip(1) if self.dosing.equal == "total" else 1
        return np.asarray(members * self.od * self.volume / sharers / self.ods)

    def rounded(self) -> Floats:
        exact, step = self.exact(), self.dosing.step
        nearest = whole_steps(exact + step / 2, step)
        # Rounding alone must never be what overfills a well.
        return np.where(self._over(nearest)[:, None] & ~self._over(exact)[:, None], whole_steps(exact, step), nearest)

    def _over(self, volumes: Floats) -> Bools:
        return np.asarray(volumes.sum(axis=1) > self.volume + 1e-6)

    def fault(self) -> str:
        """Describe the worst thing that cannot be pipetted, if any."""
        layout, volumes, exact = self.layout, self.rounded(), self.exact()
        if self._over(volumes).any():
            well = int(volumes.sum(axis=1).argmax())
            return (
                f"Well {layout.wells[well]} would need {exact[well].sum():.4g} µL of stocks, "
                f"and holds {self.volume:g} µL."
            )
        if (short := layout.communities & (volumes < self.dosing.min_transfer)).any():
            well, strain = min(np.argwhere(short), key=lambda pair: exact[tuple(pair)])
            return (
                f"Well {layout.wells[well]} would get {exact[well, strain]:.3g} µL of {layout.pool.strains[strain]}, "
                f"and the pipette's minimum is {_least(self.dosing):g} µL."
            )
        return ""

    def headroom(self) -> Floats:
        """Return each strain's smallest transfer as a multiple of the minimum; infinite where it has none."""
        return np.asarray(np.where(self.layout.communities, self.exact(), np.inf).min(axis=0) / _least(self.dosing))


def dose_plate(
    layout: Layout, dosing: Dosing | None = None, stocks: Mapping[str, Stock] | None = None, number: int = 1
) -> DosedPlate:
    """Work out the volumes for a plate.

    A strain's volume is ``dose x well volume / stock OD``, rounded to ``dosing.step``; medium fills the rest. The
    dose is ``dosing.od``, divided by the well's number of strains for an equal total.

    Raises
    ------
    InputError
        For a transfer under the minimum, an overfilled well or a stock that would run out, with a remedy that works.
    """
    asked, pool = dosing or Dosing(), layout.pool
    given = {pool.strains[pool.index(strain)]: stock for strain, stock in (stocks or {}).items()}
    capacity, volume, od, stock_od = _defaults(asked, layout)
    used = [pool.strains[strain] for strain in np.flatnonzero(layout.communities.any(axis=0))]
    unknown = [strain for strain in used if strain not in given]
    if given and unknown and asked.stock_od is None:
        raise InputError(f"Plate {number}: the stocks table has no OD for {listed(unknown)}. Add it, or --stock-od.")
    stocks = {strain: given.get(strain, Stock(od=stock_od)) for strain in pool.strains}
    recipe = _Recipe(layout, asked, od, volume, np.array([stock.od for stock in stocks.values()]))
    if fault := recipe.fault():
        raise InputError(f"Plate {number}: {fault} {_remedy(recipe)}")

    volumes = recipe.rounded()
    if (error := np.abs(volumes[layout.communities] / recipe.exact()[layout.communities] - 1).max()) > 0.1:
        notify(f"Plate {number}: rounding changes a dose by {error:.0%}. Use a smaller --step, or thinner stocks.")
    medium = whole_steps(volume - volumes.sum(axis=1), asked.step)
    medium[medium < asked.min_transfer] = 0
    settled = {"od": od, "well_volume": volume, "well_capacity": capacity, "stock_od": stock_od if unknown else None}
    dosing = asked.changed("Dosing", **settled)
    row_mixes, column_mixes = premixes(layout, volumes, dosing, volume)
    plate = DosedPlate(
        number=number,
        layout=layout,
        dosing=dosing,
        stocks={strain: stocks[strain] for strain in used},
        volumes=volumes,
        medium=medium,
        row_mixes=row_mixes,
        column_mixes=column_mixes,
        assumed=_assumptions(asked, dosing),
    )
    check_supply(plate, plate.needed)
    return plate


def check_supply(plate: DosedPlate, needed: Mapping[str, float]) -> None:
    """Refuse to draw more of a stock than is at hand."""
    at_hand = {strain: stock.volume for strain, stock in plate.stocks.items()}
    short = [
        f"{strain} ({volume:g} µL of the {needed[strain]:g} needed)"
        for strain, volume in at_hand.items()
        if volume is not None and volume < needed.get(strain, 0)
    ]
    if short:
        raise InputError(
            f"Plate {plate.number}: these stocks would run out, counting dead volume: {listed(short)}. "
            "Prepare more, or dilute them and lower --od in the same ratio."
        )


def _least(dosing: Dosing) -> float:
    """Return the smallest whole number of steps that the pipette can move."""
    return max(dosing.step, float(-whole_steps(np.array(-dosing.min_transfer), dosing.step)))


def _short(value: float, digits: int = 2, *, up: bool = False) -> float:
    """Round down, or up, to a number that is easy to type."""
    unit = 10.0 ** (floor(log10(value)) - digits + 1)
    return float(f"{(ceil(value / unit - 1e-6) if up else floor(value / unit + 1e-6)) * unit:.{digits}g}")


def _defaults(asked: Dosing, layout: Layout) -> tuple[float, float, float, float]:
    """Return the capacity, volume, dose and stock OD.

    They depend on the pool and not on this plate's communities, so that every plate of a campaign is dosed alike,
    and they leave room for the whole pool in one well.
    """
    usual, n_strains, least = _USUAL[layout.size], len(layout.pool), _least(asked)
    capacity = asked.well_capacity or usual.capacity
    fullest = _short(capacity * _FULLEST)
    volume = asked.well_volume or min(max(usual.volume, _short(n_strains * least, 1, up=True)), fullest)
    if volume > fullest or volume < least:
        raise InputError(
            f"A well cannot be filled to {volume:g} µL: one of {capacity:g} µL takes from {least:g} µL, the pipette's "
            f"minimum, to {fullest:g} µL. Change --well-volume, or give a deeper plate's --well-capacity."
        )
    od = asked.od or (0.01 if asked.equal == "total" else min(0.01, _short(0.25 / n_strains, 1)))
    transfer = max(least, min(usual.transfer, floor(volume / n_strains / 2)))
    smallest_dose = od / n_strains if asked.equal == "total" else od
    exact = smallest_dose * volume / transfer
    return capacity, volume, od, asked.stock_od or (_short(exact, 3) if transfer > least else float(f"{exact:.12g}"))


def _remedy(recipe: _Recipe) -> str:
    """Offer the smallest change that has been checked to work."""
    strains, headroom = recipe.layout.pool.strains, recipe.headroom()
    folds = np.ceil(1 / headroom - 1e-9).clip(1)
    if not replace(recipe, ods=recipe.ods / folds).fault():
        groups = defaultdict(list)
        for strain in np.flatnonzero(folds > 1):
            groups[f"1 in {folds[strain]:.0f} (to OD {recipe.ods[strain] / folds[strain]:.4g})"].append(strains[strain])
        dilutions = "; ".join(f"{', '.join(names)} {dilution}" for dilution, names in groups.items())
        return f"Dilute {dilutions} in medium, and give the new ODs with --stocks or --stock-od."

    remedies = []
    densest = float(replace(recipe, ods=np.ones(len(strains))).headroom().min())
    for common in (_short(densest / 2, 1), _short(densest, 2), _short(densest, 6)):
        if not replace(recipe, ods=np.full(len(strains), common)).fault():
            remedies.append(f"Dilute or concentrate every stock to OD {common:g}")
            break
    lower = _short(recipe.od * recipe.volume / recipe.exact().sum(axis=1).max())
    if lower < recipe.od and not replace(recipe, od=lower).fault():
        remedies.append(f"lower the dose with --od {lower:g}")
    if not remedies:
        return "No dilution fits this many strains in a well. Raise --well-volume, or lower --min-transfer and --step."
    return ", or ".join(remedies) + "."


def _assumptions(asked: Dosing, used: Dosing) -> tuple[str, ...]:
    whose = "each strain starts" if asked.equal == "strain" else "a well's strains together start"
    sentences = {
        "stock_od": f"every stock is first brought to OD {used.stock_od or 0:.4g} in medium (--stock-od, or --stocks)",
        "od": f"{whose} at OD {used.od:g} in the well (--od)",
        "well_volume": f"a well is filled to {used.well_volume:g} µL (--well-volume)",
    }
    return tuple(
        f"Assumed that {sentence}."
        for name, sentence in sentences.items()
        if getattr(asked, name) is None and getattr(used, name) is not None
    )
