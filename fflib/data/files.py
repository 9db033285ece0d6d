"""Which reader a path needs, and which split each of a folder's entries holds."""

import csv
import gzip
import tarfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import Any
from zipfile import BadZipFile

from fflib.core.classifier import Classifier
from fflib.data.cifar import read_cifar
from fflib.data.columns import Columns
from fflib.data.folders import inside, read_class_folders, subfolders
from fflib.data.npz import read_npz
from fflib.data.parts import Part
from fflib.data.splits import part_named
from fflib.data.table_layout import NoLabel
from fflib.data.values import is_pandas
from fflib.errors import InputError, as_path

TABLES = (".csv", ".tsv", ".xlsx", ".tab", ".txt", ".data")
NO_TABLE = "label names a column of a table, and this data is no table"
PACKING = (BadZipFile, gzip.BadGzipFile, tarfile.TarError, zlib.error, EOFError)
PARSING = (ValueError, LookupError, csv.Error, TokenError, RuntimeError)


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


def columns_of(model: Any) -> Columns | None:
    return model.preprocessor if model and vars(model.preprocessor) else None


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
    kind = suffix(source) if isinstance(source, Path) else TABLES[0]
    try:
        if kind in TABLES:
            from fflib.data.table import read_table  # Only tables need pandas.

            return {"train": read_table(source, label or usual, like)}
        if kind in (".npz", ".tar"):
            return read_npz(source, label) if kind == ".npz" else read_cifar(source)
    except InputError:
        raise
    except (*PACKING, *PARSING) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"the data is damaged, or of another kind: {cause}") from None
    raise InputError(f"the name ends in none of {', '.join(TABLES)} and .npz")
