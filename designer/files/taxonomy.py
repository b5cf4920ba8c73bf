"""Taxonomies: a column per rank, or lineages such as ``k__Bacteria; p__Firmicutes``."""

import os
import re
from collections.abc import Collection, Mapping
from typing import TypeAlias

from designer.errors import InputError, listed
from designer.files.counts import LINEAGE_COLUMNS, unpack
from designer.files.sheets import parse_sheets
from designer.files.tables import TableLike, find_table, read_table

Taxonomy: TypeAlias = dict[str, dict[str, str]]
"""For each rank, the name of each taxon that has one there."""

_RANKS = ("kingdom", "phylum", "class", "order", "family", "genus", "species")
_DECORATION = re.compile(r"^(\w|D_\d+)__|\(\d+\)$")


def read_taxonomy(source: TableLike, known: Collection[str]) -> Taxonomy:
    """Read a table, or a QIIME 2 artifact, whose first column names the taxa; keep the ``known`` ones."""
    if isinstance(source, str | os.PathLike):
        table = find_table(parse_sheets(unpack(source), str(source)))
    else:
        table = read_table(source)
    wanted = set(known)
    rows = [row for row in table.rows if row[0] in wanted]
    if not rows or len(table.columns) < 2:
        raise InputError(
            f"{table.source} needs taxa such as {listed(known, 3)} in its first column, then their lineages."
        )
    columns = {
        name.casefold(): {row[0]: row[place] for row in rows if row[place]}
        for place, name in enumerate(table.columns[1:], 1)
    }
    lineage = next((name for name in (*LINEAGE_COLUMNS, "taxon") if name in columns), None)
    return split_lineages(columns[lineage]) if lineage else columns


def split_lineages(lineages: Mapping[str, str]) -> Taxonomy:
    """Split lineages into the seven usual ranks, without rank prefixes and mothur's confidences."""
    taxonomy: Taxonomy = {}
    for taxon, lineage in lineages.items():
        for rank, part in zip(_RANKS, lineage.split(";"), strict=False):
            if name := _DECORATION.sub("", part.strip()):
                taxonomy.setdefault(rank, {})[taxon] = name
    return taxonomy
