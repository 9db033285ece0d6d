"""NumPy's archive of named arrays, .npz. Nothing in it is ever unpickled."""

import math
from collections.abc import Collection
from pathlib import Path
from zipfile import ZipFile

import numpy as np
from numpy.lib import format as npy

from fflib.data.parts import Part
from fflib.data.splits import PART, part_named
from fflib.data.values import require_size
from fflib.errors import InputError

IMAGES = {"x", "images", "image", "imgs", "img", "data", "features", "inputs", "arr_0"}
LABELS = {"y", "labels", "label", "targets", "target", "arr_1"}


def read_npz(path: Path, label: str | None) -> dict[str, Part]:
    with ZipFile(path) as archive:
        names = [name[:-4] for name in archive.namelist() if name.endswith(".npy")]
        parts = find_parts(names, label)
        for pair in parts.values():
            for name in pair:
                check_header(archive, name)
    with np.load(path, allow_pickle=False) as arrays:
        return {part: Part(arrays[x], arrays[y]) for part, (x, y) in parts.items()}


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
