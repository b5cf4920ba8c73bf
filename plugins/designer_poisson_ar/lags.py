"""Predictors and offsets from a subject's earlier samples, computed one way for fitting and forecasting."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

import numpy as np

from designer.plugin import CountSeries, Floats, History, InputError, Ints, TermKind, Visit, counted, shares, suggest
from designer_poisson_ar.memory import FEATURES, Memory, fit_weights
from designer_poisson_ar.options import ArimaOptions

_MOST_CELLS = 60_000_000
_MEMORY_CELLS = 100_000
FEWEST_ROWS = 4


class Predictor(NamedTuple):
    """What a column stands for."""

    kind: TermKind
    source: str
    lag: int = 0


@dataclass(frozen=True)
class Design:
    """The ``rows`` of a series that are fitted, with (rows, taxa) ``offsets``.

    ``x`` has the (rows, predictors) of the taxa, and ``x_outcomes`` those of the outcomes.
    """

    rows: Ints
    predictors: list[Predictor]
    x: Floats
    x_outcomes: Floats
    offsets: Floats


def abundance(reads: Floats, depth: Floats, form: str) -> Floats:
    """Return reads, whose last axis is the taxa, in the form that predictors take."""
    if form == "log-share":
        return np.log(shares(reads, depth))
    return reads / depth[..., None] if form == "share" else reads


class Lags:
    """Keeps each subject's last samples, and turns them into a row of the design."""

    def __init__(self, series: CountSeries, options: ArimaOptions) -> None:
        self._series, self._options = series, options
        self._lags = sorted({*range(1, options.p + 1), *options.seasonal})
        self._reach = max(max(self._lags, default=0) + options.d, 1)
        self._subjects = {name: place for place, name in enumerate(dict.fromkeys(series.subjects))}
        self._effects = list(self._subjects) if options.subjects != "none" else []
        self._products = [self._factors(product) for product in options.products]
        self._memory = Memory(series) if options.memory else None
        self.predictors = [
            *(Predictor("subject", name) for name in self._effects),
            *(Predictor("taxon", name, lag) for lag in self._lags for name in series.taxa),
            *(Predictor("covariate", name) for name in series.covariate_names),
            *(Predictor("product", name, 1) for name in options.products),
        ]

    def begin(self, subjects: Sequence[str]) -> History:
        """Return an empty history; a subject that was not fitted has the number -1."""
        n, taxa = len(subjects), len(self._series.taxa)
        return {
            "subject": np.array([self._subjects.get(name, -1) for name in subjects], dtype=float),
            "seen": np.zeros(n),
            "totals": np.zeros((n, taxa)),
            "reads": np.zeros((n, self._reach, taxa)),
            "depth": np.ones((n, self._reach)),
            "sums": np.zeros((n, 2, taxa)),
        }

    def observe(self, history: History, visit: Visit, values: Floats) -> History:
        """Add a sample. A subject's first stands in for those before it, which only forecasts rely on."""
        reads, first = np.nan_to_num(values[:, : len(self._series.taxa)]), history["seen"] == 0
        reads, depth = self._memory.top_up(history, reads, visit.depth) if self._memory else (reads, visit.depth)
        after = {"seen": history["seen"] + 1, "sums": Memory.update(history["sums"], shares(reads, depth))}
        after["totals"] = history["totals"] + abundance(reads, depth, self._options.abundance)
        for key, newest in (("reads", reads), ("depth", depth)):
            after[key] = np.concatenate([newest[:, None], history[key][:, :-1]], axis=1)
            after[key][first] = newest[first, None]
        return history | after

    def row(self, history: History, visit: Visit, *, outcomes: bool = False) -> Floats:
        """Return (subjects, predictors). A new subject gets the mean of the subject effects."""
        past = abundance(history["reads"], history["depth"], self._options.abundance)
        differences = (-1) ** self._options.d * np.diff(past, self._options.d, axis=1)  # The newest comes first.
        if self._memory and not self._options.d and not outcomes:
            # The memory holds a taxon's level in its subject. Other taxa's levels would swamp and fake interactions.
            differences = differences - history["totals"][:, None] / history["seen"][:, None, None]
        subject = history["subject"][:, None]
        indicators = np.where(subject < 0, 1 / len(self._subjects), subject == np.arange(len(self._effects)))
        factors = np.hstack([past[:, 0], visit.covariates]) if self._products else past[:, 0]
        products = [factors[:, places].prod(axis=1, keepdims=True) for places in self._products]
        return np.hstack([indicators, *(differences[:, lag - 1] for lag in self._lags), visit.covariates, *products])

    def offset(self, history: History, visit: Visit, memory: Floats | None) -> Floats:
        """Return the (subjects, taxa) offset, with the shared memory if its weights are given."""
        if self._options.protocol == "paper-script":
            return np.asarray(np.log(history["reads"][:, 0] + 1e-16) + np.log(history["depth"][:, :1]))
        level = np.log(shares(history["reads"][:, :2], history["depth"][:, :2]))
        if self._options.d == 2:
            implied = 2 * level[:, 0] - level[:, 1]
        else:
            implied = level[:, 0] * bool(self._options.d or self._memory)
        if self._memory and memory is not None:
            implied = implied + self._memory.features(history, visit) @ memory
        return np.asarray(implied + np.log(visit.depth)[:, None])

    def left_out(self) -> dict[int, str]:
        """Say which samples cannot be fitted: all that the model looks back on must follow without a missed visit."""
        series, reasons, run = self._series, {}, 0
        longest = self._options.max_gap or 1.5 * float(np.nanquantile(series.gaps, 0.75))
        for row, gap in enumerate(series.gaps):
            run = run + 1 if gap <= longest else 0
            if gap > longest:
                reasons[row] = f"missed visit: a gap of {gap:g} is over {longest:g}"
            elif 0 < run < self._reach:
                reasons[row] = f"the model needs {self._reach} earlier samples in a row"
            elif run and np.isnan(series.covariates[row]).any():
                reasons[row] = "a covariate is missing"
        return reasons

    def design(self) -> tuple[Design, Floats | None]:
        """Build the design of the whole series, and fit the shared memory's weights."""
        series = self._series
        rows = np.setdiff1d(np.flatnonzero(series.earlier), np.array(list(self.left_out()), dtype=np.int64))
        if len(rows) < FEWEST_ROWS:
            raise InputError(
                f"Only {counted(len(rows), 'sample')} can be fitted, and {FEWEST_ROWS} are needed: each must follow "
                f"{counted(self._reach, 'sample')} of its subject without a missed visit. Check the subjects and "
                "times, raise max_gap, or use fewer lags."
            )
        if len(series.samples) * (len(self.predictors) + self._reach * len(series.taxa)) > _MOST_CELLS:
            raise InputError(
                f"{len(rows):,} samples by {len(self.predictors):,} predictors is too large a model. "
                "Keep fewer taxa with --top, use fewer lags, or set subjects=none."
            )
        history, visit = self._histories(rows)
        weights = None
        if self._memory:
            # A few weights need no more than an even spread of the taxa.
            stride = ceil(len(rows) * len(series.taxa) / _MEMORY_CELLS)
            some = np.argsort(-np.nansum(series.counts, axis=0), kind="stable")[::stride]
            blocks = [self._memory.features(*block)[:, some] for block in _blocks(history, visit)]
            weights = fit_weights(
                np.vstack(blocks), series.counts[rows][:, some], self.offset(history, visit, None)[:, some]
            )
        offsets = np.vstack([self.offset(*block, weights) for block in _blocks(history, visit)])
        x = self.row(history, visit)
        x_outcomes = self.row(history, visit, outcomes=True) if series.outcomes else x
        return Design(rows, self.predictors, x, x_outcomes, offsets), weights

    def _histories(self, wanted: Ints) -> tuple[History, Visit]:
        """Return the history as it stood before each of the wanted rows."""
        series = self._series
        before = self.begin(series.subjects)
        for rows, visit in series.visits():
            after = self.observe({key: part[rows] for key, part in before.items()}, visit, series.values[rows])
            followed = np.append(series.earlier, 0)[rows + 1] > 0
            for key, part in after.items():
                before[key][rows[followed] + 1] = part[followed]
        return {key: part[wanted] for key, part in before.items()}, series.visit(wanted)

    def _factors(self, product: str) -> list[int]:
        known = self._series.taxa + self._series.covariate_names
        names = [name.strip() for name in product.split("*")]
        if unknown := [name for name in names if name not in known]:
            raise InputError(
                f"products: '{unknown[0]}' is neither a modelled taxon nor a --covariate. {suggest(unknown[0], known)}"
            )
        return [known.index(name) for name in names]


def _blocks(history: History, visit: Visit) -> list[tuple[History, Visit]]:
    """Split rows so that their features, which are len(FEATURES) times the size of the reads, stay small."""
    size = max(_MOST_CELLS // 20 // (len(FEATURES) * history["reads"].shape[2]), 1)
    parts = [slice(start, start + size) for start in range(0, len(visit.gap), size)]
    return [
        ({key: array[part] for key, array in history.items()}, Visit(*(array[part] for array in visit)))
        for part in parts
    ]
