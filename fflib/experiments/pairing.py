"""Comparing two arms that were tested on the same images, over the seeds and over the images.

Most images are easy for both arms, or hard for both. Those say nothing about which is the better,
so a paired comparison is far sharper than one of two separate error rates.
"""

import math

import numpy as np

from fflib.runs.intervals import Interval, around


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
