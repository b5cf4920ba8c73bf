"""Predictions for named communities, as a table."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from designer.data.measurements import NO, YES
from designer.data.pool import METADATA
from designer.data.training import PREDICTION_ENDS
from designer.data.wells import Wells
from designer.errors import InputError, listed, notify, suggest
from designer.files.columns import Columns, standard_table
from designer.files.tables import Table, TableLike
from designer.landscape.fit import Landscape


def chosen_responses(wells: Wells, names: Sequence[str] | str | None) -> list[int]:
    """Return the places of the named responses, each once, or of all of them."""
    if not names:
        return list(range(len(wells.responses)))
    return list(dict.fromkeys(map(wells.index, [names] if isinstance(names, str) else names)))


def predict(
    landscape: Landscape, communities: TableLike | Sequence[str], responses: Sequence[str] | None = None
) -> pd.DataFrame:
    """Predict communities, given as a table or as a list of names such as ``A+B``.

    Returns
    -------
    A row for each input row, in order: ``community``, and for each response R the columns ``R``, ``R_low`` and
    ``R_high``, the 90% band for a new measurement. A strain that is not in the community has NaN, and so has a blank.
    """
    pool, places = landscape.wells.pool, chosen_responses(landscape.wells, responses)
    columns = [landscape.data.responses[place].name + end for place in places for end in PREDICTION_ENDS]
    if clashing := [name for name in columns if columns.count(name) > 1]:
        raise InputError(f"'{clashing[0]}' names a response and also the band of another. Rename the response.")
    table, _, meanings = standard_table(communities, Columns(), pool)
    if "community" not in meanings.values():
        _refuse_misspelt_strains(table, landscape.wells)
    members = table.communities(pool)

    for note in landscape.notes:
        notify(note)
    values = np.full((len(members), len(places), 3), np.nan)
    if (inoculated := members.any(axis=1)).any():
        asked = members[inoculated]
        predicted = landscape.predict(asked)
        for end, part in enumerate((predicted, *landscape.band(asked, predicted))):
            values[inoculated, :, end] = part[:, places]
    data = landscape.data
    unmeasured = data.is_abundance & ~data.weights.any(axis=0)
    unmeasured[data.is_abundance] &= data.communities[:, : data.is_abundance.sum()].any(axis=0)
    # Shares must still add up, but nothing ties an amount to the other strains'.
    if not data.fractions and unmeasured[places].any():
        values[:, unmeasured[places]] = np.nan
        names = listed(data.responses[place].name for place in places if unmeasured[place])
        notify(f"No well has an abundance of {names}, so those cells are empty.")
    frame = pd.DataFrame(values.reshape(len(members), -1), columns=columns)
    frame.insert(0, "community", table.text("community"))
    return frame


def _refuse_misspelt_strains(table: Table, wells: Wells) -> None:
    """Ignoring a strain's 0/1 column would predict other communities than were meant."""
    known = {name.casefold() for name in (*METADATA, "community", *(response.name for response in wells.responses))}
    for name in table.columns:
        cells = {cell.casefold() for cell in table.text(name) if cell}
        if name.casefold() not in known and cells & YES and cells <= YES | NO:
            raise InputError(
                f"{table.source}: the 0/1 column '{name}' is not a strain of the pool. Rename or delete it. "
                + suggest(name, wells.pool.strains)
            )
