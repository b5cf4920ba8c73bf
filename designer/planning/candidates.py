"""The allowed communities that are still open, and the search through them."""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil

import numpy as np

from designer.data.arrays import Bools, Floats, Ints, read_only
from designer.planning.space import Seen, Space, spread_odds
from designer.progress import track

_CHUNK = 2048
"""Communities scored at once, which bounds the memory that posterior draws take."""
_PARENTS = 48
_PATIENCE = 6
"""The search ends when so many generations have brought no new parent."""
_SAMPLING_TRIES = 40


@dataclass(frozen=True)
class Effort:
    """How hard to search: a space of up to ``exhaustive`` communities is scored whole, a larger one in generations."""

    exhaustive: int
    generation: int
    generations: int


FOR_A_PLATE = Effort(exhaustive=5000, generation=400, generations=10)


class OpenCommunities:
    """The allowed communities other than ``closed``, or only those among ``given``.

    Attributes
    ----------
    all
        Every one of them, or None when there are too many to list.
    """

    def __init__(
        self,
        space: Space,
        closed: Bools,
        *,
        given: Bools | None = None,
        starts: Bools | None = None,
        effort: Effort = FOR_A_PLATE,
    ) -> None:
        self._space, self._closed, self._effort = space, Seen(closed), effort
        self._starts = closed[:0] if starts is None else starts[space.allows(starts)]
        known = space.listed(effort.exhaustive + len(closed)) if given is None else given[space.allows(given)]
        self.all = None if known is None else read_only(self._closed.fresh(known, remember=False))
        self._given = None if given is None else Seen(given)

    def includes(self, communities: Bools) -> Bools:
        """Say for each community whether it is open."""
        is_open = self._space.allows(communities) & self._closed.lacks(communities)
        return is_open if self._given is None else is_open & ~self._given.lacks(communities)

    def sample(self, count: int, rng: np.random.Generator, *, spread: bool = False) -> Bools:
        """Return up to ``count`` distinct ones, all about equally likely, or ``spread`` over richness."""
        if self.all is not None:
            odds = np.ones(len(self.all))
            if spread and len(odds):
                sizes, level, members = np.unique(self.all.sum(axis=1), return_inverse=True, return_counts=True)
                odds = (spread_odds(sizes) / members)[level]
            return self.all[np.argsort(rng.exponential(size=len(odds)) / odds)[:count]]
        found = np.zeros((0, self._space.n_strains), dtype=bool)
        seen = Seen(found)
        for attempt in range(_SAMPLING_TRIES):
            # Under tight rules fresh draws seldom succeed, and it is easier to walk on from what was found.
            walk = attempt > 3 and attempt % 2
            size = max(count, 64) * (1 + attempt // 4)
            drawn = self._space.vary(found, size, rng) if walk else self._space.draw(size, rng, spread=spread)
            found = np.concatenate([found, seen.fresh(drawn)])
            if self.includes(found).sum() >= count:
                break
        return found[self.includes(found)][:count]

    def near(self, communities: Bools, count: int, rng: np.random.Generator) -> Bools:
        """Return up to ``count`` distinct ones that differ from one of ``communities`` by a strain or two."""
        varied = self._closed.fresh(self._space.vary(communities, count, rng), remember=False)
        return varied[self.includes(varied)]

    def search(self, score: Callable[[Bools], Floats], rng: np.random.Generator) -> tuple[Bools, Floats]:
        """Return every open community visited on the way to the highest scores, and its score.

        A genetic search: each generation varies and crosses the best so far. It starts from communities of
        every richness and from ``starts``, and may pass through closed ones. ``score`` gives (communities,)
        values, or (k, communities) to pursue k maxima at once.
        """
        if self.all is not None:
            return self.all, in_chunks(score, self.all)
        size, seen = self._effort.generation, Seen(self._starts[:0])
        visited = seen.fresh(np.concatenate([self._starts, self.sample(3 * size, rng, spread=True)]))
        scores = in_chunks(score, visited)
        for _ in track(range(self._effort.generations), "Searching communities"):
            leading = _leading(np.atleast_2d(scores))
            if len(visited) - leading.max() > _PATIENCE * size:
                break
            parents = visited[leading]
            children = np.concatenate([self._space.cross(parents, size, rng), self._space.vary(parents, size, rng)])
            children = seen.fresh(rng.permutation(seen.fresh(children, remember=False))[:size])
            if len(children):
                visited = np.concatenate([visited, children])
                scores = np.concatenate([scores, in_chunks(score, children)], axis=-1)
        keep = self.includes(visited)
        return visited[keep], scores[..., keep]


def _leading(scores: Floats) -> Ints:
    """Return the places of each row's best, the very best several times over so that they breed more."""
    each = min(ceil(_PARENTS / len(scores)), scores.shape[1])
    top = np.argpartition(-scores, each - 1, axis=1)[:, :each]
    ranked = np.take_along_axis(top, np.argsort(-np.take_along_axis(scores, top, axis=1), axis=1), axis=1)
    return np.repeat(ranked, np.ceil(np.sqrt(each / np.arange(1, each + 1))).astype(int), axis=1).ravel()


def in_chunks(score: Callable[[Bools], Floats], communities: Bools) -> Floats:
    """Apply ``score`` a few communities at a time, joining the results on their last axis."""
    parts = np.array_split(read_only(communities), max(1, ceil(len(communities) / _CHUNK)))
    return np.concatenate([score(part) for part in track(parts, "Scoring communities")], axis=-1)
