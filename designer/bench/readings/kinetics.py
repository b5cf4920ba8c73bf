"""From a kinetic run to one value per well."""

from typing import Literal, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from designer.data.arrays import Floats
from designer.errors import InputError

Reduction: TypeAlias = Literal["endpoint", "maximum", "area", "growth-rate"]
_WINDOW_READS, _WINDOW_HOURS = 5, 1.0


def reduce_reads(hours: Floats, reads: Floats, reduction: Reduction) -> Floats:
    """Reduce (T, n) reads at T increasing times to (n,) values.

    ``endpoint`` is the last read, ``maximum`` the highest, ``area`` the trapezoidal integral in value x hours,
    and ``growth-rate`` the steepest slope of the natural logarithm, per hour. A missing read may be an overflow,
    so a well that has one has no maximum and no area.
    """
    if reduction == "endpoint":
        return np.asarray(reads[-1])
    if reduction == "maximum":
        return np.asarray(reads.max(axis=0))
    if reduction == "area":
        return np.asarray(np.trapezoid(reads, hours, axis=0))
    return _growth_rate(hours, reads)


def _growth_rate(hours: Floats, reads: Floats) -> Floats:
    """Fit lines to the logarithm in a sliding window of at least five reads and, if the run allows, an hour."""
    if len(hours) < _WINDOW_READS:
        raise InputError(f"A growth rate needs at least {_WINDOW_READS} reads. Use --reduce endpoint.")
    in_an_hour = int(np.searchsorted(hours, hours[0] + _WINDOW_HOURS)) + 1
    width = max(_WINDOW_READS, min(in_an_hour, len(hours) // 4))
    # Near zero the logarithm of noise is steeper than any growth, so values are held at a floor well above it.
    # The median absolute second difference of white noise is 1.65 standard deviations.
    jitter = np.abs(np.diff(reads, 2, axis=0))
    noise = float(np.nanmedian(jitter)) / 1.65 if np.isfinite(jitter).any() else 0.0
    floor = max(20 * noise, 0.01 * float(np.fmax.reduce(reads, axis=None)), np.finfo(float).tiny)
    times = sliding_window_view(hours, width)
    centred = times - times.mean(axis=1, keepdims=True)
    logs = sliding_window_view(np.log(np.maximum(reads, floor)), width, axis=0)
    slopes = np.einsum("tk,tnk->tn", centred, logs) / (centred**2).sum(axis=1, keepdims=True)
    return np.asarray(np.maximum(np.fmax.reduce(slopes, axis=0), 0).round(12))
