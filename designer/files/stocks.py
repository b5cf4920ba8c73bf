"""Tables of stocks."""

import re

import numpy as np

from designer.data.doses import Stock
from designer.data.pool import Pool
from designer.errors import InputError, listed, suggest
from designer.files.tables import TableLike, read_table

_OD_COLUMN = re.compile(r"(stock[ _]?)?od[ _]?(\(?\d{3} ?(nm)?\)?)?", re.IGNORECASE)
_VOLUME_COLUMN = re.compile(r"vol(ume)?[ _]?[(\[]?([uµμ]l)?[)\]]?", re.IGNORECASE)


def read_stocks(source: TableLike, pool: Pool) -> dict[str, Stock]:
    """Read a table of ``strain``, ``od`` and, optionally, the ``volume`` at hand in microlitres."""
    table = read_table(source, ["strain"])
    strains = table.text("strain")
    ods = [name for name in table.columns if _OD_COLUMN.fullmatch(name)]
    volumes = [name for name in table.columns if name.casefold().startswith("vol")]
    if len(ods) != 1 or len(volumes) > 1 or not all(map(_VOLUME_COLUMN.fullmatch, volumes)):
        raise InputError(
            f"{table.source} has the columns {listed(table.columns)}. It needs one called 'od', and may have one "
            "called 'volume', in µL."
        )
    if not strains:
        raise InputError(f"{table.source} has a header and no rows. Add a row for each strain.")
    stocks: dict[str, Stock] = {}
    for row, (name, values) in enumerate(zip(strains, table.numbers(ods + volumes).tolist(), strict=True)):
        if name not in pool:
            raise InputError(f"{table.where(row)}: '{name}' is not in the pool. {suggest(name, pool.strains)}")
        if (strain := pool.strains[pool.index(name)]) in stocks:
            raise InputError(f"{table.where(row)}: {strain} is listed twice. Keep the stock that will be used.")
        if not values[0] > 0:
            raise InputError(f"{table.where(row)}: {strain} needs an OD above 0. Measure it, or delete the row.")
        known = {key: value for key, value in zip(("od", "volume"), values, strict=False) if not np.isnan(value)}
        stocks[strain] = Stock.parse(known, table.where(row))
    return stocks
