"""How good held-out predictions are, in figures and in plain words."""

import numpy as np

from designer.data.arrays import Floats
from designer.errors import listed
from designer.landscape.fit import Landscape

_FEWEST_COMMUNITIES = 8
_GOOD, _SOME = 0.5, 0.1
_VERDICTS = {
    "predictable": "Predictable",
    "partly predictable": "Partly predictable",
    "no better than the mean": "No better than their mean so far",
    "never varied": "The same in every community",
    "too few communities": f"Measured in under {_FEWEST_COMMUNITIES} communities, too few to judge",
}


def column_means(values: Floats) -> Floats:
    """Return each column's mean without its NaNs, or NaN when that is all there is."""
    counts = (~np.isnan(values)).sum(axis=0)
    return np.asarray(np.nansum(values, axis=0) / np.where(counts > 0, counts, np.nan))


def variances(measured: Floats) -> Floats:
    """Return each response's variance, or NaN when it never varied by more than rounding."""
    means = column_means(measured)
    spread = column_means((measured - means) ** 2)
    return np.where(spread > (1e-12 * means) ** 2, spread, np.nan)


def r_squared(measured: Floats, predicted: Floats) -> Floats:
    """Return (responses,) the share of variance explained, from (communities, responses) with NaN for unmeasured."""
    return 1 - column_means((predicted - measured) ** 2) / variances(measured)


def judge(measured: Floats, r2: Floats) -> list[str]:
    """Return a verdict of a few words for each response."""
    few = (~np.isnan(measured)).sum(axis=0) < _FEWEST_COMMUNITIES
    good, some, poor, constant, unknown = _VERDICTS
    verdict = np.select([few, np.isnan(r2), r2 >= _GOOD, r2 >= _SOME], [unknown, constant, good, some], poor)
    return list(verdict.tolist())


def verdicts(landscape: Landscape) -> list[str]:
    """Say in a sentence for each verdict which responses are predictable so far, functions first."""
    data = landscape.data
    r2 = r_squared(data.values, landscape.held_out)
    judged, order = judge(data.values, r2), np.lexsort((-r2, data.is_abundance))
    sentences = []
    for verdict, opening in _VERDICTS.items():
        names = [
            data.responses[place].name + (f" (R2 {r2[place]:.2f})" if verdict.endswith("predictable") else "")
            for place in order
            if judged[place] == verdict
        ]
        if names:
            sentences.append(f"{opening}: {listed(names, 30)}.")
    return sentences
