"""Taking the printed lines off lined, squared and margined paper.

A rule is thin and nearly straight, and runs right across the sheet, which no stroke of a digit
does. Each rule is traced, and only its own usual darkness is taken away, so that ink which
crosses it, or runs along it, remains.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress

import numpy as np
from PIL import Image, ImageOps
from scipy import ndimage

LONGEST = 1600  # pixels on a side. A digit between two lines of an A4 page still has about 30.
COLUMNS = 160  # A line is traced at this many places across the picture.
SLOPES = np.linspace(-0.2, 0.2, 61)  # up to 11 degrees either way
SLENDER = 60  # A rule is at least this many times as long as it is wide.
MOST_LINES = 250  # in each direction, which bounds the time on any texture
FINE = 4  # A rule's cross-section is tabulated at this many places in each pixel.


@dataclass(eq=False)
class Line:
    """A line that runs from left to right. Upright ones are found in the transposed picture."""

    rows: np.ndarray  # of its middle, in each column of the picture
    seen: np.ndarray  # the columns in which it was found, in order
    length: float  # the pixels that these stand for, which leaves out any gaps
    width: float
    depth: float  # how much darker it is than the paper

    @property
    def slender(self) -> bool:
        return self.length > SLENDER * self.width

    @property
    def middle(self) -> float:
        return self.rows[self.seen[len(self.seen) // 2]]


def without_ruling(picture: Image.Image) -> tuple[Image.Image, float]:
    """The picture in grey with its rules erased, and how dark they were; or the picture and 0."""
    # JPEG keeps lightness sharp, but smears a rule's colour far to either side.
    grey = picture.reduce(math.ceil(max(picture.size) / LONGEST)).convert("L")
    if min(grey.size) < SLENDER:
        return picture, 0
    if is_light_on_dark(grey):
        grey = ImageOps.invert(grey)
    level, upright = find_rules(grey)
    if not level and not upright:
        return picture, 0
    # In logarithms, a rule takes the same amount from the paper in the light and in the shade.
    light = np.log(np.asarray(grey, np.float32) + 20)
    for line in level:
        erase(light, line)
    for line in upright:
        erase(light.T, line)
    cleaned = (np.exp(light) - 20).round().clip(0, 255).astype(np.uint8)
    return Image.fromarray(cleaned), float(np.median([line.depth for line in level + upright]))


def is_light_on_dark(grey: Image.Image) -> bool:
    """Marks are rarer than paper, so they skew the differences from the local average."""
    pixels = np.asarray(grey, np.float32)
    if pixels.mean() > 128:
        return False
    detail = pixels - ndimage.uniform_filter(pixels, 25)
    return bool((detail * detail * detail).sum() > 0)


def find_rules(grey: Image.Image) -> tuple[list[Line], list[Line]]:
    """The level rules and the upright ones."""
    found = [list(trace(each)) for each in (grey, grey.transpose(Image.Transpose.TRANSPOSE))]
    sheet = np.array([[0, grey.width], [0, grey.height]], float)
    families = [family(lines) for lines in found]
    # The sheet may not fill the picture. Then its ruling shows how far it reaches.
    along = int(len(families[1]) > len(families[0]))
    if len(lines := families[along]) > 1:
        middles = np.sort([line.middle for line in lines])
        sheet[along] = np.median([line.seen[[0, -1]] for line in lines], axis=0)
        reach = middles[[0, -1]] + np.median(np.diff(middles)) * np.array([-0.5, 0.5])
        sheet[1 - along] = reach.clip(*sheet[1 - along])
    level, upright = (
        [line for line in found[i] if line in families[i] or crosses(line, sheet[i], height)]
        for i, height in enumerate([grey.height, grey.width])
    )
    if len(level) < 2 and len(upright) < 3:  # These could be strokes of a tightly cropped digit.
        level = [line for line in level if line.slender and line.length > 0.7 * grey.width]
        # A margin is neither in the middle, as a 1 is, nor at the very side, as a scan's edge is.
        aside = [line for line in upright if 0.15 < abs(line.middle / grey.width - 0.5) < 0.46]
        upright = [line for line in (upright if level else aside) if line.slender]
    return level, upright


def family(lines: list[Line]) -> list[Line]:
    """The long, slender lines that reach as far as a neighbour does, if there are four or more."""
    long = [line for line in lines if line.slender and line.length > len(line.rows) / 3]
    if len(long) < 4:
        return []
    long.sort(key=lambda line: line.middle)
    spans = np.pad([np.ptp(line.seen) for line in long], 1, mode="reflect")
    return list(compress(long, spans[1:-1] > 0.88 * np.minimum(spans[:-2], spans[2:])))


def crosses(line: Line, sheet: np.ndarray, height: int) -> bool:
    """Whether a line is thin, and runs across all of the sheet that lies in its way."""
    rows = line.rows[int(sheet[0]) : int(sheet[1])]
    way = np.count_nonzero((rows > 2) & (rows < height - 3))
    thin = np.ptp(sheet) > SLENDER / 2 * line.width
    return bool(thin and np.ptp(line.seen) > 0.88 * way and line.length > 0.5 * way)


def crossings(grey: Image.Image) -> np.ndarray:
    """Where narrow dark marks cross some columns: the column, row, width and depth of each."""
    count = min(COLUMNS, grey.width // 2)
    columns = np.asarray(grey.convert("F").resize((count, grey.height), Image.Resampling.BOX)).T
    columns = ndimage.gaussian_filter1d(columns, 0.7)
    dark = ndimage.black_tophat(columns, (1, max(9, grey.width // 20)))
    grain = np.percentile(np.abs(np.diff(dark[:, ::3], axis=0)), 25)
    marked = dark > np.maximum(max(4, 11 * grain), ndimage.maximum_filter1d(dark, 5) / 2)
    runs = ndimage.label(marked, [[0, 0, 0], [1, 1, 1], [0, 0, 0]])[0][marked] - 1
    (column, row), depths = np.nonzero(marked), dark[marked]
    width, mass = np.bincount(runs), np.bincount(runs, depths)
    x = (np.bincount(runs, column) / width + 0.5) * grey.width / count - 0.5
    return np.array([x, np.bincount(runs, depths * row) / mass, width, mass / width])


def trace(grey: Image.Image) -> Iterator[Line]:
    """Nearly level lines, the longest first. A Hough transform finds each, and a cubic bends it."""
    x, y, widths, depths = crossings(grey)
    step, near = max(2, grey.width / COLUMNS), max(1.5, grey.width / 400)
    across = x / grey.width - 0.5
    # Each crossing votes for every straight line through it: one of each slope.
    heights = y[:, None] - np.outer(across * grey.width, SLOPES) + grey.width / 10
    bins = (heights / near).astype(int) * len(SLOPES) + np.arange(len(SLOPES))
    ballots = np.stack([bins, bins + len(SLOPES)], axis=2)  # Two each, lest a line fall between.
    votes, free = np.bincount(ballots.ravel(), minlength=1), np.ones(len(x), bool)
    powers = np.vander(across, 4, increasing=True)
    everywhere = np.vander(np.arange(grey.width) / grey.width - 0.5, 4, increasing=True)
    for _ in range(MOST_LINES):
        if votes[best := votes.argmax()] < 12:
            return
        on = voters = free & (ballots[:, best % len(SLOPES)] == best).any(axis=1)
        for tolerance in (1.5 * near, 1.5 * near, near, near):
            terms = 2 + np.searchsorted([0.4, 0.8], on.sum() * step / grey.width)
            curve = np.linalg.lstsq(powers[on, :terms], y[on], rcond=None)[0]
            on = free & (np.abs(powers[:, :terms] @ curve - y) < tolerance)
        np.subtract.at(votes, ballots[on | voters].ravel(), 1)
        free &= ~(on | voters)
        # Grain and other marks lie on any line by chance, but not four of them in a row.
        places = x[on]
        starts = np.flatnonzero(places[3:] - places[:-3] < 5.5 * step)
        if len(starts) >= 6:
            seen = places[starts[0] : starts[-1] + 4].round().astype(int)
            rows = everywhere[:, :terms] @ curve
            yield Line(rows, seen, len(seen) * step, np.median(widths[on]), np.median(depths[on]))


def erase(light: np.ndarray, line: Line) -> None:
    """Take a rule's usual cross-section out of the logarithms of the pixels, in place."""
    half = int(0.75 * line.width) + 4
    offsets, columns = np.arange(-half, half + 1), np.arange(len(line.rows))
    rows = line.rows.round().astype(int) + offsets[:, None]
    strip = light[rows.clip(0, len(light) - 1), columns]
    paper = np.maximum(strip[:2].mean(axis=0), strip[-2:].mean(axis=0))  # One side may have ink.

    # Measure it where nothing crosses it, which would darken the paper on both sides.
    crossed = (ndimage.uniform_filter1d(paper, 15) - paper)[line.seen]
    clear = line.seen[crossed <= max(0.02, np.median(crossed))]
    darkness = (paper - strip)[:, clear]
    totals = ndimage.uniform_filter1d(darkness.sum(axis=0), 15)
    faint = np.percentile(totals, 15)  # A 1 may run along most of a rule.
    section = np.median(darkness[:, totals <= faint + abs(faint) / 2], axis=1)
    section -= section[[0, -1]].min()

    # The rule's place and darkness vary a little. Within that doubt, a pixel becomes paper.
    section = np.interp(np.linspace(-half, half, 2 * half * FINE + 1), offsets, section)
    shift = 1 + int(line.width / 2) + int(abs(section.max()))
    darkest = ndimage.maximum_filter1d(section + np.abs(section) / 4, 2 * shift + 1)
    lightest = ndimage.minimum_filter1d(section - np.abs(section) / 4, 2 * shift + 1).clip(max=0)
    place = (FINE * (rows - line.rows + half)).round().astype(int).clip(0, len(section) - 1)
    cleaned = np.clip(paper, strip + lightest[place], strip + darkest[place])
    inside = (rows >= 0) & (rows < len(light))
    light[rows[inside], np.nonzero(inside)[1]] = cleaned[inside]
