from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.plates import clean_plates
from designer.bench.quality.checks import check_quality
from designer.bench.quality.evidence import QualitySettings
from designer.data.scaling import Scaling

SECOND = np.arange(96, 192)


@pytest.fixture
def wells():
    return clean_plates(1)


def having(wells, role):
    return SECOND[wells.text("role")[SECOND] == role]


def contaminate(wells, row, share):
    wells.abundances[row, wells.communities[row].argmin()] += wells.reads[row] * share / (1 - share)
    wells.reads[row] = wells.abundances[row].sum()


def only(wells, *options):
    (finding,) = check_quality(wells, *options)
    assert finding.round == "2"
    return finding.check, finding.rows.tolist(), finding.leave_out


@pytest.mark.parametrize("seed", range(8))
def test_good_plates_lose_no_well(seed):
    assert not [finding.message for finding in check_quality(clean_plates(seed)) if finding.leave_out]


@pytest.mark.parametrize(
    ("share", "options", "expected"),
    [
        (0.15, (), ("contaminated", True)),
        (0.05, (), ("stray-reads", False)),
        (0.15, (Scaling(scale="as-given"),), ("contaminated", False)),
        (0.15, (None, QualitySettings(leave_out=False)), ("contaminated", False)),
        (0.05, (None, QualitySettings(contaminated=0.03)), ("contaminated", True)),
    ],
)
def test_contamination(wells, share, options, expected):
    row = having(wells, "new")[20]
    contaminate(wells, row, share)
    assert only(wells, *options) == (expected[0], [row], expected[1])


def test_stray_reads_where_raw_od_shows_no_growth_are_not_contamination(wells):
    row, blank = having(wells, "new")[20], having(wells, "blank")[0]
    wells.abundances[row], wells.reads[row] = 100, 1200
    wells.functions["od"][row] = wells.functions["od"][blank]
    assert check_quality(wells) == []


def test_cross_talk_in_a_shallow_well_is_not_contamination(wells):
    row = having(wells, "new")[20]
    wells.abundances[row] = np.where(wells.communities[row], 30, 4)
    wells.reads[row] = wells.abundances[row].sum()
    assert wells.abundances[row, ~wells.communities[row]].sum() > 0.1 * wells.reads[row]
    assert only(wells) == ("low-depth", [row], False)


def test_reads_of_no_strain(wells):
    row = having(wells, "new")[20]
    wells.reads[row] *= 2
    assert only(wells) == ("unassigned-reads", [row], False)


@pytest.mark.parametrize("count", [1, 4])
def test_growth_in_blanks(wells, count):
    blanks = having(wells, "blank")[:count]
    wells.functions["od"][blanks] = 0.8
    assert only(wells) == ("blank-growth", blanks.tolist(), False)


def test_another_steady_state(wells):
    row = having(wells, "replicate")[0]
    wells.abundances[row] = wells.reads[row] * (
        np.arange(12) == np.where(wells.communities[row], wells.abundances[row], np.inf).argmin()
    )
    twins = SECOND[(wells.communities[SECOND] == wells.communities[row]).all(axis=1)]
    assert only(wells) == ("replicates", twins.tolist(), False)
    assert "steady state" in check_quality(wells)[0].message


def test_drift(wells):
    wells = wells.rows(np.arange(192))
    wells.functions["butyrate"][SECOND] += 4
    check, rows, leave_out = only(wells)
    assert (check, leave_out) == ("drift", False) and set(rows) >= set(having(wells, "reference"))


def test_a_failed_strain(wells):
    wells.abundances[SECOND, 3] = 0
    wells.reads[:] = wells.abundances.sum(axis=1)
    (finding,) = [finding for finding in check_quality(wells) if finding.check == "failed-strain"]
    assert finding.message.startswith("Round 2: s3 ") and not finding.leave_out
    assert set(finding.rows) == set(SECOND[wells.communities[SECOND, 3]])


@pytest.mark.parametrize("what", ["abundances", "od"])
def test_a_rotated_plate_is_reported_once_and_left_out(wells, what):
    for values in (wells.abundances, wells.reads) if what == "abundances" else (wells.functions["od"],):
        values[SECOND] = values[SECOND[::-1]]
    assert only(wells) == ("rotated", SECOND.tolist(), True)
    assert what in check_quality(wells)[0].message


def test_a_shuffled_plate_is_contaminated_and_not_rotated(wells):
    order = np.random.default_rng(0).permutation(SECOND)
    wells.abundances[SECOND], wells.reads[SECOND] = wells.abundances[order], wells.reads[order]
    assert {finding.check for finding in check_quality(wells) if finding.leave_out} == {"contaminated"}


@settings(max_examples=15)
@given(st.integers(0, 999), st.floats(0.05, 0.9))
def test_excluded_wells_influence_nothing(seed, share):
    rng, wells = np.random.default_rng(seed), clean_plates(seed, plates=2)
    for row in rng.choice(len(wells), 20):
        contaminate(wells, row, rng.uniform(0, 0.2))
    excluded = rng.random(len(wells)) < share
    wells = replace(wells, metadata={**wells.metadata, "excluded": np.where(excluded, "spilt", "").astype(object)})
    before = [(finding.message, finding.rows.tolist()) for finding in check_quality(wells)]
    for values in (wells.abundances, wells.reads, *wells.functions.values()):
        values[excluded] = rng.uniform(0, 1e6, values[excluded].shape)
    assert [(finding.message, finding.rows.tolist()) for finding in check_quality(wells)] == before
    assert not excluded[[row for _, rows in before for row in rows]].any()


@pytest.mark.filterwarnings("error::RuntimeWarning")
@given(st.integers(0, 999), st.integers(0, 40), st.floats(0, 1), st.sampled_from([np.nan, 0.0]))
def test_any_few_wells_with_any_gaps_can_be_checked(seed, count, missing, gap):
    rng = np.random.default_rng(seed)
    wells = clean_plates(seed, plates=2, size=24, strains=3).rows(rng.permutation(48)[:count])
    for values in (wells.abundances, wells.reads, *wells.functions.values()):
        values[rng.random(values.shape) < missing] = gap
    wells = replace(wells, metadata={key: cells for key, cells in wells.metadata.items() if rng.random() < 0.7})
    assert all(len(finding.rows) and "nan" not in finding.message for finding in check_quality(wells))
