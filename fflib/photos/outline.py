"""The first look at a picture: where the writing is, found by its outline.

Neither the colours nor soft shadows can hide an outline.
"""

import numpy as np
from PIL import Image, ImageFilter
from scipy import ndimage

from fflib.errors import InputError
from fflib.photos.strokes import TOUCHING

SPECK = 10  # Whatever is smaller than this many pixels is dust.
BLANK = "shows no digit: it is blank, or the writing is too faint or too small"


def bounds(mask: np.ndarray) -> np.ndarray:
    """The box around a mask, as [[top, left], [bottom, right]]."""
    if not mask.any():
        raise InputError(BLANK)
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    return np.array([[rows[0], columns[0]], [rows[-1] + 1, columns[-1] + 1]])


def find_outline(overview: Image.Image, ruling: float = 0) -> np.ndarray:
    """A mask of the places where the boldest figure meets the paper."""
    marks = find_marks(overview, ruling)
    return marks.mask(marks.main_group())


def find_rows(overview: Image.Image, ruling: float) -> tuple[list[np.ndarray], bool]:
    """The same for each row of figures, the boldest first; and whether any mark is in none."""
    marks = find_marks(overview, ruling)
    row, heights = marks.main_group(), (marks.stops - marks.starts)[:, 0]
    height = min(np.ptp(marks.box(row), axis=0)[0], 2 * heights[row].max())
    left = (marks.weights > 0.02 * marks.weights.max()) & (marks.sizes >= SPECK)
    sizeable = (marks.sizes > 0.28 * height) & (heights < 2.5 * height)
    rows, taken = [], np.zeros_like(row)
    while True:
        row = whole_row(marks, row, left & sizeable, height) & ~taken
        rows.append(marks.mask(row))
        taken |= row
        left &= ~taken
        # A figure is tall and bold. What is left of a rule, or a smudge, is not both.
        tall = left & sizeable & (heights > 0.6 * height)
        if not (tall := tall & (marks.weights > 0.1 * marks.weights.max())).any():
            return rows, bool((left & (marks.sizes > 0.6 * height)).any())
        row = marks.group(int(np.where(tall, marks.weights, 0).argmax()), height)


def whole_row(marks: "Marks", row: np.ndarray, free: np.ndarray, height: float) -> np.ndarray:
    """Some marks, with all the free ones that stand in line with them."""
    heights = (marks.stops - marks.starts)[:, 0]
    while True:
        down, across = marks.gaps(row).T
        in_line = (down < -0.5 * np.minimum(heights, height)) & (across < 2 * height)
        beside = free & in_line & ~row
        if not beside.any():
            break
        row |= marks.group(int(np.where(beside, marks.weights, 0).argmax()), height)
    if np.ptp(marks.box(row), axis=0)[1] > 1.15 * height:  # Among digits, small marks matter too.
        row |= (down < 0) & (across < 0) & (marks.sizes < height)
    return row


def find_marks(overview: Image.Image, ruling: float) -> "Marks":
    """Every outline that may be writing. `ruling` is how dark the erased rules were, if any."""
    channels = np.array(overview.filter(ImageFilter.BoxBlur(1)).split(), np.float32)
    down, across = np.array(np.gradient(channels, axis=(1, 2)))
    contrast = np.sqrt((down**2 + across**2).max(axis=0))
    grain = np.percentile(contrast[::3, ::3], 25)  # of the bare paper
    marks = contrast > max(1.5, 6 * grain, 0.12 * ruling)

    pieces, _ = ndimage.label(marks, TOUCHING)
    for number, place in enumerate(ndimage.find_objects(pieces), start=1):
        if max(pieces[place].shape) > max(pieces.shape) / 4:
            piece = pieces == number
            slopes = across[:, piece] + 1j * down[:, piece]
            marks &= ~surroundings(piece, slopes, marks)
            # A stroke has two sides, whose slopes cancel. The edge of a shadow has only one.
            if ruling and abs(slopes.sum()) > 0.4 * np.abs(slopes).sum():
                marks &= ~piece
        if ruling and (is_hole(channels[0][place]) or hugs_border(place, pieces.shape)):
            marks[place] &= pieces[place] != number

    found = Marks(marks, contrast)
    boldest = found.main_group()
    strongest = np.percentile(contrast[found.mask(boldest)], 95)
    narrow = (found.stops - found.starts)[boldest].min(axis=1).max() < 1.5 * SPECK
    if ruling and narrow and strongest < max(0.25 * ruling, 9 * grain):
        raise InputError(BLANK)  # This is what is left of a rule.
    # The blotches of JPEG are fainter than the writing.
    return Marks(marks & (contrast > 0.25 * strongest), contrast)


