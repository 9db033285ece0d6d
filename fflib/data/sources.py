"""The one place that decides what kind of data it has been given."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from torch import Tensor

from fflib.core.classifier import Classifier
from fflib.data.arrays import Dataset, as_dataset, assemble, unlabelled
from fflib.data.columns import Columns
from fflib.data.fashion import fashion_mnist
from fflib.data.folders import inside, read_class_folders, subfolders
from fflib.data.idx import has_idx, read_split
from fflib.data.npz import read_npz
from fflib.data.pairs import pairs_of
from fflib.data.parts import Part, read_examples, read_pair
from fflib.data.splits import last_sixth, part_named
from fflib.data.table_layout import NoLabel
from fflib.data.values import is_pandas
from fflib.errors import InputError, as_path, enough_memory

BUNDLED = {"mnist": Path(__file__).parent / "mnist"}
NAMED = {"mnist": lambda: BUNDLED["mnist"], "fashion-mnist": fashion_mnist}
PAIRED = {"fashion-pairs": "fashion-mnist"}
TABLES = (".csv", ".tsv", ".xlsx", ".tab", ".txt", ".data")
NO_TABLE = "label names a column of a table, and this data is no table"


def dataset(
    source: Any = "mnist",
    label: str | int | None = None,
    *,
    validation: Any = None,
    test: Any = None,
) -> Dataset:
    """Load a data set.

    Args:
        source: A name: "mnist", "fashion-mnist" or "fashion-pairs". Or a path: of a table, an .npz
            file, a folder of class folders, or a folder of IDX files. Or what is in memory: a data
            frame, Keras' pair of pairs, a pair `(images, labels)`, a torch data set or a
            `DataLoader`. The last three are all training examples. From the others, a fixed part
            is held out for whichever of validation and test they lack. An array or a tensor alone
            is training examples with no labels, for a recipe such as `masks`.
        label: The name of the label's column in a table, or its number, counting from 1.
        validation: Held-out examples, in the same form as the source.
        test: Likewise.
    """
    held = {k: v for k, v in {"validation": validation, "test": test}.items() if v is not None}
    if not isinstance(label, str | int | None):
        raise InputError(
            f"label names a column, and cannot be a {type(label).__name__}; "
            "give arrays as one pair, as in fflib.dataset((images, labels))"
        )
    if isinstance(source, Dataset) and not held and label is None:
        return source
    return load(source, label, held)


@enough_memory()
def load(
    source: Any, label: str | int | None, held: dict[str, Any], model: Classifier | None = None
) -> Dataset:
    """For a model, the source is read as its training data was, and may lack some classes."""
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else None
    path = None if name is None or source in NAMED or source in PAIRED else as_path("data", source)
    if path and not path.exists():
        names = ", ".join([*NAMED, *PAIRED])
        raise InputError(f"{name!r} is neither a folder nor a file, nor one of {names}")
    if is_pandas(source) or (path and not (path.is_dir() and has_idx(path))):
        sources = parts_in(path) if path else {"train": source}
        parts = read_parts(sources | held, None if label is None else str(label), model)
        with naming(sources["train"]):
            return replace(assemble(parts, True, model), name=name)
    if label is not None:
        raise InputError(NO_TABLE)
    if isinstance(source, np.ndarray | Tensor):
        if held:
            raise InputError("examples with no labels take no validation or test split")
        return unlabelled(read_examples(source), model)
    if name is None and not isinstance(source, Dataset):
        keras = is_pair_of_pairs(source)
        pairs = (dict(zip(["train", "test"], source)) if keras else {"train": source}) | held
        parts = {"train": read_pair(pairs.pop("train"), columns_of(model))}
        parts |= {part: read_pair(pair, parts["train"]) for part, pair in pairs.items()}
        return assemble(parts, keras, model)
    if held:
        raise InputError("a name, a folder or a Dataset brings its own validation and test splits")
    if source in PAIRED:
        return replace(pairs_of(dataset(PAIRED[source])), name=name)
    return replace(from_idx(path or NAMED[source]()), name=name)


def columns_of(model: Any) -> Columns | None:
    return model.preprocessor if model and vars(model.preprocessor) else None


def is_pair_of_pairs(source: Any) -> bool:
    def is_pair(x: Any) -> bool:
        return isinstance(x, tuple | list) and len(x) == 2

    return is_pair(source) and all(is_pair(x) and getattr(x[0], "ndim", 0) > 1 for x in source)


@contextmanager
def naming(source: Any) -> Iterator[None]:
    """Say where a fault lies."""
    where = source if isinstance(source, Path) else "the data frame"
    try:
        yield
    except InputError as error:
        raise InputError(f"in {where}, {error}") from None
    except OSError as error:
        raise InputError(f"cannot read {where}: {error.strerror}") from None


def from_idx(folder: Path) -> Dataset:
    images, labels = read_split(folder, "train")
    test, held = read_split(folder, "t10k|test"), last_sixth(labels)
    validation = (images[held], labels[held]) if held.any() else None
    images, labels = images[~held], labels[~held]
    with naming(folder):
        return as_dataset((images, labels), validation, test)


def suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def parts_in(path: Path) -> dict[str, Path]:
    """A folder's train and test folders or tables. Anything else is all one part."""
    entries = inside(path) if path.is_dir() else []
    entries = [each for each in entries if each.is_dir() or suffix(each) in TABLES[:3]]
    # A folder of pictures of trains is a class. A split has class folders inside it.
    named = [x for x in entries if part_named(x.stem) and (x.is_file() or subfolders(x))]
    if any(each.is_dir() for each in named):
        named = [each for each in entries if each.is_dir() and part_named(each.stem)]
    parts = {str(part_named(each.stem)): each for each in named}
    if len(parts) < len(named):
        names = ", ".join(each.name for each in named)
        raise InputError(f"{path} holds more than one data set: {names}")
    if "train" in parts:
        return parts
    if len(entries) == 1 and (entries[0].is_file() or subfolders(entries[0])):
        return parts_in(entries[0])
    return {"train": path}


