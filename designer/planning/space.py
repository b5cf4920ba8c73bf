"""The communities that obey a set of rules, handled without listing all 2^S."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from designer.data.arrays import Bools, Floats, Ints, community_keys
from designer.errors import InputError
from designer.planning.constraints import Rule

_PROOF_SECONDS = 20
_OUT_OF_TIME = 1


class Space:
    """Tests, lists, draws and alters allowed communities. Impossible rules are refused by name."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = rules
        self._rows = np.array([rule.row for rule in rules], dtype=np.float32)
        self._low, self._high = np.array([(rule.low, rule.high) for rule in rules], dtype=np.float32).T
        self.n_strains: int = self._rows.shape[1]
        single = np.abs(self._rows).sum(axis=1) == 1
        self._always: Bools = np.asarray(self._rows[single & (self._low > 0)].any(axis=0))
        self.free: Bools = np.asarray(~self._always & ~self._rows[single & (self._high == 0)].any(axis=0))
        self._examples = self.draw(64, np.random.default_rng(0), spread=True)
        if not len(self._examples):
            self._examples = self._prove()

    def allows(self, communities: Bools) -> Bools:
        """Say for each community whether it obeys every rule."""
        return np.asarray(~self._excess(communities @ self._rows.T).any(axis=-1))

    def listed(self, most: int) -> Bools | None:
        """Return every allowed community, or None as soon as there seem to be more than ``most``."""
        partial, undecided = self._always[None, :], self.free.copy()
        # Deciding the strains of each small rule together ends hopeless branches early.
        by_rule = np.nonzero(self._rows[np.argsort(np.abs(self._rows).sum(axis=1), kind="stable")] * self.free)[1]
        for strain in dict.fromkeys(by_rule.tolist()):
            undecided[strain] = False
            partial = np.concatenate([partial, partial | (np.arange(self.n_strains) == strain)])
            sums, rest = partial @ self._rows.T, self._rows[:, undecided]
            reachable = (sums + (rest > 0).sum(axis=1) >= self._low) & (sums - (rest < 0).sum(axis=1) <= self._high)
            partial = partial[reachable.all(axis=1)]
            if len(partial) > most:
                return None
        return partial

    def draw(self, count: int, rng: np.random.Generator, *, spread: bool = False) -> Bools:
        """Return up to ``count`` allowed communities, with repeats: about uniformly, or ``spread`` over richness."""
        counts_all = (self._rows == 1).all(axis=1)
        fixed, free = int(self._always.sum()), int(self.free.sum())
        low, high = self._low[counts_all].max() - fixed, self._high[counts_all].min() - fixed
        sizes = np.unique(np.clip(np.arange(free + 1), low, high).clip(0, free)).astype(int)
        odds = spread_odds(sizes) if spread else np.array([float(math.comb(free, size)) for size in sizes])
        wished = np.tile(self._always, (count, 1))
        firsts = np.arange(free) < rng.choice(sizes, (count, 1), p=odds / odds.sum())
        wished[:, self.free] = rng.permuted(firsts, axis=1)
        return self._repair(wished, np.zeros_like(wished), rng)

    def vary(self, parents: Bools, count: int, rng: np.random.Generator) -> Bools:
        """Return up to ``count`` allowed communities, each a parent with a strain added, dropped or swapped."""
        parents = parents if len(parents) else self._examples
        children = np.where(self.free, parents[rng.integers(len(parents), size=count)], self._always)
        keys, move = rng.random(children.shape, dtype=np.float32) * self.free, rng.integers(3, size=(count, 1))
        changed = np.zeros_like(children)
        for side, wanted in ((children, move != 0), (~children, move != 1)):
            changed |= wanted & side & self.free & (keys == (keys * side).max(axis=1, keepdims=True))
        return self._repair(children ^ changed, changed, rng)

    def cross(self, parents: Bools, count: int, rng: np.random.Generator) -> Bools:
        """Return up to ``count`` allowed communities that take each strain from one of two allowed parents."""
        first, second = parents[rng.integers(len(parents), size=(2, count))]
        children = np.where(rng.random(first.shape) < 0.5, first, second)
        return self._repair(children, np.zeros_like(children), rng)

    def _excess(self, sums: NDArray[np.floating]) -> NDArray[np.float32]:
        return np.asarray(np.maximum(self._low - sums, 0) + np.maximum(sums - self._high, 0))

    def _repair(self, communities: Bools, settled: Bools, rng: np.random.Generator) -> Bools:
        """Flip strains, each at most once and the most helpful first, until the rules hold; drop the failures."""
        plus, minus = (self._rows > 0).astype(np.float32), (self._rows < 0).astype(np.float32)
        settled = settled | ~self.free
        broken = np.flatnonzero(~self.allows(communities))
        while len(broken):
            present = communities[broken]
            sums = present @ self._rows.T
            up, down = (self._excess(sums + step) - self._excess(sums) for step in (1, -1))
            harm = np.where(present, down @ plus + up @ minus, up @ plus + down @ minus)
            helps = np.where(present, (down < 0) @ plus + (up < 0) @ minus, (up < 0) @ plus + (down < 0) @ minus) > 0
            helps &= ~settled[broken]
            flips = np.where(helps, harm + 1.2 * rng.random(harm.shape), np.inf).argmin(axis=1)
            broken, flips = broken[helps.any(axis=1)], flips[helps.any(axis=1)]
            communities[broken, flips] ^= True
            settled[broken, flips] = True
            broken = broken[~self.allows(communities[broken])]
        return communities[self.allows(communities)]

    def _prove(self) -> Bools:
        """Find one allowed community by integer programming, or name a smallest set of rules that clash."""
        clash = list(dict.fromkeys(rule.words for rule in self._rules))
        if (found := self._solve(clash)) is not None:
            return found
        for words in clash.copy():
            if self._solve([other for other in clash if other != words]) is None:
                clash.remove(words)
        raise InputError(
            f"No community of the {self.n_strains} strains meets these constraints at once: {'; '.join(clash)}. "
            "Relax one of them."
        )

    def _solve(self, words: list[str]) -> Bools | None:
        from scipy.optimize import Bounds, LinearConstraint, milp

        keep = np.array([rule.words in words for rule in self._rules])
        result = milp(
            np.zeros(self.n_strains),
            integrality=np.ones(self.n_strains, dtype=int),
            bounds=Bounds(0, 1),
            constraints=LinearConstraint(self._rows[keep], self._low[keep], self._high[keep]),
            options={"time_limit": _PROOF_SECONDS},
        )
        if result.status == _OUT_OF_TIME and result.x is None:
            raise InputError("The constraints are too tangled to tell whether any community meets them. Use fewer.")
        return None if result.x is None else np.asarray(result.x[None, :] > 0.5)


def spread_odds(sizes: Ints) -> Floats:
    """Return how often to use each richness: all of them, but less at the ends, where communities are alike."""
    place = sizes - sizes.min() + 1.0
    return np.asarray(place * (place.max() + 1 - place))


class Seen:
    """A growing set of communities."""

    def __init__(self, communities: Bools) -> None:
        self._keys = set(community_keys(communities).tolist())

    def lacks(self, communities: Bools) -> Bools:
        """Say for each community whether it is not in the set."""
        return np.array([key not in self._keys for key in community_keys(communities).tolist()], dtype=bool)

    def fresh(self, communities: Bools, *, remember: bool = True) -> Bools:
        """Return those that are not in the set, each once and in order, and add them unless told otherwise."""
        places = {key: place for place, key in enumerate(community_keys(communities).tolist()) if key not in self._keys}
        if remember:
            self._keys.update(places)
        return communities[list(places.values())]
