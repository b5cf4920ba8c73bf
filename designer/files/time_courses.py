"""Measurement tables with a row per time. A landscape is of final states, so times must not pass for replicates."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from designer.data.arrays import distinct
from designer.data.measurements import Measurements
from designer.errors import notify
from designer.files.sheets import cell_text

_CLOCKS = ("passage", "time")


def keep_last_time(wells: Measurements, source: str, described: Sequence[str]) -> Measurements:
    """Make a ``passage`` or ``time`` column metadata, and exclude the rows before each community's last.

    A ``time`` whose values seldom recur was measured, such as a time to turbidity, and stays a function.
    Columns that the user ``described`` as metadata are left alone.
    """
    clocks = dict(wells.functions)
    for name, labels in wells.metadata.items():
        if name.casefold() == "passage" and name.casefold() not in map(str.casefold, described):
            clocks[name] = np.array(
                [float(found[0]) if (found := re.search(r"\d+", cell)) else np.nan for cell in labels]
            )
    for name, times in clocks.items():
        if name.casefold() not in _CLOCKS:
            continue
        levels = len(np.unique(times[~np.isnan(times)]))
        communities, place = distinct(wells.communities)
        last = np.full(len(communities), -np.inf)
        np.fmax.at(last, place, times)
        earlier = times < last[place]
        is_course = len(set(place[earlier])) > len(communities) / 2 and levels <= len(wells) / 2
        if name.casefold() == "time" and levels > 1 and not is_course:
            continue
        if earlier.any():
            notify(f"{source}: only each community's last '{name}' is fitted. To fit all, use --metadata {name}.")
        texts = {
            name: np.array(["" if np.isnan(time) else cell_text(time) for time in times], dtype=object),
            "excluded": np.where(earlier & ~wells.excluded, f"as an earlier {name}", wells.text("excluded")),
        }
        functions = {other: values for other, values in wells.functions.items() if other != name}
        wells = replace(wells, functions=functions, metadata={**wells.metadata, **texts})
    return wells
