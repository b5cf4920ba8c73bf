"""Which wells of a passaged plate have settled."""

import runpy

import numpy as np
import pytest

from designer import InputError
from designer.series.settling import check_settled


def judge(reads, given):
    wells, passages, strains = reads.shape
    names = [f"A{well}" for well in range(wells) for _ in range(passages)]
    numbers = np.tile(np.arange(passages), wells)
    return check_settled(reads.reshape(-1, strains), names, numbers, np.repeat(given, passages, axis=0))


def test_on_micrm_time_courses(example, capsys):
    run = runpy.run_path(str(example.parent / "settling.py"))
    assert len(capsys.readouterr().out.splitlines()) == run["PASSAGES"]
    shares, early = run["shares"], np.array([not one.settled for one in judge(run["reads"][:, :3], run["given"])])
    to_come = np.abs(shares[:, 5] - shares[:, 2]).sum(axis=1) / 2
    assert early[to_come > 0.07].mean() >= 0.75
    assert early[to_come < 0.02].mean() <= 0.1
    assert sum(not one.settled for one in judge(run["reads"], run["given"])) < early.sum() / 2


@pytest.mark.parametrize("passages", [2, 3, 6])
def test_noise_and_stray_reads_are_not_change(passages):
    rng = np.random.default_rng(0)
    amounts = rng.lognormal(0, 0.3, (30, 1, 5)) * rng.lognormal(0, 0.06, (30, passages, 5))
    amounts[0, :, 2] *= 2.5 ** (np.arange(passages) - passages + 2)
    amounts[1, -1, 4] *= 10
    given = np.ones((30, 5), dtype=bool)
    given[1, 4] = False
    verdicts = judge(rng.poisson(1000 * amounts), given)
    assert (verdicts[0].settled, verdicts[0].strain) == (False, 2)
    assert verdicts[1].settled
    assert sum(not one.settled for one in verdicts[1:]) <= 2


def test_too_little_to_tell():
    reads = np.array([[[500, 500], [3, 1]], [[0, 0], [0, 0]]])
    assert [(one.passages, one.settled) for one in judge(reads, np.ones((2, 2), bool))] == [(1, None), (0, None)]
    assert [one.settled for one in judge(reads[1:], np.ones((1, 2), bool))] == [None]
    with pytest.raises(InputError, match="two samples of passage 1"):
        check_settled(np.full((2, 2), 500), ["A1", "A1"], [1, 1], np.ones((2, 2), bool))
