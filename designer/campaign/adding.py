"""Adds laid-out plates to a campaign, with their dosing and manifests."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from designer.bench.dosing import dose_plate
from designer.campaign.history import Planned
from designer.campaign.plates import Manifest, planned_wells, plate_files
from designer.campaign.state import Change, State
from designer.data.doses import Dosing
from designer.data.layout import Layout
from designer.errors import InputError, notify
from designer.version import __version__


def add_plates(state: State, layouts: Sequence[Layout], **provenance: Any) -> Change:
    """Store ``layouts`` as the next round; ``provenance`` is the manifests' seed, options and inputs."""
    round_, dosing = max(state.history.rounds.values(), default=0) + 1, _next_dosing(state)
    versions = {"consortium-designer": __version__} | {name: version(name) for name in ("numpy", "scipy")}
    shared = provenance | {"versions": versions, "campaign_dosing": state.settings.dosing, "dosing": dosing}
    files: dict[str, str] = {}
    numbered = list(enumerate(layouts, state.history.next_plate))
    for number, layout in numbered:
        try:
            doses = dose_plate(layout, dosing, number=number).dosing
        except InputError as error:
            doses = None
            notify(f"{error} Put that right with designer dose before you export the plate.")
        files |= plate_files(number, layout, Manifest(doses=doses, **shared, **planned_wells(layout)))
    return Change(files, tuple(Planned(plate=number, round=round_) for number, _ in numbered))


def _next_dosing(state: State) -> Dosing:
    """Dose like the newest plate, so that rounds stay comparable, except where campaign.toml has changed since."""
    if not state.plates:
        return state.settings.dosing
    newest = state.plate().manifest
    edited = {key: value for key, value in state.settings.dosing if value != getattr(newest.campaign_dosing, key)}
    with state.blaming_settings():
        return Dosing.parse(newest.dosing.model_dump() | edited, "dosing")
