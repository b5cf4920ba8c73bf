import numpy as np
import pandas as pd
import pytest

from designer.campaign.study import load
from designer.errors import InputError
from designer.planning.simulation.laboratory import NOISELESS, measure
from designer.planning.simulation.stand_ins import Replay
from designer.plugin import Outcome


class Constant:
    strains = ("A", "B")

    def simulate(self, communities):
        return Outcome(communities * [3.0, 1.0], {"acid": communities.any(axis=1) * 10.0})


def read(count=4000, absolute=False, **noise):
    return measure(Constant(), np.ones((count, 2), bool), NOISELESS.changed("noise", **noise), absolute=absolute)


def test_no_noise_gives_the_truth_and_leaves_absent_strains_empty():
    wells = measure(Constant(), np.array([[True, True], [False, True], [False, False]]), NOISELESS)
    np.testing.assert_array_equal(wells.abundances, [[0.75, 0.25], [np.nan, 1], [np.nan, np.nan]])
    np.testing.assert_array_equal(wells.functions["acid"], [10, 10, 0])


def test_reads_are_sampled_binomially():
    wells = read(reads=400)
    scores = (wells.abundances[:, 0] - 0.75) / np.sqrt(0.75 * 0.25 / wells.reads)
    assert (scores.mean(), scores.std()) == pytest.approx((0, 1), abs=0.05)
    assert np.median(wells.reads) == pytest.approx(400, rel=0.03)


def test_measurement_error_has_the_asked_size_and_no_bias():
    wells = read(absolute=True, error=0.3)
    for values, truth in ((wells.abundances[:, 0], 3), (wells.functions["acid"], 10)):
        assert np.log(values).std() == pytest.approx(0.3, rel=0.05)
        assert values.mean() == pytest.approx(truth, rel=0.02)
    assert read(background=0.05).functions["acid"].std() == pytest.approx(0.5, rel=0.05)


def test_a_plate_shares_its_effect():
    plates = np.log(read(plate_effect=0.2, plate_size=4).functions["acid"]).reshape(-1, 4)
    assert np.ptp(plates, axis=1).max() == 0
    assert plates[:, 0].std() == pytest.approx(0.2, rel=0.1)


def test_a_failed_well_is_empty_and_not_zero():
    wells = read(failed=0.2, reads=1000)
    assert (~wells.has_reading).mean() == pytest.approx(0.2, abs=0.02)
    assert (wells.abundances[wells.has_reading] > 0).all()


def test_a_replay_gives_the_tables_own_values():
    table = pd.DataFrame({"community": ["A", "A+B", "B+A"], "A": [5, 1, 6], "B": [None, 3, 2], "acid": [1, 2, 4]})
    replay = Replay(load(table).wells)
    outcome = replay.simulate(np.array([[True, True], [True, False]]))
    np.testing.assert_allclose(outcome.abundances, [[0.5, 0.5], [1, 0]])
    np.testing.assert_allclose(outcome.functions["acid"], [3, 1])
    with pytest.raises(InputError, match="no reading of B"):
        replay.simulate(np.array([[False, True]]))
