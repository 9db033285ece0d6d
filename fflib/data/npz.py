"""NumPy's archive of named arrays, .npz. Nothing in it is ever unpickled."""

import math
import zlib
from collections.abc import Collection
from pathlib import Path
from tokenize import TokenError
from zipfile import BadZipFile, ZipFile

import numpy as np
from numpy.lib import format as npy

from fflib.data.splits import PART, part_named
from fflib.data.values import require_size
from fflib.errors import InputError

IMAGES = {"x", "images", "image", "imgs", "img", "data", "features", "inputs", "arr_0"}
LABELS = {"y", "labels", "label", "targets", "target", "arr_1"}
DAMAGE = (BadZipFile, EOFError, zlib.error, ValueError, TokenError, RuntimeError)


def read_npz(path: Path, label: str | None) -> dict[str, list[np.ndarray]]:
    """The images and the labels of each split that the file has."""
    try:
        with ZipFile(path) as archive:
            names = [name[:-4] for name in archive.namelist() if name.endswith(".npy")]
            parts = find_parts(names, label)
            for pair in parts.values():
                for name in pair:
                    check_header(archive, name)
            return {part: [read(archive, name) for name in pair] for part, pair in parts.items()}
    except InputError:
        raise
    except DAMAGE as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"the file is damaged, or is not from numpy.savez: {cause}") from None


def find_parts(names: Collection[str], label: str | None) -> dict[str, list[str]]:
    def role(name: str) -> str:
        return PART.sub("", name.lower()).strip("_-. ")

    parts = {}
    for part in ("train", "validation", "test"):
        own = [name for name in names if (part_named(name) or "train") == part]
        images = [name for name in own if role(name) in IMAGES]
        labels = [name for name in own if role(name) in ({role(label)} if label else LABELS)]
        if len(images) == len(labels) == 1 and not ("arr_0" in images and "arr_2" in names):
            parts[part] = images + labels
        elif images or labels or part == "train":
            raise InputError(
                f"it is unclear which arrays are the {part} images and labels, among "
                f"{', '.join(list(names)[:12]) or 'none'}; name them x_{part} and y_{part}, or "
                "name the labels with label=NAME or --label NAME"
            )
    return parts


def check_header(archive: ZipFile, name: str) -> None:
    with archive.open(f"{name}.npy") as file:
        first = npy.read_magic(file) == (1, 0)
        shape, _, dtype = (npy.read_array_header_1_0 if first else npy.read_array_header_2_0)(file)
    if dtype.hasobject:
        raise InputError(
            f"{name} holds Python objects, which are never unpickled; save it as numbers, or as "
            "text with .astype(str)"
        )
    # A long string takes the room of many numbers.
    require_size(math.prod(shape[:1]), math.prod(shape[1:]) * math.ceil(dtype.itemsize / 8))
    if math.prod(shape) * dtype.itemsize > archive.getinfo(f"{name}.npy").file_size:
        raise InputError(f"{name} is cut short: its header declares the shape {shape}")


def read(archive: ZipFile, name: str) -> np.ndarray:
    with archive.open(f"{name}.npy") as file:
        return npy.read_array(file, allow_pickle=False)
