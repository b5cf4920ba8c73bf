"""Quality checks over a whole campaign's wells."""

import numpy as np

from designer.bench.quality.evidence import Evidence, Finding, QualitySettings
from designer.bench.quality.repeats import drift, failed_strains, replicates
from designer.bench.quality.rotation import rotation
from designer.bench.quality.wells import blank_growth, contamination, low_depth, unassigned_reads
from designer.data.measurements import Measurements
from designer.data.scaling import Scaling

# Each stage looks only at the wells that the earlier ones kept, so that one fault is reported once.
_STAGES = (
    (rotation,),
    (contamination, unassigned_reads, low_depth, blank_growth),
    (replicates, drift, failed_strains),
)


def check_quality(
    measurements: Measurements, scaling: Scaling | None = None, settings: QualitySettings | None = None
) -> list[Finding]:
    """Return what looks wrong, by the metadata ``plate``, ``round``, ``well`` and ``role`` where there is any.

    Wells marked ``excluded``, and wells with no reading, are set aside first, and so influence nothing.
    """
    evidence = Evidence(measurements, np.arange(len(measurements)), scaling or Scaling(), settings or QualitySettings())
    keep = ~measurements.excluded & measurements.has_reading
    findings: list[Finding] = []
    for stage in _STAGES:
        if not keep.any():
            break
        if not keep[evidence.rows].all():
            evidence = evidence.only(keep[evidence.rows])
        findings += [finding for check in stage for finding in check(evidence)]
        for finding in findings:
            keep[finding.rows] &= not finding.leave_out
    return findings
