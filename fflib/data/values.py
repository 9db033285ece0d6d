"""Whatever holds numbers or labels, in the one form used here; and the limits on its size."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from fflib.errors import InputError

MAX_IMAGE = 4_000_000  # values in one image: 1024 x 1024 in colour fits
MAX_VALUES = 2_000_000_000  # in one split: forty times MNIST, and 8 GB as float32
MAX_CLASSES = 10_000


def is_pandas(values: Any) -> bool:
    """Whether it is a data frame or a row of one, without the cost of importing pandas."""
    return hasattr(values, "iloc")


def as_array(values: Any, name: str) -> np.ndarray:
    if torch.is_tensor(values):
        return (values.float() if values.dtype == torch.bfloat16 else values).numpy(force=True)
    try:
        return np.asarray(values)
    except ValueError:
        raise InputError(f"the {name} do not all have the same shape") from None


def as_batch(array: np.ndarray) -> Tensor:
    """Bytes stay so. The rest is float32, unless that would merge whole numbers, from 2**24 up."""
    if array.dtype.kind not in "biuf" or array.ndim < 2 or array.size == 0:
        raise InputError(
            f"images must be numbers, an example to a row, not {array.dtype} of shape {array.shape}"
        )
    require_size(len(array), array[0].size)
    if array.dtype == np.uint8 and sum(side > 1 for side in array.shape[1:]) > 1:
        return torch.from_numpy(np.require(array, None, ["C", "W"]))  # `as_images` divides them.
    largest = max(abs(float(end.reduce(array, axis=None))) for end in (np.fmin, np.fmax))
    if largest > float(np.finfo(np.float32).max):
        raise InputError("the images contain infinite values")
    return torch.from_numpy(np.require(array, "f8" if largest > 2**24 else "f4", ["C", "W"]))


def as_labels(labels: Any, examples: int, split: str) -> list[Any]:
    """One plain number or string for each example, which is what a model file can hold."""
    array = as_array(labels, "labels")
    if array.ndim == 2 and array.shape[1] > 1 and array.dtype.kind in "biuf":
        if not (((array == 0) | (array == 1)).all() and (array.sum(axis=1) == 1).all()):
            raise InputError(f"{split} has labels of shape {array.shape}, which are not one-hot")
        array = array.argmax(axis=1)
    if array.shape not in [(examples,), (examples, 1)]:
        raise InputError(f"{split} has {examples} images but labels of shape {array.shape}")
    if array.dtype.kind in "OU":  # NumPy would turn the 1 in [1, "a"] into "1".
        array = np.asarray(labels, dtype=object)
    plain = [x.item() if isinstance(x, np.generic) else x for x in array.ravel().tolist()]
    if any(x is None or (isinstance(x, float) and math.isnan(x)) for x in plain):
        raise InputError(f"the {split} labels contain NaN or None")
    if not any(all(isinstance(x, kind) for x in plain) for kind in (int | float, str)):
        found = " and ".join(sorted({type(x).__name__ for x in plain}))
        raise InputError(f"the {split} labels must be all numbers or all strings, not {found}")
    return plain


def spelling(label: Any) -> str:
    """Setosa, setosa and SETOSA are one word. The letters a and A are not, nor Aa and AA."""
    word = str(label).strip()
    usual = word in (word.upper(), word.capitalize(), word.title())
    return word.lower() if usual and (len(word) > 2 or word.lower() == "no") else word


def indices(labels: Sequence[Any], classes: Sequence[Any], split: str) -> Tensor:
    """Each label's place among the classes. One file's 7 may be another's "7"."""
    place = {key: i for name in (spelling, lambda x: x) for i, key in enumerate(map(name, classes))}
    for label in set(labels) - place.keys():
        if spelling(label) not in place:
            raise InputError(f"the {split} label {label!r} was not among the training labels")
        place[label] = place[spelling(label)]
    return torch.tensor([place[label] for label in labels])


def require_size(examples: int, values: int) -> None:
    if values > MAX_IMAGE:
        raise InputError(f"an image of {values:,} values is past the limit of {MAX_IMAGE:,}")
    if examples * values > MAX_VALUES:
        raise InputError(
            f"{examples:,} images of {values:,} values are past the limit of {MAX_VALUES:,} in all"
        )


def require_few(classes: int) -> None:
    if classes > MAX_CLASSES:
        raise InputError(
            f"{classes:,} classes are past the limit of {MAX_CLASSES:,}; "
            "are the labels measurements?"
        )


def some(names: Sequence[Any]) -> str:
    shown = [repr(name) for name in names]
    return ", ".join(shown if len(shown) <= 14 else [*shown[:5], "...", *shown[-2:]]) or "none"
