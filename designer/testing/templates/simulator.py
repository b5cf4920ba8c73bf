"""The simulator my-method: each strain reaches its own capacity, less the crowding by the others."""

import numpy as np

from designer.plugin import Bools, InputError, Method, Outcome, PoolOptions, hookimpl


class MyOptions(PoolOptions):
    crowding: float = 0.3
    """The mean effect of one strain on another."""


class MySimulator:
    def __init__(self, options: MyOptions) -> None:
        if options.pool is not None:
            raise InputError("my-method draws its pool, and reads no pool file.")
        self.strains, rng = options.names(), np.random.default_rng(options.seed)
        size = len(self.strains)
        self.capacity = rng.lognormal(0, 0.5, size)
        self.effects = rng.exponential(options.crowding, (size, size)) * (1 - np.eye(size))

    def simulate(self, communities: Bools) -> Outcome:
        abundances = communities * self.capacity / (1 + communities @ self.effects)
        return Outcome(abundances, {"biomass": abundances.sum(axis=1)})


@hookimpl
def designer_methods() -> list[Method]:
    return [Method("simulator", "my-method", "Strains that crowd each other.", MySimulator, MyOptions, contract=1)]
