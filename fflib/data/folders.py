"""A folder that has a sub-folder of pictures for each class."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from fflib.data.parts import Part
from fflib.data.picture_files import decoding, open_picture
from fflib.data.splits import part_named
from fflib.data.torch_sets import folder_labels
from fflib.data.values import require_few, require_size, some
from fflib.errors import InputError

# HEIC cannot be read. It is listed so that it gets a message, and is not passed over.
PICTURES = {
    *(".png", ".jpg", ".jpeg", ".jfif", ".gif", ".bmp", ".tif", ".tiff", ".webp", ".avif"),
    *(".pbm", ".pgm", ".ppm", ".heic", ".heif"),
}
STRAY = (".", "__MACOSX", "$RECYCLE.BIN", "System Volume Information")
MIXED = (32, 32)  # the size for pictures that agree on none
LONGEST = 96  # pixels on a side. Larger pictures are shrunk to it.


def inside(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not path.name.startswith(STRAY))


def subfolders(folder: Path) -> list[Path]:
    return [path for path in inside(folder) if path.is_dir()]


def pictures_in(folder: Path) -> list[Path]:
    found = []
    for path in inside(folder):
        if path.is_dir():
            found += [] if path.is_symlink() else pictures_in(path)
        elif path.suffix.lower() in PICTURES or is_picture(path):
            found.append(path)
    return found


def is_picture(file: Path) -> bool:
    try:
        return bool(open_picture(file))
    except InputError:
        return False


def unwrapped(folder: Path) -> Path:
    """Unzipping often wraps a folder in another."""
    while len(below := subfolders(folder)) == 1 and subfolders(below[0]):
        folder = below[0]
    return folder


def by_class(folder: Path) -> dict[Path, str]:
    """Each picture's class."""
    require_few(len(below := subfolders(unwrapped(folder))))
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
        return open_picture(file)
    except InputError as error:
        raise InputError(f"{file} {error}") from None


@decoding()
def at_size(picture: Image.Image, size: tuple[int, int], grey: bool = False) -> np.ndarray:
    """Channel × row × column from 0 to 1, with one channel if it is grey, however it was saved."""
    white = 255
    if picture.mode[0] in "IF":  # Pillow's own conversion would clip these values at 255.
        white, picture = 65535 if picture.mode[0] == "I" else 1, picture.convert("F")
    else:
        if picture.has_transparency_data:  # On grey, both black and white shapes show.
            sheet = Image.new("RGBA", picture.size, "gray")
            picture = Image.alpha_composite(sheet, picture.convert("RGBA"))
        picture = picture.convert("L" if grey else "RGB")
    scaled = np.asarray(picture.resize(size, Image.Resampling.BILINEAR), np.float32)
    pixels = np.atleast_3d(scaled).transpose(2, 0, 1)
    return (pixels[:1] if (pixels == pixels[:1]).all() else pixels) / white


def usual_size(files: list[Path]) -> tuple[int, int]:
    sizes = Counter(opened(file).size for file in files[:: -(-len(files) // 9)])
    [(size, count)] = sizes.most_common(1)
    width, height = size if 2 * count > sizes.total() else MIXED
    scale = min(1, LONGEST / max(width, height))
    return max(1, round(scale * width)), max(1, round(scale * height))


def read_class_folders(folder: Path, shape: Sequence[int] = ()) -> Part:
    """The pictures, all of one size: that of `shape`, if it is given."""
    files = by_class(folder)
    size = (shape[-1], shape[-2]) if len(shape) > 1 else usual_size(list(files))
    pictures, channels, scaled = [], 3 if len(shape) == 3 else 1, 0
    for file in files:
        require_size(len(files), channels * size[0] * size[1])
        picture = opened(file)
        pictures.append(at_size(picture, size, grey=len(shape) == 2))
        channels, scaled = max(channels, len(pictures[-1])), scaled + (picture.size != size)
    images = np.array([np.broadcast_to(x, (channels, *size[::-1])) for x in pictures])
    labels = folder_labels(sorted({*files.values()}))
    notes = [f"Scaled to {size[0]} x {size[1]}: {scaled} pictures"] * bool(scaled)
    used = {parent for file in files for parent in file.parents}
    if empty := [x.name for x in subfolders(unwrapped(folder)) if x not in used]:
        notes.append(f"Left out, as they hold no pictures: {some(empty)}")
    return Part(images, [labels[name] for name in files.values()], folders=labels, notes=notes)
