"""From a picture to digits as MNIST has them: light on dark, 20 x 20, centred in 28 x 28.

Any ruling is erased, and a first look at the whole picture finds the writing. A closer look then
tells its ink from the paper, and each digit is framed by itself.
"""

from functools import cmp_to_key

import numpy as np
from PIL import Image
from scipy import ndimage

from fflib.errors import InputError
from fflib.photos.outline import BLANK, bounds, find_outline, find_rows
from fflib.photos.ruling import without_ruling
from fflib.photos.strokes import (
    TOUCHING,
    cut_out,
    extent,
    has_point,
    in_rows,
    separate,
    without_rings,
)

SIDE, BOX = 28, 20  # MNIST's image, and the square that its digit is scaled to fit
PEN = 2.5  # the usual width of a stroke in MNIST, in its pixels
OVERVIEW = (120, 800)  # the least and the most pixels on the longer side, for the first look
CLOSE_UP = 100  # the digit's size in pixels, for the closer look
WIDEST = 2.2  # times its height. Writing that is wider still cannot be one digit.
TOUCH = "shows no digit by itself: if digits touch, write them with gaps"


def as_mnist(picture: Image.Image) -> np.ndarray:
    """The figure in a grey or RGB picture, left whole, as 28 x 28 floats from 0 to 1."""
    picture, ruling = without_ruling(picture)
    return frame(find_ink(*close_up(picture, find_outline(overview(picture), ruling))))


def find_numbers(picture: Image.Image) -> tuple[list[list[np.ndarray]], bool]:
    """The ink of each digit of each number, in reading order; and whether there are other marks."""
    picture, ruling = without_ruling(picture)
    outlines, more = find_rows(overview(picture), ruling)
    numbers = []
    for outline in sorted(outlines, key=cmp_to_key(reading_order)):
        ink = without_rings(find_ink(*close_up(picture, outline)))
        if not (figures := separate(ink)):
            raise InputError(BLANK)
        rows, others = in_rows(figures)
        for digits in rows:
            heights, widths = np.transpose([extent(digit) for digit in digits])
            if widths.max() > WIDEST * heights.max():
                raise InputError(TOUCH)
            more |= any(extent(each).max() > 0.25 * heights.max() for each in others)
            more |= has_point(digits, others)
            numbers.append([cut_out(ink, digit) for digit in digits])
    return numbers, more


def reading_order(one: np.ndarray, other: np.ndarray) -> int:
    """From the top down; and from left to right, if two outlines are on one line."""
    down, across = (bounds(one) - bounds(other)).mean(axis=0)
    return round(across if abs(down) < np.ptp(bounds(one), axis=0)[0] / 2 else down)


def overview(picture: Image.Image) -> Image.Image:
    scale = np.clip(max(picture.size), *OVERVIEW) / max(picture.size)
    size = (max(3, round(picture.width * scale)), max(3, round(picture.height * scale)))
    return picture.resize(size, Image.Resampling.BILINEAR)


def close_up(picture: Image.Image, outline: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The picture (row × column × channel) and the outline, around the digits and at one scale."""
    box = bounds(outline)
    height, width = np.ptp(box, axis=0)
    size = max(height, min(width, 1.5 * height), width / 30)  # of one digit, if there is a row
    wanted = box + 0.15 * size * np.array([[-1], [1]])
    box = wanted.clip(0, outline.shape)
    rows, columns = np.ceil(np.ptp(box, axis=0) * CLOSE_UP / size).astype(int)
    missing = (np.abs(wanted - box) * CLOSE_UP / size).astype(int).T  # beyond the picture's edge

    def cut(image: Image.Image) -> np.ndarray:
        corners = (box / outline.shape)[:, ::-1] * image.size
        return np.asarray(
            image.resize((columns, rows), Image.Resampling.BILINEAR, (*corners.flat,))
        )

    pixels = np.atleast_3d(cut(picture)).astype(np.float32)
    paper = np.median(np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]]), axis=0)
    near = cut(Image.fromarray(outline).convert("L")) > 0
    return np.pad(pixels - paper, [*missing, (0, 0)]), np.pad(near, missing)


def find_ink(pixels: np.ndarray, outline: np.ndarray) -> np.ndarray:
    """How much ink each pixel has, from 0 to 1, given its difference from the paper's colour."""
    samples = pixels[outline]
    colour = (samples**2).sum(axis=1) @ samples  # from the paper's towards the ink's
    # A top-hat keeps what is narrower than its window, and so takes away the uneven light.
    ink = ndimage.white_tophat(pixels @ colour, size=CLOSE_UP // 2 + 1)
    ink -= np.median(ink)
    ink /= max(np.percentile(ink[outline], 97), 1e-6)
    strokes, _ = ndimage.label(ink > 0.3, TOUCHING)
    kept = np.isin(strokes, strokes[outline & (strokes > 0)])
    return (kept * (ink - 0.2) / 0.7).clip(0, 1)


def frame(ink: np.ndarray) -> np.ndarray:
    """Widen a thin pen, scale the digit to fit the box, and centre it by its mass."""
    ink = np.pad(ink, CLOSE_UP // 2)
    strokes = ink > 0.25
    size = np.ptp(bounds(strokes), axis=0).max()
    if strokes.sum() > 0.7 * size**2:  # No digit fills its square: this is a blot.
        raise InputError(BLANK)
    width = 2 * ink.sum() / np.hypot(*np.gradient(ink)).sum()  # twice the area over the perimeter
    if (extra := size * PEN / BOX - width) > 0.2 * size * PEN / BOX:
        ink = (extra / 2 + 0.5 - ndimage.distance_transform_edt(~strokes)).clip(0, 1)
        size = np.ptp(bounds(ink > 0.25), axis=0).max()

    pixel = size / BOX
    # MNIST's centre of mass lies in the middle of pixel 14, counting from 0.
    top, left = np.array(ndimage.center_of_mass(ink)) + 0.5 - 14.5 * pixel
    square = (left, top, left + SIDE * pixel, top + SIDE * pixel)
    fine = Image.fromarray(ink.astype(np.float32)).transform(
        (5 * SIDE, 5 * SIDE), Image.Transform.EXTENT, square, Image.Resampling.BILINEAR
    )
    return np.array(fine.reduce(5))
