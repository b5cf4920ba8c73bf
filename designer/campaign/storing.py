"""The files and events in which a campaign keeps a file of readings."""

import os
import re
from pathlib import Path

from designer.bench.readings.options import ReadOptions
from designer.campaign.history import Recorded, sha256
from designer.campaign.merging import Readings
from designer.campaign.plates import plate_path
from designer.campaign.state import Change, State
from designer.files.measurements import measurement_rows
from designer.files.output import csv_text
from designer.files.sheets import read_bytes
from designer.files.tables import TableLike, table_name


def store(state: State, source: TableLike, plate: int | None, files: list[Readings], options: ReadOptions) -> Change:
    """Keep a measurement table of each passage, and for a plate the user's file too, byte for byte."""
    number, name = state.history.next_file, Path(table_name(source)).name
    stem = f"{number:02}-" + re.sub(r"[^\w-]+", "_", Path(name).stem, flags=re.ASCII)[:40]
    stem = f"imported/{stem}" if plate is None else plate_path(plate, f"readings/{stem}")
    paths = [stem + ("" if file.passage is None else f".passage{file.passage}") + ".csv" for file in files]
    tables = {path: csv_text(measurement_rows(file.wells)) for path, file in zip(paths, files, strict=True)}
    stored: dict[str, str | bytes] = dict(tables)
    if isinstance(source, str | os.PathLike):
        original = read_bytes(source)
        if plate is not None:
            stored[f"{stem}.original" + re.sub(r"[^\w.]", "_", Path(name).suffix[:10], flags=re.ASCII)] = original
    else:
        original = "".join(tables.values()).encode()
    common = {"file": number, "name": name, "sha256": sha256(original), "plate": plate}
    events = (
        Recorded(
            **common,
            table=path,
            passage=file.passage,
            update=file.update,
            metadata=list(file.wells.metadata),
            options=options,
        )
        for path, file in zip(paths, files, strict=True)
    )
    return Change(stored, tuple(events))
