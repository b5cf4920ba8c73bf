"""Which wells the fits do without: the user's decisions first, then the quality checks."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from designer.bench.quality.checks import check_quality
from designer.bench.quality.evidence import Finding
from designer.campaign.history import Judged, Selection
from designer.campaign.settings import CampaignSettings
from designer.data.arrays import Bools
from designer.data.measurements import Measurements, Texts

BY_HAND = "by hand: "


def selected(measurements: Measurements, selection: Selection) -> Bools:
    """Mark the wells that match every part of ``selection``."""
    wanted: dict[str, Sequence[object]] = {
        "plate": [selection.plate],
        "well": selection.wells,
        "round": [selection.round],
        "import": [selection.file],
        "row": selection.rows,
    }
    marked = np.ones(len(measurements), dtype=bool)
    for column, values in wanted.items():
        if texts := {str(value) for value in values if value is not None}:
            marked &= np.array([cell in texts for cell in measurements.text(column)], dtype=bool)
    if selection.strain is not None:
        marked &= measurements.communities[:, measurements.pool.index(selection.strain)]
    return marked


def decided(measurements: Measurements, decisions: Sequence[Judged]) -> tuple[Texts, Bools]:
    """Return the reason of each well that the user excluded, and mark those that were included by name."""
    reasons = np.full(len(measurements), "", dtype=object)
    vouched = np.zeros(len(measurements), dtype=bool)
    for decision in decisions:
        marked = selected(measurements, decision.selection)
        reasons[marked] = BY_HAND + decision.reason if decision.event == "excluded" else ""
        if decision.event == "included" and (decision.selection.wells or decision.selection.rows):
            vouched |= marked
    return reasons, vouched


def apply_exclusions(
    measurements: Measurements, decisions: Sequence[Judged], settings: CampaignSettings
) -> tuple[Measurements, list[Finding]]:
    """Write each excluded well's reason in the ``excluded`` column, and return the quality findings.

    A later decision overrides an earlier one. Including a whole plate or round only undoes the user's own
    exclusions: a well that a check or its file left out comes back when it is included by name.
    """
    reasons, vouched = decided(measurements, decisions)
    reasons = np.where((reasons == "") & ~vouched & measurements.excluded, measurements.text("excluded"), reasons)
    findings = []
    for finding in check_quality(_with_reasons(measurements, reasons), settings.abundances, settings.quality):
        if finding.leave_out and vouched[finding.rows].any():
            note = f" You included {vouched[finding.rows].sum()} of them."
            finding = replace(finding, rows=finding.rows[~vouched[finding.rows]], message=finding.message + note)
        if finding.leave_out:
            reasons[finding.rows] = f"by the check: {finding.check}"
        findings.append(finding)
    return _with_reasons(measurements, reasons), findings


def _with_reasons(measurements: Measurements, reasons: Texts) -> Measurements:
    return replace(measurements, metadata={**measurements.metadata, "excluded": reasons})
