"""From the examples in a user's files to a data set, with the splits that they lack held out."""

from typing import Any, NamedTuple

import numpy as np

from fflib.data.arrays import Dataset, as_classes, as_dataset, as_labels, indices
from fflib.data.legend import Legend, legend_of_rows
from fflib.data.splits import every_seventh
from fflib.data.values import require_size
from fflib.errors import InputError


class Part(NamedTuple):
    images: np.ndarray
    labels: Any
    columns: list[str]

    def pick(self, places: np.ndarray) -> "Part":
        return Part(self.images[places], [self.labels[i] for i in places], self.columns)


def from_parts(parts: dict[str, Part], legend: Legend | None = None) -> Dataset:
    """It empties `parts` as it goes, so that a large file is not in memory three times over."""
    parts |= hold_out(parts.pop("train"), {"validation", "test"} - {*parts})
    train = parts["train"]
    if train.images.ndim != 2 or train.images.dtype.kind not in "biuf":
        return as_dataset(**{name: part[:2] for name, part in parts.items()}, legend=legend)
    legend = legend_of_rows(train.images, train.columns)
    del train
    scaled = {}
    while parts:
        name, (rows, labels, columns) = parts.popitem()
        order = legend.order(columns) if columns != legend.columns else None
        scaled[name] = legend.scaled(rows[:, order] if order else rows), labels
    return as_dataset(**scaled, legend=legend)


def hold_out(whole: Part, wanted: set[str]) -> dict[str, Part]:
    if whole.images.ndim < 2 or not whole.images.size:
        raise InputError(f"there must be an example to a row, not the shape {whole.images.shape}")
    require_size(len(whole.images), whole.images[0].size)
    labels = as_labels(whole.labels, len(whole.images), "train")
    whole = whole._replace(labels=labels)
    masks = every_seventh(indices(labels, as_classes(labels), "train").numpy())
    if "test" in wanted and not masks["test"].any():
        raise InputError("no label occurs twice; are the labels names or measurements?")
    parts, left = {}, np.ones(len(labels), bool)
    for name in wanted:
        if masks[name].any():
            parts[name], left = whole.pick(np.flatnonzero(masks[name])), left & ~masks[name]
    # Files often come class by class. RandomState's order is the same in every release of NumPy.
    return parts | {"train": whole.pick(np.random.RandomState(0).permutation(np.flatnonzero(left)))}
