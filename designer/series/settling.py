"""Whether the communities of a passaged plate have stopped changing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from designer.contracts.registry import create
from designer.data.arrays import Bools, Floats, Ints
from designer.data.series import CountSeries, Visit
from designer.errors import InputError
from designer.series.running import Fitted

_OPTIONS = {"p": 0, "subjects": "none", "interactions": False, "resamples": 0}
_RECENT = 4  # Earlier passages would teach the model the first scramble, not what remains of it.
_AHEAD = 3
_FEWEST_READS = 100
_CLEAR = 2.5  # Standard deviations of noise.
# That of the difference of two readings with 10% error each. More would let a plate that is all astir pass as noisy.
_MOST_OVERDISPERSION = 0.02


@dataclass(frozen=True)
class Settling:
    """One well's verdict. Changes are the share of the community that is replaced (Bray-Curtis), from 0 to 1.

    Attributes
    ----------
    passages
        How many had enough reads; ``settled`` is None with fewer than two.
    last_change
        Between its last two passages, counting only strains that moved clearly more than noise would.
    drift
        What the count model forecasts over three more passages; NaN without three passages of enough wells.
    strain
        The column of the strain that moves most, in a well that has not settled.
    """

    well: str
    passages: int
    settled: bool | None
    last_change: float = np.nan
    drift: float = np.nan
    strain: int | None = None

    @property
    def change(self) -> float:
        """The larger of the two changes."""
        return float(np.fmax(self.last_change, self.drift))


def check_settled(
    counts: Floats,
    wells: Sequence[str],
    passages: "Sequence[float] | Floats | Ints",
    given: Bools,
    tolerance: float = 0.05,
) -> list[Settling]:
    """Judge each well, in order of first appearance: it has settled if neither change exceeds ``tolerance``.

    The count model, with wells as subjects, learns how much of a strain's recent change carries on,
    and how much reads scatter. A drift slower than that scatter cannot be seen.

    Parameters
    ----------
    counts, given
        (samples, strains) reads, and whether the sample's well was given the strain; other reads are ignored.
    wells, passages
        Each sample's well and passage number, in any order.
    """
    series = _series(np.where(given, counts, np.nan), np.array(wells, dtype=str), np.array(passages, dtype=float))
    verdicts = {well: Settling(well, 0, None) for well in wells}
    if not series.samples:
        return list(verdicts.values())
    last = np.flatnonzero(np.append(series.earlier[1:], 0) == 0)
    drifts, overdispersion = _forecast(series, last)
    changes = _clear_change(series, last, overdispersion)
    # The model also learns from other wells, whose communities differ: a well moves only as it has been moving.
    pace = _AHEAD * (_shares(series, last) - _shares(series, last - 1))
    drifts = np.clip(drifts, pace.clip(max=0), pace.clip(min=0))
    for row, change, drift in zip(last, changes, drifts, strict=True):
        well, seen = series.subjects[row], int(series.earlier[row]) + 1
        if seen < 2:
            verdicts[well] = Settling(well, seen, None)
            continue
        larger = drift if _replaced(drift) > _replaced(change) else change
        settled = _replaced(larger) <= tolerance
        strain = None if settled else int(np.abs(larger).argmax())
        verdicts[well] = Settling(well, seen, settled, _replaced(change), _replaced(drift), strain)
    return list(verdicts.values())


def _replaced(change: Floats) -> float:
    return float(np.maximum(change.clip(min=0).sum(), -change.clip(max=0).sum()))


def _shares(series: CountSeries, rows: Ints) -> Floats:
    return np.asarray(np.nan_to_num(series.counts[rows]) / series.depth[rows, None])


def _series(reads: Floats, wells: np.ndarray, passages: Floats) -> CountSeries:
    depth, order = np.nansum(reads, axis=1), np.lexsort((passages, wells))
    order = order[depth[order] >= _FEWEST_READS]
    names, strains = tuple(wells[order].tolist()), tuple(map(str, range(reads.shape[1])))
    series = CountSeries(names, names, passages[order], depth[order], strains, reads[order], np.empty((len(order), 0)))
    if len(order) and len(twice := np.flatnonzero(series.gaps == 0)):
        raise InputError(f"Well {names[twice[0]]} has two samples of passage {series.times[twice[0]]:g}. Keep one.")
    return series


def _forecast(series: CountSeries, last: Ints) -> tuple[Floats, float]:
    """Return each well's forecast change in shares, and the overdispersion of reads."""
    recent = series.rows(np.flatnonzero(last[series.subject_numbers] - np.arange(len(series.samples)) < _RECENT))
    if np.count_nonzero(recent.earlier > 1) < 8:
        return np.full((len(last), len(series.taxa)), np.nan), _MOST_OVERDISPERSION
    # A passage that was not read is no reason to drop a well.
    recent = replace(recent, times=recent.earlier.astype(float))
    fitted = Fitted.fit(create("count-model", "poisson-ar", _OPTIONS), recent, seed=0)
    history, reads, depth = fitted.follow(recent)[1], series.counts[last], series.depth[last]
    visit, path = Visit(np.ones(len(last)), depth, series.covariates[last]), []
    for _ in range(1 + _AHEAD):
        expected = fitted.expect(history, visit)
        reads = np.where(np.isnan(expected) | np.isnan(reads), reads, expected)
        path.append(np.nan_to_num(reads) / np.nansum(reads, axis=1, keepdims=True))
        history = fitted.forecaster.observe(history, visit, path[-1] * depth[:, None])
    scatter = [fit.overdispersion for fit in fitted.fits if fit.has_model] or [_MOST_OVERDISPERSION]
    # The first forecast partly undoes the last reading's noise, which is no change in the community.
    return path[-1] - path[0], min(float(np.median(scatter)), _MOST_OVERDISPERSION)


def _clear_change(series: CountSeries, last: Ints, overdispersion: float) -> Floats:
    """Return each well's last change in shares, with zero for a strain whose change could be noise."""
    before, after = _shares(series, last - 1), _shares(series, last)
    share = (before + after) / 2
    sampling = share * (1 - share) * (1 / series.depth[last - 1] + 1 / series.depth[last])[:, None]
    # A share moves with its own strain's error and with that of the others, which make up the total.
    scatter = overdispersion * share**2 * (1 - 2 * share + (share**2).sum(axis=1, keepdims=True))
    return np.where((after - before) ** 2 > _CLEAR**2 * (sampling + scatter), after - before, 0.0)
