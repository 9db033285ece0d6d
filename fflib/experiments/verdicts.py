"""The rules that turn records into verdicts."""

import math
from collections.abc import Sequence
from statistics import mean, stdev
from typing import Any, NamedTuple

import numpy as np

from fflib.experiments.records import record
from fflib.runs.intervals import Interval, gap_interval, interval
from fflib.runs.pairing import compare, mistakes_table

TEST_IMAGES = 10_000
Arm = str | tuple[str, str | None]  # a recipe, and perhaps a way to classify other than its own


class Finding(NamedTuple):
    """What was measured for one claim. `measured`, `spread` and `interval` share a unit."""

    verdict: str
    finding: str
    measured: float | None = None
    spread: float | None = None
    seeds: int = 0
    interval: Interval | None = None  # 95%
    quantity: str = "the mean"  # what was measured


def tolerance(error: float) -> float:
    """Two standard errors of an error rate on the test set, both in percent."""
    return 2 * math.sqrt(error * (100 - error) / TEST_IMAGES)


def spread(values: Sequence[float]) -> float:
    """The sample standard deviation. One seed has none to show."""
    return stdev(values) if len(values) > 1 else 0.0


def summary(errors: Sequence[float]) -> str:
    return f"{mean(errors):.2f}%" + (f" ± {spread(errors):.2f}" if len(errors) > 1 else "")


def recorded_errors(recipe: str, method: str | None = None) -> list[float]:
    """Each recorded seed's test error, by the recipe's own method unless another is named."""
    seeds = record(recipe)["seeds"]
    return [seed["errors"][method]["test"] if method else seed["test_error"] for seed in seeds]


def mean_error(recipe: str) -> float:
    """On the validation set, by the recipe's own method. An arm is chosen by this alone."""
    content = record(recipe)
    method = content["settings"]["method"]["classify"]
    return mean(seed["errors"][method]["validation"] for seed in content["seeds"])


def mean_curve(recipe: str) -> list[float]:
    """The validation error after each epoch, averaged over the recorded seeds."""
    curves = [seed["curve"]["validation_error"] for seed in record(recipe)["seeds"]]
    return [mean(errors) for errors in zip(*curves)]


def against_claim(errors: Sequence[float], claimed: float) -> Finding:
    """An error rate is reproduced if the seeds' mean lies within the tolerance of it."""
    excess = mean(errors) - claimed
    verdict = "not reproduced" if excess > 0 else "better"
    verdict = "reproduced" if abs(excess) <= tolerance(claimed) else verdict
    measures = mean(errors), spread(errors), len(errors), interval(errors)
    return Finding(verdict, summary(errors), *measures)


def beyond(ends: Interval | None, mark: float = 0.0) -> str:
    """The verdict on a claim that something lies above a mark. The whole interval must agree."""
    if ends is None or ends[0] <= mark <= ends[1]:
        return "inconclusive"
    return "reproduced" if ends[0] > mark else "not reproduced"


def comparison(lower: Sequence[float], higher: Sequence[float]) -> Finding:
    """The claim that the first arm has the lower mean, judged by Welch's interval for the gap."""
    gap, noise = mean(higher) - mean(lower), max(spread(lower), spread(higher))
    ends, seeds = gap_interval(lower, higher), min(len(lower), len(higher))
    finding = f"{summary(lower)} against {summary(higher)}"
    return Finding(beyond(ends), finding, gap, noise, seeds, ends, "the gap in the claim's favour")


def mistakes(recipe: str, method: str | None = None) -> tuple[np.ndarray, bool]:
    """A table of the test images that each seed got wrong, and whether it knows which they were."""
    content = record(recipe)
    own = method in (None, content["settings"]["method"].get("classify"))
    lists = [
        seed["misclassified"] if own else seed.get("misclassified_by", {}).get(method)
        for seed in content["seeds"]
    ]
    if not (known := None not in lists):  # Only their number is known.
        lists = [
            range(round(error * TEST_IMAGES / 100)) for error in recorded_errors(recipe, method)
        ]
    return mistakes_table(lists, TEST_IMAGES), known


def error_ratio(lower: Arm, higher: Arm) -> Finding:
    """The claim that the first arm errs less, judged over the seeds and the test images."""
    arms = [(arm, None) if isinstance(arm, str) else arm for arm in (lower, higher)]
    (one, other), known = zip(*(mistakes(*arm) for arm in arms))
    ratio, ends, verdict = compare(one, other, all(known))
    finding = " against ".join(summary(recorded_errors(*arm)) for arm in arms)
    quantity = "the ratio of the errors" + " (unpaired)" * (not all(known))
    return Finding(verdict, finding, ratio, None, min(len(one), len(other)), ends, quantity)


def sooner(quick: str, slow: str, target: float, ratio: float) -> Finding:
    """The claim that one recipe reaches a validation error in under `ratio` of another's epochs."""

    def log_epochs(seed: dict[str, Any]) -> float:
        curve = seed["curve"]["validation_error"]  # A seed that never gets there counts in full.
        return math.log(next((i + 1 for i, e in enumerate(curve) if e <= target), len(curve)))

    one, other = (list(map(log_epochs, record(name)["seeds"])) for name in (quick, slow))
    gap = comparison(one, other)  # A gap in the logarithms is a ratio.
    ends = gap.interval and (math.exp(-gap.interval[1]), math.exp(-gap.interval[0]))
    epochs = math.exp(mean(one)), math.exp(mean(other))
    finding = "{:.1f} epochs against {:.1f}, to {:.2f}% on validation".format(*epochs, target)
    verdict = beyond(gap.interval, -math.log(ratio))
    return Finding(verdict, finding, epochs[0] / epochs[1], None, gap.seeds, ends, "the ratio")
