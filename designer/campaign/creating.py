"""Starts a campaign, from strains alone or from earlier measurements."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from designer.bench.readings.options import ReadOptions
from designer.campaign.folder import CACHE, HISTORY, SETTINGS, WORK, recover
from designer.campaign.history import History
from designer.campaign.recording import import_wells
from designer.campaign.settings import CampaignSettings
from designer.campaign.state import Change, State
from designer.data.pool import Pool
from designer.data.scaling import scale_wells
from designer.errors import InputError, listed
from designer.files.columns import Columns
from designer.files.measurements import read_measurements
from designer.files.tables import TableLike
from designer.planning.choose import check_plan


def refuse_taken(folder: Path) -> None:
    """Refuse a folder in which a new campaign would overwrite something."""
    recover(folder)
    if folder.is_file():
        raise InputError(f"{folder} is a file. Choose another name for the campaign's folder.")
    for name in (SETTINGS, HISTORY, "plates", "imported"):
        if (folder / name).exists():
            raise InputError(f"{folder} already holds {name}. Choose a new folder; nothing was changed.")


def start(
    folder: Path, strains: Sequence[str] | None, table: TableLike | None, columns: Columns, sections: Mapping[str, Any]
) -> tuple[State, Change, dict[str, str]]:
    """Check everything; return the empty campaign, its first change, and how each of the table's columns was read."""
    pool = Pool(tuple(strain.strip() for strain in strains)) if strains else None
    imported = None if table is None else read_measurements(table, columns, pool)
    pool = imported.measurements.pool if imported else pool
    if pool is None:
        raise InputError("Name the strains (--strains A,B,C), or give earlier measurements (--from TABLE).")
    settings = CampaignSettings.parse({"strains": pool.strains, **sections}, "Settings")
    settings.model.resolved()
    settings.strategy.for_goal(settings.goal)
    settings.plate.named_references(pool)
    functions = list(imported.measurements.functions) if imported else None
    check_plan(pool, settings.goal, settings.constraints, functions, fractions=settings.abundances.scale == "fractions")
    state, change = State(folder, settings, History()), Change()
    if imported and table is not None:
        wells = imported.measurements
        if not wells.has_reading.any():
            raise InputError(
                f"The table has no readings; its strains were read as {listed(pool.strains, 30)}. Add a column of "
                "readings, or name just the strains with --strains."
            )
        settings.abundances.check_names(wells)
        scale_wells(wells, settings.abundances)
        change = import_wells(state, table, wells, ReadOptions(columns=columns)).change
    files = {**change.files, SETTINGS: settings.toml()}
    if not (folder / ".gitignore").exists():
        files[".gitignore"] = f"{CACHE}/\n{WORK}/\n"
    return state, Change(files, change.events), imported.meanings if imported else {}
