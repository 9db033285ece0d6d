"""What the five projects share: tune every arm alike, repeat it over seeds, and compare."""

import argparse
import csv
import math
import re
import time
from collections.abc import Callable
from pathlib import Path
from statistics import fmean, stdev
from typing import NamedTuple

from scipy.stats import ttest_ind

import fflib

TUNING_SEED = 100  # Not one of the final seeds, so that its luck is left out of the result.
RATES = {"rate": [0.003, 0.01, 0.03]}
BASELINE_RATES = {"rate": [0.03, 0.1, 0.3]}
READOUT_RATES = {"readout_optimiser.rate": [0.03, 0.1, 0.3]}


class Size(NamedTuple):
    images: int
    width: int
    epochs: int
    seeds: int
    split: str  # Only the full run reports on the test set.


SIZES = {
    "tiny": Size(images=200, width=16, epochs=1, seeds=2, split="validation"),
    "pilot": Size(images=5_000, width=100, epochs=2, seeds=3, split="validation"),
    "full": Size(images=50_000, width=500, epochs=10, seeds=5, split="test"),
}


class Arm(NamedTuple):
    """One side of a comparison, and the settings to try for it."""

    recipe: fflib.Recipe
    data: fflib.Dataset
    grid: dict[str, list[float]]


Results = dict[str, list[float]]  # for each name, a number from each seed
Measure = Callable[[str, Arm, Size, Path], Results]


def first(data: fflib.Dataset, images: int, held_out: int) -> fflib.Dataset:
    """The first so many training examples, and the first so many of each other split."""
    held = {name: (x[:held_out], y[:held_out]) for name, (x, y) in data.held_out.items()}
    return fflib.dataset((data.train.images[:images], data.train.labels[:images]), **held)


def sized(name: str, size: Size) -> fflib.Recipe:
    """One of the book's recipes, with two hidden layers of this size."""
    return fflib.recipe(name).but(widths=[size.width] * 2, epochs=size.epochs, shuffle=True)


def tune(name: str, arm: Arm, folder: Path) -> Arm:
    """The arm with the settings that give it the lowest validation error."""
    rows = fflib.sweep(arm.recipe, arm.grid, seeds=[TUNING_SEED], data=arm.data, out=folder)
    finished = [row for row in rows if row["validation_error"] is not None]
    if not finished:
        raise fflib.InputError(f"{name} diverged under every setting; try lower rates")
    best = min(finished, key=lambda row: row["validation_error"])
    print(f"\n{name}\n{rows}")
    for setting, values in arm.grid.items():
        if best[setting] in (min(values), max(values)):
            print(f"  The best {setting} is at the edge of its grid, so try going further.")
    return arm._replace(recipe=arm.recipe.but(**{setting: best[setting] for setting in arm.grid}))


def errors(name: str, arm: Arm, size: Size, folder: Path) -> Results:
    """Each seed's error in percent. A seed that diverges is kept, as not a number."""
    rows = fflib.sweep(arm.recipe, {}, seeds=size.seeds, data=arm.data, out=folder)
    found = [row[f"{size.split}_error"] for row in rows]
    return {name: [math.nan if error is None else error for error in found]}


def report(results: Results, comparisons: list[tuple[str, str]]) -> None:
    for name, values in results.items():
        diverged = any(map(math.isnan, values))
        summary = "a seed diverged" if diverged else f"{fmean(values):.2f} ± {stdev(values):.2f}"
        print(f"  {name}: {summary}")
    print("\nThe first minus the second, with Welch's 95% interval")
    for one, other in comparisons:
        gap = fmean(results[one]) - fmean(results[other])
        low, high = ttest_ind(results[one], results[other], equal_var=False).confidence_interval()
        print(f"  {one} | {other}: {gap:.2f} ({low:.2f} to {high:.2f})")


def estimate(arms: dict[str, Arm], size: Size, clock: Callable[[], float] = time.time) -> None:
    """Time an epoch of each arm on part of its data, and scale that up to all its runs."""
    runs, seconds = 0, 0.0
    for arm in arms.values():
        share = min(1, 2_500 / len(arm.data.train.labels))
        part = first(arm.data, 2_500, round(share * len(arm.data.validation.labels)))
        epochs = iter(fflib.Run(arm.recipe, part, epochs=2))
        next(epochs)  # The first may include compiling.
        start = clock()
        next(epochs)
        repeats = math.prod(map(len, arm.grid.values())) + size.seeds
        seconds += (clock() - start) / share * arm.recipe.epochs * repeats
        runs += repeats
    print(f"{runs} runs should take about {seconds / 60:.0f} minutes on this machine.")


def main(
    project: str,
    make_arms: Callable[[fflib.Dataset, Size], dict[str, Arm]],
    comparisons: list[tuple[str, str]],
    measure: Measure = errors,
) -> None:
    parser = argparse.ArgumentParser(description="The project briefs explain these stages.")
    parser.add_argument("stage", choices=["tiny", "pilot", "time", "tune", "full"])
    stage = parser.parse_args().stage
    scale = stage if stage in SIZES else "full"
    size, folder = SIZES[scale], Path("results", project, scale)
    arms = make_arms(first(fflib.dataset("mnist"), size.images, size.images), size)
    if stage == "time":
        return estimate(arms, size)

    places = {name: folder / re.sub(r"\W+", "-", name) for name in arms}
    tuned = {name: tune(name, arm, places[name] / "tuning") for name, arm in arms.items()}
    if stage == "tune":  # The grids can be extended before any test error has been seen.
        return None

    results: Results = {}
    for name, arm in tuned.items():
        results |= measure(name, arm, size, places[name] / "final")
    with (folder / "results.csv").open("w", newline="", encoding="utf-8") as file:
        rows = [(name, *each) for name in results for each in enumerate(results[name])]
        csv.writer(file).writerows([("arm", "seed", "percent"), *rows])
    print(f"\nOn the {size.split} set, in percent: the mean ± the standard deviation over seeds")
    report(results, comparisons)
    print(f"\nEvery seed's result is in {folder / 'results.csv'}")
