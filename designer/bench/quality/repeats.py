"""Checks that compare wells: replicates on a plate, references between plates, and strains between rounds."""

from collections.abc import Iterator

import numpy as np

from designer.bench.quality.evidence import Evidence, Finding, median
from designer.data.arrays import Floats, Ints, group_sums
from designer.errors import counted, listed

_COMPOSITION = "composition"
_OTHER_COMPOSITION = 0.3
_ESTABLISHED = 0.01
_LEAST_WELLS = 5


def _responses(evidence: Evidence) -> Iterator[tuple[str, Ints, Floats, float]]:
    """Yield each response's name, the wells that have it, their (wells, k) values, and a gap that matters.

    A gap is the sum of absolute differences. Shares are halved, which makes theirs the Bray-Curtis distance; for
    a function, what matters is a gap as large as the standard deviation across all wells.
    """
    if len(rows := np.flatnonzero(evidence.composed)):
        yield _COMPOSITION, rows, evidence.shares[rows] / 2, _OTHER_COMPOSITION
    for name, values in evidence.wells.functions.items():
        if len(rows := np.flatnonzero(evidence.inoculated & ~np.isnan(values))) and np.ptp(values[rows]):
            yield name, rows, values[rows, None], float(values[rows].std())


def _plate_numbers(evidence: Evidence) -> Ints:
    numbers = np.zeros(len(evidence.wells), dtype=np.int64)
    for number, plate in enumerate(evidence.plates):
        numbers[plate] = number
    return numbers


def _replicate_gaps(values: Floats, plates: Ints, communities: Ints) -> Floats:
    """Return each well's gap from the mean of its replicates on the same plate; NaN for a well without any."""
    _, group, sizes = np.unique(plates * (communities.max() + 1) + communities, return_inverse=True, return_counts=True)
    others = (group_sums(values, group)[group] - values) / np.where(sizes > 1, sizes - 1, np.nan)[group, None]
    return np.asarray(np.abs(values - others).sum(axis=1))


def replicates(evidence: Evidence) -> Iterator[Finding]:
    """Report communities whose wells on one plate differ by a gap that matters, and by six times the median gap."""
    plates = _plate_numbers(evidence)
    apart = {}
    for name, rows, values, matters in _responses(evidence):
        gaps = _replicate_gaps(values, plates[rows], evidence.community[rows])
        # With few replicates, the median gap may well be that of the ones at fault.
        noise = 6 * median(gaps) if np.isfinite(gaps).sum() > _LEAST_WELLS else 2 * matters
        # Compositions differ by at most 1, so that noise must not hide a well that is wholly different.
        limit = max(matters, min(noise, 2 * matters) if name == _COMPOSITION else noise)
        apart[name] = np.isin(np.arange(len(plates)), rows[gaps > limit])
    for plate in evidence.plates:
        if names := [name for name, marked in apart.items() if marked[plate].any()]:
            odd = np.unique(evidence.community[plate][np.any([apart[name][plate] for name in names], axis=0)])
            sets = [plate[evidence.community[plate] == community] for community in odd]
            cause = "more than one steady state, or a slip" if _COMPOSITION in names else "a slip"
            yield evidence.finding(
                "replicates",
                np.concatenate(sets),
                f"the replicates of {counted(len(sets), 'community', 'communities')} disagree in {listed(names)}: "
                f"{listed((f'[{evidence.names(rows, 4)}]' for rows in sets), 4)}. "
                f"That may be {cause}; test them again, or exclude a well that you know is wrong.",
            )


def drift(evidence: Evidence) -> Iterator[Finding]:
    """Report plates on which the references moved together, away from their mean on earlier plates.

    A table without roles has as its references the communities that it repeats.
    """
    plates, roles = _plate_numbers(evidence), evidence.wells.text("role")
    references = np.isin(evidence.community, evidence.community[(roles == "reference") | (roles == "")])
    moved: dict[int, list[str]] = {}
    for name, rows, values, matters in _responses(evidence):
        noise = np.nan_to_num(median(_replicate_gaps(values, plates[rows], evidence.community[rows])))
        rows, values = rows[references[rows]], values[references[rows]]
        sums, counts = np.zeros((len(plates), values.shape[1])), np.zeros((len(plates), 1))
        for number in np.unique(plates[rows]).tolist():
            here = plates[rows] == number
            communities, group = np.unique(evidence.community[rows[here]], return_inverse=True)
            means = group_sums(values[here], group) / np.bincount(group)[:, None]
            if (seen := counts[communities, 0] > 0).any():
                shifts = means[seen] - sums[communities[seen]] / counts[communities[seen]]
                shift = float(np.median(np.abs(shifts).sum(axis=1) if name == _COMPOSITION else shifts))
                # A median gap is 0.67 standard deviations, so five of them are over three standard errors.
                chance = 2 * noise if name == _COMPOSITION else 5 * noise / np.sqrt(seen.sum())
                if abs(shift) > max(matters * (1 if name == _COMPOSITION or not noise else 0.5), chance):
                    change = f"{shift:.0%} of the well" if name == _COMPOSITION else f"{shift:+.3g}"
                    moved.setdefault(number, []).append(f"{name} by {change}")
            sums[communities] += means
            counts[communities] += 1
    for number, changes in sorted(moved.items()):
        plate = evidence.plates[number]
        yield evidence.finding(
            "drift",
            plate[references[plate] & evidence.inoculated[plate]],
            f"communities that were measured before have moved: {listed(changes)}. "
            "Check the medium, the stocks and the instrument; exclude the plate if one was at fault.",
        )


def failed_strains(evidence: Evidence) -> Iterator[Finding]:
    """Report a strain that hardly grew in a round, though it does in others or has never been found at all."""
    wells = evidence.wells
    sequenced = wells.communities & evidence.composed[:, None]
    alone = wells.communities & ((wells.communities.sum(axis=1) == 1) & ~np.isnan(evidence.growth))[:, None]
    # Each kind of test: where a strain was tried, where it grew, and how many tries say something.
    tests = {
        f"reached {_ESTABLISHED:.0%} in": (sequenced, sequenced & (evidence.shares >= _ESTABLISHED), _LEAST_WELLS),
        "grew alone in": (alone, alone & evidence.grew[:, None], 1),
    }
    totals = {verb: (tried.sum(axis=0), grew.sum(axis=0)) for verb, (tried, grew, _) in tests.items()}
    never_found = ~(sequenced & (evidence.amounts > 0)).any(axis=0)
    for rows in evidence.groups("round"):
        failed: dict[int, str] = {}
        for verb, (tried, grew, least) in tests.items():
            tries, growths = tried[rows].sum(axis=0), grew[rows].sum(axis=0)
            other_tries, other_growths = totals[verb][0] - tries, totals[verb][1] - growths
            usually = (other_tries >= least) & (2 * other_growths > other_tries)
            for strain in np.flatnonzero(
                (tries >= least) & (10 * growths <= tries) & (usually | never_found & (least > 1))
            ):
                elsewhere = f"{other_growths[strain]} of {other_tries[strain]} in other rounds"
                against = f"against {elsewhere}" if usually[strain] else "and has never been found"
                failed.setdefault(
                    int(strain), f"{verb} {growths[strain]} of {counted(tries[strain], 'well')}, {against}"
                )
        for place, seen in failed.items():
            text = f"{wells.pool.strains[place]} {seen}. If its stock failed, exclude the strain in this round."
            yield evidence.finding("failed-strain", rows[wells.communities[rows, place]], text, of_round=True)
