"""The one runner under sweeps and records: many seeds, here, side by side or on a cluster."""

import multiprocessing
import os
import queue
import shutil
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch
from tqdm import tqdm

from fflib.core.examples import Dataset
from fflib.core.recipe import Recipe
from fflib.disk import write_atomically
from fflib.engine import choose_device, choose_engine
from fflib.errors import Diverged, HealthWarning, InputError, require_count
from fflib.runs.evaluation import tested
from fflib.runs.fingerprint import alike
from fflib.runs.provenance import provenance
from fflib.runs.run import MODEL, Run

Entry = dict[str, Any]  # what one seed measured. If it diverged, that is nothing.
CHECKPOINT_SECONDS = 30  # On a GPU, writing one after every epoch would take longer than the epoch.


class Job(NamedTuple):
    name: str
    recipe: Recipe
    seed: int
    folder: Path  # for its checkpoint, and a note of how far it has come
    data: Dataset | None = None  # if it is not the recipe's
    engine: str = "fast"
    record: bool = False  # Then every method is tested, and the entry says where it was made.

    @property
    def epochs_done(self) -> int:
        with suppress(FileNotFoundError, ValueError):
            return int((self.folder / "epoch").read_bytes())
        return 0


Task = tuple[Job, Callable[[Entry], None]]  # with what to do with its entry


def train(job: Job, device: str, after_epoch: Callable[[], object] = lambda: None) -> Entry:
    """Train or resume one seed."""
    # To diverge or to die is a result, and a common one in a search over rates.
    with suppress(Diverged), warnings.catch_warnings(action="ignore", category=HealthWarning):
        where: Any = {"device": device, "engine": job.engine, "out": job.folder, "resume": True}
        run = Run(job.recipe, job.data, seed=job.seed, **where)
        run.checkpoint_seconds = CHECKPOINT_SECONDS
        origin = provenance(run.device, job.engine) if job.record else {}
        if job.record and run.history:  # Those epochs may come from another machine or commit.
            origin["resumed_after"] = len(run.history)
        for each in run:
            (job.folder / "epoch").write_bytes(b"%d" % each["epoch"])
            after_epoch()
        progress = {"train_seconds": round(run.train_seconds, 1), "history": run.history}
        return {"seed": job.seed, **tested(run.model, run.data, job.record), **progress, **origin}
    return {}


def in_subprocess(job: Job, device: str, threads: int) -> Entry:
    def stop_if_orphaned() -> None:
        # Nobody is left to keep the entry, and the next run will resume it. The pool would catch
        # a SystemExit, and wait for more work for ever.
        if (parent := multiprocessing.parent_process()) and os.getppid() != parent.pid:
            os._exit(1)

    torch.set_num_threads(threads)
    return train(job, device, stop_if_orphaned)


@contextmanager
def processes(count: int, device: str) -> Iterator[Callable[[Job], Entry]]:
    """A function that runs a job in one of so many processes, which share out the threads."""
    # Unlike Python's own pool, loky's can send a class that was defined in a notebook.
    from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

    # Each has a pool to itself, so that one that is killed takes no other with it.
    pools, idle = [ProcessPoolExecutor(1) for _ in range(count)], queue.SimpleQueue[int]()
    threads = max(1, torch.get_num_threads() // count)
    for place in range(count):
        idle.put(place)

    def run(job: Job) -> Entry:
        try:
            return pools[place := idle.get()].submit(in_subprocess, job, device, threads).result()
        except BrokenProcessPool:
            pools[place] = ProcessPoolExecutor(1)
            raise InputError("its process was killed, perhaps for want of memory") from None
        finally:
            idle.put(place)

    try:
        yield run
    finally:
        for pool in pools:
            pool.shutdown(kill_workers=True)  # After Ctrl-C, none may go on.


def fingerprint_of(job: Job) -> list[float]:
    with warnings.catch_warnings(action="ignore", category=HealthWarning):
        return Run(job.recipe, job.data, device="cpu").fingerprint()


def on_worker(job: Job, data: Any, device: str, expected: list[float]) -> tuple[Entry, bytes]:
    """A worker shares no folder with the client, so it sends a record's model back."""
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        job = job._replace(folder=Path(folder), data=data)
        if not alike(expected, fingerprint_of(job)):
            raise InputError(
                "a worker's fflib behaves differently; install the same release on all"
            )
        entry = train(job, device)
        return entry, Path(folder, MODEL).read_bytes() if entry and job.record else b""


@contextmanager
def cluster(address: str, device: str, jobs: Sequence[Job]) -> Iterator[Callable[[Job], Entry]]:
    """A function that runs a job on a Dask cluster, which gives a dead worker's job to another."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError('a scheduler needs Dask: pip install "dask[distributed]"') from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None

    def run(job: Job) -> Entry:
        task = partial(
            on_worker, job._replace(data=None), device=device, expected=prints[job.folder]
        )
        entry, model = client.submit(task, sent[id(job.data)], pure=False).result()
        if model:
            write_atomically(job.folder / MODEL, model)
        return entry

    with client:
        prints = {job.folder: fingerprint_of(job) for job in jobs}
        # As a task, a data set is sent once, and is sent again if its worker dies.
        sets = {id(job.data): job.data for job in jobs}
        sent = {key: client.submit(lambda x=data: x, pure=False) for key, data in sets.items()}
        yield run


def run_all(tasks: Sequence[Task], at_once: int, device: str, scheduler: str | None) -> None:
    """Train in order, and keep each entry as it comes. If some fail, the others go on."""
    require_count("jobs", at_once)
    jobs, lock, failures = [job for job, _ in tasks], threading.Lock(), dict[str, Exception]()
    for engine in () if scheduler else {job.engine for job in jobs}:
        choose_engine(engine, choose_device(device))
    total, ended = sum(job.recipe.epochs for job in jobs), set[Path]()

    def epochs_done() -> int:
        return sum(j.recipe.epochs if j.folder in ended else j.epochs_done for j in jobs)

    def carry_out(run: Callable[[Job], Entry], job: Job, keep: Callable[[Entry], None]) -> None:
        try:
            entry = run(job)
            with lock:
                keep(entry)
            shutil.rmtree(job.folder, ignore_errors=True)
        except Exception as error:
            failures[job.name] = error
        ended.add(job.folder)

    with tqdm(total=total, initial=epochs_done(), unit="epoch", smoothing=0, disable=None) as bar:
        at_once = min(64 if scheduler else at_once, len(jobs))  # A cluster has its own queue.
        if at_once <= 1 and not scheduler:
            for task in tasks:
                carry_out(partial(train, device=device, after_epoch=bar.update), *task)
        elif tasks:
            pool = ThreadPoolExecutor(at_once)
            with (
                cluster(scheduler, device, jobs) if scheduler else processes(at_once, device) as run
            ):
                try:
                    futures = [pool.submit(carry_out, run, *task) for task in tasks]
                    while wait(futures, timeout=2).not_done:
                        bar.update(max(0, epochs_done() - bar.n))
                finally:
                    pool.shutdown(wait=False, cancel_futures=True)  # After Ctrl-C, start no more.
        bar.update(total - bar.n)
    if failures:
        causes = "; ".join(f"{name}: {error}" for name, error in list(failures.items())[:5])
        raise InputError(
            f"the other runs are kept, but these failed: {causes}"
        ) from failures.popitem()[1]
