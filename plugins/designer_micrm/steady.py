"""Steady states without time integration.

For given abundances N the stationary resources are linear, ``(P + diag(N c)) R = P K`` with P the inverse of the
drain, so each strain's intake (1 at break-even) is a function of N alone. A steady state has N >= 0, intake <= 1, and
intake = 1 wherever N > 0. Newton's method solves this; each step is a small linear complementarity problem.

A state answers for every community that holds its survivors and none of the strains that could invade it. A pool has
few distinct states, so most communities only look theirs up. That is sound when the uninvadable state is unique.
"""

from math import ceil

import numpy as np
from numba import njit
from numpy.typing import NDArray

from designer.plugin import Bools, Floats, Ints
from designer_micrm.dynamics import NEUTRAL, Dynamics

_compiled = njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "reassoc"})
_RESIDUAL = 1e-12
_REMEMBERED = 8192
"""Past this many states, searching them costs more than solving afresh."""


def steady_states(dynamics: Dynamics, communities: Bools) -> tuple[Floats, Floats, Ints]:
    """Solve (n, S) communities.

    Returns
    -------
    abundances : (states, S)
    resources : (states, M)
    state : (n,)
        Each community's row of those, or -1 when no state passed the test of re-invasion.
    """
    count, size = communities.shape
    bits = np.zeros((count, ceil(size / 64) * 8), dtype=np.uint8)
    bits[:, : ceil(size / 8)] = np.packbits(communities, axis=1, bitorder="little")
    inverse = dynamics.inverse
    abundances, resources = np.zeros((count, size)), np.zeros((count, len(inverse)))
    state = np.full(count, -1, dtype=np.int64)
    words = bits.view("<i8")
    _solve_all(words, dynamics.uptake, dynamics.value, inverse, inverse @ dynamics.supply, abundances, resources, state)
    found = state.max(initial=-1) + 1
    return abundances[:found], resources[:found], state


@_compiled
def _factorise(matrix: Floats, size: int) -> None:
    """LU in place. The resources' matrix needs no pivoting, and a bad step elsewhere fails the final test."""
    for pivot in range(size):
        matrix[pivot, pivot] = 1 / matrix[pivot, pivot]
        for row in range(pivot + 1, size):
            factor = matrix[row, pivot] = matrix[row, pivot] * matrix[pivot, pivot]
            # Unsigned indices spare the test for negative ones, which would keep this loop from being vectorised.
            for column in range(np.uint64(pivot + 1), np.uint64(size)):
                matrix[row, column] -= factor * matrix[pivot, column]


@_compiled
def _substitute(factors: Floats, size: int, vector: Floats) -> None:
    for row in range(size):
        total = vector[row]
        for column in range(row):
            total -= factors[row, column] * vector[column]
        vector[row] = total
    for row in range(size - 1, -1, -1):
        total = vector[row]
        for column in range(np.uint64(row + 1), np.uint64(size)):
            total -= factors[row, column] * vector[column]
        vector[row] = total * factors[row, row]


@_compiled
def _dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for index in range(len(left)):
        total += left[index] * right[index]
    return total


@_compiled
def _complement(slopes: Floats, offsets: Floats, amounts: Floats, count: int) -> None:
    """Find ``amounts`` >= 0 with ``offsets - slopes amounts`` <= 0, equal where positive, one pivot at a time."""
    active, system, solution = np.empty(count, np.int64), np.empty((count, count)), np.empty(count)
    for _ in range(4 * count + 4):
        size = 0
        for strain in range(count):
            if amounts[strain] > 0:
                active[size] = strain
                size += 1
        for row in range(size):
            solution[row] = offsets[active[row]]
            for column in range(size):
                system[row, column] = slopes[active[row], active[column]]
        _factorise(system, size)
        _substitute(system, size, solution)
        # Move towards the solution until the first strain reaches zero.
        step, leaving = 1.0, -1
        for row in range(size):
            now = amounts[active[row]]
            if solution[row] < 0 and now / (now - solution[row]) < step:
                step, leaving = now / (now - solution[row]), active[row]
        for row in range(size):
            amounts[active[row]] += step * (solution[row] - amounts[active[row]])
        if leaving >= 0:
            amounts[leaving] = 0
            continue
        fastest, entering = _RESIDUAL / 10, -1
        for strain in range(count):
            growth = offsets[strain] - _dot(amounts[:count], slopes[strain])
            if amounts[strain] == 0 and growth > fastest:
                fastest, entering = growth, strain
        if entering < 0:
            return
        amounts[entering] = 1e-100


