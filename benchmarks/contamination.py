"""How the quality checks agree with Clark et al.'s own flags, and how often they raise false alarms."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.common import parser, print_table, seconds
from benchmarks.plates import clean_plates
from designer.bench.quality.checks import check_quality
from designer.bench.quality.evidence import Finding, QualitySettings
from designer.files.columns import Columns
from designer.files.measurements import read_measurements

CAMPAIGNS = 100


def marked(findings: list[Finding], count: int, *checks: str) -> np.ndarray:
    """Mark the wells that some checks report."""
    return np.isin(np.arange(count), [row for finding in findings if finding.check in checks for row in finding.rows])


def agreement(data: Path) -> Iterator[dict[str, object]]:
    """Check Clark's wells without their flags, then compare."""
    columns = Columns(rename={"Experiment No.": "round", "Total": "reads"}, ignore=["Rep", "Unclassified"])
    wells = read_measurements(data / "landscapes" / "as_saved" / "clark_master.csv", columns).measurements
    flags, findings = wells.text("Contamination?"), check_quality(wells)
    strict = check_quality(wells, settings=QualitySettings(contaminated=0.02))
    verdicts = {
        "left out (default)": marked(findings, len(wells), "contaminated"),
        "left out or listed (default)": marked(findings, len(wells), "contaminated", "stray-reads", "unassigned-reads"),
        "left out with contaminated = 0.02": marked(strict, len(wells), "contaminated"),
    }
    flagged, clean = flags == "Yes", flags == "No"
    for name, ours in verdicts.items():
        yield {
            "wells": name,
            f"of Clark's {flagged.sum()} contaminated": int(ours[flagged].sum()),
            f"of Clark's {clean.sum():,} clean": int(ours[clean].sum()),
            "precision": float(ours[flagged].sum() / ours[flagged | clean].sum()),
            "recall": float(ours[flagged].mean()),
            "agreement": float((ours == flagged)[flagged | clean].mean()),
        }


def simulated() -> Iterator[dict[str, object]]:
    """Count false alarms on good plates, and turned plates that are caught."""
    cases = {
        "nothing wrong": (),
        "sequencing turned": ("counts",),
        "OD turned": ("od",),
        "butyrate turned": ("butyrate",),
    }
    for case, turned in cases.items():
        reported, left_out = Counter[str](), 0
        for seed in range(CAMPAIGNS):
            wells = clean_plates(seed, plates=1 if turned else 3)
            if turned == ("counts",):
                wells = replace(wells, abundances=wells.abundances[::-1], reads=wells.reads[::-1])
            functions = {name: values[::-1] if name in turned else values for name, values in wells.functions.items()}
            findings = check_quality(replace(wells, functions=functions))
            reported.update(finding.check for finding in findings if not turned or finding.check == "rotated")
            left_out += len({finding.plate for finding in findings if finding.leave_out})
        yield {
            "case": case,
            "plates": CAMPAIGNS * (1 if turned else 3),
            "findings": ", ".join(f"{count} {check}" for check, count in reported.most_common()) or "none",
            "plates with wells left out": left_out,
        }


def speed() -> Iterator[dict[str, object]]:
    """Time all the checks together."""
    for plates, size, strains in ((1, 384, 25), (20, 96, 25), (208, 96, 25), (52, 384, 100)):
        wells = clean_plates(0, plates, size, strains)
        yield {"wells": len(wells), "strains": strains, "seconds": seconds(lambda wells=wells: check_quality(wells))}


if __name__ == "__main__":
    print_table("Agreement with Clark's flags", agreement(parser(__doc__).parse_args().data))
    print_table("Simulated plates", simulated())
    print_table("Time for all checks", speed())
