"""From wells as measured to the responses that are fitted."""

import re
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from designer.data.arrays import Bools, Floats
from designer.data.measurements import Measurements
from designer.data.settings import Settings
from designer.data.training import Response
from designer.data.wells import Wells
from designer.errors import InputError, find_name

Scale = Literal["fractions", "as-given", "absolute"]
_OPTICAL_DENSITY = re.compile(r"od[ _-]?\(?\d*\)?", re.IGNORECASE)
_NO_GROWTH_SHARE = 0.05


class Scaling(Settings):
    """How abundances are turned into responses."""

    scale: Scale = "fractions"
    """fractions: shares of a well's inoculated strains; as-given: unchanged; absolute: fractions times `total`."""
    total: str | None = None
    """The function, such as od, that makes fractions absolute."""
    growth: str | None = None
    """The function that shows growth. Default: a column called od, od600 or the like."""
    min_growth: float | None = None
    """A well with less growth has no composition. Default: 5% of the way from the blanks to the median well."""
    min_reads: int = Field(default=100, ge=0)
    """A well with fewer `reads` has no composition."""

    @model_validator(mode="after")
    def _total_goes_with_absolute(self) -> Self:
        if (self.scale == "absolute") != (self.total is not None):
            raise ValueError("the scale 'absolute' and a total (such as od) go together; give both or neither")
        return self

    def overridden(self, scale: str | None, total: str | None) -> "Scaling":
        """Return these settings with one command's own; naming a total means the absolute scale."""
        scale = scale or ("absolute" if total else self.scale)
        total = total or (self.total if scale == "absolute" else None)
        return self.parse(self.model_dump() | {"scale": scale, "total": total}, "Abundances")

    def check_names(self, measurements: Measurements) -> None:
        """Refuse a total or growth that is none of the functions, once any has been measured."""
        for name in filter(None, [self.total, self.growth] if measurements.functions else []):
            find_name(name, list(measurements.functions), "measured function")


def growth_function(measurements: Measurements, scaling: Scaling) -> str | None:
    """Name the measured function that shows whether anything grew, if there is one."""
    for name in measurements.functions:
        if name.casefold() == scaling.growth.casefold() if scaling.growth else _OPTICAL_DENSITY.fullmatch(name):
            return name
    return None


def scale_wells(measurements: Measurements, scaling: Scaling) -> Wells:
    """Scale the abundances, and drop blanks, excluded wells and wells with nothing to learn from."""
    measured = measurements.rows(~measurements.excluded)
    abundances = np.where(measured.communities, measured.abundances, np.nan)
    left_out: dict[str, list[str]] = {}
    if scaling.scale != "as-given":
        abundances, left_out = _compositions(measured, abundances, scaling)

    inoculated = measured.communities.any(axis=1)
    functions = {name: values for name, values in measured.functions.items() if not np.isnan(values[inoculated]).all()}
    responses = [Response(name) for name in functions]
    values = np.column_stack([np.empty((len(measured), 0)), *functions.values()])
    if not np.isnan(abundances).all():
        responses = [Response(name, strain) for strain, name in enumerate(measured.pool.strains)] + responses
        values = np.hstack([abundances, values])
    wells = Wells(
        measured.pool,
        measured.communities,
        tuple(responses),
        values,
        scaling.scale == "fractions",
        measured.text("round"),
        measured.text("plate"),
        measured.text("role"),
        measured.reads,
        left_out,
    )
    return wells.rows(inoculated & ~np.isnan(values).all(axis=1))


def _compositions(measured: Measurements, given: Floats, scaling: Scaling) -> tuple[Floats, dict[str, list[str]]]:
    """Return each complete, grown well's fractions (times its total, if absolute), and the wells left out."""
    found = (~np.isnan(given)).sum(axis=1)
    usable = found > 0
    partial = usable & (found < measured.communities.sum(axis=1))
    # Monocultures are complete by themselves, and say nothing about how the rest was measured.
    mixed = usable & (measured.communities.sum(axis=1) > 1)
    if partial.any() and not (mixed & ~partial).any():
        raise InputError(
            f"{measured.origins[partial][0]}: only some of the strains were measured, as in every mixed well, so "
            "there are no fractions. Keep the values as they are with --scale as-given "
            '(in campaign.toml: scale = "as-given"), or fill in the other strains, with 0 for none found.'
        )
    sums = np.nansum(given, axis=1)
    faults = {
        "only some of their strains were measured": partial,
        "nothing grew": (sums == 0) | did_not_grow(measured, scaling),
        f"they have under {scaling.min_reads} reads": measured.reads < scaling.min_reads,
    }
    total = np.ones(len(measured))
    if scaling.total is not None:
        names = {name.casefold(): name for name in measured.functions}
        total = np.maximum(measured.function(names.get(scaling.total.casefold(), "")), 0)
        faults[f"they have no {scaling.total} to make them absolute"] = np.isnan(total)
    left_out = {}
    for reason, faulty in faults.items():
        if (usable & faulty).any():
            left_out[reason] = measured.origins[usable & faulty].tolist()
        usable = usable & ~faulty
    return given * (total / np.where(usable, sums, np.nan))[:, None], left_out


def did_not_grow(measurements: Measurements, scaling: Scaling) -> Bools:
    """Say which wells are under the growth threshold; blanks among them show what no growth reads as."""
    growth = measurements.function(growth_function(measurements, scaling) or "")
    if scaling.min_growth is not None:
        return growth < scaling.min_growth
    inoculated, known = measurements.communities.any(axis=1), ~np.isnan(growth)
    if not (inoculated & known).any():
        return np.zeros(len(measurements), dtype=bool)
    usual, blanks = float(np.median(growth[inoculated & known])), growth[~inoculated & known]
    # Blanks that grew must not raise the threshold to where real cultures are.
    background = min(float(np.median(blanks)), usual / 2) if len(blanks) else 0.0
    return growth < background + _NO_GROWTH_SHARE * (usual - background)
