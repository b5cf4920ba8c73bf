"""The robots' options. Names of labware and liquids belong to each installation, so all can be set."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from designer.plugin import Options


def _one_field(text: str) -> str:
    if not (text.isprintable() and text.isascii()) or set(text) & set(';,"') or text.startswith(tuple("=+-@")):
        raise ValueError("use plain letters, digits and spaces, with no semicolon, comma, quote or leading sign")
    return text


_Label = Annotated[str, Field(max_length=32), AfterValidator(_one_field)]


class OpentronsOptions(Options):
    """Options of both Opentrons protocols."""

    plate: str | None = Field(default=None, pattern=r"^[a-z0-9._]+$")
    """The load name of the plate to fill. Default: a flat Corning plate."""
    stocks: Literal["deep-well", "tubes"] = "deep-well"
    """Where the stocks stand: a NEST 2 mL deep-well block, or racks of 24 Eppendorf 1.5 mL tubes."""
    small_mount: Literal["left", "right"] = "left"
    """The mount of the smaller pipette; the larger has the other."""
    dead_volume: float = Field(default=100, ge=50, le=1000)
    """Microlitres left in each stock's well or tube."""


class EchoOptions(Options):
    """Options of the Echo pick list. The defaults suit an Echo 525 with 384PP source plates."""

    droplet: float = Field(default=25, ge=1, le=1000)
    """Nanolitres in a droplet: 25 on the Echo 525, and 2.5 on other models."""
    source_type: _Label = "384PP_AQ_BP"
    """The instrument's name for the 384-well source plate and its fluid calibration."""
    source_volume: float = Field(default=62, gt=0, le=1000)
    """The highest fill of a source well, in microlitres."""
    dead_volume: float = Field(default=24, ge=0)
    """The lowest fill of a source well, in microlitres."""
    max_transfer: float = Field(default=5, ge=0.1)
    """The most microlitres in one row; larger transfers are split."""


class TecanOptions(Options):
    """Options of the Tecan worklist."""

    plate_label: _Label = Field(default="Plate", min_length=1)
    """The worktable's name for the plate to fill."""
    stock_label: _Label = Field(default="Stocks", min_length=1, max_length=29)
    """The name of the 96-well blocks of stocks, which are numbered from 1."""
    medium_label: _Label = Field(default="Medium", min_length=1, max_length=29)
    """The name of the 100 mL troughs of medium, which are numbered from 1."""
    liquid_class: _Label = ""
    """The liquid class; empty leaves it to the script."""
    source_volume: float = Field(default=1800, gt=0)
    """The highest fill of a stock's well, in microlitres."""
    dead_volume: float = Field(default=100, ge=0)
    """Microlitres left in each stock's well."""
    max_transfer: float = Field(default=200, ge=2)
    """The most microlitres that a tip holds; larger transfers are split."""
    tips: Literal["disposable", "fixed"] = "disposable"
    """After each transfer, disposable tips are replaced, and fixed tips get a decontamination wash."""
