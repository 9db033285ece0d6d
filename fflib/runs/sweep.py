"""A sweep: one recipe under each combination of some settings, over several seeds."""

import math
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import fields, is_dataclass
from itertools import product
from pathlib import Path
from typing import Any

import torch

from fflib.core.recipe import Recipe, describe
from fflib.data.arrays import Dataset
from fflib.data.sources import dataset
from fflib.engine import choose_device
from fflib.errors import InputError, as_path, require_count
from fflib.runs import catalogue, health, trials
from fflib.runs.rows import MEASURES, Sweep
from fflib.runs.workers import Job, dask_client, progress_bar, show_progress

MAX_RUNS = 10_000
Work = list[tuple[Job, Dataset]]


def sweep(
    recipe: str | Recipe,
    grid: Mapping[str, Iterable[Any]],
    *,
    seeds: int | Iterable[int] = 3,
    data: Any = None,
    out: str | Path | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    device: str = "auto",
    **changes: Any,
) -> Sweep:
    """Train each combination of some settings, and return a row for each run.

    Args:
        recipe: A recipe or its name.
        grid: The values to try for each setting, as in `{"rate": [0.01, 0.03], "peer": [0, 0.03]}`.
        seeds: How many, counting from 0; or a list of them.
        data: Anything that `fflib.dataset` takes or returns. It must have a validation split.
        out: A folder for the results, and for `sweep.csv`. Given it again, a sweep skips the runs
            that are finished, and resumes the others.
        jobs: How many runs at once. They share out the threads.
        scheduler: The address of a Dask scheduler, to train there.
        device: As for `fflib.Run`.
        changes: Settings to change in every run, such as `epochs=3`.
    """
    require_count("jobs", jobs)
    if not scheduler:
        choose_device(str(device))
    chosen, combinations = as_seeds(seeds), combine(grid, changes)
    if len(chosen) * len(combinations) > MAX_RUNS:
        raise InputError(f"a sweep may have at most {MAX_RUNS:,} runs")
    recipes = [catalogue.recipe(recipe, **changes | values) for _, values in combinations]
    with tempfile.TemporaryDirectory() as spare:
        folder = Path(spare) if out is None else as_path("out", out)
        planned = plan(recipes, chosen, data, folder)
        todo = [each for each in planned if not trials.result_file(each[0]).exists()]
        if scheduler:
            on_cluster(todo, str(device), scheduler)
        elif min(jobs, len(todo)) > 1:
            side_by_side(todo, str(device), min(jobs, len(todo)))
        else:
            in_turn(todo, str(device))
        rows = Sweep()
        for (labels, _), (job, _) in zip((c for c in combinations for _ in chosen), planned):
            result = trials.read_json(trials.result_file(job), MEASURES)
            rows.append(labels | {"seed": job.seed} | {name: result[name] for name in MEASURES})
        rows.to_csv(folder / "sweep.csv")
    errors = [row["validation_error"] for row in rows]
    health.warn(health.after_sweep(errors, recipes, planned[-1][1]))
    return rows


def as_seeds(seeds: Any) -> list[int]:
    if not isinstance(seeds, Iterable):
        require_count("seeds", seeds)
        return list(range(min(seeds, MAX_RUNS + 1)))
    for seed in (seeds := list(seeds)):
        require_count("each seed", seed, least=0)
    if not seeds or len(set(seeds)) < len(seeds):
        raise InputError(f"seeds must list one or more different seeds, not {seeds}")
    return list(map(int, seeds))


