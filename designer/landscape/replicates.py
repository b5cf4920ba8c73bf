"""Combines the wells of each community into one value with a weight."""

import numpy as np

from designer.data.arrays import Bools, Floats, Ints, distinct, group_sums
from designer.data.training import TrainingData
from designer.data.wells import Wells
from designer.landscape.shifts import Shift, find_shifts, shifted

_MISFIT = 0.25
"""The share of a single well's squared error that replicates cannot remove, as it is the model's and not the well's."""
_PRIOR_WELLS = 4
_SHALLOW_READS = 100
"""At this depth, counting error equals the usual error of a well's composition."""


def combine(wells: Wells, shifts: list[Shift] | None = None) -> TrainingData:
    """Remove round and plate effects (by default, those found in ``wells``), and average the replicates.

    A value's weight is ``1 / (m + (1 - m) v / k)``: k counts its wells, shallow sequencing for less than 1 each, and v
    is their scatter relative to that of all replicates. So a reference measured 50 times cannot outweigh a plate.
    """
    values = shifted(wells, find_shifts(wells) if shifts is None else shifts, undo=True).values
    communities, place = distinct(wells.communities)
    is_abundance = np.array([response.strain is not None for response in wells.responses], dtype=bool)
    depth = np.nan_to_num(1 - _SHALLOW_READS / (_SHALLOW_READS + np.maximum(wells.reads, 1)), nan=1)
    worth = np.where(is_abundance, depth[:, None], 1) * ~np.isnan(values)
    counts = group_sums(worth, place)
    known = np.where(counts > 0, counts, np.nan)
    means = group_sums(worth * np.nan_to_num(values), place) / known
    weights = np.nan_to_num(1 / (_MISFIT + (1 - _MISFIT) * _scatter(values, means, place, is_abundance) / known))
    return TrainingData(wells.pool.strains, communities, wells.responses, means, weights, wells.fractions)


def _scatter(values: Floats, means: Floats, place: Ints, is_abundance: Bools) -> Floats:
    """Return each community's variance between wells over the pooled one, shrunk towards 1; strains share theirs."""
    errors = values - means[place]
    errors[:, is_abundance] = np.sqrt(np.abs(values[:, is_abundance])) - np.sqrt(np.abs(means[place][:, is_abundance]))
    squares = group_sums(np.nan_to_num(errors) ** 2, place)
    freedom = np.maximum(group_sums(~np.isnan(values) * 1.0, place) - 1, 0)
    squares[:, is_abundance] = squares[:, is_abundance].sum(axis=1, keepdims=True)
    freedom[:, is_abundance] = freedom[:, is_abundance].max(axis=1, keepdims=True, initial=0)
    pooled = squares.sum(axis=0) / np.maximum(freedom.sum(axis=0), 1)
    relative = np.divide(squares, pooled, out=freedom.copy(), where=pooled > 0)
    return np.asarray((_PRIOR_WELLS + relative) / (_PRIOR_WELLS + freedom))
