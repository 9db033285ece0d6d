"""Data sets by name, from a folder, or from arrays."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from fflib.data.arrays import Dataset, as_dataset
from fflib.data.fashion import fashion_mnist
from fflib.data.idx import read_split
from fflib.data.pairs import pairs_of
from fflib.errors import InputError, as_path

BUNDLED = {"mnist": Path(__file__).parent / "mnist"}
NAMED = {"mnist": lambda: BUNDLED["mnist"], "fashion-mnist": fashion_mnist}
PAIRED = {"fashion-pairs": "fashion-mnist"}


def dataset(
    source: Any = "mnist", label: str | None = None, *, validation: Any = None, test: Any = None
) -> Dataset:
    """Load a data set.

    Args:
        source: "mnist", which ships in the package; "fashion-mnist", which is downloaded once
            unless Debian's package is installed; "fashion-pairs", a hundred classes made of its
            items, two to an image; a folder of IDX files named like MNIST's; or training
            examples, as a pair `(images, labels)` or a torch data set. From files, the last sixth
            of the training images is held out for validation.
        label: The name of the label's column, in a table.
        validation: Held-out examples, to go with training examples.
        test: Likewise.
    """
    if not isinstance(source, Dataset | str | os.PathLike):
        return as_dataset(source, validation, test)
    if validation is not None or test is not None:
        raise InputError("a name, a folder or a Dataset brings its own validation and test splits")
    if isinstance(source, Dataset):
        return source
    if source in PAIRED:
        return pairs_of(dataset(PAIRED[str(source)]))
    folder = NAMED[str(source)]() if source in NAMED else as_path("data", source)
    if not folder.is_dir():
        names = ", ".join([*NAMED, *PAIRED])
        raise InputError(f"{str(source)!r} is neither a folder nor one of {names}")
    images, labels = read_split(folder, "train")
    test, held = read_split(folder, "t10k|test"), last_sixth(labels)
    validation = (images[held], labels[held]) if held.any() else None
    images, labels = images[~held], labels[~held]
    try:
        return as_dataset((images, labels), validation, test)
    except InputError as error:
        raise InputError(f"in {folder}, {error}") from None


def last_sixth(labels: np.ndarray) -> np.ndarray:
    """True for the last sixth of the examples; or of each class, if they come class by class."""
    held = np.arange(len(labels)) >= len(labels) - len(labels) // 6
    classes = np.unique(labels)
    in_blocks = np.count_nonzero(np.diff(labels)) < len(classes)
    if in_blocks or len(np.unique(labels[~held])) < len(classes):
        for label in classes:
            places = np.flatnonzero(labels == label)
            held[places] = np.arange(len(places)) >= len(places) - len(places) // 6
    return held
