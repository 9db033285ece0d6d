"""One seed of a record, and the two places where it can be trained: here, or on a cluster."""

import json
import multiprocessing
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from fflib.core.recipe import Recipe
from fflib.disk import write_atomically
from fflib.errors import InputError
from fflib.experiments import records
from fflib.experiments.provenance import provenance
from fflib.runs.evaluation import evaluate
from fflib.runs.run import MODEL, Run
from fflib.runs.workers import Job, dask_client


def run_seed(job: Job, device: str, threads: int) -> dict[str, Any]:
    """Train or resume one seed, and return its entry in the record."""
    torch.set_num_threads(threads)
    run = Run(job.recipe, seed=job.seed, device=device, out=job.folder, resume=True)
    origin = provenance(run.device)
    if run.history:  # Those epochs may come from another machine or commit.
        origin["resumed_after"] = len(run.history)
    for entry in run:
        job.report(entry["epoch"])
    costs = {name: [e["costs"][name] for e in run.history] for name in run.history[0]["costs"]}
    curve = {"validation_error": [e["validation_error"] for e in run.history], "costs": costs}
    assert run.data.test is not None
    return {
        "seed": job.seed,
        **evaluate(run.model, run.data),
        "train_seconds": round(run.train_seconds, 1),
        "curve": json.loads(json.dumps(curve), parse_float=lambda x: float(f"{float(x):.4g}")),
        "misclassified": run.model.mistakes(run.data.test).tolist(),
        **origin,
    }


def run_here(job: Job, device: str, threads: int) -> dict[str, Any]:
    # A process for each seed, so that one that is killed takes no other with it.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(run_seed, job, device, threads).result()


def run_on_worker(
    recipe: Recipe, seed: int, device: str, expected: dict[str, Any]
) -> tuple[dict[str, Any], bytes]:
    """A worker shares no folder with the client, so it sends the model back with the entry."""
    if records.staleness(expected, recipe):
        raise InputError("a worker's fflib behaves differently; install the same release on all")
    with tempfile.TemporaryDirectory() as folder:
        entry = run_seed(Job(recipe, seed, Path(folder)), device, threads=1)
        return entry, Path(folder, MODEL).read_bytes()


@contextmanager
def cluster(address: str, device: str) -> Iterator[Callable[[Job], dict[str, Any]]]:
    """A function that runs a job on a Dask cluster."""
    client = dask_client(address)

    def run_there(job: Job) -> dict[str, Any]:
        task = job.recipe, job.seed, device, records.new_record(job.recipe)
        entry, model = client.submit(run_on_worker, *task, pure=False).result()
        write_atomically(job.folder / MODEL, model)
        return entry

    with client:
        yield run_there
