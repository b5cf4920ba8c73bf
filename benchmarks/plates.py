"""Simulated, sequenced plates with nothing wrong, for measuring the quality checks."""

from dataclasses import replace

import numpy as np

from designer.data.measurements import Measurements
from designer.data.plates import plate_wells
from designer.data.pool import Pool


def clean_plates(seed: int, plates: int = 3, size: int = 96, strains: int = 12) -> Measurements:
    """Return a plate per round, each with 4 blanks, 3 references twice and 6 replicates, and 0.3% cross-talk."""
    rng = np.random.default_rng(seed)
    pool = Pool(tuple(f"s{number}" for number in range(strains)))
    fitness, yields = rng.normal(0, 0.7, strains), rng.uniform(0, 20, strains)

    def draw(count: int) -> np.ndarray:
        return (rng.random((count, strains)) < 0.4) | np.eye(strains, dtype=bool)[rng.integers(strains, size=count)]

    references, parts = draw(3), []
    roles = np.array(["blank"] * 4 + ["reference"] * 6 + ["replicate"] * 6 + ["new"] * (size - 16), dtype=object)
    for plate in range(1, plates + 1):
        new, order = draw(size - 16), rng.permutation(size)
        communities = np.vstack([np.zeros((4, strains), dtype=bool), references, references, new[:6], new])[order]
        grown = communities * np.exp(fitness + rng.normal(0, 0.15, communities.shape))
        shares = grown / np.maximum(grown.sum(axis=1, keepdims=True), 1e-9)
        counts = rng.poisson(shares * rng.lognormal(9, 0.4, (size, 1)) + 0.003 * np.exp(9) / strains).astype(float)
        functions = {
            "od": 0.08 + np.tanh(grown.sum(axis=1) / 3) * rng.normal(1, 0.03, size) + rng.normal(0, 0.003, size),
            "butyrate": shares @ yields + rng.normal(0, 0.2, size),
        }
        number = np.full(size, str(plate), dtype=object)
        metadata = {"plate": number, "round": number, "well": np.array(plate_wells(size), dtype=object)}
        wells = replace(Measurements.unread(pool, communities), abundances=counts, reads=counts.sum(axis=1))
        parts.append(replace(wells, functions=functions, metadata=metadata | {"role": roles[order]}))
    return Measurements.joined(pool, parts)
