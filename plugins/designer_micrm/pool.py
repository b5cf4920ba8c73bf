"""A pool's parameters: drawn at random, or read from a file."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from designer.plugin import InputError, Settings, read_record
from designer_micrm import MicrmOptions

_Share = Annotated[float, Field(ge=0, lt=1)]
_RATES = {"leakage", "maintenance", "g", "w", "tau"}


class MicrmPool(Settings):
    """A consumer-resource pool. A single number stands for every strain, or for every resource."""

    format: int = 1
    description: str = ""
    n_species: PositiveInt
    n_resources: PositiveInt
    strains: list[str] | None = None
    """Default: s0, s1 and so on."""
    leakage: _Share | list[_Share]
    """Per resource, the share of consumed energy that is released."""
    maintenance: PositiveFloat | list[PositiveFloat]
    """Per strain, the energy needed to hold its abundance."""
    g: PositiveFloat | list[PositiveFloat] = 1.0
    """Per strain, growth per unit of spare energy."""
    w: PositiveFloat | list[PositiveFloat] = 1.0
    """Per resource, its energy content."""
    tau: PositiveFloat = 1.0
    """The time in which the medium is exchanged."""
    supply: list[NonNegativeFloat]
    """Per resource, its concentration in the inflow."""
    initial_abundance: PositiveFloat = 1.0
    initial_resources: list[NonNegativeFloat] | None = None
    """Default: the supply."""
    c: list[list[NonNegativeFloat]]
    """c[i][a] is strain i's uptake rate for resource a."""
    D: list[list[NonNegativeFloat]]
    """D[a][b] is the share of resource b's leakage that is released as a."""

    @model_validator(mode="after")
    def _parts_fit_together(self) -> Self:
        sizes = dict.fromkeys(("strains", "maintenance", "g", "c"), self.n_species)
        sizes |= dict.fromkeys(("leakage", "w", "supply", "initial_resources", "D"), self.n_resources)
        for name, size in sizes.items():
            if isinstance(value := getattr(self, name), list) and len(value) != size:
                raise ValueError(f"{name} has {len(value)} entries where n_species and n_resources ask for {size}")
        if any(len(row) != self.n_resources for row in (*self.c, *self.D)):
            raise ValueError(f"every row of c and of D needs {self.n_resources} entries, one per resource")
        if not np.allclose(np.sum(self.D, axis=0), 1, rtol=0, atol=1e-3):
            raise ValueError("each column of D must sum to 1, or energy is made or lost. Is D transposed?")
        return self


def make_pool(options: MicrmOptions) -> MicrmPool:
    """Draw the pool, or read it and apply the rates that the options set."""
    if options.pool is None:
        return _draw(options)
    options.refuse_beside_pool(but={*_RATES, "report", "duration", "method"})
    changes = options.model_dump(include=_RATES, exclude_unset=True)
    return read_record(options.pool, MicrmPool).model_copy(update=changes)


def _draw(options: MicrmOptions) -> MicrmPool:
    """Each uptake rate is a Bernoulli times a gamma of mean 1; each column of D is a symmetric Dirichlet."""
    strains, size = options.names(), options.resources
    if options.supplied >= size or options.uptake_mean >= size:
        raise InputError(f"With {size} resources, the options supplied and uptake_mean must both be under {size}.")
    used = options.uptake_mean / size
    variance = (options.uptake_sd**2 / size - used * (1 - used)) / used
    if variance <= 0:
        least = np.sqrt(size * used * (1 - used))
        raise InputError(f"With these resources and uptake_mean, the option uptake_sd must be over {least:.3g}.")
    rng, shape = np.random.default_rng(options.seed), (len(strains), size)
    release = rng.dirichlet(np.full(size, 1 / (size * options.sparsity)), size).T
    uptake = (rng.random(shape) < used) * rng.gamma(1 / variance, variance, shape)
    return MicrmPool(
        description=f"Simulated: a consumer-resource pool drawn with seed {options.seed}.",
        n_species=len(strains),
        n_resources=size,
        strains=list(strains),
        supply=[options.supply * (resource == options.supplied) for resource in range(size)],
        c=uptake.tolist(),
        D=release.tolist(),
        **options.model_dump(include=_RATES),
    )
