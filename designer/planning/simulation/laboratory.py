"""A simulated laboratory: any simulator's outcomes, as the noisy wells that a bench would give."""

from dataclasses import replace

import numpy as np
from pydantic import Field

from designer.contracts.simulators import Outcome, Simulator
from designer.data.arrays import Bools, Floats, read_only
from designer.data.measurements import Measurements
from designer.data.pool import Pool
from designer.data.settings import Settings


class Noise(Settings):
    """What a laboratory adds to the truth. The defaults are those of a careful one."""

    reads: int = Field(default=10_000, ge=0, le=10**9)
    """The median sequencing depth of a well; 0 measures shares without sampling."""
    error: float = Field(default=0.1, ge=0, le=3)
    """The relative error of each abundance and function: the standard deviation of its logarithm."""
    background: float = Field(default=0.01, ge=0, le=3)
    """An error added to every function, blanks included, as a share of the function's mean size."""
    plate_effect: float = Field(default=0.05, ge=0, le=3)
    """The relative error that all wells of a plate share, drawn for each response."""
    failed: float = Field(default=0.02, ge=0, lt=1)
    """The share of wells that give no reading."""
    plate_size: int = Field(default=96, ge=1)
    """How many consecutive wells make a plate."""


NOISELESS = Noise(reads=0, error=0, background=0, plate_effect=0, failed=0)
TYPICAL = Noise()
_DEPTH_SPREAD = 0.3


def measure(
    simulator: Simulator,
    communities: Bools,
    noise: Noise = TYPICAL,
    seed: int | np.random.Generator = 0,
    *,
    absolute: bool = False,
) -> Measurements:
    """Grow (n, S) communities and read them, a well each; an empty community is a blank.

    Abundances are shares of their well, or amounts if ``absolute``. Give each plate of a campaign its own ``seed``.
    """
    outcome = simulator.simulate(read_only(communities))
    return observe(Pool(tuple(simulator.strains)), communities, outcome, noise, seed, absolute=absolute)


def observe(
    pool: Pool, communities: Bools, outcome: Outcome, noise: Noise, seed: int | np.random.Generator, *, absolute: bool
) -> Measurements:
    """Read wells whose true ``outcome`` is known. A failed well is empty, and one where nothing grew holds zeros."""
    count, rng = len(communities), np.random.default_rng(seed)
    amounts = np.where(communities, outcome.abundances, 0.0)
    values = np.column_stack([np.empty((count, 0)), *outcome.functions.values()])
    if noise != NOISELESS and count:
        size = np.nan_to_num(np.abs(values)).mean(axis=0)
        amounts = amounts * _errors(amounts.shape, noise, rng)
        values = values * _errors(values.shape, noise, rng) + noise.background * size * rng.normal(size=values.shape)

    totals = np.nansum(amounts, axis=1, keepdims=True)
    shares, reads = amounts / np.where(totals > 0, totals, 1), np.full(count, np.nan)
    if noise.reads and not np.isnan(amounts).any():
        depths = np.ceil(noise.reads * rng.lognormal(0, _DEPTH_SPREAD, count)).astype(int)
        counts = rng.poisson(shares * depths[:, None])
        reads = counts.sum(axis=1).astype(float)
        shares = counts / np.maximum(reads, 1)[:, None]
    abundances = np.where(communities, shares * totals if absolute else shares, np.nan)
    failed = rng.random(count) < noise.failed
    abundances[failed] = values[failed] = reads[failed] = np.nan
    functions = dict(zip(outcome.functions, values.T, strict=True))
    return replace(Measurements.unread(pool, communities), abundances=abundances, reads=reads, functions=functions)


def _errors(shape: tuple[int, ...], noise: Noise, rng: np.random.Generator) -> Floats:
    """Return (wells, responses) log-normal factors of mean 1."""
    plates = np.arange(shape[0]) // noise.plate_size
    shared = rng.normal(0, noise.plate_effect, (plates[-1] + 1, shape[1]))[plates]
    return np.exp(shared + rng.normal(0, noise.error, shape) - (noise.error**2 + noise.plate_effect**2) / 2)
