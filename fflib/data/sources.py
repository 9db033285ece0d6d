"""The one place that decides what kind of data it has been given."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from torch import Tensor

from fflib.core.classifier import Classifier
from fflib.core.examples import Dataset
from fflib.data.arrays import as_classes, as_dataset, assemble, unlabelled
from fflib.data.downloads import MD5, fetch, on_disk
from fflib.data.files import NO_TABLE, columns_of, naming, parts_in, read_parts, suffix
from fflib.data.idx import has_idx, read_split
from fflib.data.pairs import pairs_of
from fflib.data.parts import read_examples, read_pair
from fflib.data.splits import last_sixth
from fflib.data.text import ALPHABET, as_examples, is_prose, read_prose
from fflib.data.values import is_pandas
from fflib.errors import InputError, as_path, enough_memory

BUNDLED = {"mnist": Path(__file__).parent / "mnist", "book": Path(__file__).parent / "book.txt"}
PAIRED = {"fashion-pairs": "fashion-mnist"}
NAMES = (*BUNDLED, *MD5, *PAIRED)


def dataset(
    source: Any = "mnist",
    label: str | int | None = None,
    *,
    validation: Any = None,
    test: Any = None,
    classes: Iterable[Any] | None = None,
) -> Dataset:
    """Load a data set.

    Args:
        source: A name: "mnist", "fashion-mnist", "fashion-pairs", "cifar-10", or the texts "aesop"
            and "book". Or a path: of a table, a text, an .npz file, a folder of class folders, or a
            folder of IDX files. Or what is in memory: a data frame, Keras' pair of pairs, a pair
            `(images, labels)`, a torch data set or a `DataLoader`. The last three are all training
            examples. From the others, a fixed part is held out for whichever of validation and test
            they lack. An array or a tensor alone has no labels, for a recipe such as `masks`.
        label: The name of the label's column in a table, or its number, counting from 1.
        validation: Held-out examples, in the same form as the source.
        test: Likewise.
        classes: All the labels, if some are still to come, as in a stream.
    """
    held = {k: v for k, v in {"validation": validation, "test": test}.items() if v is not None}
    if not isinstance(label, str | int | None):
        raise InputError(
            f"label names a column, and cannot be a {type(label).__name__}; "
            "give arrays as one pair, as in fflib.dataset((images, labels))"
        )
    if isinstance(source, Dataset) and not held and label is None and classes is None:
        return source
    return load(source, label, held, classes=None if classes is None else as_classes(classes))


def locate(source: Any) -> Path:
    """The file or the folder that a name or a path stands for."""
    if source in BUNDLED or source in MD5:
        return BUNDLED.get(source) or fetch(source)
    if not (path := as_path("data", source)).exists():
        raise InputError(
            f"{os.fspath(source)!r} is neither a folder nor a file, nor one of {', '.join(NAMES)}"
        )
    return path


def is_to_hand(name: str) -> bool:
    """Whether a data set can be had with no download."""
    return (name := PAIRED.get(name, name)) not in MD5 or bool(on_disk(name))


@enough_memory()
def load(
    source: Any,
    label: str | int | None,
    held: dict[str, Any],
    model: Classifier | None = None,
    classes: tuple[Any, ...] | None = None,
) -> Dataset:
    """For a model, the source is read as its training data was, and may lack some classes."""
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else None
    path = locate(source) if name is not None and source not in PAIRED else None
    if path and label is None and not held and suffix(path) == ".txt":
        with naming(path):
            if is_prose(path):
                parts = {part: as_examples(each) for part, each in read_prose(path).items()}
                return replace(assemble(parts, False, model, tuple(ALPHABET)), name=name)
    if is_pandas(source) or (path and not (path.is_dir() and has_idx(path))):
        sources = parts_in(path) if path else {"train": source}
        parts = read_parts(sources | held, None if label is None else str(label), model)
        with naming(sources["train"]):
            return replace(assemble(parts, True, model, classes), name=name)
    if label is not None:
        raise InputError(NO_TABLE)
    if isinstance(source, np.ndarray | Tensor):
        if held or classes:
            raise InputError("examples with no labels take no classes, validation or test split")
        return unlabelled(read_examples(source), model)
    if name is None and not isinstance(source, Dataset):
        keras = is_pair_of_pairs(source)
        pairs = (dict(zip(["train", "test"], source)) if keras else {"train": source}) | held
        parts = {"train": read_pair(pairs.pop("train"), columns_of(model))}
        parts |= {part: read_pair(pair, parts["train"]) for part, pair in pairs.items()}
        return assemble(parts, keras, model, classes)
    if held or classes:
        raise InputError(
            "a name, a folder or a Dataset brings its own validation and test splits, and classes"
        )
    return replace(from_idx(path) if path else pairs_of(dataset(PAIRED[source])), name=name)


def is_pair_of_pairs(source: Any) -> bool:
    def is_pair(x: Any) -> bool:
        return isinstance(x, tuple | list) and len(x) == 2

    return is_pair(source) and all(is_pair(x) and getattr(x[0], "ndim", 0) > 1 for x in source)


def from_idx(folder: Path) -> Dataset:
    images, labels = read_split(folder, "train")
    test, held = read_split(folder, "t10k|test"), last_sixth(labels)
    validation = (images[held], labels[held]) if held.any() else None
    images, labels = images[~held], labels[~held]
    with naming(folder):
        return as_dataset((images, labels), validation, test)
