"""Run recipes at full size over their seeds, and keep the records up to date."""

import hashlib
import json
import shutil
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch

from fflib.core.recipe import Recipe
from fflib.engine import choose_device, choose_engine
from fflib.errors import Diverged, InputError, require_count
from fflib.experiments import records
from fflib.experiments.jobs import Entry, cluster, run_here
from fflib.runs.run import MODEL
from fflib.runs.workers import Job, show_progress


class Task(NamedTuple):
    """A job, and what to do with its result."""

    name: str
    job: Job
    keep: Callable[[Entry], None]
    diverged: Callable[[], None] | None = None  # Without this, diverging is a failure.
    engine: str | None = None  # if it needs a certain one
    waits_for: str = ""  # why it is not worth training yet


def current_record(recipe: Recipe, out: Path) -> dict[str, Any]:
    """The stored record if it still stands for the recipe, or else one with no seeds."""
    if (out / f"{recipe.name}.json").exists():
        stored = records.record(recipe.name, out)
        if not records.staleness(stored, recipe):
            return records.upgraded(stored, recipe)
    return records.new_record(recipe)


def job_for(recipe: Recipe, seed: int, content: dict[str, Any], out: Path) -> Job:
    """Its folder's name changes with the recipe's behaviour, so no stale checkpoint is resumed."""
    identity = json.dumps([recipe.settings, [f"{x:.6g}" for x in content["fingerprint"]]])
    tag = hashlib.sha256(identity.encode()).hexdigest()[:8]
    return Job(recipe, seed, out / ".runs" / f"{recipe.name}-{seed}-{tag}")


def add_seed(job: Job, out: Path, entry: Entry) -> None:
    """Enter a finished seed in its record, and keep its model."""
    content = current_record(job.recipe, out)
    seeds = {each["seed"]: each for each in [*content["seeds"], entry]}
    records.write_record(out, content | {"seeds": [seeds[seed] for seed in sorted(seeds)]})
    (job.folder / MODEL).replace(job.folder.parent / f"{job.recipe.name}-{job.seed}.safetensors")


def seed_tasks(recipe: Recipe, content: dict[str, Any], out: Path) -> list[Task]:
    seeds = sorted(set(range(recipe.seeds)) - {entry["seed"] for entry in content["seeds"]})
    jobs = [job_for(recipe, seed, content, out) for seed in seeds]
    return [
        Task(f"{recipe.name} seed {job.seed}", job, partial(add_seed, job, out)) for job in jobs
    ]


def train_all(
    tasks: Sequence[Task], jobs: int, device: str, engine: str, scheduler: str | None
) -> None:
    """Train in order, `jobs` at once. If some fail, the others go on, and the end reports them."""
    require_count("jobs", jobs)
    if not scheduler:
        choose_engine(engine, choose_device(device))
    threads, lock = max(1, torch.get_num_threads() // min(jobs, len(tasks) or 1)), threading.Lock()

    def carry_out(task: Task) -> None:
        try:
            keep = partial(task.keep, run(task.job, task.engine or engine))
        except Diverged:
            if not task.diverged:
                raise
            keep = partial(task.diverged)
        with lock:
            keep()
        shutil.rmtree(task.job.folder, ignore_errors=True)

    pool = ThreadPoolExecutor(len(tasks) + 1 if scheduler else jobs)  # A cluster has its own queue.
    here = nullcontext(partial(run_here, device=device, threads=threads))
    with cluster(scheduler, device) if scheduler else here as run:
        futures = {pool.submit(carry_out, task): task for task in tasks}
        try:
            show_progress({future: task.job for future, task in futures.items()})
        finally:
            pool.shutdown(wait=not scheduler, cancel_futures=True)  # After Ctrl-C, start no more.
    errors = {task.name: future.exception() for future, task in futures.items()}
    if failures := [f"{name}: {error}" for name, error in errors.items() if error]:
        raise InputError("the other seeds are recorded, but these failed: " + "; ".join(failures))


def reproduce(
    recipes: Sequence[Recipe],
    jobs: int = 1,
    out: Path = records.RECORDS,
    device: str = "auto",
    scheduler: str | None = None,
    engine: str = "fast",
) -> list[dict[str, Any]]:
    """Train the seeds that the records in `out` lack, and return the records.

    Each seed joins its record as it finishes, and leaves its model in `out/.runs`.
    """
    out, named = out.expanduser(), {recipe.name: recipe for recipe in recipes}.values()
    tasks = [t for r in named for t in seed_tasks(r, current_record(r, out), out)]
    train_all(tasks, jobs, device, engine, scheduler)
    return [current_record(recipe, out) for recipe in named]
