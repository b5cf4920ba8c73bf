"""Unrolled replicator dynamics, and their gradient.

From equal shares q of the inoculated strains, each of `STEPS` steps is::

    g = A q + B (sqrt(q + e) - sqrt(e)) + V tanh(max(W q, 0))
    q = q exp(g) / sum(q exp(g))

A holds pairwise effects, B lets a rare strain matter, and the hidden layer stands for shared resources and whatever
else pairs cannot say. Shares sum to 1, so growth rates and the layer's offsets are folded into A and W.
Arrays are (members, strains, wells): all members of an ensemble advance in the same calls.
"""

from typing import NamedTuple

import numpy as np

from designer.plugin import Bools
from designer_ensemble.adam import Reals

STEPS = 10
HIDDEN = 24
_STEP_SIZE = 1.2
_RARE = 1e-3
_MOST_GROWTH = 30.0
_INTO_HIDDEN = 5.0
_OUT_OF_HIDDEN = 0.5
_CONSUMPTION = 0.3
"""A strain that fills a hidden unit starts out as one that suffers from it, as with a resource that it depletes."""


class Parameters(NamedTuple):
    """Views of a (members, parameters) array; each is (members, rows, columns)."""

    pairs: Reals
    rare: Reals
    growth: Reals
    crowding: Reals
    into: Reals
    offset: Reals
    out: Reals

    @staticmethod
    def shapes(strains: int) -> list[tuple[int, int]]:
        """Return each field's rows and columns."""
        square = (strains, strains)
        return [square, square, (strains, 1), (1, 1), (HIDDEN, strains), (HIDDEN, 1), (strains, HIDDEN)]

    @classmethod
    def of(cls, flat: Reals, strains: int) -> "Parameters":
        """Name the parts of ``flat``, without copying."""
        parts, start = [], 0
        for rows, columns in cls.shapes(strains):
            parts.append(flat[:, start : start + rows * columns].reshape(len(flat), rows, columns))
            start += rows * columns
        return cls(*parts)


class Dynamics:
    """The members' equations at one value of their parameters."""

    def __init__(self, flat: Reals, strains: int) -> None:
        self.flat, self.strains = flat, strains
        named = Parameters.of(flat, strains)
        self.crowding = np.exp(named.crowding)
        pairs = named.pairs + named.growth - self.crowding * np.eye(strains, dtype=flat.dtype)
        pairs -= _RARE**0.5 * named.rare.sum(axis=2, keepdims=True)
        out = _OUT_OF_HIDDEN * (named.out - _CONSUMPTION * named.into.mT)
        self.effects = _STEP_SIZE * np.concatenate([pairs, named.rare, out], axis=2)
        self.into = _INTO_HIDDEN * named.into + named.offset

    def compositions(self, communities: Bools) -> Reals:
        """Return (members, communities, strains) final shares."""
        return self.run(communities.T[None].astype(self.flat.dtype, order="C")).mT

    def run(self, present: Reals, jolts: Reals | None = None, trace: list[Reals] | None = None) -> Reals:
        """Return the final shares, from 0/1 ``present``.

        ``jolts`` (steps, members, strains, wells) is added to the growth, and ``trace`` collects each step's inputs.
        """
        shares: Reals = present / np.maximum(present.sum(axis=1, keepdims=True), 1)
        for step in range(STEPS):
            inputs = np.empty((len(self.flat), self.effects.shape[2], present.shape[2]), self.flat.dtype)
            start, roots, hidden = self._split(inputs)
            start[:] = shares
            np.sqrt(shares + _RARE, out=roots)
            load = self.into @ shares
            np.tanh(load.clip(0, np.inf, out=load), out=hidden)
            growth = self.effects @ inputs
            if jolts is not None:
                growth += jolts[step]
            np.exp(growth.clip(-_MOST_GROWTH, _MOST_GROWTH, out=growth), out=growth)
            growth *= shares
            growth *= 1 / (_sum_over_strains(growth) + 1e-30)
            shares = growth
            if trace is not None:
                trace.append(inputs)
        return shares

    def gradient(self, trace: list[Reals], final: Reals, slope: Reals) -> Reals:
        """Turn a loss's ``slope`` in the ``final`` shares into its gradient in the parameters."""
        by_growth = _through_softmax(slope.copy(), final)
        by_effects, by_into = np.zeros_like(self.effects), np.zeros_like(self.into)
        for inputs in reversed(trace):
            shares, roots, hidden = self._split(inputs)
            by_effects += by_growth @ inputs.mT
            direct, by_roots, by_hidden = self._split(self.effects.mT @ by_growth)
            steepness = (hidden > 0).astype(hidden.dtype)
            steepness -= np.square(hidden)
            by_hidden = np.multiply(by_hidden, steepness, out=steepness)
            by_into += by_hidden @ shares.mT
            by_shares = self.into.mT @ by_hidden
            by_shares += direct
            by_shares += 0.5 * by_roots / roots
            by_growth += _through_softmax(by_shares, shares)

        pairs, rare, out = (part.mT for part in self._split(_STEP_SIZE * by_effects.mT))
        growth = pairs.sum(axis=2, keepdims=True)
        parts = Parameters(
            pairs=pairs,
            rare=rare - _RARE**0.5 * growth,
            growth=growth,
            crowding=-self.crowding * np.einsum("mii->m", pairs)[:, None, None],
            into=_INTO_HIDDEN * by_into - _OUT_OF_HIDDEN * _CONSUMPTION * out.mT,
            offset=by_into.sum(axis=2, keepdims=True),
            out=_OUT_OF_HIDDEN * out,
        )
        return np.concatenate([part.reshape(len(part), -1) for part in parts], axis=1)

    def _split(self, stacked: Reals) -> tuple[Reals, Reals, Reals]:
        return stacked[:, : self.strains], stacked[:, self.strains : 2 * self.strains], stacked[:, 2 * self.strains :]


def _sum_over_strains(values: Reals) -> Reals:
    """A product is several times quicker than a sum over a middle axis."""
    return np.ones((1, values.shape[1]), values.dtype) @ values


def _through_softmax(slope: Reals, shares: Reals) -> Reals:
    """Turn a slope in the shares into one in their logarithms, in place."""
    slope -= _sum_over_strains(slope * shares)
    slope *= shares
    return slope
