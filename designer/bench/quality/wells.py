"""Checks of single wells: foreign reads, depth, and growth in blanks."""

from collections.abc import Iterator

import numpy as np

from designer.bench.quality.evidence import Evidence, Finding, median
from designer.data.arrays import Floats
from designer.errors import listed

_SHALLOW = 0.1
_UNASSIGNED = 0.25
_BLANK_GROWTH = 0.2


def contamination(evidence: Evidence) -> Iterator[Finding]:
    """Report strains in wells that were not inoculated with them.

    Cross-talk between samples adds about the same number of reads to every well, so it is a larger share of a
    shallow one. Only what exceeds it counts as evidence of growth.
    """
    wells, settings = evidence.wells, evidence.settings
    dilution = np.fmax(evidence.usual_depth / np.fmax(wells.reads, 1), 1)
    allowed = settings.cross_talk * np.where(np.isnan(wells.reads), 1, dilution)
    plain = evidence.foreign >= np.maximum(settings.contaminated, 2 * allowed)
    fate = "Left out; `designer include` brings a well back." if evidence.may_leave_out else "Consider excluding them."
    levels = {
        "contaminated": (plain, fate),
        "stray-reads": (~plain & (evidence.foreign > allowed), "Kept; `designer exclude` leaves a well out."),
    }
    for check, (marked, remedy) in levels.items():
        for rows in evidence.by_plate(marked):
            intruders = np.bincount((evidence.shares[rows] * ~wells.communities[rows]).argmax(axis=1))
            names = listed(wells.pool.strains[s] for s in np.argsort(-intruders, kind="stable")[:3] if intruders[s])
            span = " to ".join(dict.fromkeys(f"{share:.0%}" for share in np.sort(evidence.foreign[rows])[[0, -1]]))
            text = (
                f"strains that were not inoculated, mostly {names}, make up {span} of {evidence.some(rows)}. {remedy}"
            )
            yield evidence.finding(check, rows, text, leave_out=marked is plain and evidence.may_leave_out)


def unassigned_reads(evidence: Evidence) -> Iterator[Finding]:
    """Report wells with many reads of no strain of the pool. They may be a strain's own variant, so they are kept."""
    totals = evidence.amounts.sum(axis=1)
    for plate in evidence.plates:
        rows = plate[evidence.composed[plate]]
        if len(rows := rows[_assigned(totals[rows], evidence.wells.reads[rows]) < 1 - _UNASSIGNED]):
            yield evidence.finding(
                "unassigned-reads",
                rows,
                f"over {_UNASSIGNED:.0%} of the reads of {evidence.some(rows)} are of no strain of the pool. "
                "Add any variant that the strain map lacks; if another organism grew, exclude the wells.",
            )


def _assigned(totals: Floats, reads: Floats) -> Floats:
    """Return the share of a plate's reads that are of the pool, where totals are plainly shares or counts of them."""
    for whole in (1.0, 100.0, reads):
        shares = totals / np.maximum(whole, 1)
        if median(shares) > (0.5 if whole is reads else 0.95) and np.nanmax(shares) < 1.02:
            return shares
    return np.ones_like(totals)


def low_depth(evidence: Evidence) -> Iterator[Finding]:
    """Report grown wells with too few reads to use, or with far fewer than the rest of their plate."""
    reads, least = evidence.wells.reads, evidence.scaling.min_reads
    unusable = (reads < least) & (evidence.scaling.scale != "as-given")
    levels = {
        f"under {least} reads, so their abundances are not used": unusable,
        f"under {_SHALLOW:.0%} of the plate's median depth": ~unusable & (reads < _SHALLOW * evidence.usual_depth),
    }
    for problem, marked in levels.items():
        for rows in evidence.by_plate(marked & evidence.grew):
            text = f"{evidence.some(rows)} had {problem}. Sequence them again if they grew."
            yield evidence.finding("low-depth", rows, text)


def blank_growth(evidence: Evidence) -> Iterator[Finding]:
    """Report blanks that came a fifth of the way to a typical well, in growth or else in depth or total abundance."""
    wells = evidence.wells
    totals = np.where(np.isnan(wells.abundances).all(axis=1), np.nan, evidence.amounts.sum(axis=1))
    for plate in evidence.plates:
        blanks, others = plate[~evidence.inoculated[plate]], plate[evidence.inoculated[plate]]
        if np.isfinite(evidence.growth[blanks]).any():
            # The medium's own reading is unknown. The lowest well shows it, unless every well grew.
            signal, typical = evidence.growth, median(evidence.growth[others])
            background = min(float(np.nanmin(signal[plate])), typical / 2)
            threshold = max(background + _BLANK_GROWTH * (typical - background), 1.5 * background)
        else:
            signal = wells.reads if np.isfinite(wells.reads[blanks]).any() else totals
            threshold = _BLANK_GROWTH * median(signal[others])
        if len(grown := blanks[signal[blanks] > threshold]):
            remedy = (
                "Check the medium, and consider excluding the plate."
                if len(grown) == len(blanks)
                else "Look at the wells around them for splashes."
            )
            text = f"something grew in {len(grown)} of the {len(blanks)} blanks ({evidence.names(grown)}). {remedy}"
            yield evidence.finding("blank-growth", grown, text)
