"""Writes a dosed plate in any exporter's format."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from designer.bench.dosing import check_supply
from designer.contracts.exporters import HasSources, Source
from designer.contracts.registry import create
from designer.data.doses import DosedPlate
from designer.errors import notify
from designer.files.output import write_file
from designer.files.sheets import PathLike


@dataclass(frozen=True)
class Exported:
    """The file that was written, and what to load on the robot before running it."""

    plate: int
    path: Path
    sources: list[Source]


def export_plate(plate: DosedPlate, format: str, out: PathLike, options: Mapping[str, Any] | None = None) -> Exported:
    """Write ``plate`` to ``out`` with the exporter called ``format``."""
    exporter = create("exporter", format, options)
    sources = exporter.sources(plate) if isinstance(exporter, HasSources) else []
    needed: dict[str, float] = defaultdict(float)
    for source in sources:
        if source.strain is not None:
            needed[source.strain] += source.fill
    check_supply(plate, needed)
    path = write_file(out, exporter.export(plate))
    for sentence in plate.assumed:
        notify(sentence)
    return Exported(plate.number, path, sources)
