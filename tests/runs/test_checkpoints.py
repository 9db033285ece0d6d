import errno
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest
import torch
from support import KINDS

import fflib
from fflib.runs import files

DATA = Path(__file__).parent.parent / "data"


@pytest.mark.parametrize("recipe", KINDS, ids=lambda recipe: recipe.name)
def test_a_resumed_run_ends_as_an_unbroken_one(recipe, tiny, same_weights, tmp_path):
    next(iter(tiny(recipe, start=fflib.Run, epochs=3, out=tmp_path)))
    resumed, unbroken = tiny(recipe, epochs=3, out=tmp_path, resume=True), tiny(recipe, epochs=3)
    assert same_weights(fflib.load(tmp_path / "model.safetensors"), unbroken.model)
    assert [e["costs"] for e in resumed.history] == [e["costs"] for e in unbroken.history]


def test_a_killed_process_resumes_exactly(idx_folder, tiny, same_weights, tmp_path):
    # Epochs are so short here that the process spends much of its time writing checkpoints.
    out, checkpoint = tmp_path / "run", tmp_path / "run/checkpoint.safetensors"
    options = ["--epochs", "80", "--widths", "30,20,20", "--data", idx_folder, "--device", "cpu"]
    command = [sys.executable, "-m", "fflib", "train", "thesis", *options, "--out", out, "--resume"]
    for delay in (0.013, 0.047):
        before = checkpoint.exists() and checkpoint.stat().st_mtime_ns
        with subprocess.Popen(command) as process:
            while before == (checkpoint.exists() and checkpoint.stat().st_mtime_ns):
                assert process.poll() is None
                time.sleep(0.005)
            time.sleep(delay)
            process.kill()
    assert not (out / "model.safetensors").exists()
    resumed = tiny(data=idx_folder, epochs=80, out=out, resume=True)
    assert same_weights(resumed.model, tiny(data=idx_folder, epochs=80).model)
    assert {path.name for path in out.iterdir()} == {checkpoint.name, "model.safetensors"}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"resume": False}, "holds an earlier run"),
        ({"epochs": 5}, "epochs 2, not 5"),
        ({"seed": 1}, "seed 0, not 1"),
        ({"engine": "plain"}, "engine fast, not plain"),
        ({"optimiser": fflib.Momentum(0.02)}, "rate 0.01, not 0.02"),
        ({"recipe": "thesis-backprop"}, "cannot resume"),
        ({"data": "mnist"}, "data "),
    ],
)
def test_an_earlier_run_is_never_overwritten(changes, cause, tiny, tmp_path):
    tiny(out=tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(fflib.InputError, match=cause):
        tiny(**{"out": tmp_path, "resume": True} | changes)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.filterwarnings("ignore::fflib.HealthWarning")  # That run's first layer had died.
def test_a_checkpoint_of_format_1_still_resumes(tiny, tmp_path):
    shutil.copy(DATA / "checkpoint-1.safetensors", tmp_path / "checkpoint.safetensors")
    options = {"widths": [8, 8], "epochs": 3, "engine": "plain", "optimiser": fflib.Adam(0.01)}
    run = tiny(start=fflib.Run, out=tmp_path, resume=True, **options)
    assert [entry["epoch"] for entry in run] == [3]
    unbroken = tiny(**options).model.state_dict()
    torch.testing.assert_close(run.model.state_dict(), unbroken, rtol=0, atol=1e-4)


def test_of_two_runs_that_start_in_one_folder_the_second_is_refused(tiny, same_weights, tmp_path):
    first, second = (tiny(start=fflib.Run, out=tmp_path, seed=seed) for seed in (0, 1))
    list(first)
    with pytest.raises(fflib.InputError, match="another run has started"):
        list(second)
    assert same_weights(fflib.load(tmp_path / "checkpoint.safetensors"), first.model)


def test_an_interrupted_run_goes_on_only_from_its_checkpoint(tiny, same_weights, tmp_path):
    interruptions = []

    def steady(elapsed, epochs):
        if elapsed > 1.5 and interruptions:
            raise interruptions.pop()
        return 1.0

    run = tiny(start=fflib.Run, schedule=steady, out=tmp_path)
    interruptions.append(KeyboardInterrupt)
    with pytest.raises(KeyboardInterrupt):
        list(run)
    with pytest.raises(fflib.InputError, match="stopped inside an epoch"):
        list(run)  # Its weights hold half an epoch, which would be learned twice.
    resumed = tiny(schedule=steady, out=tmp_path, resume=True)
    assert same_weights(resumed.model, tiny(schedule=steady).model)


def test_a_run_left_between_epochs_goes_on_by_itself(tiny, same_weights):
    run = tiny(start=fflib.Run)
    next(iter(run))
    assert [entry["epoch"] for entry in run] == [2]
    assert same_weights(run.model, tiny().model)


def test_a_run_that_diverged_never_saves_its_model(tiny, tmp_path):
    run = tiny(start=fflib.Run, epochs=1, optimiser=fflib.Momentum(1e30), out=tmp_path)
    for cause in ("diverged in epoch 1", "stopped inside"):
        with pytest.raises(fflib.InputError, match=cause):
            list(run)
    assert list(tmp_path.iterdir()) == []


def failing(code):
    def fail(*_, **__):
        raise OSError(code, os.strerror(code))

    return fail


def test_a_full_disk_loses_only_the_epoch_in_hand(tiny, same_weights, tmp_path, monkeypatch):
    epochs = iter(tiny(start=fflib.Run, out=tmp_path))
    next(epochs)
    with monkeypatch.context() as full:
        full.setattr(os, "fsync", failing(errno.ENOSPC))
        with pytest.raises(fflib.InputError, match=r"checkpoint.*No space left"):
            next(epochs)
    resumed = tiny(start=fflib.Run, out=tmp_path, resume=True)
    assert [entry["epoch"] for entry in resumed] == [2]
    assert same_weights(resumed.model, tiny().model)


def test_a_folder_that_cannot_be_written_is_refused_before_training(tiny, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    with pytest.raises(fflib.InputError, match=r"cannot write in .*run"):
        tiny(start=fflib.Run, out=tmp_path / "file/run")
    monkeypatch.setattr(tempfile, "TemporaryFile", failing(errno.EROFS))  # Root ignores modes.
    with pytest.raises(fflib.InputError, match="Read-only"):
        tiny(start=fflib.Run, out=tmp_path)


def without_a_bias(path):
    header, tensors = files.read_tensors(path)
    del tensors["model/layers.0.bias"]
    files.write_tensors(path, header, tensors)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-1]), "cut short"),
        (lambda path: path.write_bytes(path.read_bytes()[:-4] + b"oops"), "checksum"),
        (lambda path: torch.save({}, path), "not a safetensors file"),
        (lambda path: fflib.save(fflib.load(path), path), "not a checkpoint"),
        (without_a_bias, "do not fit"),
    ],
)
def test_a_bad_checkpoint_is_refused_and_kept(damage, cause, tiny, tmp_path):
    next(iter(tiny(start=fflib.Run, out=tmp_path)))
    damage(path := tmp_path / "checkpoint.safetensors")
    before = path.read_bytes()
    with pytest.raises(fflib.InputError, match=f"checkpoint.safetensors.*{cause}"):
        tiny(out=tmp_path, resume=True)
    assert path.read_bytes() == before
