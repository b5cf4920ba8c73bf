"""Combines the wells of each community."""

import numpy as np

from designer.data.arrays import distinct
from designer.data.scaling import Wells
from designer.data.training import TrainingData


def combine(wells: Wells) -> TrainingData:
    """Average replicates, weighting each community by its number of wells."""
    communities, place = distinct(wells.communities)
    sums, counts = np.zeros((2, len(communities), len(wells.responses)))
    np.add.at(sums, place, np.nan_to_num(wells.values))
    np.add.at(counts, place, ~np.isnan(wells.values))
    means = sums / np.where(counts > 0, counts, np.nan)
    return TrainingData(wells.pool.strains, communities, wells.responses, means, counts, wells.fractions)
