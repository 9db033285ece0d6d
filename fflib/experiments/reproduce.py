"""Run recipes at full size over their seeds, and keep the records up to date."""

import hashlib
import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from fflib.core.recipe import Recipe
from fflib.engine import choose_device, choose_engine
from fflib.errors import Diverged
from fflib.experiments import records
from fflib.runs.jobs import Entry, Job, Task, run_all
from fflib.runs.run import MODEL


def current_record(recipe: Recipe, out: Path) -> dict[str, Any]:
    """The stored record if it still stands for the recipe, or else one with no seeds."""
    if (out / f"{recipe.name}.json").exists():
        stored = records.record(recipe.name, out)
        if not records.staleness(stored, recipe):
            return records.upgraded(stored, recipe)
    return records.new_record(recipe)


def job_for(recipe: Recipe, seed: int, content: dict[str, Any], out: Path, engine: str) -> Job:
    """Its folder's name changes with the recipe's behaviour, so no stale checkpoint is resumed."""
    identity = json.dumps([recipe.settings, engine, [f"{x:.6g}" for x in content["fingerprint"]]])
    folder = f"{recipe.name}-{seed}-{hashlib.sha256(identity.encode()).hexdigest()[:8]}"
    return Job(
        f"{recipe.name} seed {seed}", recipe, seed, out / ".runs" / folder, None, engine, True
    )


def with_curve(entry: Entry) -> Entry:
    """The history as a record keeps it: a list for each measure, to four figures."""
    history, rest = entry["history"], {k: v for k, v in entry.items() if k != "history"}
    costs = {name: [each["costs"][name] for each in history] for name in history[0]["costs"]}
    curve = {"validation_error": [each["validation_error"] for each in history], "costs": costs}
    return rest | {
        "curve": json.loads(json.dumps(curve), parse_float=lambda x: float(f"{float(x):.4g}"))
    }


def add_seed(job: Job, out: Path, entry: Entry) -> None:
    """Enter a finished seed in its record, and keep its model."""
    if not entry:
        raise Diverged("training diverged; lower the learning rate")
    content = current_record(job.recipe, out)
    seeds = {each["seed"]: each for each in [*content["seeds"], with_curve(entry)]}
    records.write_record(out, content | {"seeds": [seeds[seed] for seed in sorted(seeds)]})
    (job.folder / MODEL).replace(job.folder.parent / f"{job.recipe.name}-{job.seed}.safetensors")


def seed_tasks(recipe: Recipe, content: dict[str, Any], out: Path, engine: str) -> list[Task]:
    seeds = sorted(set(range(recipe.seeds)) - {entry["seed"] for entry in content["seeds"]})
    jobs = [job_for(recipe, seed, content, out, engine) for seed in seeds]
    return [(job, partial(add_seed, job, out)) for job in jobs]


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
    if not scheduler:
        choose_engine(engine, choose_device(device))
    out, named = out.expanduser(), {recipe.name: recipe for recipe in recipes}.values()
    tasks = [t for each in named for t in seed_tasks(each, current_record(each, out), out, engine)]
    run_all(tasks, jobs, device, scheduler)
    return [current_record(recipe, out) for recipe in named]
