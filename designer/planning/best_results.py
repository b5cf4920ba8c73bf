"""What `best` answers with, as tables."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from designer.data.arrays import Bools, Floats, places_among
from designer.data.training import PREDICTION_ENDS
from designer.landscape.readable import Readable, Section
from designer.planning.beliefs import FittedAim, predicted_columns
from designer.planning.goals import response_values


@dataclass(frozen=True, repr=False)
class Best(Readable):
    """The answer to a goal. Each table has a row per community.

    The columns are ``community``, ``strains``, ``measured`` (whether it has been), and for each response R of the
    goal ``R``, ``R_low`` and ``R_high`` (the 90% band of a new well) and ``R_measured``. A goal with thresholds adds
    ``meets_thresholds``, and any but one plain aim adds ``score``.

    Attributes
    ----------
    top
        The best predicted, best first.
    smallest
        The one with the fewest strains that comes ``within`` a share of the best.
    front
        With several responses, communities that no other beats in all of them.
    exhaustive
        Whether every allowed community was scored, or they were searched.
    """

    goal: str
    constraints: str
    top: pd.DataFrame
    within: float
    smallest: pd.DataFrame
    front: pd.DataFrame
    exhaustive: bool
    notes: list[str]

    def sections(self) -> list[Section]:
        """Return the tables and notes."""
        limits = "" if self.constraints == "none" else f" ({self.constraints})"
        return [
            (f"The best communities to {self.goal}{limits}", _narrow(self.top)),
            (f"The smallest within {self.within * 100:g}% of the best", _narrow(self.smallest)),
            ("Trade-offs: no community is predicted to beat one of these in every response", _narrow(self.front)),
            ("Notes", self.notes),
        ]


def _narrow(table: pd.DataFrame) -> pd.DataFrame:
    """Fit a table to a terminal: each prediction with its band in one cell, and the measured values in one."""
    names = [name for name in table.columns if f"{name}_measured" in table]
    rows = []
    for row in table.to_dict("records"):
        cells = {"community": row["community"], "strains": row["strains"]}
        for name in names:
            value, low, high = (_short(row[name + end]) for end in PREDICTION_ENDS)
            cells[f"{name} (90% band)"] = f"{value} ({low} to {high})"
        cells["measured"] = (
            ", ".join(_short(row[f"{name}_measured"]) for name in names) if row["measured"] else "not yet"
        )
        if not table.get("meets_thresholds", pd.Series(True)).all():
            cells["meets thresholds"] = row["meets_thresholds"]
        rows.append(cells)
    return pd.DataFrame(rows)


def _short(value: float) -> str:
    return "?" if np.isnan(value) else np.format_float_positional(value, precision=3, fractional=False, trim="-")


def tabulate(aim: FittedAim, communities: Bools) -> pd.DataFrame:
    """Return one of the tables of `Best`."""
    landscape, goal, data = aim.landscape, aim.goal, aim.landscape.data
    if not len(communities):
        return pd.DataFrame({"community": [], "strains": [], "measured": []})
    rows = places_among(communities, data.communities)
    known = rows >= 0
    seen = np.where(known[:, None], data.values[rows], np.nan)
    names = landscape.wells.pool.names(communities)
    table = pd.DataFrame({"community": names, "strains": communities.sum(axis=1), "measured": known})
    values = landscape.predict(communities)
    columns: dict[str, Floats | Bools] = {}
    if goal.responses not in (goal.maximize[:1], goal.minimize[:1]) or goal.at_least or goal.at_most:
        columns["score"] = aim.objective.score(values, communities)
    if goal.at_least or goal.at_most:
        columns["meets_thresholds"] = aim.objective.margin(values, communities) >= 0
    predicted = predicted_columns(landscape, goal.responses, communities)
    for name in list(predicted)[::3]:
        columns |= {name + end: predicted[name + end] for end in PREDICTION_ENDS}
        columns[f"{name}_measured"] = response_values(landscape.wells, name, seen, communities)
    return pd.concat([table, pd.DataFrame(columns)], axis=1)
