"""A sweep: some recipes under each combination of some settings, over several seeds."""

import math
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from fflib.core.examples import Dataset
from fflib.core.recipe import Recipe, describe
from fflib.data.sources import dataset
from fflib.errors import InputError, as_path, require_count
from fflib.runs import catalogue, health, trials
from fflib.runs.jobs import Job, run_all
from fflib.runs.rows import Row, Sweep
from fflib.runs.run import Run

MAX_RUNS = 10_000


def sweep(
    recipe: str | Recipe | Sequence[str | Recipe],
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
        recipe: A recipe or its name; or a list of them, to compare side by side.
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
    given = recipe if isinstance(recipe, list | tuple) else [recipe]
    chosen, combinations = as_seeds(seeds), combine(grid, changes)
    if not 0 < len(given) * len(chosen) * len(combinations) <= MAX_RUNS:
        raise InputError(f"a sweep must have a recipe, and at most {MAX_RUNS:,} runs")
    arms = list(arms_of(given, combinations, changes))
    with tempfile.TemporaryDirectory() as spare:
        folder = Path(spare) if out is None else as_path("out", out)
        planned = list(plan(arms, chosen, data, folder))
        todo = [job for _, job in planned if not trials.result_file(job).exists()]
        run_all([(job, partial(trials.keep, job)) for job in todo], jobs, str(device), scheduler)
        rows = Sweep(labels | {"seed": job.seed} | trials.result(job) for labels, job in planned)
        rows.to_csv(folder / "sweep.csv")
    errors, recipes = [row["validation_error"] for row in rows], [recipe for _, recipe in arms]
    health.warn(health.after_sweep(errors, recipes, planned[-1][1].data))
    return rows


def arms_of(given: Any, combinations: Any, changes: dict[str, Any]) -> Iterator[tuple[Row, Recipe]]:
    """Each recipe under each combination, with the labels of its rows."""
    bases = [catalogue.recipe(each) for each in given]
    for name, base in zip(distinct([base.name for base in bases]), bases):
        for labels, values in combinations:
            recipe = catalogue.recipe(base, **changes | values)
            if "method" in labels:  # Say what runs, after the other changes.
                twin = labels["method"].rpartition(")")[2]  # its number, if it has one
                labels = labels | {"method": label(recipe.method) + twin}
            yield {"recipe": name} | labels, recipe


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


def plan(arms: Any, seeds: Sequence[int], data: Any, out: Path) -> Iterator[tuple[Row, Job]]:
    """Every job. Each recipe makes two steps now, so that a mistake shows before the long wait."""
    loaded: dict[str | None, tuple[Dataset, str]] = {}
    folders = set[Path]()
    for labels, recipe in arms:
        if (name := recipe.data if data is None else None) not in loaded:
            examples = dataset(name or data)
            if examples.validation is None:
                raise InputError("a sweep needs a validation split: fflib.dataset(validation=...)")
            loaded[name] = examples, trials.data_identity(examples)
        examples, identity = loaded[name]
        behaviour = Run(recipe, examples, device="cpu").fingerprint()
        trial = {"settings": recipe.settings, "data": identity, "behaviour": behaviour}
        folders.add(folder := trials.trial_folder(out, trial, folders))
        for seed in seeds:
            title = ", ".join(
                f"{name}={value}" for name, value in (labels | {"seed": seed}).items()
            )
            yield labels, Job(title, recipe, seed, folder / f"seed-{seed}", examples)
