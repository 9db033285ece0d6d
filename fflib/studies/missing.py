"""The runs that the book's searches and records still lack."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from fflib.experiments import records, searches
from fflib.experiments.flops import megaflops
from fflib.experiments.jobs import Entry
from fflib.experiments.reproduce import Task, add_seed, current_record, job_for, seed_tasks
from fflib.runs.catalogue import RECIPES
from fflib.runs.workers import Job
from fflib.studies import STUDIES
from fflib.studies.parts import untuned

IMAGES, MEGAFLOPS_A_MINUTE = 50_000, 6e6  # One core gets through about so much of the plain count.
IN_FLOAT32 = ("thesis", "thesis-backprop")  # The thesis' own experiment takes no shortcut in bits.


def with_minutes(tasks: list[Task]) -> Iterator[tuple[Task, float]]:
    """About how long the rest of each task takes on one core."""
    counts: dict[str, float] = {}
    for task in tasks:
        recipe = task.job.recipe
        if (size := f"{recipe.name} {recipe.settings['method']['widths']}") not in counts:
            counts[size] = megaflops(recipe).train
        images = IMAGES * (recipe.epochs - task.job.epochs_done)
        yield task, images * counts[size] / MEGAFLOPS_A_MINUTE


def fill_row(job: Job, place: int, entry: Entry | None = None) -> None:
    """Enter a run in its search. One that diverged has no entry."""
    name = job.recipe.name
    rows = searches.search(name)
    rows[place]["seed"] = job.seed
    if entry:
        error = entry["errors"][entry["classify"]]["validation"]
        rows[place] |= {"validation_error": error, "train_seconds": entry["train_seconds"]}
        if job.recipe.settings == RECIPES[name].settings:  # It is the record's first seed too.
            add_seed(job, records.RECORDS, entry)
    searches.write_search(name, rows)


def planned_rows(name: str, content: dict[str, Any]) -> Iterator[Task]:
    rows = searches.search(name)
    for place, row in enumerate(rows):
        if row["seed"] is None:
            recipe = RECIPES[name].but(**{setting: row[setting] for setting in rows.varied})
            job = job_for(recipe, 0, content, records.RECORDS)
            fill = partial(fill_row, job, place)
            yield Task(f"{name} with {rows.label(row)}", job, fill, diverged=fill)


def missing() -> list[tuple[Task, float]]:
    """Each task with its minutes, shortest first. A claim's seeds wait for their search."""
    arms = {name for study in STUDIES for claim in study.CLAIMS for name in claim.arms}
    tasks: list[Task] = []
    for name, recipe in RECIPES.items():
        content, engine = current_record(recipe, records.RECORDS), None
        if name in IN_FLOAT32:
            content["seeds"] = [each for each in content["seeds"] if each["precision"] == "float32"]
            engine = "fast-float32"
        rows = list(planned_rows(name, content)) if name in searches.names() else []
        waits_for = untuned(name) if rows or name in arms else ""
        tasks += rows
        for task in seed_tasks(recipe, content, records.RECORDS):
            if task.job.folder not in [row.job.folder for row in rows]:
                tasks.append(task._replace(engine=engine, waits_for=waits_for))
    return sorted(with_minutes(tasks), key=lambda pair: pair[1])
