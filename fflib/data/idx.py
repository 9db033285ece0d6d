"""MNIST's file format, IDX, and folders of such files."""

import gzip
import math
import re
import struct
import zlib
from collections.abc import Iterator
from io import BufferedIOBase
from pathlib import Path

import numpy as np

from fflib.data.values import MAX_IMAGE, MAX_VALUES
from fflib.errors import InputError

DIMENSIONS = {"labels": [1], "images": [2, 3, 4]}  # flat, grey or in colour


def read_idx(path: Path, kind: str) -> np.ndarray:
    """The array of bytes in a file of "images" or of "labels"."""
    try:
        with path.open("rb") as raw:
            # By content and not by name: some browsers unpack a download and leave its ".gz".
            file = gzip.GzipFile(fileobj=raw) if raw.peek(2)[:2] == b"\x1f\x8b" else raw
            shape = read_shape(file, path, kind)
            size = math.prod(shape)
            # In pieces, so that memory follows what the file holds and not what it claims.
            content = bytearray()
            while len(content) <= size and (piece := file.read(1 << 20)):
                content += piece
    except (gzip.BadGzipFile, EOFError, zlib.error, struct.error) as error:
        raise InputError(f"{path} is damaged or cut short: {error}") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(content) != size:
        cause = "is cut short" if len(content) < size else "is too long"
        raise InputError(f"{path} {cause}: its header declares {size} bytes of {kind}")
    return np.frombuffer(content, np.uint8).reshape(shape)


def read_shape(file: BufferedIOBase, path: Path, kind: str) -> tuple[int, ...]:
    """The header: two zeros, 8 for bytes, the number of dimensions, and the length of each."""
    magic = file.read(4)
    if len(magic) < 4 or magic[:3] != b"\0\0\x08" or magic[3] not in DIMENSIONS[kind]:
        raise InputError(f"{path} is not an IDX file of {kind}: {diagnose(magic)}")
    shape = struct.unpack(f">{magic[3]}I", file.read(4 * magic[3]))
    if not 0 < math.prod(shape) <= MAX_VALUES or math.prod(shape[1:]) > MAX_IMAGE:
        raise InputError(
            f"{path} declares the shape {shape}; the limits are {MAX_IMAGE:,} bytes for an image, "
            f"and from 1 to {MAX_VALUES:,} for a file"
        )
    return shape


def diagnose(magic: bytes) -> str:
    if magic.strip().startswith(b"<"):
        return "it is a web page, so its download failed"
    if len(magic) == 4 and magic[:2] == b"\0\0" and 1 <= magic[3] <= 4:
        return "are images and labels swapped?" if magic[2] == 8 else "its values are not bytes"
    return f"it starts with {magic!r}" if magic else "it is empty"


def within(folder: Path) -> Iterator[Path]:
    return (path for depth in ("*", "*/*", "*/*/*") for path in folder.glob(depth))


def has_idx(folder: Path) -> bool:
    return any("ubyte" in path.name.lower() for path in within(folder))


def find(folder: Path, split: str, kind: str) -> Path:
    """The one file for this split and kind, wherever in the folder and however it is spelt."""
    pattern = re.compile(rf"(?!\.).*({split})[-_.]{kind}[-_.]idx\d[-_.]ubyte")
    found: dict[tuple[Path, str], Path] = {}
    for path in sorted(within(folder)):
        name = path.name.lower().removesuffix(".gz")
        if pattern.fullmatch(name) and path.is_file():
            # A copy unpacked beside its archive, or into a folder of that name, is the same file.
            home = (
                path.parent.parent if pattern.fullmatch(path.parent.name.lower()) else path.parent
            )
            found.setdefault((home, name.replace(".", "-")), path)
    if not found:
        example = f"{split.split('|')[0]}-{kind}-idx{1 if kind == 'labels' else 3}-ubyte"
        raise InputError(f"{folder} has no file like {example}, gzipped or not")
    if len(found) > 1:
        names = ", ".join(str(path.relative_to(folder)) for path in found.values())
        raise InputError(f"{folder} holds more than one data set: {names}")
    return found.popitem()[1]


def read_split(folder: Path, split: str) -> tuple[np.ndarray, np.ndarray]:
    """The images and labels whose file names match the pattern `split`."""
    image_file, label_file = find(folder, split, "images"), find(folder, split, "labels")
    images, labels = read_idx(image_file, "images"), read_idx(label_file, "labels")
    if len(images) != len(labels):
        raise InputError(
            f"{image_file} has {len(images)} images but {label_file} has {len(labels)} labels"
        )
    return images, labels
