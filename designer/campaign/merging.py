"""Joins the files that were recorded for one plate, which may arrive weeks apart."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from designer.bench.readings.echo import is_correction, received
from designer.data.arrays import Floats
from designer.data.layout import Layout
from designer.data.measurements import Measurements


@dataclass(frozen=True)
class Readings:
    """One file's wells on one plate; ``passage`` is None for the plate's final state.

    An ``update`` takes the place of the values that earlier files gave its wells.
    """

    wells: Measurements
    passage: int | None = None
    update: bool = False

    def cells(self) -> dict[tuple[str, str], float]:
        """Return every value by well and column."""
        wells = self.wells
        columns = dict(zip(wells.pool.strains, wells.abundances.T, strict=True)) | {"reads": wells.reads}
        return {
            (well, name): value
            for name, values in (columns | dict(wells.functions)).items()
            for well, value in zip(wells.text("well"), values.tolist(), strict=True)
            if not math.isnan(value)
        }

    def remarks(self) -> set[tuple[str, str, str]]:
        """Return every note, flag and other text by well and column."""
        texts = {name: cells for name, cells in self.wells.metadata.items() if name not in ("plate", "well")}
        wells = self.wells.text("well")
        return {
            (well, name, text) for name, cells in texts.items() for well, text in zip(wells, cells, strict=True) if text
        }

    def without_blanks(self, used: Sequence[str], excluded: Collection[str]) -> "Readings":
        """Redo a subtraction of the median of the ``used`` blanks, now that some are ``excluded``."""
        kept = np.array([well in used and well not in excluded for well in self.wells.text("well")], dtype=bool)
        functions = {
            name: values if np.isnan(values[kept]).all() else values - np.nanmedian(values[kept])
            for name, values in self.wells.functions.items()
        }
        return replace(self, wells=replace(self.wells, functions=functions))


def by_precedence(files: Sequence[Readings]) -> list[Readings]:
    """Order files that are listed oldest first, so that the first to give a value is the one that counts."""
    ranked = [file for file in reversed(files) if file.update] + [file for file in files if not file.update]
    return sorted(ranked, key=lambda file: -math.inf if file.passage is None else -file.passage)


def merge(layout: Layout, files: Sequence[Readings], plate: int, round_: int) -> Measurements:
    """Return a row for each of the plate's wells.

    Each function, and the abundances as a whole, come from the last passage in which they were measured.
    A well that is missing there stays empty, since an earlier passage's value would mean something else.
    """
    reports = [file.wells for file in files if is_correction(file.wells)]
    origins = [f"plate {plate}, well {well}" for well in layout.wells]
    merged = Measurements.unread(layout.pool, received(layout.communities, layout.wells, reports), origins)
    row_of = {well: row for row, well in enumerate(layout.wells)}
    functions: dict[str, Floats] = {}
    texts = {"plate": [str(plate)], "round": [str(round_)], "well": layout.wells, "role": layout.roles}
    metadata = {name: np.resize(np.array(cells, dtype=object), len(layout)) for name, cells in texts.items()}
    passage_of: dict[str, int | None] = {}
    for file in by_precedence(files):
        wells, rows = file.wells, [row_of[well] for well in file.wells.text("well")]
        if wells.has_abundances and passage_of.setdefault("", file.passage) == file.passage:
            _fill(merged.abundances, rows, wells.abundances)
            _fill(merged.reads, rows, wells.reads)
        for name, values in wells.functions.items():
            if not np.isnan(values).all() and passage_of.setdefault(name, file.passage) == file.passage:
                _fill(functions.setdefault(name, np.full(len(layout), np.nan)), rows, values)
        remarks = {**wells.metadata, "excluded": np.where(wells.excluded, wells.text("excluded"), "")}
        for name in [name for name in remarks if name not in (*texts, "arrived")]:
            column = metadata.setdefault(name, np.full(len(layout), "", dtype=object))
            for row, text in zip(rows, remarks[name], strict=True):
                column[row] = "; ".join(dict.fromkeys(filter(None, [column[row], text])))
    return replace(merged, functions=functions, metadata=metadata)


def _fill(target: Floats, rows: list[int], values: Floats) -> None:
    target[rows] = np.where(np.isnan(target[rows]), values, target[rows])
