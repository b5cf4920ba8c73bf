import numpy as np
import pandas as pd
import pytest

from designer.data.pool import Pool
from designer.data.scaling import Scaling, scale_wells
from designer.errors import InputError
from designer.files.measurements import read_measurements


def scaled(rows, **scaling):
    frame = pd.DataFrame(rows, columns=["community", "A", "B", "C", "od", "reads"])
    return scale_wells(read_measurements(frame, pool=Pool(("A", "B", "C"))).measurements, Scaling(**scaling))


GOOD = ["A+B", 300, 100, 7, 0.8, 407]


@pytest.mark.parametrize(
    ("scaling", "expected"),
    [({}, [0.75, 0.25]), ({"scale": "as-given"}, [300, 100]), ({"scale": "absolute", "total": "OD"}, [0.6, 0.2])],
)
def test_only_inoculated_strains_are_scaled(scaling, expected):
    np.testing.assert_allclose(scaled([GOOD], **scaling).values, [[*expected, np.nan, 0.8]])


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        (["A+B", 300, None, None, 0.8, 300], "only some"),
        (["A+B", 0, 0, 0, 0.8, None], "nothing grew"),
        (["A+B", 150, 50, 0, 0.01, 200], "nothing grew"),
        (["A+B", 15, 5, 0, 0.8, 20], "under 100 reads"),
    ],
)
def test_a_well_without_a_composition_keeps_its_functions(row, reason):
    wells = scaled([GOOD, GOOD, row])
    np.testing.assert_array_equal(wells.values[2], [np.nan, np.nan, np.nan, row[4]])
    assert [reason in text for text in wells.left_out] == [True]


def test_raw_od_at_the_level_of_the_blanks_is_no_growth():
    dead, blank = ["A+B", 150, 50, 0, 0.088, 200], ["", None, None, None, 0.086, None]
    assert np.isnan(scaled([GOOD, GOOD, dead, blank]).values[2, 0])
    assert scaled([GOOD, GOOD, dead]).values[2, 0] == 0.75


def test_a_table_of_only_partial_wells_asks_for_as_given():
    with pytest.raises(InputError, match="--scale as-given"):
        scaled([["A+B", 300, None, None, 0.8, None]])
