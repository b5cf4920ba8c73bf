"""Minimises a function of which only noisy gradients are known."""

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Reals: TypeAlias = NDArray[np.floating[Any]]
"""Single precision where speed matters; the same code runs in double precision."""


def descend(
    values: Reals,
    gradient: Callable[[int], Reals],
    rates: Iterable[float],
    memory: tuple[float, float],
    damping: float,
) -> None:
    """Improve ``values`` in place by Adam, with one step for each of ``rates``.

    Each row of ``values`` is a problem of its own. ``gradient`` takes the step's number. ``memory`` is the decay of the
    gradient's running mean and mean square, and slopes well under ``damping`` move nothing.
    """
    mean, square = np.zeros_like(values), np.zeros_like(values)
    usual = None
    for step, rate in enumerate(rates):
        slope = gradient(step)
        # One batch on a cliff would otherwise undo the fit, so no gradient counts for more than twice the usual.
        size = np.sqrt(np.einsum("...i,...i", slope, slope))[..., None] + 1e-12
        usual = size if usual is None else usual
        slope *= np.minimum(1, 2 * usual / size)
        usual = 0.9 * usual + 0.1 * np.minimum(size, 2 * usual)
        mean += (1 - memory[0]) * (slope - mean)
        square += (1 - memory[1]) * (slope * slope - square)
        spread = np.sqrt(square / (1 - memory[1] ** (step + 1))) + damping
        values -= float(rate) / (1 - memory[0] ** (step + 1)) * mean / spread
