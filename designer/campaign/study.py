"""SOURCE: the wells of a campaign or a table, with the settings to fit them by."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from designer.data.measurements import Measurements
from designer.data.scaling import Scaling, Wells, scale_wells
from designer.files.columns import Columns
from designer.files.measurements import read_measurements
from designer.files.tables import TableLike
from designer.landscape.choice import ModelChoice
from designer.landscape.fit import Landscape, fit


@dataclass(frozen=True)
class Study:
    """Measurements and how to fit them."""

    measurements: Measurements
    scaling: Scaling
    model: ModelChoice
    seed: int = 0
    cache: Path | None = None

    @cached_property
    def wells(self) -> Wells:
        """The scaled wells."""
        return scale_wells(self.measurements, self.scaling)

    @cached_property
    def landscape(self) -> Landscape:
        """The fit."""
        return fit(self.wells, self.model, self.seed, self.cache)


def load(
    source: TableLike,
    *,
    solver: str | None = None,
    basis: str | None = None,
    options: dict[str, Any] | None = None,
    scale: str | None = None,
    total: str | None = None,
    metadata: Sequence[str] | None = None,
    seed: int = 0,
) -> Study:
    """Open a campaign's folder, a measurement table or a DataFrame."""
    measurements = read_measurements(source, Columns(metadata=list(metadata or ()))).measurements
    scaling = Scaling().changed("Scaling", scale=scale, total=total)
    return Study(measurements, scaling, ModelChoice().overridden(solver, basis, options), seed)
