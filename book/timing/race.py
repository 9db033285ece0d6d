"""Record section 6.1's timings. It needs an idle Linux machine, and a private network:

unshare --map-root-user --net python book/timing/race.py

It goes on from the trials that are on record, so delete that file to time them all again.
"""

import json
import os
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import slow_link
import torch

from fflib.disk import write_atomically
from fflib.experiments.records import RECORDS, VERSION
from fflib.runs.provenance import provenance

RECORD = RECORDS / "pages/6_1_timings.json"
LINKS = {"distant": (0.05, 1e9), "narrow": (0.001, 1e8)}  # seconds one way, and bits a second
PARTED = ["forward-forward plain", "gpipe 2", "1f1b 2"]
TRIALS = [  # the contender, its stages, each one's threads, and the link
    *((f"forward-forward {engine}", 1, n, None) for engine in ("plain", "fast") for n in (1, 2)),
    *(("backpropagation 1", 1, threads, None) for threads in (1, 2)),
    ("backpropagation 2", 1, 1, None),
    *((each, 2, 1, None) for each in [*PARTED, "forward-forward fast", "gpipe 4", "1f1b 4"]),
    *((each, 2, 1, link) for link in LINKS for each in PARTED),
]


def race(contender: str, stages: int, threads: int, link: str | None) -> dict[str, Any]:
    """The environment is the one that torchrun would give to each process."""
    command = [sys.executable, str(Path(__file__).with_name("contender.py")), *contender.split()]
    address, interface = (slow_link.ADDRESSES[0], slow_link.NAME) if link else ("127.0.0.1", "lo")
    shared = {"WORLD_SIZE": stages, "MASTER_ADDR": address, "MASTER_PORT": 29500}
    shared |= {
        "GLOO_SOCKET_IFNAME": interface,
        "OMP_NUM_THREADS": threads,
        "MKL_NUM_THREADS": threads,
    }
    processes = [
        subprocess.Popen(
            slow_link.behind_cable(command, rank) if link else command,
            env=os.environ | {k: str(x) for k, x in (shared | {"RANK": rank}).items()},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        for rank in range(stages)
    ]
    with slow_link.cable(processes, *LINKS[link]) if link else nullcontext():
        found = [json.loads(each.communicate()[0].splitlines()[-1]) for each in processes]
    print(contender, threads, link, found, flush=True)
    return {"contender": contender, "threads": threads, "link": link, "stages": found}


if __name__ == "__main__":
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    content = {"format": VERSION, "links": LINKS, **provenance(torch.device("cpu")), "trials": []}
    content = json.loads(RECORD.read_bytes()) if RECORD.exists() else content
    for trial in TRIALS[len(content["trials"]) :]:
        content["trials"].append(race(*trial))
        write_atomically(RECORD, f"{json.dumps(content, indent=1)}\n".encode())