def read_parts(
    sources: dict[str, Any], label: str | None, model: Classifier | None
) -> dict[str, Part]:
    """Each source is a folder, a table, an .npz file or a frame. The first sets the pattern."""
    parts, like, shape = dict[str, Part](), columns_of(model), model.shape if model else ()
    usual = ((model and model.origin) or {}).get("label")
    for name in sorted(sources, key=lambda name: name != "train"):
        source = sources[name] if is_pandas(sources[name]) else as_path(name, sources[name])
        with naming(source):
            try:
                found = read_source(source, label, usual, like, shape)
            except NoLabel:
                if name == "train":
                    raise
                parts["train"].notes.append(f"Left out, as it has no labels: the {name} table")
                continue
        parts |= found if name == "train" else {name: found.get(name, found["train"])}
        like, usual = like or parts["train"], parts["train"].label
        shape = shape or tuple(side for side in parts["train"].values.shape[1:] if side > 1)
    return parts


def read_source(
    source: Any, label: str | None, usual: str | None, like: Columns | None, shape: Sequence[int]
) -> dict[str, Part]:
    if isinstance(source, Path) and source.is_dir():
        if label is not None:
            raise InputError(NO_TABLE)
        return {"train": read_class_folders(source, shape)}
    if isinstance(source, Path) and suffix(source) == ".npz":
        return {name: Part(x, y) for name, (x, y) in read_npz(source, label).items()}
    if isinstance(source, Path) and suffix(source) not in TABLES:
        raise InputError(f"the name ends in none of {', '.join(TABLES)} and .npz")
    from fflib.data.table import read_table  # Only tables need pandas.

    return {"train": read_table(source, label or usual, like)}
