import pandas as pd
import pytest

from designer import load

COURSE = pd.DataFrame({"community": ["A", "A", "A+B", "A+B", "B", "B"], "acid": [1, 2, 3, 4, 5, 6]})


@pytest.mark.parametrize("clock", ["time", "Passage"])
def test_only_the_last_time_is_fitted(clock):
    wells = load(COURSE.assign(**{clock: [0, 24, 24, 0, 0, 24]})).wells
    assert wells.values.tolist() == [[2], [3], [6]]


def test_passages_may_be_words():
    assert load(COURSE.assign(passage=["p1", "p2"] * 3)).wells.values.tolist() == [[2], [4], [6]]


def test_a_measured_time_is_a_function():
    wells = load(COURSE.assign(time=[5.1, 5.3, 2.2, 2.4, 9.0, 8.1])).wells
    assert ([response.name for response in wells.responses], len(wells)) == (["acid", "time"], 6)


def test_time_named_as_metadata_keeps_every_row():
    assert len(load(COURSE.assign(time=[0, 24] * 3), metadata=["time"]).wells) == 6
