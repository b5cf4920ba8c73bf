"""Strategies that need no measurements."""

from dataclasses import dataclass

import numpy as np

from designer.plugin import Bools, Floats, Options, Situation, is_among, track

_PASSES = 4
_SAMPLE = 3000
_NEAR = 300


@dataclass(frozen=True)
class Random:
    """The baseline."""

    options: Options

    def choose(self, situation: Situation, count: int, rng: np.random.Generator) -> tuple[Bools, list[str]]:
        """Draw candidates, all about equally likely."""
        return situation.candidates.sample(count, rng), ["chosen at random"] * count

    def rate(self, situation: Situation, communities: Bools, plates: Bools) -> Floats:
        """Prefer no plate to another."""
        return np.zeros(len(plates))


@dataclass(frozen=True)
class Balanced:
    """Evens out how often strains and pairs occur, counting what is measured and pending.

    With each well's richness fixed, the totals of strains and of pairs are fixed too, so their counts are
    most even when their squares sum to least. Wells are exchanged one at a time to lower that sum.
    """

    options: Options

    def choose(self, situation: Situation, count: int, rng: np.random.Generator) -> tuple[Bools, list[str]]:
        """Draw a plate that is spread over richness, then improve it."""
        sample = situation.candidates.sample(max(_SAMPLE, 2 * count), rng, spread=True)
        # Taking every fourth of the first few, by richness, gives a steadier spread than taking the first.
        first = sample[: 4 * count]
        plate = first[
            np.argsort(first.sum(axis=1), kind="stable")[(2 * np.arange(count) + 1) * len(first) // (2 * count)]
        ]
        pairs = _pair_counts(np.concatenate([situation.measured, situation.pending, plate]))
        richness, weight = sample.sum(axis=1), len(situation.strains) / 2
        for well in track(np.tile(np.arange(count), _PASSES), "Balancing the plate"):
            held, size = plate[well : well + 1].copy(), plate[well].sum()
            pairs -= _pair_counts(held)
            near, far = situation.candidates.near(held, _NEAR, rng), rng.permutation(sample[richness == size])[:_NEAR]
            rivals = np.concatenate([near[near.sum(axis=1) == size], far])
            rivals = np.concatenate([held, rivals[~is_among(rivals, plate)]])
            plate[well] = rivals[
                np.argmin(((rivals @ pairs) * rivals).sum(axis=1) + weight * rivals @ pairs.diagonal())
            ]
            pairs += _pair_counts(plate[well : well + 1])
        return plate, ["balances strains and pairs"] * count

    def rate(self, situation: Situation, communities: Bools, plates: Bools) -> Floats:
        """Prefer plates in which strains, and pairs, are as unrelated as can be, and richness varies."""
        earlier = _pair_counts(2.0 * np.concatenate([situation.measured, situation.pending]) - 1, constant=True)
        ratings = []
        for plate in plates:
            products = earlier + _pair_counts(2.0 * communities[plate] - 1, constant=True)
            ratings.append(
                np.linalg.slogdet(products + np.eye(len(products)))[1] + np.log1p(communities[plate].sum(axis=1).var())
            )
        return np.array(ratings)


def _pair_counts(communities: Bools | Floats, *, constant: bool = False) -> Floats:
    columns = np.column_stack([communities, np.ones((len(communities), int(constant)))]).astype(np.float64)
    return columns.T @ columns
