import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from distributed import Client, LocalCluster

import fflib
from fflib.experiments.reproduce import reproduce
from fflib.runs.jobs import Job, cluster, on_worker


def results(content):
    return [{k: seed[k] for k in ("seed", "curve", "misclassified")} for seed in content["seeds"]]


def test_a_cluster_gives_the_local_results_though_a_worker_is_killed(idx_folder, tmp_path):
    recipe = fflib.recipe("thesis", widths=[20, 20], epochs=60, data=str(idx_folder), seeds=2)
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path / "dask"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as workers,
        Client(workers) as client,
        ThreadPoolExecutor(1) as pool,
    ):
        address = workers.scheduler_address
        remote = pool.submit(reproduce, [recipe], 1, tmp_path / "remote", "cpu", address)
        while not (busy := [worker for worker, tasks in client.processing().items() if tasks]):
            assert not remote.done(), remote.result()
            time.sleep(0.01)
        [nanny] = [each for each in workers.workers.values() if each.worker_address == busy[0]]
        psutil.Process(nanny.pid).kill()
        assert not remote.done()
        [there] = remote.result(timeout=300)
    # Dask gives each worker one thread, and so do as many jobs as there are cores.
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("torch.get_num_threads", lambda: 1)
        [here] = reproduce([recipe], 2, tmp_path / "local", "cpu")
    assert len(there["seeds"]) == 2 and results(there) == results(here)
    assert fflib.load(tmp_path / "remote/.runs/thesis-1.safetensors").classes == tuple(range(10))


def test_a_worker_with_other_code_refuses(monkeypatch):
    monkeypatch.setattr("torch.set_num_threads", lambda _: None)
    recipe = fflib.recipe("thesis", widths=[9])
    with pytest.raises(fflib.InputError, match="same release"):
        on_worker(Job("thesis", recipe, 0, None), None, "cpu", [1.0])


def test_a_mistyped_address_gets_one_line():
    with (
        pytest.raises(fflib.InputError, match="cannot reach"),
        cluster("tpc://127.0.0.1", "cpu", []),
    ):
        pass
