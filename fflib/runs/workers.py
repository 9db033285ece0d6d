"""What many runs at once have in common: a job, a progress bar, and a cluster."""

import multiprocessing
import os
from collections.abc import Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from tqdm import tqdm

from fflib.core.recipe import Recipe
from fflib.errors import InputError


class Job(NamedTuple):
    recipe: Recipe
    seed: int
    folder: Path  # for its checkpoint, and a note of how far it has come

    @property
    def epochs_done(self) -> int:
        with suppress(FileNotFoundError, ValueError):
            return int((self.folder / "epoch").read_bytes())
        return 0

    def report(self, epoch: int) -> None:
        """Note an epoch as done. In a process of its own, stop if the parent has died."""
        (self.folder / "epoch").write_bytes(b"%d" % epoch)
        if (parent := multiprocessing.parent_process()) and os.getppid() != parent.pid:
            # Nobody is left to record it, and the next run will resume it. The pool would catch
            # a SystemExit, and wait for more work for ever.
            os._exit(1)


def progress_bar(jobs: list[Job]) -> Any:
    """A bar that counts epochs and shows the time left, on a terminal only."""
    total, resumed = sum(job.recipe.epochs for job in jobs), sum(job.epochs_done for job in jobs)
    return tqdm(total=total, initial=resumed, unit="epoch", smoothing=0, disable=None)


def show_progress(futures: Mapping[Future[Any], Job]) -> None:
    """Wait for all the jobs."""
    with progress_bar(list(futures.values())) as bar:
        while wait(futures, timeout=2).not_done:
            done = [j.recipe.epochs if f.done() else j.epochs_done for f, j in futures.items()]
            bar.update(max(0, sum(done) - bar.n))
        bar.update(bar.total - bar.n)


def dask_client(address: str) -> Any:
    """Dask gives a dead worker's job to another."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError('a scheduler needs Dask: pip install "dask[distributed]"') from None
    try:
        return Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
