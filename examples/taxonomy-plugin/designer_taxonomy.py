"""A basis that groups strains by taxonomy.

Related strains often stand in for each other: what matters is that some Bacteroides is there. That is one column
here, where the Walsh basis needs every combination of the genus's strains.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from designer.plugin import Bools, Floats, Method, Names, Options, Term, hookimpl


class TaxonomyOptions(Options):
    groups: Names = ()
    """Strains that belong together, as BT+BO,ER+RI. Others are grouped by the first word of their names."""


class Taxonomy:
    """Walsh terms of whether each group has any strain present. A group's first strain stands for it in a term."""

    def __init__(self, options: TaxonomyOptions) -> None:
        self._named = {strain.strip().casefold(): group for group in options.groups for strain in group.split("+")}

    def _groups(self, strains: Sequence[str]) -> dict[int, list[int]]:
        groups: dict[str, list[int]] = {}
        for index, name in enumerate(map(str.casefold, strains)):
            groups.setdefault(self._named.get(name) or re.split(r"[ _.]", name)[0], []).append(index)
        return {members[0]: members for members in groups.values()}

    def terms(self, strains: Sequence[str], order: int) -> Iterator[Term]:
        return combinations(self._groups(strains), order)

    def columns(self, strains: Sequence[str], communities: Bools, terms: Sequence[Term]) -> Floats:
        levels = {first: communities[:, members].any(axis=1) - 0.5 for first, members in self._groups(strains).items()}
        columns = np.ones((len(communities), len(terms)))
        for place, term in enumerate(terms):
            for first in term:
                columns[:, place] *= levels[first]
        return columns


@hookimpl
def designer_methods() -> list[Method]:
    summary = "Walsh terms of whether any strain of each genus is present."
    return [Method("basis", "taxonomy", summary, Taxonomy, TaxonomyOptions, contract=1)]
