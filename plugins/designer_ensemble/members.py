"""Trains an ensemble of replicator dynamics on measured compositions."""

import numpy as np

from designer.plugin import Bools, Floats, Ints, assign_folds, track
from designer_ensemble.adam import Reals, descend
from designer_ensemble.dynamics import STEPS, Dynamics, Parameters

_FOLDS = 4
_BATCH = 32
_PASSES = 25
_FEWEST_STEPS = 400
_MOST_WORK = 2e7
"""Steps times parameters (and a fixed cost), which keeps large pools to seconds."""
_RATE = 0.03
_JOLT = 0.12
"""Noise on growth while training. It favours outcomes that do not hang on a knife edge."""
_SOFTENING = 0.01
_OUTLIER = 0.15
_EXTINCT = 1e-3
_PENALTY = {"pairs": 0.05, "rare": 0.1, "growth": 0.003, "crowding": 0.001, "into": 0.007, "offset": 7e-4, "out": 0.007}
_START = {"into": 0.3, "offset": 0.3, "out": 0.05}
_ANCHOR = {"growth": 0.3, "pairs": 0.1}
"""Each member is pulled to its own random centre, so that members disagree about whatever the data leave open."""


def deal(communities: int, members: int, rng: np.random.Generator) -> Bools:
    """Return (members, communities), true for the quarter of the communities that each member does not see."""
    folds = [assign_folds(communities, _FOLDS, rng) for _ in range(members // _FOLDS)]
    return np.array([fold == number for fold in folds for number in range(_FOLDS)])


def loss_slope(predicted: Reals, measured: Reals) -> Reals:
    """Return the slope of ``2 h^2 sqrt(1 + (e / h)^2)``, where e is the error in the softened root of a share.

    Roots even out the noise of common and rare strains, and errors above h count in proportion, not squared.
    """
    root = np.sqrt(predicted + _SOFTENING)
    error = root - np.sqrt(measured + _SOFTENING)
    return np.asarray(error / (root * np.sqrt(1 + (error / _OUTLIER) ** 2)))


def train(communities: Bools, shares: Floats, weights: Floats, seen: Bools, rng: np.random.Generator) -> Reals:
    """Return each member's parameters.

    Parameters
    ----------
    communities, shares : (n, S)
        Shares sum to 1, with 0 for an absent strain.
    weights : (n,)
    seen : (members, n)
        The communities that each member learns from.
    """
    members, strains = len(seen), communities.shape[1]
    penalty = _by_part(_PENALTY, strains)
    anchors = rng.standard_normal((members // 2, len(penalty)), np.float32) * _by_part(_ANCHOR, strains)
    anchors = np.concatenate([anchors, -anchors])
    flat = anchors + rng.standard_normal(anchors.shape, np.float32) * _by_part(_START, strains)
    counts = seen.sum(axis=1)
    if not counts.any():
        return anchors

    most = int(counts.max())
    batch = min(most, _BATCH if most < 20 * _BATCH else 2 * _BATCH)
    steps = int(np.clip(_PASSES * most / batch, _FEWEST_STEPS, max(_MOST_WORK / (len(penalty) + 4000), _FEWEST_STEPS)))
    batches = np.stack([_batches(np.flatnonzero(rows), steps, batch, rng) for rows in seen], axis=1)
    importance = (weights * counts[:, None] / batch).astype(np.float32)
    present, measured = communities.astype(np.float32), shares.astype(np.float32)
    # Random numbers cost more than the arithmetic, so each step reads another stretch of one supply.
    size = STEPS * members * strains * batch
    supply = _JOLT * rng.standard_normal(size + steps, np.float32)
    offsets = rng.permutation(steps)

    def gradient(step: int) -> Reals:
        rows = batches[step]
        start, target = present[rows].mT.copy(), measured[rows].mT.copy()
        _thin(start[::2], target[::2], rng)
        jolts = supply[offsets[step] :][:size].reshape(STEPS, *start.shape)
        dynamics, trace = Dynamics(flat, strains), list[Reals]()
        final = dynamics.run(start, jolts, trace)
        slope = loss_slope(final, target) * np.take_along_axis(importance, rows, axis=1)[:, None]
        return dynamics.gradient(trace, final, slope) + 2 * penalty * (flat - anchors)

    done = np.arange(steps)
    rates = _RATE * np.minimum((done + 1) / 10, np.minimum(1, 1.5 * (1 - done / steps)))
    descend(flat, gradient, track(rates, "Fitting compositions"), memory=(0.9, 0.98), damping=1e-8)
    return flat


def _thin(present: Reals, measured: Reals, rng: np.random.Generator) -> None:
    """Leave out some strains that died, since a well mostly ends alike without them. Half the members assume so."""
    chance = rng.random((len(present), 1, present.shape[2]), np.float32)
    present *= (measured >= _EXTINCT) | (rng.random(present.shape, np.float32) >= chance)


def _batches(rows: Ints, steps: int, batch: int, rng: np.random.Generator) -> Ints:
    """Return (steps, batch) rows, going through all of them in a new order each time."""
    if not len(rows):
        return np.zeros((steps, batch), dtype=np.int64)
    passes = rng.permuted(np.tile(rows, (steps * batch // len(rows) + 1, 1)), axis=1)
    return passes.ravel()[: steps * batch].reshape(steps, batch)


def _by_part(values: dict[str, float], strains: int) -> Reals:
    """Spread a value for each named part over its parameters."""
    sizes = [rows * columns for rows, columns in Parameters.shapes(strains)]
    return np.repeat(np.array([values.get(name, 0) for name in Parameters._fields], np.float32), sizes)
