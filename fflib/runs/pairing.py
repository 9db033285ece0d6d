"""Comparing two arms that were tested on the same images, over the seeds and over the images.

Most images are easy for both arms, or hard for both. Those say nothing about which is the better,
so a paired comparison is far sharper than one of two separate error rates.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fflib.errors import InputError
from fflib.runs.intervals import Interval, around


class Comparison(NamedTuple):
    """The claim that one arm errs less than another, and how it fared."""

    ratio: float  # of their errors, as geometric means over the seeds
    interval: Interval | None  # 95%
    verdict: str


def mistakes_table(mistakes: Sequence[Sequence[int]], examples: int) -> np.ndarray:
    """From the indices that each seed got wrong: seed × image, with 1 for a mistake."""
    table = np.zeros((len(mistakes), examples))
    for row, wrong in zip(table, mistakes):
        row[list(wrong)] = 1
    return table


def compare(one: np.ndarray, other: np.ndarray, paired: bool = True) -> Comparison:
    """One seed, or one with no mistake at all, gives no interval."""
    if one.shape[1] != other.shape[1]:
        raise InputError("the two arms were tested on different examples")
    errors = [arm.mean(axis=1) for arm in (one, other)]
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = float(np.exp(np.log(errors[0]).mean() - np.log(errors[1]).mean()))
    if not all(len(each) > 1 and each.all() for each in errors):
        return Comparison(ratio, None, "inconclusive")
    low, high = ratio_interval(one, other, paired)
    verdict = "reproduced" if high < 1 else "not reproduced" if low > 1 else "inconclusive"
    return Comparison(ratio, (low, high), verdict)


def seed_variance(relative: np.ndarray, errors: np.ndarray) -> float:
    """How much the seeds' mean log error varies, beyond what chance among the images explains."""
    seeds, images = relative.shape
    chance = relative.var(axis=0, ddof=1).mean() / images
    return max(0.0, np.log(errors).var(ddof=1) - chance) / seeds


def ratio_interval(one: np.ndarray, other: np.ndarray, paired: bool = True) -> Interval:
    """The 95% interval for the first arm's error divided by the second's.

    Each arm is a table of its mistakes, seed × image. The interval is found in logarithms, where
    one wild seed cannot swamp the rest. Unpaired, the order of the images means nothing.
    """
    errors = [arm.mean(axis=1) for arm in (one, other)]
    relative = [arm / error[:, None] for arm, error in zip((one, other), errors)]
    a, b = (arm.mean(axis=0) for arm in relative)  # Each image's part in an arm's log error.
    by_images = ((a - b).var() if paired else a.var() + b.var()) / len(a)
    variances = [by_images, *map(seed_variance, relative, errors)]
    centre = np.log(errors[0]).mean() - np.log(errors[1]).mean()
    low, high = around(centre, variances, [len(a), len(one), len(other)])
    return math.exp(low), math.exp(high)
