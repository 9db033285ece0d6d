"""Starting the later stages on this machine, or meeting those that `torchrun` has started."""

import copy
import hashlib
import json
import os
import pickle
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
from torch import distributed

from fflib.core.recipe import Recipe
from fflib.errors import InputError
from fflib.pipeline.links import Broken, Links
from fflib.pipeline.stage import Follower

PROGRAM = "from fflib.pipeline.processes import child; child()"
RESUME = "if the run has a folder, resume it"


def by_torchrun() -> bool:
    return int(os.environ.get("WORLD_SIZE", "1")) > 1


def is_follower() -> bool:
    return by_torchrun() and os.environ.get("RANK") != "0"


def meet_afar(recipe: Recipe, stages: int) -> Links:
    if (started := int(os.environ["WORLD_SIZE"])) != stages:
        raise InputError(f"torchrun has started {started} processes, and there are {stages} stages")
    store, rank, _ = next(distributed.rendezvous("env://"))
    ours = hashlib.sha256(json.dumps(recipe.settings, default=str).encode()).hexdigest()
    if store.compare_set("fflib settings", "", ours) != ours.encode():
        raise InputError("the stages have different settings; give each machine the same command")
    return Links(
        distributed.ProcessGroupGloo(distributed.PrefixStore("fflib", store), rank, stages)
    )


def meet_here(folder: str, rank: int, stages: int) -> Links:
    """On the loopback interface, which is the first, so that no other machine can connect."""
    with patch.dict(os.environ, GLOO_SOCKET_IFNAME=socket.if_indextoname(1)):
        store = distributed.FileStore(str(Path(folder, "store")), stages)
        return Links(distributed.ProcessGroupGloo(store, rank, stages))


def follow(stage: Follower) -> None:
    try:
        stage.serve(meet_afar(stage.recipe, len(stage.parts)))
    except Broken:
        raise InputError(f"another stage has died; {RESUME}") from None


def child() -> None:
    """The program of a later stage on this machine. It dies with the first, whose pipe it holds."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    (recipe, model, *rest), folder, rank, threads = pickle.load(sys.stdin.buffer)
    threading.Thread(target=lambda: (os.read(0, 1), os._exit(1)), daemon=True).start()
    torch.set_num_threads(threads)
    stage = Follower(recipe, model.to_empty(device="cpu"), *rest)
    print("ready", flush=True)
    os.dup2(2, 1)  # Nobody reads the pipe from here on.
    with suppress(Broken):
        stage.serve(meet_here(folder, rank, len(stage.parts)))
    os._exit(0)


class Processes:
    """The later stages, as the first one sees them."""

    def __init__(self, recipe: Recipe, model: Any, seed: int, engine: str, stages: int) -> None:
        self.children: list[Any] = []
        self.folder = tempfile.TemporaryDirectory()
        self.threads = torch.get_num_threads()
        if by_torchrun():
            self.links = meet_afar(recipe, stages)
            return
        import cloudpickle  # Unlike pickle, it can send a class that was defined in a notebook.

        self.threads = max(1, self.threads // stages)
        given = replace(recipe, augment=None), copy.deepcopy(model).to("meta"), seed, engine, stages
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": environment}
        for rank in range(1, stages):
            with self.log(rank).open("wb") as log:
                self.children.append(
                    subprocess.Popen([sys.executable, "-c", PROGRAM], stderr=log, **pipes)
                )
        for rank, each in enumerate(self.children, start=1):
            with suppress(BrokenPipeError):
                cloudpickle.dump((given, self.folder.name, rank, self.threads), each.stdin)
                each.stdin.flush()
        if not all(b"ready\n" in each.stdout for each in self.children):
            raise InputError(self.abort())
        self.links = meet_here(self.folder.name, 0, stages)

    def log(self, rank: int) -> Path:
        return Path(self.folder.name, f"{rank}.log")

    @contextmanager
    def sharing_threads(self) -> Iterator[None]:
        before = torch.get_num_threads()
        torch.set_num_threads(self.threads)
        try:
            yield
        finally:
            torch.set_num_threads(before)

    def end(self) -> None:
        with suppress(Broken):
            for rank in range(1, self.links.stages) if by_torchrun() else ():
                self.links.send(rank, {})
        self.abort()

    def abort(self) -> str:
        """Leave no process behind. If one had died already, say why."""
        cause = "another stage has died"
        for rank, each in enumerate(self.children, start=1):
            with suppress(OSError):
                each.stdin.close()  # At that, a living stage leaves with the status 1 and no word.
            status, said = each.wait(), self.log(rank).read_text("utf-8", "replace").splitlines()
            each.stdout.close()
            if status < 0 or (status and "Traceback (most recent call last):" in said):
                why = f"killed by signal {-status}" if status < 0 else said[-1]
                cause = f"stage {rank + 1} has died ({why})"
        self.folder.cleanup()
        return f"{cause}; {RESUME}"
