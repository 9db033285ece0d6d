"""A folder that has a sub-folder of pictures for each class."""

import unicodedata
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
from PIL import Image

from fflib.data.picture_files import open_picture
from fflib.data.splits import part_named
from fflib.data.values import require_few, require_size
from fflib.errors import InputError

# HEIC cannot be read. It is listed so that it gets a message, and is not passed over.
PICTURES = {
    *(".png", ".jpg", ".jpeg", ".jfif", ".gif", ".bmp", ".tif", ".tiff", ".webp", ".avif"),
    *(".pbm", ".pgm", ".ppm", ".heic", ".heif"),
}
STRAY = (".", "__MACOSX", "$RECYCLE.BIN", "System Volume Information")
MIXED = (32, 32)  # the size for pictures that agree on none


def inside(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not path.name.startswith(STRAY))


def subfolders(folder: Path) -> list[Path]:
    return [path for path in inside(folder) if path.is_dir()]


def pictures_in(folder: Path) -> list[Path]:
    found = []
    for path in inside(folder):
        if path.is_dir():
            found += [] if path.is_symlink() else pictures_in(path)
        elif path.suffix.lower() in PICTURES:
            found.append(path)
    return found


def by_class(folder: Path) -> dict[Path, str]:
    """Each picture's class."""
    while len(below := subfolders(folder)) == 1 and subfolders(below[0]):
        folder = below[0]  # Unzipping often wraps a folder in another.
    require_few(len(below))
    # macOS may spell an accented name in other code points than Windows does.
    names = {each: unicodedata.normalize("NFC", each.name) for each in below}
    found = {file: name for each, name in names.items() for file in pictures_in(each)}
    parts = set(map(part_named, set(found.values())))
    if not found or {"train", "test"} <= parts or parts == {"train", "validation"}:
        raise InputError(
            f"{folder} has no folder of pictures for each class, and no file like "
            "train-images-idx3-ubyte"
        )
    return found


def opened(file: Path) -> Image.Image:
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="PIL")  # of damaged metadata, and of size
            return open_picture(file)
    except InputError as error:
        raise InputError(f"{file} {error}") from None


def at_size(picture: Image.Image, size: tuple[int, int]) -> np.ndarray:
    """Channel × row × column, with one channel if the picture is grey, however it was saved."""
    scaled = picture.resize(size, Image.Resampling.BILINEAR)
    pixels = np.atleast_3d(np.asarray(scaled)).transpose(2, 0, 1)
    return pixels[:1].copy() if (pixels == pixels[:1]).all() else pixels


def read_class_folders(folders: dict[str, Path]) -> dict[str, tuple[np.ndarray, list[str]]]:
    """The pictures of each split, all of one shape, and the names of their classes."""
    parts = {part: by_class(folder) for part, folder in folders.items()}
    files = list(parts["train"])
    sizes = Counter(opened(file).size for file in files[:: -(-len(files) // 9)])
    [(size, count)] = sizes.most_common(1)
    size = size if 2 * count > sizes.total() else MIXED

    read: dict[str, list[np.ndarray]] = {part: [] for part in parts}
    channels, scaled = 1, 0
    for part, classes in parts.items():
        for file in classes:
            picture = opened(file)
            read[part].append(at_size(picture, size))
            channels, scaled = max(channels, len(read[part][-1])), scaled + (picture.size != size)
            try:
                require_size(len(classes), channels * size[0] * size[1])
            except InputError as error:
                raise InputError(f"in {folders[part]}, {error}; shrink the pictures") from None
    if scaled:
        message = f"the pictures differ in size, so {scaled} were scaled to {size[0]} x {size[1]}"
        warnings.warn(message, stacklevel=2)
    shape = channels, size[1], size[0]
    return {
        part: (np.array([np.broadcast_to(x, shape) for x in read[part]]), list(classes.values()))
        for part, classes in parts.items()
    }
