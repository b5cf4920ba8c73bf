"""The Walsh terms of a landscape: exactly from all its communities, or estimated from a random sample of them.

Over backgrounds in which each strain is present with probability p, a response is a sum of uncorrelated terms
``effect_T prod_{j in T} (x_j - p)``, each with the variance ``effect_T^2 (p (1 - p))^|T|``. With p = 1/2 the effects
are the paper's coefficients VH a: a strain's is the mean change on adding it, a pair's the mean change in one strain's
effect on adding the other, and so on, all in the response's units.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from math import comb

import numpy as np

from designer.data.arrays import Bools, Floats, Term
from designer.data.products import numbered_term, product_columns, product_transform

_MOST_TRIPLES = 5_000
_CLEAR_OF_NOISE = 3.5
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Spectrum:
    """The terms of one response, largest share of the variance first, without the constant.

    Attributes
    ----------
    term_at
        Gives the term at a place in ``effects``.
    effects, shares : (terms,)
        Each term's size in the response's units, and its share of the variance.
    by_order
        The share of the variance in order 1, 2, ... From a sample, it stops early, and falls short of 1.
    """

    term_at: Callable[[int], Term]
    effects: Floats
    shares: Floats
    by_order: Floats
    strain_effects: Floats
    pair_effects: Floats
    mean: float
    variance: float

    @property
    def roughness(self) -> float:
        """The root mean square of what adding up strains' effects leaves unexplained, over their mean size."""
        slope = np.abs(self.strain_effects).mean() if self.variance else 0.0
        return float(np.sqrt(self.variance * max(1 - self.by_order[0], 0)) / slope) if slope else np.nan

    def kept(self) -> Floats:
        """Return the share of the variance explained by the largest 1, 2, ... terms (the paper's Fig. 2D)."""
        return np.asarray(np.minimum(self.shares.cumsum(), 1))


def spectrum(values: Floats) -> Spectrum:
    """Transform the values of all 2^S communities, with strain i at bit i of the index, at p = 1/2."""
    effects = product_transform(values, ((0.5, 0.5), (-1, 1)))
    strains = len(values).bit_length() - 1
    orders, bits = np.bitwise_count(np.arange(len(values))), 1 << np.arange(strains)
    parts = effects**2 * 0.25**orders
    real = parts > _ROUNDING**2 * parts.sum()
    parts, effects = parts * real * (orders > 0), effects * real
    ranked, variance = np.argsort(-parts, kind="stable")[: np.count_nonzero(parts)], float(parts.sum())
    shares = parts / (variance or 1)
    return Spectrum(
        lambda place: numbered_term(int(ranked[place])),
        effects[ranked],
        shares[ranked],
        np.bincount(orders, shares)[1:].astype(float),
        effects[bits],
        effects[bits[:, None] ^ bits] * (bits[:, None] != bits),
        float(effects[0]),
        variance,
    )


def sampled_spectrum(communities: Bools, values: Floats, presence: float = 0.5) -> Spectrum:
    """Estimate the terms up to order 2, or 3 in a pool of up to 32, from communities drawn with that ``presence``.

    Strains' effects come from least squares, and interactions from their correlation with what is left. The
    sampling noise of each is known: it is subtracted from its order's variance, and terms within it are left out.
    """
    (rows, strains), spread = communities.shape, presence * (1 - presence)
    centred = communities - presence
    design = np.column_stack([np.ones(rows), centred])
    line = np.linalg.lstsq(design.T @ design, design.T @ values)[0]
    residual = values - design @ line
    terms: list[Term] = [(strain,) for strain in range(strains)]
    effects, pairs = [line[1:]], np.zeros((strains, strains))
    by_order = [spread * float(line[1:] @ line[1:])]
    variance = by_order[0] + float(residual.var())
    if variance <= (1e-9 * line[0]) ** 2:
        return Spectrum(terms.__getitem__, line[:0], line[:0], np.zeros(1), 0 * line[1:], pairs, float(line[0]), 0.0)
    for order in (2, 3) if comb(strains, 3) <= _MOST_TRIPLES else (2,):
        heads = list(combinations(range(strains), order - 1))
        weighted = product_columns((-presence, 1 - presence), communities, heads).T * (residual / rows)
        head, last = np.nonzero(np.array(heads)[:, -1:] < np.arange(strains))
        sums, noise = (weighted @ centred)[head, last], (weighted**2 @ centred**2)[head, last]
        by_order.append(max(float((sums**2 - noise).sum()) / spread**order, 0))
        clear = (sums**2 > _CLEAR_OF_NOISE**2 * noise) & (sums**2 > _ROUNDING * variance * spread**order)
        terms += [(*heads[first], int(second)) for first, second in zip(head[clear], last[clear], strict=True)]
        effects.append(sums[clear] / spread**order)
        if order == 2:
            pairs[head[clear], last[clear]] = effects[-1]
    sizes = np.concatenate(effects)
    shares = sizes**2 * spread ** np.array([len(term) for term in terms]) / variance
    ranked = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares > _ROUNDING)]
    return Spectrum(
        lambda place: terms[ranked[place]],
        sizes[ranked],
        shares[ranked],
        np.array(by_order) / max(variance, sum(by_order)),
        line[1:],
        pairs + pairs.T,
        float(line[0]),
        variance,
    )
