"""A plate's folder: layout.csv, the manifest of how it was made, and what was predicted for it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from designer.campaign.folder import LAYOUT, MANIFEST, PREDICTIONS
from designer.data.doses import Dosing, Stock
from designer.data.layout import Layout, Mixes, Role
from designer.data.pool import Pool
from designer.data.settings import Settings
from designer.errors import InputError, listed
from designer.files.layouts import layout_text, read_layout
from designer.files.records import read_record, record_text
from designer.files.tables import Table, read_table


class Manifest(Settings):
    """What is needed to make a plate again."""

    format: int = 1
    size: Literal[24, 48, 96, 384]
    seed: int | None = None
    """None for a plate that the user designed."""
    options: dict[str, Any] = Field(default_factory=dict)
    """The settings and methods that chose and placed the communities, with every default filled in."""
    versions: dict[str, str] = Field(default_factory=dict)
    inputs: dict[str, str] = Field(default_factory=dict)
    """The SHA-256 of each file that the choice rested on."""
    campaign_dosing: Dosing
    """What campaign.toml said when the plate was planned."""
    dosing: Dosing
    """What was asked for this plate."""
    stocks: dict[str, Stock] = Field(default_factory=dict)
    doses: Dosing | None = None
    """The dosing with every default filled in; None while the plate cannot be dosed."""
    mixes: Mixes | None = None
    roles: dict[str, Role]
    communities: dict[str, str]
    """By well, as are `roles`, so that a slip in layout.csv is noticed and can be undone."""


def plate_path(number: int, name: str = "") -> str:
    """Return the path of a plate's folder, or of a file in it, within the campaign."""
    return f"plates/{number:02}/{name}"


def planned_wells(layout: Layout) -> dict[str, Any]:
    """Return the fields of a manifest that repeat the layout."""
    roles, communities = (dict(zip(layout.wells, values, strict=True)) for values in (layout.roles, layout.names))
    return {"size": layout.size, "mixes": layout.mixes, "roles": roles, "communities": communities}


def plate_files(number: int, layout: Layout, manifest: Manifest) -> dict[str, str]:
    """Format a plate's layout and manifest."""
    return {plate_path(number, LAYOUT): layout_text(layout), plate_path(number, MANIFEST): record_text(manifest)}


@dataclass(frozen=True)
class Plate:
    """One plate of a campaign. Its files are read when first needed."""

    campaign: Path
    pool: Pool
    number: int
    round: int

    def path(self, name: str = "") -> Path:
        """Return the plate's folder, or a file in it."""
        return self.campaign / plate_path(self.number, name)

    @cached_property
    def manifest(self) -> Manifest:
        """How the plate was made."""
        if not self.path(MANIFEST).exists():
            raise InputError(
                f"{self.path(MANIFEST)} is missing. Restore it, or drop the plate with: "
                f"designer cancel {self.campaign} --plate {self.number}"
            )
        return read_record(self.path(MANIFEST), Manifest)

    @cached_property
    def planned(self) -> Layout:
        """The layout as the manifest has it."""
        manifest = self.manifest
        try:
            roles = tuple(manifest.roles[well] for well in manifest.communities)
            communities = self.pool.communities(manifest.communities.values())
            return Layout(self.pool, manifest.size, tuple(manifest.communities), roles, communities, {}, manifest.mixes)
        except (InputError, KeyError) as error:
            raise InputError(
                f"{self.path(MANIFEST)}: {error} Restore the file, or the strain's name in campaign.toml."
            ) from None

    def read_layout(self) -> Layout:
        """Read layout.csv, edits and all."""
        return read_layout(self.path(LAYOUT), self.pool, self.manifest.size, self.manifest.mixes)

    def predictions(self) -> Table | None:
        """Read what was predicted when the plate was proposed, if anything was."""
        return read_table(self.path(PREDICTIONS), ["community"]) if self.path(PREDICTIONS).exists() else None

    @cached_property
    def layout(self) -> Layout:
        """The layout, provided that layout.csv still says what was planned."""
        planned, command = self.planned, f"designer plate {self.campaign} --plate {self.number}"
        try:
            layout = self.read_layout()
        except InputError as error:
            raise InputError(f"{error} To write it afresh, run: {command} --restore") from None
        before, after = _contents(planned), _contents(layout)
        if edited := [well for well in {**before, **after} if before.get(well) != after.get(well)]:
            raise InputError(
                f"{self.path(LAYOUT)} differs from the plan in {listed(edited)}. If that is what was pipetted, run: "
                f"{command} --accept-edits. To undo the change, run: {command} --restore"
            )
        return layout


def _contents(layout: Layout) -> Mapping[str, tuple[str, str]]:
    return dict(zip(layout.wells, zip(layout.roles, layout.names, strict=True), strict=True))
