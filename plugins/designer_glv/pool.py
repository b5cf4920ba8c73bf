"""A pool's parameters: drawn at random, or read from a file."""

from typing import Self

import numpy as np
from pydantic import NonNegativeInt, PositiveFloat, model_validator

from designer.plugin import Settings, read_record
from designer_glv import GlvOptions

_PRODUCERS = 0.3


class GlvPool(Settings):
    """A pool that follows dN_i/dt = N_i (r_i + sum_j A_ij N_j + sum_jk B_ijk N_j N_k)."""

    format: int = 1
    description: str = ""
    strains: list[str] | None = None
    """Default: s0, s1 and so on."""
    r: list[float]
    """Each strain's growth rate when rare and alone."""
    A: list[list[float]]
    """A[i][j] is the effect of strain j on strain i's growth rate."""
    B: list[tuple[NonNegativeInt, NonNegativeInt, NonNegativeInt, float]] = []  # noqa: RUF012
    """Higher-order terms as [i, j, k, effect], with strains counted from 0."""
    yields: dict[str, list[float]] = {}  # noqa: RUF012
    """For each function besides biomass, what a unit of each strain adds to it."""
    initial_abundance: PositiveFloat = 0.01

    @model_validator(mode="after")
    def _parts_fit_together(self) -> Self:
        size = len(self.r)
        if any(len(part) != size for part in (self.A, *self.A, *self.yields.values(), self.strains or self.r)):
            raise ValueError(f"r has {size} strains, so strains, A, each row of A and each yield need {size} entries")
        if any(max(term[:3]) >= size for term in self.B):
            raise ValueError(f"B numbers the strains from 0 to {size - 1}")
        return self


def make_pool(options: GlvOptions) -> GlvPool:
    """Draw the pool, or read it."""
    if options.pool is None:
        return _draw(options)
    options.refuse_beside_pool(but={"duration"})
    return read_record(options.pool, GlvPool)


def _draw(options: GlvOptions) -> GlvPool:
    strains, rng = options.names(), np.random.default_rng(options.seed)
    size = len(strains)
    rates, capacities = rng.uniform(0.5, 1.5, size), rng.lognormal(0, 0.3, size)
    harm = rng.normal(options.competition, options.spread, (size, size))
    harm *= rng.random((size, size)) < options.connectance
    np.fill_diagonal(harm, 1)
    yields = rng.lognormal(0, 0.5, size) * (rng.permutation(size) < _PRODUCERS * size)
    # Only harmful terms are drawn: a helpful one grows with the square of abundance, and escapes every limit.
    triples = []
    for target in range(size if options.higher_order and size > 2 else 0):
        for _ in range(options.triples):
            first, second = rng.choice(np.delete(np.arange(size), target), 2, replace=False).tolist()
            triples.append((target, first, second, -rates[target] * rng.exponential(options.higher_order)))
    return GlvPool(
        description=f"Simulated: a Lotka-Volterra pool drawn with seed {options.seed}.",
        strains=list(strains),
        r=rates.tolist(),
        A=(-harm * (rates / capacities)[:, None]).tolist(),
        B=triples,
        yields={"product": yields.tolist()},
    )
