"""From a picture file of any common kind to upright, opaque, 8-bit pixels."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageFile, ImageOps, ImageStat, UnidentifiedImageError

from fflib.errors import InputError

MAX_BYTES = 500_000_000
MAX_PIXELS = 150_000_000  # An A4 page scanned at 1200 dpi has 139 million.
ENOUGH = 3000  # pixels on a side. A picture of twice that is shrunk as soon as it is read.
# Named, because Pillow would hand some others to an outside program.
FORMATS = ("PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP", "AVIF", "PPM")
TOO_MANY_PIXELS = f"is past the limit of {MAX_PIXELS // 10**6} million pixels"


def open_picture(path: Path) -> Image.Image:
    """The file's picture, in grey or RGB. Errors say what is wrong, and the caller adds where."""
    if not path.is_file():
        raise InputError("is not a file")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"is past the limit of {MAX_BYTES // 10**6} MB")
    Image.init()
    formats = [name for name in FORMATS if name in Image.OPEN]
    with decoding(), Image.open(path, formats=formats) as picture:
        if picture.width * picture.height <= MAX_PIXELS:
            picture.draft(None, (ENOUGH, ENOUGH))  # A JPEG can be decoded at a smaller size.
        return plain_pixels(picture)


@contextmanager
def decoding() -> Iterator[None]:
    """Put whatever Pillow raises in one line."""
    try:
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
def plain_pixels(picture: Image.Image) -> Image.Image:
    """The same for a Pillow image, which may not have been read from its file yet."""
    if picture.width * picture.height > MAX_PIXELS:  # So far, only the header has been read.
        raise InputError(TOO_MANY_PIXELS)
    if not picture.width * picture.height:
        raise InputError("has no pixels")
    if isinstance(picture, ImageFile.ImageFile) and picture.tile:
        load(picture)
    picture = ImageOps.exif_transpose(picture)
    if picture.mode[0] in "IF":  # Pillow's own conversion would clip these values at 255.
        values = np.nan_to_num(np.array(picture, np.float32), copy=False, posinf=0, neginf=0)
        values -= values.min(initial=0)
        values *= 255 / (values.max() or 1)
        picture = Image.fromarray(values.astype(np.uint8))
    elif picture.has_transparency_data:
        picture = without_transparency(picture.convert("RGBA"))
    elif picture.mode not in ("L", "RGB"):
        picture = picture.convert("L" if picture.mode == "1" else "RGB")
    return picture.reduce(max(1, max(picture.size) // ENOUGH))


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


def without_transparency(picture: Image.Image) -> Image.Image:
    """What shows is either the ink itself, or a sheet of paper with a see-through margin."""
    alpha = picture.getchannel("A")
    faintest, strongest = alpha.getextrema()
    if faintest == strongest:
        return picture.convert("RGB")
    shown = alpha.point([255 * (level > 0.9 * strongest) for level in range(256)])  # type: ignore[operator]
    left, top, right, bottom = shown.getbbox() or (0, 0, *shown.size)
    colours = ImageStat.Stat(picture, shown)
    solid = colours.count[0] > 0.75 * (right - left) * (bottom - top)
    if not (solid and any(high - low > 64 for low, high in colours.extrema[:3])):
        return alpha
    sheet = Image.new("RGB", picture.size, tuple(colours.median[:3]))
    sheet.paste(picture, mask=shown)
    return sheet
