"""The simulator: solved steady states where they can be trusted, and time integration elsewhere."""

from functools import cached_property

import numpy as np

from designer.plugin import Bools, Floats, InputError, Outcome, listed, notify, strain_names, track
from designer_micrm import MicrmOptions
from designer_micrm.dynamics import Dynamics
from designer_micrm.pool import make_pool
from designer_micrm.steady import steady_states

_PROBES = 48


class Micrm:
    """A consumer-resource pool."""

    def __init__(self, options: MicrmOptions) -> None:
        self.options, self.pool = options, make_pool(options)
        self.strains = strain_names(self.pool.strains or self.pool.n_species)
        self.inoculum = self.pool.initial_abundance
        self._dynamics = Dynamics.of(self.pool)
        known = ["biomass", *(f"r{resource}" for resource in range(self.pool.n_resources))]
        asked = [name.casefold() for name in options.report]
        if unknown := set(asked) - {"all", *known}:
            raise InputError(f"micrm cannot report {listed(unknown)}. Choose from all, biomass and r0 to {known[-1]}.")
        self._reported = {name: place - 1 for place, name in enumerate(known) if name in asked or "all" in asked}

    def simulate(self, communities: Bools) -> Outcome:
        """Return each community's steady state, or its state after the option ``duration``."""
        start = np.where(communities, self.inoculum, 0.0)
        if self.options.duration is not None:
            abundances, resources = self._follow(start, np.array([self.options.duration]))
            return self._outcome(abundances[:, 0], resources[:, 0])
        abundances, resources = np.empty((0, len(self.strains))), np.empty((0, self.pool.n_resources))
        state = np.full(len(communities), -1)
        if self.options.method == "auto" and self._has_unique_states:
            abundances, resources, state = steady_states(self._dynamics, communities)
        if len(unsolved := np.flatnonzero(state < 0)):
            settled = [self._dynamics.settle(start[row]) for row in track(unsolved, "Integrating communities")]
            state[unsolved] = len(abundances) + np.arange(len(unsolved))
            abundances = np.vstack([abundances, *(pair[0] for pair in settled)])
            resources = np.vstack([resources, *(pair[1] for pair in settled)])
        states = self._outcome(abundances, np.maximum(resources, 0))
        return Outcome(abundances[state], {name: values[state] for name, values in states.functions.items()})

    def time_courses(self, start: Floats, times: Floats) -> Outcome:
        """Follow communities from fresh medium."""
        return self._outcome(*self._follow(start, times))

    def _follow(self, start: Floats, times: Floats) -> tuple[Floats, Floats]:
        abundances = np.empty((len(start), len(times), len(self.strains)))
        resources = np.empty((len(start), len(times), self.pool.n_resources))
        for row in track(range(len(start)), "Integrating communities"):
            abundances[row], resources[row] = self._dynamics.follow(start[row], times)
        return abundances, resources

    def _outcome(self, abundances: Floats, resources: Floats) -> Outcome:
        functions = {
            name: abundances.sum(axis=-1) if place < 0 else resources[..., place]
            for name, place in self._reported.items()
        }
        return Outcome(abundances, functions)

    @cached_property
    def _has_unique_states(self) -> bool:
        """Uniqueness is not proved, so look for evidence against it: an unstable state, or two for one community."""
        rng = np.random.default_rng(0)
        probes = rng.random((_PROBES, len(self.strains))) < np.linspace(0.1, 1, _PROBES)[:, None]
        abundances, resources, state = steady_states(self._dynamics, probes)
        # Together, communities start from each other's states; alone, each starts from an inoculum.
        alone = [steady_states(self._dynamics, probe[None])[0] for probe in probes[state >= 0]]
        agree = all(map(np.allclose, alone, abundances[state[state >= 0]]))
        if agree and all(map(self._dynamics.is_stable, abundances, resources)):
            return True
        notify("This pool has unstable or alternative steady states, so each community is integrated, which is slower.")
        return False
