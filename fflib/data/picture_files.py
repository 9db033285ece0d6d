"""From a picture file of any common kind to upright pixels."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image, ImageFile, ImageOps, UnidentifiedImageError

from fflib.errors import InputError

MAX_BYTES = 500_000_000
MAX_PIXELS = 150_000_000  # An A4 page scanned at 1200 dpi has 139 million.
ENOUGH = 3000  # pixels on a side. A picture of twice that is shrunk as soon as it is read.
# Named, because Pillow would hand some others to an outside program.
FORMATS = ("PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP", "AVIF", "PPM")
TOO_MANY_PIXELS = f"is past the limit of {MAX_PIXELS // 10**6} million pixels"


def open_picture(path: Path) -> Image.Image:
    """The file's picture. Errors say what is wrong, and the caller adds where."""
    if not path.is_file():
        raise InputError("is not a file")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"is past the limit of {MAX_BYTES // 10**6} MB")
    Image.init()
    formats = [name for name in FORMATS if name in Image.OPEN]
    with decoding(), Image.open(path, formats=formats) as picture:
        if picture.width * picture.height <= MAX_PIXELS:
            picture.draft(None, (ENOUGH, ENOUGH))  # A JPEG can be decoded at a smaller size.
        return upright(picture)


@contextmanager
def decoding() -> Iterator[None]:
    """Put whatever Pillow raises in one line."""
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="PIL")  # of damaged metadata, and of size
            yield
    except Image.DecompressionBombError:
        raise InputError(TOO_MANY_PIXELS) from None
    except UnidentifiedImageError:
        raise InputError("is not a picture that can be read; save it as PNG or JPEG") from None
    except (InputError, MemoryError):
        raise
    except Exception as error:  # Pillow's decoders raise many kinds, from OSError to KeyError.
        raise InputError(f"cannot be read: {error}") from None


@decoding()
def upright(picture: Image.Image) -> Image.Image:
    """The same for a Pillow image, which may not have been read from its file yet."""
    if picture.width * picture.height > MAX_PIXELS:  # So far, only the header has been read.
        raise InputError(TOO_MANY_PIXELS)
    if not picture.width * picture.height:
        raise InputError("has no pixels")
    if isinstance(picture, ImageFile.ImageFile) and picture.tile:
        load(picture)
    return ImageOps.exif_transpose(picture)


def load(picture: ImageFile.ImageFile) -> None:
    if picture.fp is None:
        raise InputError(
            "was closed before it was read; use it within its `with`, or pass its path"
        )
    # With a name to go by, Pillow may map a turned TIFF into memory with its sides swapped.
    name, picture.filename = picture.filename, ""
    try:
        picture.load()
    finally:
        picture.filename = name
