"""90% bands for a new well, for any solver, sized by the errors on communities that the fit did not see.

A band's half-width is ``sqrt(near^2 + novelty * far^2)``. ``near`` is the 90% point of the held-out errors, each
measured against the error that is usual at its level of prediction (normalised conformal prediction). ``far`` is what
knowing only the response's mean would leave. ``novelty`` rises from 0 to 1 as a community lies further from the
measured ones than they do from each other, or holds strains that have hardly been seen.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from designer.data.arrays import Bools, Floats, Ints
from designer.data.training import TrainingData

COVERAGE = 0.9
_NORMAL_POINT = 1.645
_PER_KNOT, _MOST_KNOTS = 25, 8
_PRIOR_WELLS = 8
_NEIGHBOURS = 3
_MOST_LANDMARKS = 3000
_CHUNK = 512


class _Errors(NamedTuple):
    """One response's held-out errors, a well each; ``shares`` sum to 1 over a community's wells."""

    predicted: Floats
    sizes: Floats
    shares: Floats
    community: Ints


class _Curve(NamedTuple):
    """The usual error, by straight lines between some levels of prediction."""

    knots: Floats
    heights: Floats


def _error_curve(errors: _Errors, usual: float) -> tuple[_Curve, Floats]:
    """Return the curve, shrunk towards ``usual``, and its height at each well without that well's community."""
    if not len(errors.sizes):
        return _Curve(np.zeros(1), np.full(1, usual)), np.zeros(0)
    count = int(np.clip(errors.shares.sum() // _PER_KNOT, 2, _MOST_KNOTS))
    knots = np.unique(np.quantile(errors.predicted, np.linspace(0, 1, count)))
    near = np.column_stack([np.interp(errors.predicted, knots, unit) for unit in np.eye(len(knots))])
    sums = errors.sizes * errors.shares @ near + _PRIOR_WELLS * usual
    wells = errors.shares @ near + _PRIOR_WELLS
    own = np.bincount(errors.community, errors.sizes * errors.shares)[errors.community, None]
    return _Curve(knots, sums / wells), (near * (sums - near * own) / (wells - near)).sum(axis=1)


def _covering(scores: Floats, shares: Floats) -> float:
    """Return the score that a new one stays under with the promised chance; with too few, the largest."""
    order = np.argsort(scores)
    place = np.searchsorted(np.cumsum(shares[order]), COVERAGE * (shares.sum() + 1) - 1e-9)
    return float(scores[order[min(place, len(order) - 1)]])


@dataclass(frozen=True)
class Bands:
    """Sizes bands from each well's ``values``, its ``community`` (a row of ``data``), and that row's ``held_out``."""

    data: TrainingData
    held_out: Floats
    values: Floats
    community: Ints

    def half_width(self, communities: Bools, predicted: Floats) -> Floats:
        """Return (communities, responses)."""
        near = np.column_stack([np.interp(level, *curve) for level, curve in zip(predicted.T, self._near, strict=True)])
        novelty = np.empty(predicted.shape)
        for rows, columns in self._measured_in:
            novelty[:, columns] = _novelty(self.data.communities[rows], communities)[:, None]
        # A strain's own abundance is unknown until it has been measured a few times, whatever its company.
        counts = (self.data.weights > 0).sum(axis=0)
        unknown = np.maximum(novelty, 4 / (2 + counts) ** 2)
        shape = np.maximum(self._shape(predicted), self.data.is_abundance / (2 + 2 * counts))
        return np.asarray(shape * np.sqrt(near**2 + unknown * self._far**2))

    def _shape(self, level: Floats) -> Floats:
        """Abundances scatter like counts, so least near their limits."""
        variance = level * (1 - level) if self.data.fractions else level / self._largest
        return np.where(self.data.is_abundance, np.sqrt(np.abs(variance) + 0.002), 1)

    @cached_property
    def _largest(self) -> float:
        return float(np.nanmax(self.data.values[:, self.data.is_abundance], initial=0)) or 1

    @cached_property
    def _measured_in(self) -> list[tuple[Bools, Ints]]:
        """Each set of communities in which something was measured, with the responses that it holds for."""
        patterns: dict[bytes, tuple[Bools, Ints]] = {}
        for group in self.data.response_groups():
            rows = np.asarray((self.data.weights[:, group] > 0).any(axis=1))
            patterns[rows.tobytes()] = rows, np.append(patterns.get(rows.tobytes(), (rows, group[:0]))[1], group)
        return list(patterns.values())

    @cached_property
    def _near(self) -> list[_Curve]:
        predicted = self.held_out[self.community]
        sizes = np.abs(self.values - predicted) / self._shape(predicted)
        curves: dict[int, _Curve] = {}
        for group in self.data.response_groups():
            errors = []
            for column in group:
                kept = ~np.isnan(sizes[:, column])
                community = self.community[kept]
                shares = 1 / np.bincount(community)[community]
                errors.append(_Errors(predicted[kept, column], sizes[kept, column], shares, community))
            pooled = _Errors(*map(np.concatenate, zip(*errors, strict=True)))
            if not pooled.sizes.any():
                curves |= dict.fromkeys(group, _Curve(np.zeros(1), np.zeros(1)))
                continue
            fits = [_error_curve(part, np.average(pooled.sizes, weights=pooled.shares)) for part in errors]
            factor = _covering(pooled.sizes / np.concatenate([usual for _, usual in fits]), pooled.shares)
            for column, (curve, _) in zip(group, fits, strict=True):
                curves[column] = _Curve(curve.knots, factor * curve.heights)
        return [curves[column] for column in sorted(curves)]

    @cached_property
    def _far(self) -> Floats:
        far = np.zeros(len(self.data.responses))
        for group in self.data.response_groups():
            values = self.values[:, group]
            values = values[~np.isnan(values)]
            if len(values):
                # Too few values to show a spread leave their size as the only guide to it.
                spread = np.hypot(values.std(), values.mean() / len(values) ** 2 if len(values) < 4 else 0)
                far[group] = _NORMAL_POINT * spread / self._shape(np.full(len(far), values.mean()))[group]
        return far


def _novelty(measured: Bools, communities: Bools) -> Floats:
    """Return, from 0 to 1, how far each community lies outside the ``measured`` ones."""
    if len(measured) <= _NEIGHBOURS:
        return np.ones(len(communities))
    landmarks = measured[:: len(measured) // _MOST_LANDMARKS + 1]
    usual = np.quantile(_nearest(landmarks, landmarks[:: len(landmarks) // _CHUNK + 1], skip=1), COVERAGE)
    richness, largest = communities.sum(axis=1), measured.sum(axis=1).max()
    beyond = np.maximum(np.maximum(_nearest(landmarks, communities) - usual, richness - largest), 0)
    strangers = communities @ (1 / (1 + measured.sum(axis=0)) ** 2)
    return np.asarray(1 - np.exp(-2 * beyond / measured.shape[1] - strangers))


def _nearest(landmarks: Bools, communities: Bools, skip: int = 0) -> Floats:
    """Return the mean number of strains by which each community differs from its nearest landmarks."""
    signs, distances = np.where(landmarks, -1, 1).astype(np.float32).T, np.empty(len(communities))
    sizes = landmarks.sum(axis=1, dtype=np.float32)
    for start in range(0, len(communities), _CHUNK):
        differing = communities[start : start + _CHUNK].astype(np.float32) @ signs + sizes
        nearest = np.sort(np.partition(differing, _NEIGHBOURS, axis=1)[:, : _NEIGHBOURS + 1], axis=1)
        distances[start : start + _CHUNK] = nearest[:, skip : skip + _NEIGHBOURS].mean(axis=1)
    return distances
