"""Run recipes at full size over their seeds, and keep the records up to date."""

import glob
import hashlib
import json
import shutil
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import torch

from fflib.core.recipe import Recipe
from fflib.engine import choose_device
from fflib.errors import InputError, require_count
from fflib.experiments import records
from fflib.experiments.fingerprint import fingerprint
from fflib.experiments.jobs import cluster, run_here
from fflib.runs.checkpoints import UNSTATED
from fflib.runs.run import MODEL
from fflib.runs.workers import Job, show_progress


def current_record(recipe: Recipe, out: Path) -> dict[str, Any]:
    """The stored record if it still stands for the recipe, or else one with no seeds."""
    if (out / f"{recipe.name}.json").exists():
        stored = records.record(recipe.name, out)
        if not records.staleness(stored, recipe):
            return records.upgraded(stored, recipe)
    return records.new_record(recipe)


def tag(settings: dict[str, Any], numbers: list[float]) -> str:
    identity = json.dumps([settings, [f"{x:.6g}" for x in numbers]])
    return hashlib.sha256(identity.encode()).hexdigest()[:8]


def job_folder(recipe: Recipe, seed: int, content: dict[str, Any], out: Path) -> Path:
    """Its name changes with the recipe's behaviour, so no stale checkpoint is resumed."""
    runs, settings = out / ".runs", content["settings"]
    if any(runs.glob(f"{glob.escape(recipe.name)}-{seed}-*")):  # Format 1 may have begun this seed.
        method = {k: v for k, v in settings["method"].items() if (k, v) not in UNSTATED.items()}
        old = tag(settings | {"method": method}, fingerprint(recipe, version=1))
        if (folder := runs / f"{recipe.name}-{seed}-{old}").exists():
            return folder
    return runs / f"{recipe.name}-{seed}-{tag(settings, content['fingerprint'])}"


def missing_jobs(recipe: Recipe, content: dict[str, Any], out: Path) -> list[Job]:
    done = {entry["seed"] for entry in content["seeds"]}
    seeds = [seed for seed in range(recipe.seeds) if seed not in done]
    return [Job(recipe, seed, job_folder(recipe, seed, content, out)) for seed in seeds]


def reproduce(
    recipes: Sequence[Recipe],
    jobs: int = 1,
    out: Path = records.RECORDS,
    device: str = "auto",
    scheduler: str | None = None,
) -> list[dict[str, Any]]:
    """Train the seeds that the records in `out` lack, and return the records.

    Each seed joins its record as it finishes, and leaves its model in `out/.runs`. If some fail,
    the others go on, and the failures are reported at the end.
    """
    require_count("jobs", jobs)
    if not scheduler:
        choose_device(device)
    out = out.expanduser()
    named = {recipe.name: recipe for recipe in recipes}
    contents = {name: current_record(recipe, out) for name, recipe in named.items()}
    todo = [job for name in named for job in missing_jobs(named[name], contents[name], out)]
    threads, lock = max(1, torch.get_num_threads() // min(jobs, len(todo) or 1)), threading.Lock()

    def carry_out(job: Job) -> None:
        entry = run(job)
        with lock:
            content = contents[job.recipe.name]
            content["seeds"] = sorted([*content["seeds"], entry], key=lambda each: each["seed"])
            records.write_record(out, content)
        (job.folder / MODEL).replace(
            job.folder.parent / f"{job.recipe.name}-{job.seed}.safetensors"
        )
        shutil.rmtree(job.folder)

    pool = ThreadPoolExecutor(len(todo) + 1 if scheduler else jobs)  # A cluster has its own queue.
    here = nullcontext(partial(run_here, device=device, threads=threads))
    with cluster(scheduler, device) if scheduler else here as run:
        futures = {pool.submit(carry_out, job): job for job in todo}
        try:
            show_progress(futures)
        finally:
            pool.shutdown(wait=not scheduler, cancel_futures=True)  # After Ctrl-C, start no more.
    failures = [
        f"{job.recipe.name} seed {job.seed}: {error}"
        for future, job in futures.items()
        if (error := future.exception())
    ]
    if failures:
        raise InputError("the other seeds are recorded, but these failed: " + "; ".join(failures))
    return list(contents.values())
