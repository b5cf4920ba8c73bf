"""Tables of read counts as the field saves them: TSV, CSV, workbooks, BIOM, QIIME 2 artifacts and mothur."""

import gzip
import io
import os
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from designer import limits
from designer.data.arrays import Floats
from designer.errors import InputError, listed, notify, suggest
from designer.files.biom import is_biom, parse_biom
from designer.files.numbers import is_reading, parse_numbers
from designer.files.sheets import PathLike, Sheet, cell_text, parse_sheets, read_bytes
from designer.files.tables import Table, TableLike, find_table, read_table, table_name

if TYPE_CHECKING:
    import pandas as pd

LINEAGE_COLUMNS = ("taxonomy", "consensus lineage", "consensuslineage", "lineage")
_NAME_COLUMNS = ("#otu id", "otu id", "feature id", "feature-id", "otu", "asv", "sample", "taxon")
_MOTHUR = ("label", "group", "numotus")


@dataclass(frozen=True)
class CountTable:
    """Counts with a row per taxon and a column per sample; NaN where a cell was empty."""

    source: str
    taxa: tuple[str, ...]
    samples: tuple[str, ...]
    counts: Floats
    lineages: dict[str, str] = field(default_factory=dict)

    def facing(self, samples: Collection[str] = (), taxa: Collection[str] = ()) -> Self:
        """Return the table turned, if its edges are then clearly more like the expected names, in any letter case."""

        def likeness(found: Sequence[str], expected: Collection[str]) -> float:
            # Not a count of matches: numbered taxa can hold every one of the samples' numbers.
            one, other = ({name.casefold() for name in names} for names in (found, expected))
            return len(one & other) / len(one | other)

        as_is = likeness(self.samples, samples) + likeness(self.taxa, taxa)
        if likeness(self.taxa, samples) + likeness(self.samples, taxa) <= 1.25 * as_is:
            return self
        notify(f"{self.source} is read with samples in rows and taxa in columns.")
        return replace(self, taxa=self.samples, samples=self.taxa, counts=self.counts.T)

    def as_reads(self) -> Self:
        """Refuse anything but raw reads, and drop a row of totals, which would double every depth."""
        limits.TAXA.check(len(self.taxa), self.source)
        self._refuse(~np.isfinite(self.counts), "is empty. Write 0 where there were no reads, or delete the sample.")
        self._refuse(self.counts < 0, "is negative. Give raw reads, not transformed ones.")
        self._refuse(self.counts > 1e15, "is too large to be a number of reads. Correct it.")
        totals = self.counts.sum(axis=0)
        fractional = self.counts != np.rint(self.counts)
        sampled = totals[totals > 0]
        if np.allclose(sampled, 100, atol=2) or (fractional.any() and totals.max() < 102):
            raise InputError(
                f"{self.source} holds relative abundances (no sample sums to more than {totals.max():.3g}), not "
                "reads. A count model needs raw reads, because depth says how much a share or a zero can be "
                "trusted. Export the table from before it was normalised."
            )
        self._refuse(fractional, "is not a whole number of reads. Export the table from before it was normalised.")
        sums = np.flatnonzero((2 * self.counts == totals).all(axis=1))
        if len(sums) != 1:
            return self
        notify(f"{self.source}: '{self.taxa[sums[0]]}' is the sum of the other taxa, so it is left out.")
        taxa = self.taxa[: sums[0]] + self.taxa[sums[0] + 1 :]
        return replace(self, taxa=taxa, counts=np.delete(self.counts, sums, axis=0))

    def _refuse(self, bad: np.ndarray, problem: str) -> None:
        if bad.any():
            taxon, sample = np.unravel_index(bad.argmax(), bad.shape)
            raise InputError(f"{self.source}: the count of '{self.taxa[taxon]}' in '{self.samples[sample]}' {problem}")


def read_counts(source: TableLike, label: str | None = None) -> CountTable:
    """Read a count table in any format, gzipped or not. Names stay text.

    A plain table is taken to have taxa in rows; `CountTable.facing` turns one that does not.
    ``label`` chooses among the OTU definitions of a mothur file.
    """
    if isinstance(source, str | os.PathLike):
        data = unpack(source)
        if is_biom(data):
            found = CountTable(str(source), *parse_biom(data, str(source)))
        else:
            found = _from_table(find_table([_cornered(sheet) for sheet in parse_sheets(data, str(source))]), label)
    else:
        found = _from_frame(source, label)
    if not found.counts.size or not np.any(found.counts > 0):
        raise InputError(f"{found.source} holds no counts. It needs a column of names, then columns of reads.")
    for names in (found.taxa, found.samples):
        if odd := [name for name in names if re.search(r"[\x00-\x1f]", name)]:
            raise InputError(f"{found.source}: the name {odd[0]!r} holds a control character. Retype it.")
        if repeated := [name for name, times in Counter(names).items() if times > 1]:
            raise InputError(
                f"{found.source} names {listed(map(repr, repeated))} more than once. Merge or rename them."
            )
    return found


