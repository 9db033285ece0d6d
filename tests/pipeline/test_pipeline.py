"""Layers in separate processes. Every connection here is on this machine's loopback interface."""

import json
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest
import torch

import fflib
from fflib.pipeline.stage import share_out

FFLIB = [sys.executable, "-m", "fflib"]


@pytest.fixture(autouse=True)
def one_thread():
    """A product's rounding may depend on the threads, which the stages share out."""
    threads, others = torch.get_num_threads(), psutil.Process().children(recursive=True)
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)
    assert set(psutil.Process().children(recursive=True)) <= set(others)


def two_wrong_labels(logits, labels, generator):
    return torch.stack([fflib.uniform_negatives(logits, labels, generator) for _ in range(2)])


@pytest.mark.parametrize(
    ("stages", "changes"),
    [
        (2, {"widths": [100, 60, 60], "augment": fflib.jitter, "shuffle": True, "batch_size": 70}),
        (3, {"engine": "plain", "first_read": 1, "optimiser": fflib.Adam(0.003)}),
        (2, {"widths": [20] * 4, "first_read": 4, "negatives": two_wrong_labels}),
    ],
)
def test_the_weights_are_exactly_the_serial_runs(stages, changes, tiny, same_weights):
    changes = {"negatives": fflib.uniform_negatives} | changes
    serial, parted = tiny(**changes), tiny(stages=stages, **changes)
    assert same_weights(serial.model, parted.model)
    ours, theirs = parted.history[-1]["costs"], serial.history[-1]["costs"]
    assert all(ours[name] == pytest.approx(theirs[name]) for name in theirs)
    assert ours["bytes"][-1] == 0 < ours["bytes"][0]  # Nothing flows back.


def test_hard_negatives_go_by_the_last_epoch_and_a_run_resumes(
    tiny, same_weights, digits, tmp_path
):
    def spy(logits, labels, generator):
        seen.append((logits, labels))
        return fflib.hard_negatives(logits, labels, generator)

    seen, options = [], {"epochs": 3, "shuffle": True, "batch_size": 20, "stages": 2}
    options["widths"] = [100, 100]
    whole = tiny(negatives=spy, **options)
    batches = [each for each in seen if len(each[1]) == 20][-90:]
    first, last = ([torch.cat(x) for x in zip(*batches[i : i + 30])] for i in (0, 60))
    assert not first[0].any()
    assert (last[0].argmax(dim=1) == last[1]).float().mean() > 0.4  # Each image has its own.

    next(iter(tiny(start=fflib.Run, out=tmp_path, **options)))
    with pytest.raises(fflib.InputError, match="pipelined True"):
        tiny(out=tmp_path, resume=True, **options | {"stages": 1})
    assert same_weights(tiny(out=tmp_path, resume=True, **options).model, whole.model)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"stages": 4}, "4 stages need as many layers"),
        ({"stages": 0}, "stages must be"),
        ({"recipe": "masks-small"}, "thesis' step alone"),
        ({"recipe": "greedy"}, "thesis' step alone"),
        ({"recipe": "cumulative"}, "other layers' goodness"),
    ],
)
def test_what_cannot_be_parted_is_refused(changes, cause, tiny):
    with pytest.raises(fflib.InputError, match=cause):
        tiny(**{"stages": 2} | changes)


def test_the_stages_weigh_about_the_same():
    layers = [fflib.Layer(inputs, 20) for inputs in (8, 20, 20, 20)]
    assert share_out(layers, 2) == [slice(0, 2), slice(2, 4)]
    assert share_out(layers, 3) == [slice(0, 2), slice(2, 3), slice(3, 4)]


def test_a_fault_in_a_later_stage_is_named(tiny):
    class Faulty(fflib.Layer):
        home = os.getpid()

        def activation(self, z):
            return z.relu() if os.getpid() == self.home else 1 / 0

    with pytest.raises(fflib.InputError, match=r"stage 2 has died \(ZeroDivisionError"):
        tiny(layer=Faulty, stages=2)


@pytest.mark.parametrize("victim", ["first", "second"])
def test_if_a_stage_is_killed_no_process_is_left(victim, idx_folder, tmp_path):
    options = ["--data", idx_folder, "--widths", "30,20", "--epochs", "100000", "--stages", "2"]
    command = [*FFLIB, "train", "thesis", *options, "--out", tmp_path / "run", "--json"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as first:
        while not (tmp_path / "run/checkpoint.safetensors").exists():
            assert first.poll() is None
            time.sleep(0.1)
        [second] = psutil.Process(first.pid).children()
        assert {each.laddr.ip for each in second.net_connections()} == {"127.0.0.1"}
        os.kill({"first": first, "second": second}[victim].pid, signal.SIGKILL)
        said = first.communicate(timeout=60)[1]
    if victim == "second":
        line = "fflib: stage 2 has died (killed by signal 9); if the run has a folder, resume it\n"
        assert (first.returncode, said) == (2, line)
    _, alive = psutil.wait_procs([second], timeout=20)
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in alive)


def test_torchrun_gives_the_same_weights(idx_folder, tmp_path, tiny, same_weights):
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
    torchrun += ["--standalone", "--local-addr", "127.0.0.1", "-m", "fflib"]
    options = ["--data", idx_folder, "--widths", "30,20,20", "--epochs", "2", "--stages", "2"]
    options += ["--set", "negatives=uniform_negatives", "--out", tmp_path / "run", "--json"]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
    done = subprocess.run(
        [*torchrun, "train", "thesis", *options], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    serial = tiny(data=idx_folder, negatives=fflib.uniform_negatives)
    assert same_weights(fflib.load(json.loads(done.stdout)["model"]), serial.model)
