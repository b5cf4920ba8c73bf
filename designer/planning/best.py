"""The best communities for a goal: the top of the whole space, the smallest nearly as good, the trade-offs."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from designer.data.arrays import Bools, Floats, Ints, is_among
from designer.errors import InputError, listed
from designer.planning.beliefs import FittedAim
from designer.planning.best_results import Best, tabulate
from designer.planning.candidates import Effort, OpenCommunities, in_chunks
from designer.planning.choose import Planner
from designer.planning.goals import Goal, Objective, spread

THOROUGH = Effort(exhaustive=2**16, generation=600, generations=60)
_KEPT = 3000
_FRONT = 20
_DIRECTIONS = 24
_FAR = 1e3
"""Standard deviations that put every community that passes a test ahead of every one that fails it."""


def best(planner: Planner, top: int = 10, within: float = 0.95, seed: int = 0, effort: Effort = THOROUGH) -> Best:
    """Find the communities with the best predictions for the planner's goal, measured or not.

    Parameters
    ----------
    top
        How many to list.
    within
        The share of the best that the smallest community must reach: of the best value when one positive
        response is maximized, and otherwise of the way from the mean measured well to the best.
    """
    if top < 1 or not 0 < within <= 1:
        raise InputError(f"Ask for the top 1 or more, within a share over 0 and up to 1, not {top} and {within:g}.")
    aim = _aim(planner, seed)
    search = _Search(planner, aim, effort, np.random.default_rng(seed), max(_KEPT, top))
    ranking = _Ranking(aim)
    search.pursue(ranking.merit)
    smallness = ranking.smallness(
        search.values[[search.order(ranking.merit)[0]]], search.leading(ranking.merit, 1), within
    )
    search.pursue(smallness)
    axes = _trade_offs(aim.objective)
    if axes:
        offsets = search.rng.uniform(-3, 3, (_DIRECTIONS, len(axes.scales()), 1))
        search.pursue(lambda values, communities: ranking.along(axes, offsets, values, communities))

    leaders = search.leading(ranking.merit, top)
    front = search.communities[ranking.front(axes, search.values, search.communities)] if axes else leaders[:0]
    # While nothing meets the thresholds, a smaller community is not "nearly as good", only further from them.
    reached = aim.objective.margin(aim.landscape.predict(leaders[:1]), leaders[:1])[0] >= 0
    smallest = search.leading(smallness, 1) if reached else leaders[:1]
    tables = [tabulate(aim, communities) for communities in (leaders, smallest, front)]
    return Best(
        planner.goal.describe(),
        planner.constraints.describe(),
        tables[0],
        within,
        tables[1],
        tables[2],
        search.exhaustive,
        _notes(aim, leaders, tables[0], search),
    )


def _aim(planner: Planner, seed: int) -> FittedAim:
    if planner.landscape is None:
        raise InputError("Nothing has been measured yet, so no community can be called best. Record a plate first.")
    wells = planner.landscape.wells
    functions = wells.functions
    if planner.goal.is_learning:
        example = (functions or wells.pool.strains)[0]
        raise InputError(f"There is no goal to be best at. Give one, such as --maximize {example}.")
    planner.goal.check(planner.pool, functions, fractions=wells.fractions)
    if aim := planner.aim(seed):
        return aim
    raise InputError(
        f"No well has a value for {listed(planner.goal.unmeasured(wells))}. Record some, or change the goal."
    )


_Score = Callable[[Floats, Bools], Floats]
"""Scores communities from their predicted responses."""


class _Search:
    """Promising communities and their predictions: all that are allowed, or those gathered by searches."""

    def __init__(self, planner: Planner, aim: FittedAim, effort: Effort, rng: np.random.Generator, kept: int) -> None:
        self._planner, self._landscape, self._effort, self._kept, self.rng = planner, aim.landscape, effort, kept, rng
        measured = aim.landscape.data.communities
        whole = OpenCommunities(planner.space, measured[:0], given=planner.candidates, effort=effort).all
        if whole is not None and not len(whole):
            raise InputError("No candidate meets the goal and the constraints. Relax them, or give other candidates.")
        self.exhaustive = whole is not None
        self.communities = measured[planner.space.allows(measured)] if whole is None else whole
        self.values = self._predicted(self.communities)

    def pursue(self, score: _Score) -> None:
        """Add the communities that score highest, unless all are held already."""
        if self.exhaustive:
            return
        starts = self.leading(score, 100) if len(self.communities) else self.communities
        everything = OpenCommunities(self._planner.space, starts[:0], starts=starts, effort=self._effort)
        found, scores = everything.search(lambda batch: score(self._landscape.predict(batch), batch), self.rng)
        found = found[_ranked(scores)[: self._kept]]
        found = found[~is_among(found, self.communities)]
        self.communities = np.concatenate([self.communities, found])
        self.values = np.concatenate([self.values, self._predicted(found)])

    def order(self, score: _Score) -> Ints:
        """Rank the communities held, best first; of equals, the smaller."""
        by_size = np.argsort(self.communities.sum(axis=1), kind="stable")
        return by_size[_ranked(score(self.values, self.communities)[..., by_size])]

    def leading(self, score: _Score, count: int) -> Bools:
        """Return the best of the communities held."""
        return self.communities[self.order(score)[:count]]

    def _predicted(self, communities: Bools) -> Floats:
        if not len(communities):
            return np.zeros((0, len(self._landscape.data.responses)))
        return in_chunks(lambda batch: self._landscape.predict(batch).T, communities).T


def _ranked(scores: Floats) -> Ints:
    """Order communities by their best rank in any row of ``scores``."""
    ranks = np.argsort(np.argsort(-np.atleast_2d(scores), axis=1, kind="stable"), axis=1)
    return np.argsort(ranks.min(axis=0), kind="stable")


class _Ranking:
    """The scores that `best` pursues. In each, meeting the thresholds comes before all else."""

    def __init__(self, aim: FittedAim) -> None:
        goal, self._objective, self._wells = aim.goal, aim.objective, aim.landscape.wells
        aims_only = goal.without_thresholds()
        self._aims = Objective(goal if aims_only.is_learning else aims_only, self._wells)
        scores = self._aims.score(self._wells.values, self._wells.communities)
        self._measured = scores[~np.isnan(scores)]
        self._unit = spread(self._measured)

    def merit(self, values: Floats, communities: Bools) -> Floats:
        """Score by the goal."""
        return self._objective.score(values, communities) / self._unit + self._bar(values, communities)

    def smallness(self, best_values: Floats, best_community: Bools, within: float) -> _Score:
        """Return a score that prefers fewer strains, among communities that come close enough to the best."""
        highest, goal = float(self._aims.score(best_values, best_community)[0]), self._aims.goal
        from_zero = goal.responses == goal.maximize[:1] and highest > 0
        start = 0 if from_zero else min(self._measured.mean(), highest) if len(self._measured) else highest
        floor = start + within * (highest - start)
        if not self._aims.scales():
            floor = min(highest, 0)

        def score(values: Floats, communities: Bools) -> Floats:
            slack = (self._aims.score(values, communities) - floor) / self._unit
            size = np.where(slack >= -1e-9, communities.sum(axis=1), _FAR)
            return np.asarray(0.4 * slack / (1 + np.abs(slack)) - size + self._bar(values, communities))

        return score

    def along(self, axes: Objective, offsets: Floats, values: Floats, communities: Bools) -> Floats:
        """Score by each response, and by the worst of them after each offset, which reaches dents in the front."""
        points = _standard(axes, values, communities)
        scores = np.concatenate([points, (points - offsets).min(axis=1)]) + 0.01 * points.mean(axis=0)
        return np.asarray(scores + self._bar(values, communities) * (axes.goal == self._aims.goal))

    def front(self, axes: Objective, values: Floats, communities: Bools) -> Ints:
        """Return the places of a well spread few of the communities that no other beats in every response."""
        points = _standard(axes, values, communities).T
        left = np.lexsort([communities.sum(axis=1), -points.sum(axis=1)])
        if axes.goal == self._aims.goal:
            left = left[self._objective.margin(values, communities)[left] >= 0]
        front = []
        while len(left):
            front.append(left[0])
            left = left[(points[left] > points[left[0]]).any(axis=1)]
        places = np.array(front, dtype=np.int64)
        places = places[_spread_out(points[places])]
        return places[np.argsort(-points[places, 0])]

    def _bar(self, values: Floats, communities: Bools) -> Floats:
        return np.where(self._objective.margin(values, communities) < 0, -2 * _FAR, 0)


def _trade_offs(objective: Objective) -> Objective | None:
    """Return the aims to trade against each other. Where there are not two, thresholds count as aims."""
    goal = objective.goal.without_thresholds()
    if len(objective.scales()) < 2:
        taken = {name.casefold() for name in goal.responses}
        floors, ceilings = (
            {name.casefold() for name in side} for side in (objective.goal.at_least, objective.goal.at_most)
        )
        goal = Goal(
            maximize=[*goal.maximize, *sorted(floors - ceilings - taken)],
            minimize=[*goal.minimize, *sorted(ceilings - floors - taken)],
            target=goal.target,
        )
    axes = Objective(goal, objective.wells)
    return axes if len(axes.scales()) > 1 else None


def _standard(axes: Objective, values: Floats, communities: Bools) -> Floats:
    """Return (aims, communities), in standard deviations from the mean well."""
    usual, scales = axes.aims(axes.wells.values, axes.wells.communities), axes.scales()
    centres = {name: np.nansum(aim) / max(np.isfinite(aim).sum(), 1) for name, aim in usual.items()}
    return np.array([(aim - centres[name]) / scales[name] for name, aim in axes.aims(values, communities).items()])


def _spread_out(points: Floats) -> list[int]:
    """Pick the best point on each axis, then those farthest from the picks."""
    if len(points) <= _FRONT:
        return list(range(len(points)))
    picks = sorted(set(points.argmax(axis=0).tolist()))
    while len(picks) < _FRONT:
        picks.append(int(np.linalg.norm(points[:, None] - points[picks], axis=2).min(axis=1).argmax()))
    return picks


def _notes(aim: FittedAim, leaders: Bools, top: pd.DataFrame, search: _Search) -> list[str]:
    data = aim.landscape.data
    notes = [
        f"All {len(search.communities):,} allowed communities were scored."
        if search.exhaustive
        else "The allowed communities are too many to score, so they were searched."
    ]
    if "meets_thresholds" in top and not top["meets_thresholds"].any():
        notes.append("No community is predicted to meet the thresholds; these come closest.")
    if (
        leaders[0].sum() == 1
        and data.fractions
        and top["community"][0].casefold() in map(str.casefold, aim.goal.maximize)
    ):
        notes.append("Alone, a strain is all of its well. Set a least richness (--min-strains) to give it company.")
    if leaders[0].sum() > (richest := data.communities.sum(axis=1).max()):
        notes.append(f"The best is richer than any measured community ({richest} strains), so it is an extrapolation.")
    if not top["measured"].iloc[0]:
        notes.append("The highest of many predictions tends to be too high: measure these before relying on them.")
    if aim.landscape.shifts:
        notes.append("Measured values are means of replicates, corrected for their rounds and plates.")
    return notes + aim.landscape.notes
