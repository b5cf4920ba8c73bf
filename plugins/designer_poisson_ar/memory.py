"""A forecast from a taxon's own past alone, with weights that all taxa share.

One sample is a noisy guide to a taxon's level, and one taxon has too few samples to learn how noisy.
All taxa together have plenty, so the weights of a few running means are fitted once, for all.
"""

import numpy as np

from designer.plugin import CountSeries, Floats, History, Visit, shares
from designer_poisson_ar.glm import Columns, Problem

FEATURES = ("constant", "recent", "long-run", "other subjects", "few reads", "few reads x long-run", "gap x long-run")
_DECAYS = np.array([0.5, 0.95])[:, None]
_PRIOR_SPREAD = 0.1
_SHALLOW = 0.1  # Of the median depth.


class Memory:
    """Running means of each taxon's share, and the features that they give."""

    def __init__(self, series: CountSeries) -> None:
        starts = np.flatnonzero(series.earlier == 0)
        self._least_depth = _SHALLOW * float(np.median(series.depth))
        reads, trusted = np.nan_to_num(series.counts), np.minimum(series.depth / self._least_depth, 1)[:, None]
        self._typical = reads.sum(axis=0) / series.depth.sum()
        totals, sizes = (np.add.reduceat(part, starts) for part in (trusted * shares(reads, series.depth), trusted))
        # A fitted subject is left out of its own row; the last row serves new subjects.
        others = np.vstack([totals.sum(axis=0) - totals, totals.sum(axis=0)])
        self._peers = others / np.vstack([sizes.sum() - sizes, sizes.sum()]) if len(starts) > 1 else None
        self._usual_gap = series.usual_gap
        self._gap_range = np.nanquantile(series.gaps, [0, 0.95])

    def top_up(self, history: History, reads: Floats, depth: Floats) -> tuple[Floats, Floats]:
        """Fill a failed library out with reads like the last sample's; its half reads would distort every mean."""
        last = np.where(history["seen"][:, None] > 0, history["reads"][:, 0] / history["depth"][:, :1], self._typical)
        lacking = np.maximum(self._least_depth - depth, 0)
        return reads + lacking[:, None] * last, depth + lacking

    @staticmethod
    def update(sums: Floats, share: Floats) -> Floats:
        """Add (subjects, taxa) shares to the (subjects, decays, taxa) discounted sums."""
        return np.asarray(sums * _DECAYS + share[:, None])

    def features(self, history: History, visit: Visit) -> Floats:
        """Return (subjects, taxa, FEATURES); the means are logs of their ratio to the last share."""
        reads, seen = history["reads"][:, 0], history["seen"][:, None]
        last = np.log(shares(reads, history["depth"][:, 0]))
        means = history["sums"] * (1 - _DECAYS) / (1 - _DECAYS ** seen[:, :, None])
        others = means[:, 1] if self._peers is None else self._peers[history["subject"].astype(int)]
        # The long-run mean counts the other subjects as one sample.
        recent, long_run, peers = np.log([means[:, 0], (means[:, 1] * seen + others) / (seen + 1), others]) - last
        few = 1 / np.sqrt(reads + 1)
        gap = np.log(np.clip(visit.gap, *self._gap_range) / self._usual_gap)[:, None]
        parts = [recent, long_run, peers, few, few * long_run, gap * long_run]
        return np.stack([np.ones_like(last), *parts], axis=-1)


def fit_weights(features: Floats, reads: Floats, offsets: Floats) -> Floats:
    """Fit the weights of FEATURES by ridge Poisson regression on (samples, taxa) reads.

    Unweighted, the abundant few would decide for all; weighted by the inverse of their dispersion, the
    rare many would. The square root lies between, scaled to hold as much information as the latter.
    """
    known = np.isfinite(reads)
    problem = Problem(Columns(features[known][:, 1:]), reads[known], offsets[known], np.ones(len(FEATURES) - 1), 0.0)
    taxon = np.nonzero(known)[1]
    precision = np.bincount(taxon)[taxon] / np.bincount(taxon, problem.deviance(problem.offset) + 1)[taxon]
    weights = np.sqrt(precision) * (precision @ (problem.y + 1)) / (np.sqrt(precision) @ (problem.y + 1))
    path = problem.path(np.array([1 / (_PRIOR_SPREAD**2 * weights.sum())]), weights)
    return np.concatenate([path.intercepts, *path.coefficients]) if len(path.etas) else np.zeros(len(FEATURES))
