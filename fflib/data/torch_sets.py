"""A torch data set or a `DataLoader`, read once into memory."""

import re
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import torch
from torch.utils.data import ConcatDataset, DataLoader, Dataset, IterableDataset, Subset

from fflib.data.values import as_array, require_size
from fflib.errors import InputError


def is_torch_set(source: Any) -> bool:
    return isinstance(source, Dataset | DataLoader)


def innermost(source: Any) -> list[Any]:
    """The data sets inside any loaders, subsets and concatenations."""
    if isinstance(source, ConcatDataset):
        return [each for part in source.datasets for each in innermost(part)]
    return innermost(source.dataset) if isinstance(source, Subset | DataLoader) else [source]


def folder_labels(names: Collection[str]) -> dict[str, Any]:
    """Folders named 1, 2 and 10 stand for those numbers. Other names, such as 01, stay text."""
    numbers = all(re.fullmatch("0|-?[1-9][0-9]{0,17}", name) for name in names)
    return {name: int(name) if numbers else name for name in names}


def folder_numbers(source: Any) -> dict[str, int]:
    """An `ImageFolder`'s number for each of its folders. Other data sets have none."""
    found = [
        getattr(each, "class_to_idx", {})
        if hasattr(each, "samples") and getattr(each, "target_transform", None) is None
        else {}
        for each in innermost(source)
    ]
    if all(found) and any(each != found[0] for each in found):
        raise InputError(
            "the joined ImageFolders have different folders, so one number means two classes; "
            "put the pictures under one folder"
        )
    return found[0] if all(found) else {}


def folders_of(source: Any) -> dict[str, Any]:
    """The label of each folder: its name if that is a number, and otherwise torchvision's."""
    numbers = folder_numbers(source)
    named = folder_labels(numbers)
    return dict(numbers) if any(isinstance(each, str) for each in named.values()) else named


def items(source: Any, length: int) -> Iterator[tuple[Any, Any]]:
    # Not every data set raises IndexError at its end, so its length decides, if it has one.
    indexed = length and not isinstance(source, IterableDataset)
    batched = isinstance(source, DataLoader) and source.batch_sampler is not None
    for item in map(source.__getitem__, range(length)) if indexed else source:
        if not isinstance(item, tuple | list) or len(item) < 2:
            raise InputError(
                f"a torch data set must yield (image, label), not {type(item).__name__}"
            )
        yield from zip(item[0], item[1]) if batched else [(item[0], item[1])]


def read_torch_set(source: Any) -> tuple[list[np.ndarray], list[Any]]:
    loader = isinstance(source, DataLoader)
    length = len(source) if hasattr(source, "__len__") and not loader else 0
    promised = length
    if loader and not isinstance(source.dataset, IterableDataset):
        promised = len(source.sampler) if hasattr(source.sampler, "__len__") else 0
    folders = folders_of(source)
    relabel: Any = {number: folders[name] for name, number in folder_numbers(source).items()}
    images, labels = [], []
    with torch.random.fork_rng([]):  # A loader that shuffles gives the same order every time.
        if any(map(is_random, innermost(source))):
            raise InputError(
                "this data set's transform is random, and would be drawn only once; move its "
                "random steps to fflib.train(..., augment=transform), which draws in each epoch"
            )
        torch.default_generator.manual_seed(0)
        for image, label in items(source, length):
            label = label.tolist() if torch.is_tensor(label) else label
            images.append(as_array(image, "images"))
            labels.append(relabel.get(label, label) if relabel else label)
            require_size(max(promised, len(images)), images[-1].size)
    return images, labels


def is_random(source: Any) -> bool:
    """Whether its transform gives another image when it is asked again."""
    if getattr(source, "transform", None) is None or isinstance(source, IterableDataset):
        return False
    twice = ((source[i], source[i]) for i in range(min(len(source), 32)))
    return any(
        as_array(one[0], "images").tobytes() != as_array(other[0], "images").tobytes()
        for one, other in twice
        if isinstance(one, tuple | list)
    )
