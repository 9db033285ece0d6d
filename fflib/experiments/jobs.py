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
from fflib.runs.run import MODEL, Run
from fflib.runs.workers import Job, dask_client

Entry = dict[str, Any]  # what a record keeps of one seed
CHECKPOINT_SECONDS = 30  # On a GPU, writing one after every epoch would take longer than the epoch.


def tested(model: Any, data: Any) -> Entry:
    """Each method's errors, and the test images that it gets wrong, by which arms are paired."""
    own, mistakes = (
        model.classify,
        {m: model.mistakes(data.test, m).tolist() for m in model.methods},
    )
    errors = {
        method: ({"validation": model.error(data.validation, method)} if data.validation else {})
        | {"test": 100 * len(wrong) / len(data.test.labels)}
        for method, wrong in mistakes.items()
    }
    # A poor method's list would be long, and no comparison with it is close.
    others = {m: wrong for m, wrong in mistakes.items() if m != own and errors[m]["test"] < 10}
    return {
        "classify": own,
        "test_error": errors[own]["test"],
        "errors": errors,
        "misclassified": mistakes[own],
        "misclassified_by": others,
    }


def run_seed(job: Job, engine: str, device: str, threads: int) -> Entry:
    """Train or resume one seed, and return its entry in the record."""
    torch.set_num_threads(threads)
    run = Run(job.recipe, seed=job.seed, device=device, engine=engine, out=job.folder, resume=True)
    run.checkpoint_seconds, origin = CHECKPOINT_SECONDS, provenance(run.device, engine)
    if run.history:  # Those epochs may come from another machine or commit.
        origin["resumed_after"] = len(run.history)
    for entry in run:
        job.report(entry["epoch"])
    costs = {name: [e["costs"][name] for e in run.history] for name in run.history[0]["costs"]}
    curve = {"validation_error": [e["validation_error"] for e in run.history], "costs": costs}
    return {
        "seed": job.seed,
        **tested(run.model, run.data),
        "train_seconds": round(run.train_seconds, 1),
        "curve": json.loads(json.dumps(curve), parse_float=lambda x: float(f"{float(x):.4g}")),
        **origin,
    }


def run_here(job: Job, engine: str, device: str, threads: int) -> Entry:
    # A process for each seed, so that one that is killed takes no other with it.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(run_seed, job, engine, device, threads).result()


def run_on_worker(
    recipe: Recipe, seed: int, engine: str, device: str, expected: dict[str, Any]
) -> tuple[Entry, bytes]:
    """A worker shares no folder with the client, so it sends the model back with the entry."""
    if records.staleness(expected, recipe):
        raise InputError("a worker's fflib behaves differently; install the same release on all")
    with tempfile.TemporaryDirectory() as folder:
        entry = run_seed(Job(recipe, seed, Path(folder)), engine, device, threads=1)
        return entry, Path(folder, MODEL).read_bytes()


@contextmanager
def cluster(address: str, device: str) -> Iterator[Callable[[Job, str], Entry]]:
    """A function that runs a job on a Dask cluster."""
    client = dask_client(address)

    def run_there(job: Job, engine: str) -> Entry:
        task = job.recipe, job.seed, engine, device, records.new_record(job.recipe)
        entry, model = client.submit(run_on_worker, *task, pure=False).result()
        write_atomically(job.folder / MODEL, model)
        return entry

    with client:
        yield run_there
