"""How a file of readings is to be read; stored with each recorded file."""

from itertools import compress

from pydantic import Field, field_validator

from designer.bench.readings.kinetics import Reduction
from designer.data.layout import Layout
from designer.data.plates import well_name, well_position
from designer.data.pool import check_name
from designer.data.settings import Settings
from designer.files.columns import Columns


class ReadOptions(Settings):
    """Everything beside the plate's layout that decides what a file's readings are."""

    function: str | None = None
    """What an instrument's file, or a table with one column of values, measured, such as od."""
    grid: str | None = None
    """Which of a file's several grids to read."""
    reader: str | None = None
    """The reader to use. Default: all that are installed."""
    reduce: Reduction | None = None
    """What to keep of a kinetic run. Default: endpoint."""
    subtract_blank: bool = False
    """Subtract the median of the layout's blanks from each function."""
    blanks: list[str] = Field(default_factory=list)
    """Subtract the median of these wells instead."""
    rotated: bool = False
    """The plate was read turned by 180 degrees."""
    passage: int | None = Field(default=None, ge=0)
    """The passage at which the wells were measured; of a file that names several, the one to read."""
    counts: bool = False
    """The table holds sequencing counts, though its first column is called `well`."""
    strain_map: dict[str, str] = Field(default_factory=dict)
    """The strain of each sequence variant in a count table, or of each source well in an Echo report."""
    columns: Columns = Field(default_factory=Columns)
    """How to read a table that is not in the standard shape."""

    @field_validator("function")
    @classmethod
    def _is_a_name(cls, name: str | None) -> str | None:
        return name if name is None else check_name(name, "function")

    @field_validator("blanks")
    @classmethod
    def _are_wells(cls, wells: list[str]) -> list[str]:
        return [well_name(*well_position(well)) for well in wells]

    def blank_wells(self, layout: Layout) -> list[str]:
        """List the wells of ``layout`` whose median is subtracted."""
        if self.subtract_blank and not self.blanks:
            return [*compress(layout.wells, layout.having("blank"))]
        return self.blanks
