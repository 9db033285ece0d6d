"""Images and labels in the forms that people have them, turned into the one form used here."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from fflib.data.legend import Legend, column_names
from fflib.data.splits import warn_if_scaled_unlike
from fflib.data.torch_sets import folders_of, is_torch_set, read_torch_set
from fflib.data.values import as_array, require_few, require_size
from fflib.errors import InputError


class Examples(NamedTuple):
    images: Tensor
    labels: Tensor


class Split(Examples):
    """A pair: images as float32, and labels as indices into the `classes` of their data set."""

    classes: tuple[Any, ...] | None = None
    legend = Legend()


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """What `fflib.dataset` returns. `classes` holds the user's own labels, sorted."""

    classes: tuple[Any, ...]
    train: Split
    validation: Split | None = None
    test: Split | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of one image."""
        return tuple(self.train.images.shape[1:])

    @property
    def held_out(self) -> dict[str, Split]:
        """The validation and test splits, as far as they exist, by name."""
        splits = {"validation": self.validation, "test": self.test}
        return {name: split for name, split in splits.items() if split is not None}

    def __repr__(self) -> str:
        splits = {"train": self.train, **self.held_out}
        sizes = ", ".join(f"{len(split.labels)} {name}" for name, split in splits.items())
        return f"Dataset({sizes}; shape {self.shape}; {len(self.classes)} classes)"


def as_images(images: Any, single: Sequence[int] | None = None) -> Tensor:
    """A batch of float32 images. Integers are taken as 0-255, and divided by 255.

    An array with no more values than the shape `single` is taken as a batch of one.
    """
    if is_torch_set(images):
        images = unzip(images)[0]
    array = as_array(images, "images")
    if single and array.size == math.prod(single) and array.shape[:1] != (1,):
        array = array[None]
    if array.dtype.kind not in "biuf" or array.ndim < 2 or array.size == 0:
        raise InputError(
            f"images must be numbers, an example to a row, not {array.dtype} of shape {array.shape}"
        )
    require_size(len(array), array[0].size)
    with np.errstate(over="ignore"):  # What float32 cannot hold is refused just below.
        batch = torch.from_numpy(np.require(array, np.float32, ["C", "W"]))
    low, high = batch.aminmax()
    if not (low.isfinite() and high.isfinite()):
        raise InputError("the images contain NaN or infinite values")
    if array.dtype.kind in "iu":
        if low < 0 or high > 255:
            raise InputError("integer images must lie in 0-255; scale others to floats in 0-1")
        if 0 < high < 32:
            message = f"integers are taken as 0-255, and these end at {high:.0f}; divide them by it"
            warnings.warn(message, stacklevel=2)
        batch /= 255
    elif 100 < high <= 255 and low >= 0 and not batch[:1000].frac().any():
        warnings.warn("these floats look like bytes; divide them by 255", stacklevel=2)
    shape = [length for length in batch.shape[1:] if length > 1]
    side = math.isqrt(batch[0].numel())
    if shape == [side * side]:
        shape = [side, side]
    return channels_as(batch.reshape(len(batch), *(shape or [1])), single or ())


def channels_as(batch: Tensor, shape: Sequence[int]) -> Tensor:
    """Colour images, with their channels first or last as `shape` has them."""
    if batch.ndim == 4 and batch.shape[1:] != tuple(shape):
        for here, there in [(3, 1), (1, 3)]:
            if batch.shape[here] <= 4 and batch.movedim(here, there).shape[1:] == tuple(shape):
                return batch.movedim(here, there).contiguous()
    return batch


def unzip(examples: Any) -> tuple[Any, Any]:
    """The images and the labels of a pair, or of a torch data set."""
    if is_torch_set(examples):
        return read_torch_set(examples)
    if isinstance(examples, Split) and examples.classes:
        return examples.images, np.asarray(examples.classes)[examples.labels.numpy(force=True)]
    if not isinstance(examples, tuple | list) or len(examples) != 2:
        raise InputError("examples must be a pair (images, labels) or a torch data set")
    return examples[0], examples[1]


def legend_of(examples: Any) -> Legend:
    if isinstance(examples, Split):
        return examples.legend
    if is_torch_set(examples):
        return Legend(folders=folders_of(examples))
    return Legend(columns=column_names(examples[0]))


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


def as_classes(labels: Sequence[Any]) -> tuple[Any, ...]:
    classes = tuple(sorted(set(labels)))
    if len(classes) < 2:
        raise InputError("training needs at least two classes, and the labels have one class")
    require_few(len(classes))
    return classes


def as_dataset(
    train: Any, validation: Any = None, test: Any = None, *, legend: Legend | None = None
) -> Dataset:
    """Check the splits against each other, and number the classes."""
    images, labels = unzip(train)
    first = as_images(legend.inputs(images, legend_of(train)) if legend else images)
    legend = legend or legend_of(train)
    labels = as_labels(labels, len(first), "train")
    classes = as_classes(labels)

    def split(images: Tensor, labels: Sequence[Any], name: str) -> Split:
        # Sixteen features are no square image.
        made = Split(images.flatten(1) if legend.centre else images, indices(labels, classes, name))
        made.classes, made.legend = classes, legend
        return made

    splits, shape = {"train": split(first, labels, "train")}, tuple(first.shape[1:])
    for name, examples in {"validation": validation, "test": test}.items():
        if examples is None:
            continue
        (images, labels), theirs = unzip(examples), legend_of(examples)
        images = channels_as(as_images(legend.inputs(images, theirs)), shape)
        labels = legend.labels(as_labels(labels, len(images), name), theirs, classes)
        if images.shape[1:] != shape:
            given = tuple(images.shape[1:])
            raise InputError(f"{name} images have shape {given}, train images {shape}")
        warn_if_scaled_unlike(first, images, name)
        splits[name] = split(images, labels, name)
    return Dataset(classes, **splits)


def under(legend: Legend, data: Dataset) -> Dataset:
    """Another table of the same kind, with its columns in this legend's order and on its scale."""
    if not (legend.columns or legend.centre) or legend == data.train.legend:
        return data
    return as_dataset(data.train, data.validation, data.test, legend=legend)


def as_known(split: Split, legend: Legend, classes: Sequence[Any]) -> tuple[Tensor, Tensor]:
    """A split's images and labels, as a model with this legend and these classes knows them."""
    labels = legend.labels(split.classes or classes, split.legend, classes)
    truth = indices(labels, classes, "data set's")[split.labels]
    return legend.inputs(split.images, split.legend), truth


def indices(labels: Sequence[Any], classes: Sequence[Any], split: str) -> Tensor:
    """Each label's place among the classes. One file's 7 may be another's "7"."""
    place = {key: i for i, label in enumerate(classes) for key in (str(label), label)}
    place |= {label: place[str(label)] for label in {*labels} - {*place} if str(label) in place}
    try:
        return torch.tensor([place[label] for label in labels])
    except KeyError as unknown:
        raise InputError(f"the {split} label {unknown} was not among the training labels") from None
