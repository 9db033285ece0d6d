"""Holding examples out fairly, and noticing splits that would mislead."""

import math
import re
import warnings

import numpy as np
import torch
from torch import Tensor

# No letter may touch the word, but for the x and y of names such as trainX.
PART = re.compile("(?<![a-wz])(?:(train)(?:ing)?|(test)(?:ing)?|(val)(?:id|idation)?)(?![a-wz])")


def part_named(name: str) -> str | None:
    """The split that a name such as x_train, Testing or val.csv speaks of, if any."""
    found = PART.search(name.lower())
    return found and (found[1] or found[2] or "validation")


def place_in_class(labels: np.ndarray) -> np.ndarray:
    """For each example, how many of its class come before it."""
    order = np.argsort(labels, kind="stable")
    places = np.empty(len(labels), int)
    places[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return places


def every_seventh(labels: np.ndarray) -> dict[str, np.ndarray]:
    """Two masks, each true for a seventh of every class, which is MNIST's share.

    Rows that are added to the end of a file move no earlier row to another split.
    """
    turn = place_in_class(labels) % 7
    return {"validation": turn == 4, "test": turn == 1}


def last_sixth(labels: np.ndarray) -> np.ndarray:
    """True for the last sixth of the examples; or of each class, if they come class by class."""
    held = np.arange(len(labels)) >= len(labels) - len(labels) // 6
    classes, places, counts = np.unique(labels, return_inverse=True, return_counts=True)
    in_blocks = np.count_nonzero(np.diff(labels)) < len(classes)
    window = min(100, len(labels) // 6)
    if in_blocks or len(np.unique(labels[~held])) < len(classes) or is_sorted(places, window):
        return place_in_class(labels) >= (counts - counts // 6)[places]
    return held


def is_sorted(labels: np.ndarray, window: int) -> bool:
    """Whether two examples in one window share a class far more often than chance allows."""

    def pairs(groups: np.ndarray) -> float:
        sizes = np.unique(groups, return_counts=True)[1].astype(float)
        return float(sizes @ (sizes - 1) / 2)

    windows = np.arange(len(labels)) // max(window, 2)
    near = pairs(windows)
    expected = near * pairs(labels) / max(math.comb(len(labels), 2), 1)
    excess = pairs(windows * (labels.max() + 1) + labels) - expected
    return excess > max(0.3 * min(expected, near - expected), 5 * math.sqrt(expected))


def warn_if_scaled_unlike(train: Tensor, held: Tensor, name: str) -> None:
    """Speak up if a typical held-out example is unlike nearly every training example."""

    def levels(x: Tensor) -> Tensor:
        some = x[:: max(1, len(x) // 250)].flatten(1)
        return torch.stack([some.amin(dim=1), some.mean(dim=1), some.amax(dim=1)])

    ours, typical = levels(train), levels(held).median(dim=1).values
    least, most = ours.quantile(0.05, dim=1), ours.quantile(0.95, dim=1)
    margin = (most[2] - least[0]) / 4
    if len(held) >= 5 and ((typical < least - margin) | (typical > most + margin)).any():
        told = "from {0:.3g} to {2:.3g}, with a mean of {1:.3g}".format
        warnings.warn(
            f"the {name} split is scaled unlike the training split: a typical example runs "
            f"{told(*typical)}, and in training {told(*ours.median(dim=1).values)}; "
            "prepare both in the same way",
            stacklevel=2,
        )
