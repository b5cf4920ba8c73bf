"""The compiled inner loop: an active-set Newton method along a path of penalties.

Poisson weights span orders of magnitude, which makes coordinate descent crawl, while the active
set changes by a column or two between neighbouring penalties. So the inverse Hessian of the
active columns is kept as ``F.T @ F``, with ``F`` lower triangular and packed by rows, and updated
as columns enter and leave. Its weights may be stale: it only preconditions conjugate-gradient
steps on the exact gradient, and is rebuilt once the wasted steps have cost as much as a rebuild.
"""

import numpy as np
from numba import njit

from designer.plugin import Floats

GAUSSIAN = -1.0
"""The value of ``overdispersion`` that asks for squared error with an identity link."""

MAX_ACTIVE = 1500
MAX_STEPS = 2000

# Infinities must survive, since an overflowing trial step is how the line search backs off.
_FAST = {"reassoc", "contract", "arcp", "nsz"}
_inner = njit(fastmath=_FAST, error_model="numpy")


@_inner
def _project(rows: Floats, count: int, vector: Floats, out: Floats) -> None:
    """Set ``out = rows[:count] @ vector``."""
    for m in range(count):
        total = 0.0
        for i in range(rows.shape[1]):
            total += rows[m, i] * vector[i]
        out[m] = total