@_compiled
def _newton(
    members: Ints, uptake: Floats, value: Floats, inverse: Floats, inflow: Floats, N: Floats, R: Floats, relax: int
) -> bool:
    """Turn ``N`` and ``R`` into a steady state, after ``relax`` plain steps of growth; say whether it is verified."""
    size, most = len(R), len(members)
    factors, change = np.empty((size, size)), np.empty(size)
    moving, slopes = np.empty(most, np.int64), np.empty((most, most))
    intake, offsets, amounts = np.empty(most), np.empty(most), np.empty(most)
    for step in range(relax + 25):
        for row in range(size):
            R[row] = inflow[row]
            for column in range(size):
                factors[row, column] = inverse[row, column]
        for strain in members:
            for row in range(size):
                factors[row, row] += N[strain] * uptake[strain, row]
        _factorise(factors, size)
        _substitute(factors, size, R)

        count, settled, neutral = 0, True, False
        for strain in members:
            fed = _dot(value[strain], R)
            settled &= abs(fed - 1) < _RESIDUAL if N[strain] > 0 else fed < 1 + _RESIDUAL
            neutral |= N[strain] == 0 and fed > 1 - NEUTRAL
            if step < relax:
                N[strain] *= max(fed, 0.0)
            elif fed > 1 or (N[strain] > 0 and fed > 1e-6):
                moving[count], intake[count], amounts[count] = strain, fed, N[strain]
                count += 1
            else:
                N[strain] = 0
        if step < relax:
            continue
        if settled:
            # A neutral strain, such as a survivor's twin, holds a share that only its history decides.
            return not neutral

        # 1 - 1/intake is nearly linear in N, and exactly so for one strain on one resource.
        for column in range(count):
            for row in range(size):
                change[row] = uptake[moving[column], row] * R[row]
            _substitute(factors, size, change)
            for row in range(count):
                slopes[row, column] = _dot(value[moving[row]], change) / (intake[row] * intake[row])
        for row in range(count):
            slopes[row, row] *= 1 + 1e-10
            offsets[row] = 1 - 1 / intake[row] + _dot(amounts[:count], slopes[row])
        _complement(slopes, offsets, amounts, count)
        for row in range(count):
            N[moving[row]] = amounts[row] if amounts[row] > 0 else 0.0
    return False


@_compiled
def _solve_all(
    communities: NDArray[np.int64],
    uptake: Floats,
    value: Floats,
    inverse: Floats,
    inflow: Floats,
    abundances: Floats,
    resources: Floats,
    state: Ints,
) -> None:
    """Fill in the last three arguments. ``communities`` holds 64 strains to a word."""
    (count, words), size = communities.shape, len(uptake)
    survivors, invaders = np.zeros((count, words), np.int64), np.zeros((count, words), np.int64)
    biomass, members, found = np.zeros(count), np.empty(size, np.int64), 0
    for row in range(count):
        nearest, fullest = -1, 0.0
        for known in range(min(found, _REMEMBERED)):
            missing = invading = 0
            for word in range(words):
                missing |= survivors[known, word] & ~communities[row, word]
                invading |= invaders[known, word] & communities[row, word]
            if missing == 0 and invading == 0:
                state[row] = known
                break
            if missing == 0 and biomass[known] > fullest:
                nearest, fullest = known, biomass[known]
        if state[row] >= 0:
            continue

        richness = 0
        for strain in range(size):
            if communities[row, strain // 64] >> (strain % 64) & 1:
                members[richness] = strain
                richness += 1
        N, R = abundances[found], resources[found]
        for relax in (0, 4, 30, 300, 3000):
            for strain in range(size):
                N[strain] = 0.0
            for strain in members[:richness]:
                N[strain] = abundances[nearest, strain] if relax == 0 and nearest >= 0 else 1.0
            if _newton(members[:richness], uptake, value, inverse, inflow, N, R, relax):
                for strain in range(size):
                    biomass[found] += N[strain]
                    if N[strain] > 0:
                        survivors[found, strain // 64] |= 1 << (strain % 64)
                    elif _dot(value[strain], R) > 1 - NEUTRAL:
                        invaders[found, strain // 64] |= 1 << (strain % 64)
                state[row] = found
                found += 1
                break