def is_hole(grey: np.ndarray) -> bool:
    """Whether a mark's box holds a solid disc, as a punched hole is."""
    rows, columns = grey.shape
    if min(rows, columns) < max(SPECK, 0.8 * max(rows, columns)):
        return False
    unlike = np.abs(grey - np.median(grey[:: rows - 1, :: columns - 1]))
    disc = np.hypot(np.linspace(-1, 1, rows)[:, None], np.linspace(-1, 1, columns)) < 0.6
    return bool(np.percentile(unlike[disc], 3) > 0.5 * np.percentile(unlike, 90))


def hugs_border(place: tuple[slice, slice], shape: tuple[int, ...]) -> bool:
    """Whether a mark could be the end of a rule that only clips a corner of the picture."""
    rim = 0.03 * max(shape)
    return any(s.stop < rim or s.start > side - rim for s, side in zip(place, shape, strict=True))


def surroundings(piece: np.ndarray, slopes: np.ndarray, marks: np.ndarray) -> np.ndarray:
    """What to ignore if this piece of outline is the edge of the paper. Otherwise, nothing."""
    # Four times the angle is the same on all four sides of a rectangle, however it is turned.
    weights = np.abs(slopes)
    if abs((weights * np.exp(4j * np.angle(slopes))).sum()) > 0.75 * weights.sum():
        inside = ndimage.binary_fill_holes(piece) & ~piece
        if (marks & inside).any():
            return ~inside
        rows, columns = piece.shape
        middle = piece[rows // 4 : -rows // 4, columns // 4 : -columns // 4]
        long = (np.ptp(bounds(piece), axis=0) > 0.6 * np.array(piece.shape)).any()
        at_border = piece[[0, -1]].any() or piece[:, [0, -1]].any()
        # Where the other writing fills the picture's height too, this is a 1 in a tight crop.
        tight = (marks & ~piece)[:, columns // 4 : -columns // 4].any(axis=1).mean() > 0.8
        frames = inside.mean() > 0.3
        if frames or (long and at_border and not tight and middle.sum() < 0.1 * piece.sum()):
            return piece
    return np.zeros_like(piece)


class Marks:
    """The connected pieces of an outline, with the box, the size and the weight of each."""

    def __init__(self, marks: np.ndarray, contrast: np.ndarray) -> None:
        self.numbers, count = ndimage.label(marks, TOUCHING)
        if not count:
            raise InputError(BLANK)
        places = ndimage.find_objects(self.numbers)
        self.starts = np.array([[rows.start, columns.start] for rows, columns in places])
        self.stops = np.array([[rows.stop, columns.stop] for rows, columns in places])
        self.sizes = (self.stops - self.starts).max(axis=1)
        # Dust is dark but short.
        self.weights = np.bincount(self.numbers[marks] - 1, contrast[marks]) * self.sizes

    def box(self, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.starts[chosen].min(axis=0), self.stops[chosen].max(axis=0)

    def gaps(self, chosen: np.ndarray) -> np.ndarray:
        """How far each piece is from the box of the chosen ones, down and across."""
        start, stop = self.box(chosen)
        return np.maximum(self.starts - stop, start - self.stops)

    def group(self, first: int, largest: float = np.inf) -> np.ndarray:
        """A piece, with the sizeable ones near it: a pen is often lifted within a digit."""
        chosen = np.arange(len(self.sizes)) == first
        heavy = self.weights > 0.02 * self.weights[first]
        for _ in range(3):
            size = min(np.ptp(self.box(chosen), axis=0).max(), largest)
            near = self.gaps(chosen).max(axis=1) < 0.25 * size
            chosen |= near & heavy & (self.sizes > 0.2 * size)
        return chosen

    def main_group(self) -> np.ndarray:
        """The group of the heaviest piece."""
        chosen = self.group(int(self.weights.argmax()))
        if self.sizes[chosen].max() < SPECK:
            raise InputError(BLANK)
        return chosen

    def mask(self, chosen: np.ndarray) -> np.ndarray:
        return np.append(False, chosen)[self.numbers]
