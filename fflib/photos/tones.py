"""Any kind of picture as opaque, 8-bit writing, with its contrast kept rather than its colours."""

import numpy as np
from PIL import Image, ImageStat

from fflib.data.picture_files import ENOUGH, decoding


@decoding()
def plain_pixels(picture: Image.Image) -> Image.Image:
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
