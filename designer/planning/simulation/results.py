"""What a rehearsal found: curves with bands, and how many plates each strategy needed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from designer.data.arrays import Floats
from designer.errors import counted
from designer.landscape.readable import Readable, Section
from designer.planning.goals import Goal
from designer.planning.simulation.rehearsal import Run

MEASURES = {
    "r2": "Variance explained (median R2 over responses)",
    "progress": "The leader's progress from a typical community (0) to the best one (1)",
    "best": "True score of the leader, the tried community that the fit ranks first",
    "top_found": "Communities tried that are among the best 1%",
    "top_share": "Share of the best 1% found",
}
_ENOUGH = {"r2": 0.8, "progress": 0.95}
_BAR = 20


@dataclass(frozen=True, repr=False)
class Rehearsal(Readable):
    """Rehearsed campaigns.

    Attributes
    ----------
    measure, enough
        The measure that decides when a campaign is done, and the level that it must reach.
    answer
        How many plates will be needed, in a sentence per strategy.
    needed
        ``strategy``; the ``plates`` after which most of the repeats were done, NaN if they never were; how many of
        the ``repeats`` were ``done``, and the ``fewest`` and the ``most`` plates that those took.
    curves
        ``measure``, ``strategy``, ``plate``, ``communities``, and over repeats the ``median`` with the 10th and
        90th percentiles, ``low`` and ``high``. `MEASURES` says what each measure is. Plate 0 is a campaign as it is.
    runs
        ``measure``, ``strategy``, ``plate``, ``communities``, ``repeat`` and ``value``.
    """

    goal: str
    world: str
    measure: str
    enough: float
    answer: list[str]
    needed: pd.DataFrame
    curves: pd.DataFrame
    runs: pd.DataFrame
    notes: list[str]

    @classmethod
    def of(cls, played: Sequence[Run], goal: Goal, world: str, enough: float | None = None) -> Self:
        """Summarise runs."""
        runs = pd.DataFrame(
            [
                (measure, run.strategy, plate, communities, run.repeat, value)
                for run in played
                for plate, (communities, measures) in run.rounds.items()
                for measure, value in measures.items()
            ],
            columns=["measure", "strategy", "plate", "communities", "repeat", "value"],
        )
        grouped = runs.groupby(["measure", "strategy", "plate"], sort=False)
        levels = {name: grouped["value"].quantile(q) for name, q in (("median", 0.5), ("low", 0.1), ("high", 0.9))}
        curves = pd.DataFrame({"communities": grouped["communities"].max(), **levels}).reset_index()
        measure = "r2" if goal.is_learning else "progress"
        enough = _ENOUGH[measure] if enough is None else enough
        deciding = runs[runs["measure"] == measure]
        reached = deciding["plate"].where(deciding["value"] >= enough, np.inf)
        firsts = reached.groupby([deciding["strategy"], deciding["repeat"]], sort=False).min()
        needed = pd.DataFrame([_needed(str(name), own.to_numpy()) for name, own in firsts.groupby(level=0, sort=False)])
        level = f"{'R2' if goal.is_learning else measure} {enough:g}"
        answer = [_sentence(row, level, int(runs["plate"].max())) for row in needed.itertuples()]
        notes = list(dict.fromkeys(notice for run in played for notice in run.notices))
        return cls(goal.describe(), world, measure, enough, answer, needed, curves, runs, notes)

    def sections(self) -> list[Section]:
        """Return the answer, and a table of each measure's curves."""
        setting = f"Goal: {self.goal}. Played against {self.world}."
        bands = "Below, low and high are the 10th and 90th percentiles over repeats."
        sections: list[Section] = [("How many plates?", [setting, *self.answer, bands])]
        for measure, curves in self.curves.groupby("measure", sort=False):
            table = curves.drop(columns="measure")
            if measure == self.measure:
                table["0 to 1"] = list(map(_bar, table["low"], table["median"], table["high"]))
            sections.append((MEASURES[str(measure)], table))
        return [*sections, ("Notes", self.notes)]


def _needed(strategy: str, firsts: Floats) -> dict[str, object]:
    """Summarise the plate after which each repeat was first done, which is infinite if it never was."""
    done = firsts[np.isfinite(firsts)]
    usual = np.sort(firsts)[len(firsts) // 2]
    return {
        "strategy": strategy,
        "plates": usual if np.isfinite(usual) else np.nan,
        "fewest": done.min() if len(done) else np.nan,
        "most": done.max() if len(done) else np.nan,
        "done": len(done),
        "repeats": len(firsts),
    }


def _sentence(row: Any, level: str, played: int) -> str:
    tally = f"{row.done} of {counted(row.repeats, 'repeat')} got there"
    if np.isnan(row.plates):
        return f"{row.strategy}: {level} takes more than {counted(played, 'plate')}; {tally}."
    if row.plates == 0:
        return f"{row.strategy}: {level} takes no more plates; {tally}."
    return f"{row.strategy}: {level} takes about {counted(int(row.plates), 'plate')}; {tally} within {row.most:g}."


def _bar(low: float, median: float, high: float) -> str:
    """Draw a band on a scale from 0 to 1, in characters that every terminal has."""
    if np.isnan(median):
        return ""
    start, middle, end = np.rint(np.clip([low, median, high], 0, 1) * _BAR)
    return "".join("o" if place == middle else "=" if start <= place <= end else "." for place in range(_BAR + 1))