def unpack(path: PathLike) -> bytes:
    """Read a file, or what it wraps: a gzipped file, or the table in a QIIME 2 artifact."""
    data = read_bytes(path)
    try:
        if data.startswith(b"\x1f\x8b"):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limits.UNPACKED_BYTES.most + 1)
            limits.UNPACKED_BYTES.check(len(data), path)
        elif os.fspath(path).lower().endswith(".qza"):
            archive = zipfile.ZipFile(io.BytesIO(data))
            tables = (["data", "feature-table.biom"], ["data", "taxonomy.tsv"])
            members = [name for name in archive.namelist() if name.split("/")[1:] in tables]
            if len(members) != 1:
                raise InputError(
                    f"{path} is not a feature table or a taxonomy. Check its type with 'qiime tools peek'."
                )
            data = archive.read(members[0])
    except InputError:
        raise
    except (OSError, EOFError, ValueError, RuntimeError, zlib.error, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is damaged or cut short ({error}). Save or copy it again.") from None
    return data


def _cornered(sheet: Sheet) -> Sheet:
    """Restore the corner cell, which R's write.table leaves out of the header."""
    header, *rows = [row for row in sheet.rows if any(row)] or [[]]
    if len(header) > 1 and header[-1] and rows and all(len(row) == len(header) + 1 and row[-1] for row in rows):
        return replace(sheet, rows=[["", *row] if row is header else row for row in sheet.rows])
    return sheet


def _from_frame(frame: "pd.DataFrame", label: str | None) -> CountTable:
    """Names are in the index, unless that only numbers the rows; they are then in the first column."""
    if frame.index.name is None and frame.index.dtype.kind == "i":
        return _from_table(read_table(frame), label)
    if not all(dtype.kind in "iuf" for dtype in frame.dtypes):
        return _from_table(read_table(frame.copy().rename_axis("id")), label)
    taxa, samples = (tuple(map(cell_text, names)) for names in (frame.index, frame.columns))
    return CountTable(table_name(frame), taxa, samples, frame.to_numpy(dtype=float, na_value=np.nan))


def _from_table(table: Table, label: str | None) -> CountTable:
    folded = [name.casefold() for name in table.columns]
    mothur = tuple(folded[:3]) == _MOTHUR
    if mothur:
        table = _one_label(table, label)
    named = [] if _is_text(table, 0) else [folded.index(name) for name in _NAME_COLUMNS if name in folded]
    key = 1 if mothur else min(named, default=0)
    names = tuple(row[key] for row in table.rows)
    first = len(_MOTHUR) if mothur else 0
    places = [place for place in range(first, len(folded)) if place != key and folded[place] not in LINEAGE_COLUMNS]
    if notes := [place for place in places if _is_text(table, place)]:
        notify(f"{table.source}: {listed(table.columns[place] for place in notes)}: text, so not read as counts.")
        places = [place for place in places if place not in notes]
    columns = tuple(table.columns[place] for place in places)
    if "" in names:
        raise InputError(f"{table.where(names.index(''))} has counts but no name. Name it, or delete the row.")
    if "" in columns:
        raise InputError(f"{table.source} has a column with no name. Name it, or delete it.")
    counts = parse_numbers(
        [row[place] for row in table.rows for place in places],
        lambda cell: table.where(cell // len(places), columns[cell % len(places)]),
    ).reshape(len(names), len(places))
    if mothur:
        used = ~np.isnan(counts).all(axis=0)  # A coarser OTU definition has fewer OTUs than the header.
        return CountTable(table.source, tuple(np.array(columns)[used].tolist()), names, counts.T[used])
    lineage = next((table.text(name) for name in LINEAGE_COLUMNS if name in folded), [])
    return CountTable(table.source, names, columns, counts, dict(zip(names, lineage, strict=False)))


def _is_text(table: Table, place: int) -> bool:
    return not any(is_reading(row[place]) for row in table.rows) and any(row[place] for row in table.rows)


def _one_label(table: Table, label: str | None) -> Table:
    labels = table.text("label")
    known = list(dict.fromkeys(labels))
    if label is None and len(known) > 1:
        raise InputError(f"{table.source} holds several OTU definitions: {listed(known)}. Choose one with --label.")
    if label is not None and label not in known:
        raise InputError(f"{table.source} has no label '{label}'. {suggest(label, known)}")
    return table.select(row for row, found in enumerate(labels) if label in (None, found))
