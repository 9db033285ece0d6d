import subprocess
import sys
import time
from contextlib import suppress

import psutil

ENDLESS = """
import sys, pathlib, fflib
from fflib.runs.jobs import Job, processes
recipe = fflib.recipe("thesis", widths=[20, 20], epochs=10**6, data=sys.argv[1])
with processes(1, "cpu") as run:
    run(Job("endless", recipe, 0, pathlib.Path(sys.argv[2])))
"""


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def test_a_killed_parent_leaves_a_checkpoint_and_no_process(idx_folder, tmp_path):
    out = tmp_path / "run"
    with subprocess.Popen([sys.executable, "-c", ENDLESS, idx_folder, out]) as parent:
        while not (out / "epoch").exists():
            assert parent.poll() is None
            time.sleep(0.05)
        children = psutil.Process(parent.pid).children()
        parent.kill()
    give_up = time.monotonic() + 30
    while (left := [each for each in children if alive(each)]) and time.monotonic() < give_up:
        time.sleep(0.05)
    for each in left:
        each.kill()
    assert children and not left
    assert (out / "checkpoint.safetensors").exists()
