"""The flags for reading other people's tables and instruments' files, written once for every command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from designer.cli.flags import flags_for
from designer.cli.options import Metadata, comma_list, key_values

if TYPE_CHECKING:
    from designer.bench.readings.options import ReadOptions
    from designer.files.columns import Columns


def _table(metavar: str, text: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=text, rich_help_panel="Reading a table")


def _instrument(metavar: str, text: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=text, rich_help_panel="Reading an instrument's file")


GridName = Annotated[str | None, _instrument("NAME", "Which of the file's several grids to read.")]
ReaderName = Annotated[str | None, _instrument("NAME", "The reader to use. Default: any that fits.")]
Reduce = Annotated[
    str | None, _instrument("HOW", "Of a kinetic run, keep the endpoint (the default), maximum, area or growth-rate.")
]
Blanks = Annotated[list[str] | None, _instrument("WELLS", "Subtract the median of these wells, such as A1,H12.")]


def _given(**values: object) -> dict[str, object]:
    return {key: value for key, value in values.items() if value}


def _columns(
    rename: Annotated[list[str] | None, _table("OLD=NEW", "Give a column a standard name, such as Day=round.")] = None,
    ignore: Annotated[list[str] | None, _table("COLUMN", "A column to leave out; * stands for any text.")] = None,
    metadata: Metadata = None,
    abundance: Annotated[str | None, _table("PATTERN", "The strains' abundance columns, such as '{} CFU'.")] = None,
    joiner: Annotated[str | None, _table("TEXT", "What joins a community's strains. Default: +.")] = None,
    flag: Annotated[str | None, _table("COLUMN", "A yes/no column that marks wells to leave out.")] = None,
    long: Annotated[
        str | None, _table("NAMES,VALUES", "With a row per value: the columns of the response's name and value.")
    ] = None,
) -> "Columns":
    from designer.files.columns import Columns

    names = _given(rename=key_values(rename), ignore=ignore, metadata=metadata, long=comma_list(long))
    return Columns.parse(names | _given(abundance=abundance, joiner=joiner, flag=flag), "Column options")


with_columns = flags_for("columns", _columns)
"""Decorates a command that has the parameter ``columns: Columns``."""


@with_columns
def _read_options(
    columns: "Columns",
    function: Annotated[str | None, _instrument("NAME", "What the file measured, such as od.")] = None,
    grid: GridName = None,
    reader: ReaderName = None,
    reduce: Reduce = None,
    subtract_blank: Annotated[bool, _instrument("", "Subtract the median of the blanks.", "--subtract-blank")] = False,
    blanks: Blanks = None,
    rotated: Annotated[bool, _instrument("", "The plate was read turned by 180 degrees.", "--rotated")] = False,
    passage: Annotated[int | None, _table("N", "The passage at which the wells were measured.")] = None,
    counts: Annotated[bool, _table("", "The table by well holds sequencing counts.", "--counts")] = False,
    strain_map: Annotated[
        Path | None, _table("TABLE", "The strain of each sequence variant, or of each of an Echo's source wells.")
    ] = None,
) -> "ReadOptions":
    from designer.bench.readings.counts import read_strain_map
    from designer.bench.readings.options import ReadOptions

    instrument = _given(function=function, grid=grid, reader=reader, reduce=reduce, rotated=rotated)
    background = _given(subtract_blank=subtract_blank, blanks=comma_list(blanks))
    tables = _given(columns=columns, counts=counts, strain_map=strain_map and read_strain_map(strain_map))
    return ReadOptions.parse(instrument | background | tables | {"passage": passage}, "Reading options")


with_read_options = flags_for("options", _read_options)
"""Decorates a command that has the parameter ``options: ReadOptions``."""
