"""The model's equations, and their integration through time.

With abundances N, resources R and total uptake u = N c:

    dN_i/dt = g_i N_i [sum_a (1 - l_a) w_a c_ia R_a - m_i]
    dR_a/dt = (K_a - R_a) / tau - u_a R_a + sum_b D_ab (w_b / w_a) l_b u_b R_b
"""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from designer.plugin import Bools, Floats, InputError
from designer_micrm.pool import MicrmPool

NEUTRAL = 1e-9
"""A strain whose intake is this close to its needs neither grows nor dies."""
_FOR_EVER = 10.0 ** np.arange(0, 12)


@dataclass(frozen=True)
class Dynamics:
    """The equations as ``dN/dt = N pace (value R - 1)`` and ``dR/dt = (supply - R - drain (u R)) / tau``.

    Attributes
    ----------
    uptake, value : (S, M)
        Uptake rates, and the share of a strain's needs that a unit of each resource meets.
    pace : (S,)
    drain : (M, M)
        What consuming each resource removes, less what it releases.
    supply, medium : (M,)
        The inflow, and the resources at time 0.
    """

    uptake: Floats
    value: Floats
    pace: Floats
    drain: Floats
    supply: Floats
    medium: Floats
    tau: float

    @classmethod
    def of(cls, pool: MicrmPool) -> Self:
        """Gather a pool's parameters."""
        uptake, needs = np.array(pool.c), np.full(pool.n_species, pool.maintenance)
        energy, leakage = np.full(pool.n_resources, pool.w), np.array(pool.leakage)
        return cls(
            uptake,
            uptake * (1 - leakage) * energy / needs[:, None],
            needs * np.array(pool.g),
            pool.tau * (np.eye(pool.n_resources) - np.array(pool.D) * leakage * energy / energy[:, None]),
            np.array(pool.supply),
            np.array(pool.initial_resources or pool.supply),
            pool.tau,
        )

    @cached_property
    def inverse(self) -> Floats:
        """The inverse of ``drain``."""
        return np.ascontiguousarray(np.linalg.inv(self.drain))

    def follow(self, start: Floats, times: Floats) -> tuple[Floats, Floats]:
        """Return one community's (times, S) abundances and (times, M) resources.

        The state is log N: strains that die slowly need very long times, and N itself would turn negative.
        """
        from scipy.integrate import ODEintWarning, odeint

        members = start > 0
        count, uptake, value, pace = members.sum(), self.uptake[members], self.value[members], self.pace[members]

        def rates(state: Floats, _: float) -> Floats:
            resources = state[count:]
            used = self.drain @ (np.exp(state[:count]) @ uptake * resources)
            return np.concatenate([pace * (value @ resources - 1), (self.supply - resources - used) / self.tau])

        def jacobian(state: Floats, _: float) -> Floats:
            return self._jacobian(members, np.exp(state[:count]), state[count:])

        first = np.concatenate([np.log(start[members]), self.medium])
        with warnings.catch_warnings(action="error", category=ODEintWarning), np.errstate(all="ignore"):
            try:
                states = odeint(rates, first, np.r_[0, times], Dfun=jacobian, rtol=1e-10, atol=1e-12, mxstep=100_000)
            except ODEintWarning:
                raise _unsettled(members) from None
        abundances = np.zeros((len(times), len(start)))
        abundances[:, members] = np.exp(states[1:, :count])
        return abundances, np.maximum(states[1:, count:], 0)

    def settle(self, start: Floats) -> tuple[Floats, Floats]:
        """Return the steady state that one community reaches, checked against re-invasion."""
        abundances, resources = (course[-1] for course in self.follow(start, _FOR_EVER / self.pace.min()))
        surplus = self.value @ resources - 1
        if not (surplus[start > 0] < 100 * NEUTRAL).all():
            raise _unsettled(start > 0)
        # True survivors can be very rare, so the sign of growth decides who is extinct.
        return np.where(surplus < -100 * NEUTRAL, 0, abundances), resources

    def is_stable(self, abundances: Floats, resources: Floats) -> bool:
        """Say whether every small disturbance of a steady state dies away."""
        alive = abundances > 0
        return bool(np.linalg.eigvals(self._jacobian(alive, abundances[alive], resources)).real.max() < 0)

    def _jacobian(self, members: Bools, amounts: Floats, resources: Floats) -> Floats:
        count, uptake = len(amounts), self.uptake[members] * amounts[:, None]
        matrix = np.zeros((count + len(resources),) * 2)
        matrix[:count, count:] = self.pace[members, None] * self.value[members]
        matrix[count:, :count] = -self.drain @ (uptake * resources).T / self.tau
        matrix[count:, count:] = -(np.eye(len(resources)) + self.drain * uptake.sum(axis=0)) / self.tau
        return matrix


def _unsettled(members: Bools) -> InputError:
    return InputError(
        f"The community of the strains numbered {np.flatnonzero(members).tolist()} does not settle; it may oscillate. "
        "Read the wells after a limited time with the option duration, such as duration=100."
    )
