"""Holding examples out fairly."""

import math
import re
from collections.abc import Collection

import numpy as np
import torch
from torch import Tensor

# No letter may touch the word, but for the x and y of names such as trainX.
PART = re.compile("(?<![a-wz])(?:(train)(?:ing)?|(test)(?:ing)?|(val)(?:id|idation)?)(?![a-wz])")
SEVENTHS = {"validation": 4, "test": 1}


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


def hashes(batch: Tensor) -> np.ndarray:
    """A number for each example that follows from its values alone, on any machine."""
    rows = batch.flatten(1)
    # RandomState's stream is the same in every release of NumPy.
    weights = np.random.RandomState(0).randint(2**63, size=rows.shape[1], dtype=np.uint64) * 2 + 1
    # Adding 0 turns -0 into 0. Every gap gets the same bits.
    pieces = ((x.float() + 0).nan_to_num(math.inf) for x in rows.split(1 + 10**6 // len(weights)))
    mixed = np.concatenate([x.numpy(force=True).view(np.uint32) @ weights for x in pieces])
    for _ in range(2):  # A sum of products is too regular to be cut by its remainder.
        mixed = (mixed ^ mixed >> 32) * 0x2545F4914F6CDD1D
    return (mixed >> 1).astype(np.int64)


def hold_out(batch: Tensor, labels: Tensor, wanted: Collection[str]) -> dict[str, Tensor]:
    """The rows of each split. About a seventh go to each that is wanted, which is MNIST's share.

    An example's content decides, so copies stay together, and no edit moves another example.
    """
    keys, classes = hashes(batch), labels.numpy()
    order = keys.argsort(kind="stable") if wanted else np.arange(len(keys))  # It mixes them.
    masks = {name: keys % 7 == SEVENTHS[name] for name in wanted}
    held = np.any([np.zeros(len(keys), bool), *masks.values()], axis=0)
    held &= ~np.isin(keys, keys[~np.isin(classes, classes[~held])])  # Every class must be taught.
    masks = {"train": ~held} | {name: mask & held for name, mask in masks.items()}
    return {name: torch.from_numpy(order[mask[order]]) for name, mask in masks.items()}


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
