"""What the measured communities say: which lead, how predictions fared, and whether to go on."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from designer.data.arrays import Bools, Floats, is_among, places_among
from designer.data.training import PREDICTION_ENDS
from designer.data.wells import Wells
from designer.planning.beliefs import FittedAim, ScaledFit
from designer.planning.candidates import OpenCommunities
from designer.planning.choose import Planner
from designer.planning.goals import is_measured, response_values, spread

_ENOUGH_TO_JUDGE = 40
"""With fewer measured communities, the model's own confidence is no ground for stopping."""
_DRAWS = 64
_SMALL_GAIN = 0.1
"""A gain under this many standard deviations of the measured scores is not worth a plate."""
_FAIR_CHANCE = 0.05
"""A wrong stop costs more than a wasted plate, so even this chance of a gain is reason to go on."""
_WELL_KNOWN = 0.03
"""A landscape is known when no more than this share of its variance is left to learn."""


def leaders(planner: Planner, count: int) -> Bools:
    """Return the best allowed measured communities, best first; none when the goal is to learn.

    Each is ranked by the mean of its measured and its predicted score, so one lucky well does not lead.
    """
    aim = planner.aim()
    if aim is None or not len(aim.measured[0]):
        return np.zeros((0, len(planner.pool)), dtype=bool)
    communities, scores = aim.measured
    ranked = communities[np.argsort(-scores - aim.expected(communities), kind="stable")]
    return ranked[planner.space.allows(ranked)][:count]


@dataclass(frozen=True)
class Outlook:
    """Whether another plate is likely to help, and a sentence that says why."""

    worthwhile: bool
    reason: str


def outlook(planner: Planner) -> Outlook:
    """Judge, from a few hundred untried communities, whether another plate is likely to help."""
    rng = np.random.default_rng(0)
    untried = planner.untried(0, planner.aim())
    sample = untried.sample(300, rng)
    if not len(sample):
        return Outlook(False, "Every allowed community is measured or pending; another plate can only add replicates.")
    if planner.landscape is not None and planner.goal.is_learning and len(planner.landscape.data) >= _ENOUGH_TO_JUDGE:
        return _learning_outlook(ScaledFit(planner.landscape, 0), sample)
    if lacking := planner.unmeasured():
        return Outlook(True, f"{lacking}. Record it, or correct the goal in campaign.toml.")
    aim = planner.aim()
    if aim is None or len(aim.measured[1]) < _ENOUGH_TO_JUDGE or np.ptp(aim.measured[1]) == 0:
        return Outlook(True, "Another plate should help: too little has been measured so far.")
    best = leaders(planner, 10)
    if not len(best):
        return Outlook(True, "Another plate should help: no measured community meets the constraints.")
    if _is_still_improving(aim):
        return Outlook(True, "Another plate should help: the last round clearly beat all those before it.")
    return _seeking_outlook(aim, best, untried, rng)


def _is_still_improving(aim: FittedAim) -> bool:
    """Ask the measurements, as a model is surest of itself where it has not looked."""
    wells = aim.landscape.wells
    communities, scores = aim.measured
    earlier = is_among(communities, wells.communities[wells.rounds != wells.rounds[-1]])
    return bool(earlier.any() and scores.max() - scores[earlier].max() > _SMALL_GAIN * spread(scores))


def _learning_outlook(fit: ScaledFit, sample: Bools) -> Outlook:
    data = fit.landscape.data
    present = np.column_stack(
        [sample[:, one.strain] if one.strain is not None else sample.any(axis=1) for one in data.responses]
    )
    doubt = (fit.draws(sample, _DRAWS).var(axis=0).sum(axis=0) / np.maximum(present.sum(axis=0), 1))[
        present.any(axis=0)
    ]
    left = float(np.quantile(doubt, 0.75))
    words = f"the doubt about untried communities is {left:.0%} of the variance, or less, for three responses in four"
    if left > _WELL_KNOWN:
        return Outlook(True, f"Another plate should help: {words}.")
    return Outlook(False, f"Another plate is unlikely to help: {words}.")


def _seeking_outlook(aim: FittedAim, best: Bools, untried: OpenCommunities, rng: np.random.Generator) -> Outlook:
    found, expected = untried.search(aim.expected, rng)
    rivals = np.concatenate([found[np.argsort(-expected)[:200]], untried.sample(100, rng, spread=True)])
    gains = aim.draws(rivals, _DRAWS).max(axis=1) - aim.draws(best, _DRAWS).max(axis=1)
    chance = float(np.mean(gains > _SMALL_GAIN * spread(aim.measured[1])))
    how_many = "most" if chance > 0.6 else "some" if chance >= _FAIR_CHANCE else "hardly any"
    words = f"an untried community clearly beats the best measured one in {how_many} of the plausible landscapes"
    if chance >= _FAIR_CHANCE:
        return Outlook(True, f"Another plate should help: {words}.")
    retest = "To re-test the leaders instead, run designer propose with --new 0."
    return Outlook(False, f"Another plate is unlikely to help: {words}. {retest}")


@dataclass(frozen=True)
class Fared:
    """How the predictions of one response held up.

    Attributes
    ----------
    wells
        The number of wells compared.
    inside_band
        The share of them inside the 90% band.
    typical_error
        The root mean square error, in the response's units.
    bias
        Measured minus predicted, on average.
    """

    response: str
    wells: int
    inside_band: float
    typical_error: float
    bias: float


def how_they_fared(communities: Bools, predictions: Mapping[str, Floats], wells: Wells) -> list[Fared]:
    """Compare a `Selection`'s predictions with the ``wells`` that were then measured."""
    rows = places_among(wells.communities, communities)
    wells, rows = wells.rows(rows >= 0), rows[rows >= 0]
    results = []
    for name in predictions:
        if f"{name}_low" not in predictions or not is_measured(wells, name):
            continue
        measured = response_values(wells, name, wells.values, wells.communities)
        value, low, high = (np.asarray(predictions[name + end], dtype=float)[rows] for end in PREDICTION_ENDS)
        if (known := ~np.isnan(measured - value)).any():
            errors, inside = (measured - value)[known], ((low <= measured) & (measured <= high))[known]
            rms = float(np.sqrt(np.mean(errors**2)))
            results.append(Fared(name, int(known.sum()), float(inside.mean()), rms, float(errors.mean())))
    return results
