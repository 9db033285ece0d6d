"""What the numbers in a data set stand for, so that a model can read other data of that kind."""

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor

from fflib.data.values import as_array, is_frame
from fflib.errors import InputError


@dataclass(frozen=True)
class Legend:
    """Each split has one, and a model keeps that of its training split. Arrays have an empty one.

    Attributes:
        columns: The names of a table's columns, in lower case.
        centre: What was subtracted from each. Only features have it, and pixels do not.
        spread: What each was then divided by. Pixels have one number for all.
        folders: For each class folder's name, its label.
    """

    columns: list[str] = field(default_factory=list)
    centre: list[float] = field(default_factory=list)
    spread: list[float] = field(default_factory=list)
    folders: dict[str, Any] = field(default_factory=dict)

    def inputs(self, images: Any, theirs: "Legend | None" = None) -> Any:
        """Some examples, with their columns in this legend's order and on its scale.

        A tensor is ready for the network, under `theirs` if it comes from another data set.
        Anything else holds the values as they would stand in the table.
        """
        if is_frame(images) and (order := self.order(column_names(images))):
            images = images.iloc[:, order]
        if not torch.is_tensor(images):
            return self.scaled(as_array(images, "features")) if self.centre else images
        if theirs is None or theirs == self or not (theirs.columns or theirs.spread):
            return images
        rescale = theirs.centre or self.centre
        if rescale:
            images = images.flatten(1).double() * doubles(theirs.spread or [1])
            images += doubles(theirs.centre or [0])
        if order := self.order(theirs.columns):
            images = images.flatten(1)[:, order]
        return self.scaled(images.numpy()) if rescale else images

    def order(self, given: Sequence[str]) -> list[int] | None:
        """Where each column is among those given, or None to take them as they come."""
        places = {name: i for i, name in enumerate(given)}
        missing = [name for name in self.columns if name not in places]
        if given and missing and self.centre:  # Pixels go by many names, but features do not.
            raise InputError(f"the training table had a column {missing[0]!r}, and this has not")
        if missing or len(places) < len(given) or len(set(self.columns)) < len(self.columns):
            return None
        return [places[name] for name in self.columns]

    def scaled(self, rows: np.ndarray) -> Tensor:
        wanted = len(self.centre)
        if rows.dtype.kind not in "biuf" or (wanted and rows.shape[-1:] != (wanted,)):
            raise InputError(
                f"expected rows of {wanted} numbers, as in the training table, "
                f"not {rows.dtype} of shape {rows.shape}"
            )
        x = torch.from_numpy(np.array(rows, np.float32, order="C"))
        return x.sub_(doubles(self.centre or [0]).float()).div_(doubles(self.spread or [1]).float())

    def labels(self, labels: Sequence[Any], theirs: "Legend", classes: Sequence[Any]) -> list[Any]:
        """Another split's labels as ours. Each `ImageFolder` numbers its own folders from 0."""
        name_of = {label: name for name, label in theirs.folders.items()}
        names = [name_of.get(label, label) for label in labels]
        if self.folders:
            return [self.folders.get(name, name) for name in names]
        return names if isinstance(classes[0], str) else list(labels)


def doubles(numbers: list[float]) -> Tensor:
    return torch.tensor(numbers, dtype=torch.float64)


def column_names(images: Any) -> list[str]:
    named = is_frame(images) and all(isinstance(name, str) for name in images.columns)
    return [name.strip().casefold() for name in images.columns] if named else []


def folder_labels(names: Collection[str]) -> dict[str, Any]:
    """Folders named 1, 2 and 10 stand for those numbers. Other names, such as 01, stay text."""
    numbers = all(re.fullmatch("0|-?[1-9][0-9]{0,17}", name) for name in names)
    return {name: int(name) if numbers else name for name in names}


def legend_of_rows(rows: np.ndarray, columns: list[str]) -> Legend:
    """Decide whether training rows are pixels or features, and so how they are scaled."""
    x = torch.from_numpy(np.require(rows, np.float32, ["W"]))
    tops, width = x.amax(dim=0), x.shape[1]
    square = any(width == n * math.isqrt(width // n) ** 2 >= n * 8 * 8 for n in (1, 3))
    for white in (1.0, 255.0):
        # In pictures, many columns come near the one brightest value, and none goes past it.
        bright = 0.75 * white <= tops.max() <= white and (tops > white / 2).float().mean() > 0.25
        if square and bright and x.min() >= 0:
            return Legend(columns, [], [white])
    spread, centre = torch.std_mean(x, dim=0, correction=0)
    return Legend(columns, centre.tolist(), spread.where(spread > 0, 1).tolist())
