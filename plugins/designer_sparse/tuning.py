"""Chooses the lasso's penalty by cross-validation."""

import numpy as np

from designer.plugin import Floats, OneResponse, assign_folds
from designer_sparse.search import Search
from designer_sparse.working_set import WorkingSet

_FOLDS = 5
_STEP = 10**0.25
_LOWEST = 1e-5
_WORTHWHILE = 0.995
_MOST_TERMS = 1000


def tune(data: OneResponse, search: Search, rng: np.random.Generator) -> tuple[float, Floats]:
    """Return the penalty with the least cross-validated error, and (n,) held-out predictions.

    The penalty falls in steps until the fits have grown well past the best one without improving on it. A fold's
    held-out predictions use the penalty that the other folds prefer, so that the choice does not flatter them.
    """
    values, rows = data.values, np.arange(len(data.values))
    size = float(data.weights @ np.abs(values)) or 1.0
    lowest = _LOWEST * max(float(data.weights @ np.abs(values - values.mean())), _LOWEST * size)
    if len(values) == 1:
        return lowest, np.zeros(1)
    folds = assign_folds(len(values), _FOLDS, rng)
    fits = [WorkingSet(values, data.weights * (folds != fold)) for fold in range(folds.max() + 1)]
    penalties, predictions, errors = [size / _STEP], [], []
    least, best_step, best_terms = np.inf, 0, 0.0
    while True:
        for fit in fits:
            fit.solve(penalties[-1], search)
        predictions.append(np.clip(np.array([fit.fitted for fit in fits])[folds, rows], *data.limits))
        errors.append(np.bincount(folds, data.weights * (predictions[-1] - values) ** 2))
        terms = sum(len(fit.terms) for fit in fits) / len(fits)
        if errors[-1].sum() < _WORTHWHILE * least:
            least, best_step, best_terms = errors[-1].sum(), len(errors), terms
        grown = terms >= min(1.5 * best_terms + 10, len(values) / 2)
        if (grown and len(errors) >= best_step + 2) or penalties[-1] <= lowest or terms > _MOST_TERMS:
            break
        penalties.append(penalties[-1] / _STEP)
    total = np.sum(errors, axis=1)
    preferred = (total[:, None] - errors).argmin(axis=0)
    return penalties[total.argmin()], np.array(predictions)[preferred[folds], rows]
