"""The simulator. A pool may have several attractors or none, so every community is followed from its inoculum."""

import numpy as np
from scipy.integrate import solve_ivp
from scipy.sparse import csr_array

from designer.plugin import Bools, Floats, InputError, Outcome, parallel_map, strain_names
from designer_glv import GlvOptions
from designer_glv.pool import make_pool

_TOGETHER = 128
"""Communities that are integrated as one system: enough to hide Python's overhead, few enough to stay in cache."""
_UNBOUNDED = 1e18
"""Growth past this many times the inoculum has no limit."""


class Glv:
    """A Lotka-Volterra pool."""

    def __init__(self, options: GlvOptions) -> None:
        self.options, self.pool = options, make_pool(options)
        self.strains = strain_names(self.pool.strains or len(self.pool.r))
        self.inoculum = self.pool.initial_abundance
        self._rates, self._pairs = np.array(self.pool.r)[:, None], np.array(self.pool.A)
        terms = np.array(self.pool.B).reshape(-1, 4)
        target, self._first, self._second = terms[:, :3].astype(int).T
        self._triples = csr_array((terms[:, 3], (target, np.arange(len(terms)))), (len(self.strains), len(terms)))

    def simulate(self, communities: Bools) -> Outcome:
        """Return each community's state after the option ``duration``."""
        return self._outcome(
            self._follow(np.where(communities, self.inoculum, 0.0), np.array([self.options.duration]))[:, 0]
        )

    def time_courses(self, start: Floats, times: Floats) -> Outcome:
        """Follow communities from the given amounts."""
        return self._outcome(self._follow(start, times))

    def _outcome(self, abundances: Floats) -> Outcome:
        made = {name: abundances @ np.array(yields) for name, yields in self.pool.yields.items()}
        return Outcome(abundances, {"biomass": abundances.sum(axis=-1), **made})

    def _follow(self, start: Floats, times: Floats) -> Floats:
        courses = np.repeat(start[:, None, :], len(times), axis=1).astype(float)
        batches = [slice(first, first + _TOGETHER) for first in range(0, len(start) if times[-1] > 0 else 0, _TOGETHER)]

        def follow(rows: slice) -> Floats:
            return self._integrate(np.ascontiguousarray(start[rows].T), times).transpose(1, 2, 0)

        for rows, course in zip(batches, parallel_map(follow, batches, "Integrating", threads=True), strict=True):
            courses[rows] = course
        return courses

    def _integrate(self, start: Floats, times: Floats) -> Floats:
        """Return (S, communities, times). The state is log(N / start), so no abundance turns negative."""
        present = start > 0

        def rates(_: float, state: Floats) -> Floats:
            amounts = start * np.exp(state.reshape(start.shape))
            growth = self._rates + self._pairs @ amounts
            if self.pool.B:
                growth += self._triples @ (amounts[self._first] * amounts[self._second])
            return np.ravel(growth * present)

        def escapes(_: float, state: Floats) -> float:
            return float((start.ravel() * np.exp(state)).max() / self.inoculum - _UNBOUNDED)

        escapes.terminal = True  # type: ignore[attr-defined]
        with np.errstate(all="ignore"):
            solved = solve_ivp(
                rates, (0, times[-1]), np.zeros(start.size), "DOP853", times, events=escapes, rtol=1e-9, atol=1e-9
            )
        if solved.status != 0:
            raise InputError(
                "Strains of this pool grow without limit, because they help each other more than they limit "
                "themselves. Raise the option competition or lower spread; in a pool file, weaken positive A and B."
            )
        return np.asarray(start[:, :, None] * np.exp(solved.y.reshape(*start.shape, -1)))
