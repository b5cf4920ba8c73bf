"""The parallel seam, on local cores and on a real Dask cluster on loopback."""

import os
import time

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import designer
from designer.parallel import parallel_map, use_workers
from designer.planning.candidates import OpenCommunities


def blas_threads():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


@pytest.mark.parametrize(("workers", "threads"), [(1, False), (2, False), (2, True)])
def test_results_are_in_order_with_one_blas_thread(workers, threads):
    def task(seed):
        blas = blas_threads()
        return np.random.default_rng(seed).random(), blas, list(parallel_map(lambda _: os.getpid(), range(2), ""))

    with threadpool_limits(2), use_workers(workers):
        values, blas, inner = zip(*parallel_map(task, range(6), "Testing", threads=threads), strict=True)
    assert list(values) == [np.random.default_rng(seed).random() for seed in range(6)]
    assert set().union(*blas) == {1}
    assert all(first == second for first, second in inner)


def test_a_plate_is_chosen_with_one_blas_thread_whatever_the_callers(tmp_path, monkeypatch):
    seen, sample = set(), OpenCommunities.sample

    def watched(*arguments, **keywords):
        seen.update(blas_threads())
        return sample(*arguments, **keywords)

    monkeypatch.setattr(OpenCommunities, "sample", watched)
    with threadpool_limits(2):
        designer.Campaign.create(tmp_path / "gut", [f"s{number}" for number in range(20)]).propose(new=4)
        assert (seen, max(blas_threads())) == ({1}, 2)


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed", reason="needs the cluster extra")
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, worker_dashboard_address=None
    ) as cluster:
        yield cluster


def test_a_cluster_gives_the_same_results_though_a_worker_is_killed(cluster, cli, tmp_path):
    marker = tmp_path / "killed"

    def task(number):
        if number == 3 and not marker.exists():
            marker.write_text(str(os.getpid()))
            os._exit(1)
        time.sleep(0.05)
        return number**2, os.getpid()

    with use_workers(scheduler=cluster.scheduler_address):
        squares, processes = zip(*parallel_map(task, range(12), "Testing"), strict=True)
    assert list(squares) == [number**2 for number in range(12)]
    assert os.getpid() not in (*processes, int(marker.read_text()))

    rng = np.random.default_rng(0)
    present = pd.DataFrame(rng.integers(0, 2, (60, 7)), columns=list("ABCDEFG")).assign(A=1)
    present.assign(yield_=present @ rng.normal(size=7) + present.B * present.C).to_csv("table.csv", index=False)
    words = ("evaluate", "table.csv", "--solver", "lasso", "--no-curve", "--json")
    assert cli(*words, "--scheduler", cluster.scheduler_address).json == cli(*words, "--workers", 1).json


def test_no_workers_is_refused():
    with pytest.raises(designer.InputError, match="1 or more"), use_workers(0):
        pass
