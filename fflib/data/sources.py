"""The one place that decides what kind of data it has been given."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fflib.data.arrays import Dataset, as_dataset, unzip
from fflib.data.fashion import fashion_mnist
from fflib.data.folders import inside, read_class_folders, subfolders
from fflib.data.idx import has_idx, read_split
from fflib.data.legend import Legend, folder_labels
from fflib.data.npz import read_npz
from fflib.data.pairs import pairs_of
from fflib.data.parts import Part, from_parts
from fflib.data.splits import last_sixth, part_named
from fflib.data.table import SAVE_AS, read_table
from fflib.data.values import as_array, is_frame
from fflib.errors import InputError, as_path

BUNDLED = {"mnist": Path(__file__).parent / "mnist"}
NAMED = {"mnist": lambda: BUNDLED["mnist"], "fashion-mnist": fashion_mnist}
PAIRED = {"fashion-pairs": "fashion-mnist"}
TABLES = (".csv", ".tsv", ".tab", ".txt", ".data")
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
        source: A name: "mnist", "fashion-mnist" or "fashion-pairs". Or a path: of a CSV or TSV
            table, an .npz file, a folder of class folders, or a folder of IDX files. Or what is in
            memory: a data frame, Keras' pair of pairs, a pair `(images, labels)`, a torch data set
            or a `DataLoader`. The last three are all training examples. From the others, a fixed
            part is held out for whichever of validation and test they lack.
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
    label = None if label is None else str(label)
    if is_frame(source):
        return from_files({"train": source, **held}, label)
    path = None
    if isinstance(source, str | os.PathLike) and source not in NAMED and source not in PAIRED:
        path = as_path("data", source)
        if not path.exists():
            names = ", ".join([*NAMED, *PAIRED])
            raise InputError(f"{str(source)!r} is neither a folder nor a file, nor one of {names}")
        if not path.is_dir() or not has_idx(path):
            paths = {name: as_path(name, each) for name, each in held.items()}
            return from_files(parts_in(path) | paths, label)
    if label is not None:
        raise InputError(NO_TABLE)
    if is_pair_of_pairs(source):
        pairs = {
            name: unzip(x) for name, x in (dict(zip(["train", "test"], source)) | held).items()
        }
        parts = {name: Part(as_array(x, "images"), y, []) for name, (x, y) in pairs.items()}
        return from_parts(parts)
    if not isinstance(source, Dataset | str | os.PathLike):
        return as_dataset(source, validation, test)
    if held:
        raise InputError("a name, a folder or a Dataset brings its own validation and test splits")
    if isinstance(source, Dataset):
        return source
    if source in PAIRED:
        return pairs_of(dataset(PAIRED[str(source)]))
    return from_idx(path or NAMED[str(source)]())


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


def parts_in(path: Path) -> dict[str, Path]:
    """A folder's train and test folders or tables. Anything else is all one part."""
    entries = inside(path) if path.is_dir() else []
    entries = [each for each in entries if each.is_dir() or each.suffix.lower() in TABLES[:2]]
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


def from_files(sources: dict[str, Any], label: str | None) -> Dataset:
    """Each split's source is a class folder, a table, an .npz file or a data frame."""
    legend, parts = None, dict[str, Part]()
    if all(isinstance(each, Path) and each.is_dir() for each in sources.values()):
        if label is not None:
            raise InputError(NO_TABLE)
        pictures = read_class_folders(sources)
        legend = Legend(folders=folder_labels(sorted({*pictures["train"][1]})))
        for name, (images, names) in pictures.items():
            parts[name] = Part(images, [legend.folders.get(each, each) for each in names], [])
    else:
        for name, source in sources.items():
            with naming(source):
                found = read_file(source, label)
            parts |= found if name == "train" else {name: found.get(name, found["train"])}
            del found  # so that `from_parts` can let go of it
    with naming(sources["train"]):
        return from_parts(parts, legend)


def read_file(source: Any, label: str | None) -> dict[str, Part]:
    if is_frame(source):
        text = source.add_prefix("#").to_csv(index=False)  # Or names such as 0 would pass for data.
        return {"train": Part(*read_table(io.StringIO(text, newline=""), len(text), label))}
    path = as_path("each split", source)
    if path.suffix.lower() == ".npz":
        return {name: Part(x, y, []) for name, (x, y) in read_npz(path, label).items()}
    if path.suffix.lower() not in TABLES:
        kinds = "a CSV or TSV table or an .npz file"
        raise InputError(f"the name is not that of {kinds}; if it is a spreadsheet, {SAVE_AS}")
    with path.open(encoding="utf-8-sig", newline="") as file:
        return {"train": Part(*read_table(file, path.stat().st_size, label))}