def combine(grid: Any, changes: dict[str, Any]) -> list[tuple[dict[str, Any], dict[str, Any]]]:
    """Each combination, as it is shown in a row and as it is given to the recipe."""
    if not isinstance(grid, Mapping):
        raise InputError('the grid must give a list for each setting, as in {"rate": [0.01, 0.03]}')
    axes = []
    for name, given in grid.items():
        values = [] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
        if not values:
            raise InputError(f"the grid must list one or more values for {name}, not {given!r}")
        if name in changes:
            raise InputError(f"{name} is both varied and fixed")
        axes.append(list(zip(distinct(list(map(label, values))), values)))
    if math.prod(map(len, axes)) > MAX_RUNS:
        raise InputError(f"a sweep may have at most {MAX_RUNS:,} runs")
    return [
        ({k: shown for k, (shown, _) in zip(grid, each)}, {k: v for k, (_, v) in zip(grid, each)})
        for each in product(*axes)
    ]


def label(value: Any) -> Any:
    """A value as one cell of a table, by which a data frame can group."""
    if is_dataclass(value) and not isinstance(value, type):
        parts = (f"{each.name}={label(getattr(value, each.name))}" for each in fields(value))
        return f"{type(value).__name__}({', '.join(parts)})"
    shown = describe(value)
    return shown if isinstance(shown, str | int | float | None) else str(shown)


def distinct(labels: list[Any]) -> list[Any]:
    """Two functions may have one name, as all lambdas do."""
    repeats = [labels[:i].count(each) for i, each in enumerate(labels)]
    return [f"{each} #{n + 1}" if n else each for each, n in zip(labels, repeats)]


def plan(recipes: Sequence[Recipe], seeds: Sequence[int], data: Any, out: Path) -> Work:
    """Every job. Each recipe makes two steps now, so that a mistake shows before the long wait."""
    loaded: dict[str | None, tuple[Dataset, str]] = {}
    work, folders = [], set[Path]()
    for recipe in recipes:
        if (name := recipe.data if data is None else None) not in loaded:
            examples = dataset(name or data)
            if examples.validation is None:
                raise InputError("a sweep needs a validation split: fflib.dataset(validation=...)")
            loaded[name] = examples, trials.data_identity(examples)
        examples, identity = loaded[name]
        trial = trials.trial_of(recipe, examples, identity)
        folders.add(folder := trials.trial_folder(out, trial, folders))
        work += [(Job(recipe, seed, folder / f"seed-{seed}"), examples) for seed in seeds]
    return work


def in_turn(work: Work, device: str) -> None:
    with progress_bar([job for job, _ in work]) as bar:
        for job, data in work:
            end = bar.n + job.recipe.epochs - job.epochs_done
            trials.keep(job, trials.train(job, data, device, bar.update))
            bar.update(end - bar.n)


def side_by_side(work: Work, device: str, jobs: int) -> None:
    # Unlike Python's own pool, loky's can send a class that was defined in a notebook.
    from loky import ProcessPoolExecutor

    pool, threads = ProcessPoolExecutor(jobs), max(1, torch.get_num_threads() // jobs)
    try:
        finish({pool.submit(trials.train_apart, *each, device, threads): each[0] for each in work})
    finally:
        pool.shutdown(kill_workers=True)  # After Ctrl-C, none may go on.


def on_cluster(work: Work, device: str, address: str) -> None:
    with dask_client(address) as client, ThreadPoolExecutor(64) as pool:
        # As a task, a data set is sent once, and is sent again if its worker dies.
        distinct_data = {id(data): data for _, data in work}
        sent = {
            key: client.submit(lambda d=data: d, pure=False) for key, data in distinct_data.items()
        }

        def carry_out(job: Job, data: Dataset) -> None:
            expected = trials.read_json(job.folder.parent / "trial.json")["behaviour"]
            task = job.recipe, job.seed, sent[id(data)], device, expected
            trials.keep(job, client.submit(trials.train_afar, *task, pure=False).result())

        try:
            finish({pool.submit(carry_out, *each): each[0] for each in work})
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            client.close()


def finish(futures: dict[Future[Any], Job]) -> None:
    """Wait for every job, so that one failure loses no other's result."""
    show_progress(futures)
    for future in futures:
        future.result()
