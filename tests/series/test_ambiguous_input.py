"""Input that could be read in two ways."""

import numpy as np
import pandas as pd
import pytest

from designer import InputError
from designer.files.counts import CountTable
from designer.files.samples import read_samples, read_times


def numbered(count, without=0):
    return tuple(str(number) for number in range(1, count + 1) if number != without)


def test_numbered_taxa_are_not_taken_for_samples():
    table = CountTable("counts", numbered(100), numbered(32, without=7), np.ones((100, 31)))
    assert table.facing(samples=numbered(32)).taxa == numbered(100)


def test_numbered_samples_in_rows_are_turned():
    table = CountTable("counts", numbered(130), numbered(207), np.ones((130, 207)))
    assert table.facing(samples=numbered(130)).samples == numbered(130)


def times(*cells):
    return read_times(read_samples(pd.DataFrame({"sample": range(len(cells)), "time": cells})), "time")[0].tolist()


def test_days_before_a_treatment_are_negative():
    assert times("D-7", "D-1", "D0", "D3") == [-7, -1, 0, 3]


@pytest.mark.parametrize(("cells", "message"), [(("Day-1", "Day-2"), "hyphen"), (("Day 1", "Week 2"), "one unit")])
def test_unclear_times_are_refused(cells, message):
    with pytest.raises(InputError, match=message):
        times(*cells)
