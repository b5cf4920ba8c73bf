"""Trains an ensemble of replicator dynamics on measured compositions."""

from itertools import cycle, islice
from typing import NamedTuple

import numpy as np

from designer.plugin import Bools, Floats, Ints, assign_folds, track
from designer_ensemble.adam import Reals, descend
from designer_ensemble.dynamics import STEPS, Dynamics, Parameters
from designer_ensemble.posterior import chunks

_BATCH = 32
_PASSES = 25
_USUAL_STEPS = 400
_MOST_WORK, _OVERHEAD = 1e7, 4000
"""A step costs its parameters plus an overhead; the limit on their sum keeps large fits to seconds."""
_PILOT_MEMBERS, _PILOT_STEPS = 4, 100
_NOISY, _VERY_NOISY = 0.09, 0.13
"""Mean errors in the root of a share, above which half of the members, and then all, learn from half the data."""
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


class Examples(NamedTuple):
    """(n, S) communities and their shares, with 0 for an absent strain, and (n,) weights: 0 if there are no shares."""

    communities: Bools
    shares: Floats
    weights: Floats


class Members(NamedTuple):
    """Each member's parameters, and the examples' mean shares by all members and by those that did not see them."""

    parameters: Reals
    fitted: Floats
    held_out: Floats


def fit_members(examples: Examples, count: int, rng: np.random.Generator) -> Members:
    """Train ``count`` members, each on its own part of the examples.

    Members that see three quarters suit clean data, and members that see half average out more noise. A short pilot
    fit measures which is needed.
    """
    # A monoculture's share is 1 whatever the dynamics.
    informative = (examples.weights > 0) & (examples.communities.sum(axis=1) > 1)
    size, strains = int(informative.sum()), examples.communities.shape[1]

    def fit(members: int, folds: tuple[int, ...], steps: int) -> Members:
        seen = np.zeros((members, len(informative)), dtype=bool)
        seen[:, informative] = ~deal(size, members, folds, rng)
        dynamics = Dynamics(_train(examples, seen, steps, rng), strains)
        fitted, held_out = np.empty((2, *examples.shares.shape))
        for rows in chunks(len(informative)):
            shares = dynamics.compositions(examples.communities[rows])
            fitted[rows], held_out[rows] = shares.mean(axis=0), shares.mean(axis=0, where=~seen[:, rows, None])
        return Members(dynamics.flat, fitted, held_out)

    pilot = fit(_PILOT_MEMBERS, (4,), _PILOT_STEPS)
    errors = np.sqrt(pilot.held_out + _SOFTENING) - np.sqrt(examples.shares + _SOFTENING)
    error = np.abs(errors[informative]).sum() / max(examples.communities[informative].sum(), 1)
    folds = (2,) if error > _VERY_NOISY else (2, 2, 4) if error > _NOISY else (4,)
    return fit(count, folds, _steps(3 * size // 4 + 1, pilot.parameters.shape[1]))


def deal(communities: int, members: int, folds: tuple[int, ...], rng: np.random.Generator) -> Bools:
    """Return (members, communities), true for those that a member does not see; splits take ``folds`` in turn."""
    splits = ((assign_folds(communities, count, rng), count) for count in cycle(folds))
    return np.array(list(islice((dealt == fold for dealt, count in splits for fold in range(count)), members)))


def _batch(communities: int) -> int:
    return min(communities, _BATCH if communities < 20 * _BATCH else 2 * _BATCH)


def _steps(communities: int, parameters: int) -> int:
    """Few communities get few steps, as more would only fit their noise."""
    wanted = min(_PASSES * communities / _batch(communities), _MOST_WORK / (parameters + _OVERHEAD))
    return int(max(wanted, min(_USUAL_STEPS, 150 + 3 * communities)))


def loss_slope(predicted: Reals, measured: Reals) -> Reals:
    """Return the slope of ``2 h^2 sqrt(1 + (e / h)^2)``, where e is the error in the softened root of a share.

    Roots even out the noise of common and rare strains, and errors above h count in proportion, not squared.
    """
    root = np.sqrt(predicted + _SOFTENING)
    error = root - np.sqrt(measured + _SOFTENING)
    return np.asarray(error / (root * np.sqrt(1 + (error / _OUTLIER) ** 2)))


def _train(examples: Examples, seen: Bools, steps: int, rng: np.random.Generator) -> Reals:
    """Return each member's parameters; ``seen`` (members, n) says what it learns from."""
    (communities, shares, weights), members = examples, len(seen)
    strains = communities.shape[1]
    penalty = _by_part(_PENALTY, strains)
    anchors = rng.standard_normal((members // 2, len(penalty)), np.float32) * _by_part(_ANCHOR, strains)
    anchors = np.concatenate([anchors, -anchors])
    flat = anchors + rng.standard_normal(anchors.shape, np.float32) * _by_part(_START, strains)
    counts = seen.sum(axis=1)
    if not counts.any():
        return anchors

    batch = _batch(int(counts.max()))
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