@_inner
def _combine(rows: Floats, count: int, vector: Floats, out: Floats) -> None:
    """Set ``out = vector[:count] @ rows[:count]``, four rows at a time to save stores."""
    for i in range(rows.shape[1]):
        out[i] = 0.0
    for block in range(count // 4):
        m = 4 * block
        a, b, c, d = vector[m], vector[m + 1], vector[m + 2], vector[m + 3]
        for i in range(rows.shape[1]):
            out[i] += a * rows[m, i] + b * rows[m + 1, i] + c * rows[m + 2, i] + d * rows[m + 3, i]
    for m in range(count - count % 4, count):
        a = vector[m]
        for i in range(rows.shape[1]):
            out[i] += a * rows[m, i]


@_inner
def _solve(factor: Floats, count: int, vector: Floats, out: Floats) -> float:
    """Set ``out = F.T @ F @ vector`` and return ``vector @ out``."""
    energy = 0.0
    for m in range(count):
        row = factor[m * (m + 1) // 2 :]
        total = 0.0
        for i in range(m + 1):
            total += row[i] * vector[i]
        out[m] = 0.0
        for i in range(m + 1):
            out[i] += total * row[i]
        energy += total * total
    return energy


@_inner
def _append(factor: Floats, columns: Floats, m: int, curvature: Floats, ridge: float, work: Floats) -> None:
    """Extend the factor of the first ``m`` active columns with the next."""
    weighted, cross = work[0], work[1]
    for i in range(columns.shape[1]):
        weighted[i] = curvature[i] * columns[m, i]
    _project(columns, m + 1, weighted, cross)
    row = factor[m * (m + 1) // 2 :]
    diagonal = cross[m] + ridge
    # A dependent column gets a long step along the null direction, which pushes another one out.
    pivot = max(diagonal - _solve(factor, m, cross, row), 1e-11 * diagonal, 1e-100)
    row[m] = -1.0
    scale = -1.0 / np.sqrt(pivot)
    for i in range(m + 1):
        row[i] *= scale


@_inner
def _remove(factor: Floats, count: int, gone: int, carry: Floats) -> None:
    """Rotate a column's share of the factor into one row, and discard that row."""
    for i in range(count):
        carry[i] = factor[gone * (gone + 1) // 2 + i] if i <= gone else 0.0
    for m in range(gone + 1, count):
        row, above = factor[m * (m + 1) // 2 :], factor[m * (m - 1) // 2 :]
        norm = np.sqrt(carry[gone] ** 2 + row[gone] ** 2)
        cos, sin = carry[gone] / norm, row[gone] / norm
        for i in range(m + 1):
            row[i], carry[i] = cos * row[i] - sin * carry[i], sin * row[i] + cos * carry[i]
        for i in range(m):
            above[i] = row[i + (i >= gone)]


@_inner
def _loss(
    y: Floats,
    weights: Floats,
    overdispersion: float,
    eta: Floats,
    residual: Floats,
    curvature: Floats,
) -> float:
    """Return the weighted loss; fill in minus its first and its second derivative in ``eta``."""
    total = 0.0
    for i in range(len(y)):
        if weights[i] == 0.0:
            continue
        if overdispersion == GAUSSIAN:
            loss, slope, bend = 0.5 * (y[i] - eta[i]) ** 2, y[i] - eta[i], 1.0
        else:
            mean = np.exp(eta[i])
            loss, slope, bend = mean - y[i] * eta[i], y[i] - mean, mean
            if overdispersion > 0.0:
                spread = 1.0 + overdispersion * mean
                loss = (y[i] + 1.0 / overdispersion) * np.log(spread) - y[i] * eta[i]
                slope, bend = slope / spread, mean * (1.0 + overdispersion * y[i]) / spread**2
        total += weights[i] * loss
        residual[i], curvature[i] = weights[i] * slope, weights[i] * bend
    return total


@njit(cache=True, fastmath=_FAST, error_model="numpy", nogil=True)
def solve_path(
    x: Floats,
    y: Floats,
    start: Floats,
    weights: Floats,
    overdispersion: float,
    lasso: Floats,
    ridge: Floats,
    penalties: Floats,
    tolerance: float,
    etas: Floats,
    coefficients: Floats,
) -> int:
    """Minimise ``weights @ loss(start + x @ b) + penalty * (lasso @ |b| + ridge @ b**2 / 2)``.

    Parameters
    ----------
    x : (n, p), with columns of about unit scale. An intercept is a column like any other.
    y, start, weights : (n,). Rows of zero weight are predicted but not fitted.
    overdispersion : ``k`` in the variance ``mu + k mu**2`` (0 is Poisson), or ``GAUSSIAN``.
    lasso, ridge : (p,). An infinite ``lasso`` keeps a column out.
    penalties : (steps,), decreasing.
    tolerance : the largest violation of the optimality conditions, as a share of the penalty.
    etas : (steps, n), filled with the linear predictors.
    coefficients : (steps, p) zeros, filled in; or (0, p) when they are not wanted.

    Returns
    -------
    The number of penalties solved, which is short of all only if one did not converge.
    """
    n, p = x.shape
    room = min(p, MAX_ACTIVE)
    columns, factor = np.empty((room, n)), np.empty(room * (room + 1) // 2)
    active, work = np.empty(room, np.int64), np.empty((2, max(n, room)))
    state, by_row, by_column = np.zeros((7, room)), np.zeros((6, n)), np.zeros((2, p))
    b, sign, before, gradient = state[0], state[1], state[2], state[3]
    newton, last_newton, direction = state[4], state[5], state[6]
    eta, trial, shift = by_row[0], by_row[1], by_row[2]
    residual, curvature, held_curvature = by_row[3], by_row[4], by_row[5]
    score, barrier = by_column[0], by_column[1]  # Active columns have an infinite barrier.
    for j in range(p):
        barrier[j] = lasso[j]
    for i in range(n):
        eta[i] = start[i]
    loss = _loss(y, weights, overdispersion, eta, residual, curvature)
    count, wasted, held_penalty = 0, np.inf, 0.0

    for step in range(len(penalties)):
        penalty = penalties[step]
        allowed = wanted = tolerance * penalty
        last_energy, last_error, error = 0.0, np.inf, np.inf
        for attempt in range(MAX_STEPS + 1):
            if attempt == MAX_STEPS:
                return step
            if attempt == 0:  # Carry on the way the path was going.
                for m in range(count):
                    direction[m] = b[m] - before[m] if step > 1 else 0.0
                    if sign[m] * (b[m] + direction[m]) < 0.0:
                        direction[m] = -b[m]
                    before[m] = b[m]
            else:  # Check optimality, admit the columns that violate it, and find a Newton direction.
                _project(columns, count, residual, gradient)
                error = 0.0
                for m in range(count):
                    j = active[m]
                    gradient[m] -= penalty * (lasso[j] * sign[m] + ridge[j] * b[m])
                    error = max(error, abs(gradient[m]))
                if error > max(0.2 * last_error, allowed):
                    wasted += 1.0
                if wasted > 0.25 * count:
                    wasted, held_penalty, last_energy = 0.0, penalty, 0.0
                    for i in range(n):
                        held_curvature[i] = curvature[i]
                    for m in range(count):
                        _append(factor, columns, m, held_curvature, penalty * ridge[active[m]], work)
                last_error = error

                if error <= wanted or (attempt == 1 and error < 0.1 * penalty):
                    _combine(x, n, residual, score)
                    violators = 0
                    for j in range(p):
                        violators += abs(score[j]) - penalty * barrier[j] > allowed
                    if violators == 0 and error <= allowed:
                        break
                    # A crowd of violators is mostly redundant, so only the worst few enter.
                    for _ in range(min(violators, 4 + count // 8)):
                        if count == room:
                            return step
                        worst, j = 0.0, 0
                        for other in range(p):
                            if abs(score[other]) - penalty * barrier[other] > worst:
                                worst, j = abs(score[other]) - penalty * barrier[other], other
                        active[count], barrier[j], b[count], before[count] = j, np.inf, 0.0, 0.0
                        sign[count] = np.sign(score[j]) if lasso[j] > 0.0 else 0.0
                        gradient[count] = np.sign(score[j]) * worst
                        for i in range(n):
                            columns[count, i] = x[i, j]
                        _append(factor, columns, count, held_curvature, held_penalty * ridge[j], work)
                        count, last_energy, last_error = count + 1, 0.0, np.inf

                energy = _solve(factor, count, gradient, newton)
                momentum = 0.0
                if last_energy > 0.0:  # Polak-Ribiere
                    for m in range(count):
                        momentum += gradient[m] * (newton[m] - last_newton[m]) / last_energy
                for m in range(count):
                    direction[m] = newton[m] + max(momentum, 0.0) * direction[m]
                    last_newton[m] = newton[m]
                last_energy = energy

            # Step along the direction, as far as the first coefficient that would change sign.
            _combine(columns, count, direction, shift)
            bend, reach, slope, penalty_slope, penalty_bend = 0.0, 0.0, 0.0, 0.0, 0.0
            for i in range(n):
                bend += curvature[i] * shift[i] ** 2
                slope += residual[i] * shift[i]
                reach = max(reach, abs(shift[i]))
            for m in range(count):
                j = active[m]
                penalty_slope += penalty * direction[m] * (lasso[j] * sign[m] + ridge[j] * b[m])
                penalty_bend += penalty * ridge[j] * direction[m] ** 2
            length = max(slope - penalty_slope, 0.0) / (bend + penalty_bend + 1e-300)
            length = 1.0 if attempt == 0 else min(length, 50.0 / (reach + 1e-300))
            blocker = -1
            for m in range(count):
                if sign[m] * (b[m] + length * direction[m]) < 0.0:
                    length, blocker = -b[m] / direction[m], m
            while True:
                for i in range(n):
                    trial[i] = eta[i] + length * shift[i]
                new_loss = _loss(y, weights, overdispersion, trial, residual, curvature)
                # Curvature grows at most e-fold over a unit of eta, so short steps always descend.
                rise = new_loss - loss + length * (penalty_slope + 0.5 * length * penalty_bend)
                if rise <= 0.0 or not length * reach > 1.0:
                    break
                length, blocker = 0.5 * length, -1
            if not np.isfinite(new_loss):
                return step
            loss = new_loss
            for i in range(n):
                eta[i] = trial[i]
            for m in range(count):
                b[m] += length * direction[m]
            if blocker >= 0:
                if length == 0.0 and error <= wanted:
                    wanted *= 0.3  # The others' slack turned a newcomer away: avoid a cycle.
                barrier[active[blocker]] = lasso[active[blocker]]
                _remove(factor, count, blocker, work[0])
                count, last_energy, last_error = count - 1, 0.0, np.inf
                for m in range(blocker, count):
                    active[m], b[m], sign[m] = active[m + 1], b[m + 1], sign[m + 1]
                    before[m] = before[m + 1]
                    for i in range(n):
                        columns[m, i] = columns[m + 1, i]

        for i in range(n):
            etas[step, i] = eta[i]
        if len(coefficients):
            for m in range(count):
                coefficients[step, active[m]] = b[m]
    return len(penalties)
