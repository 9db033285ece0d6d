"""Sorting the strokes of some writing into digits, and the digits into a row."""

from itertools import combinations, pairwise

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from fflib.errors import InputError

MOST_STROKES = 200
TOUCHING = np.ones((3, 3))


def separate(ink: np.ndarray) -> list[np.ndarray]:
    """The inked pixels (pixel × [row, column]) of each digit, from left to right.

    Strokes are joined, the closest first, unless the two look like digits in their own right.
    """
    pieces, count = ndimage.label(ink > 0, TOUCHING)
    if count > MOST_STROKES:
        raise InputError("has too many marks to be one number; crop it to the number")
    strokes = [
        np.transpose(each) for each in ndimage.value_indices(pieces, ignore_value=0).values()
    ]
    if count < 2:
        return strokes
    tallest = max(extent(stroke)[0] for stroke in strokes)
    trees = [KDTree(stroke) for stroke in strokes]
    gaps = [
        (trees[a].query(strokes[b][::3], distance_upper_bound=tallest)[0].min(), a, b)
        for a, b in combinations(range(count), 2)
    ]
    digits, owner = dict(enumerate(strokes)), np.arange(count)
    for gap, a, b in 2 * sorted(gaps):  # Twice, as a dot may turn out to be part of a stroke.
        one, other = owner[a], owner[b]
        if one != other and belong_together(digits[one], digits[other], gap, tallest):
            digits[one] = np.concatenate([digits[one], digits.pop(other)])
            owner[owner == other] = one
    return sorted(digits.values(), key=lambda digit: digit[:, 1].mean())


def extent(pixels: np.ndarray) -> np.ndarray:
    """The height and the width."""
    return np.ptp(pixels, axis=0) + 1


def belong_together(one: np.ndarray, other: np.ndarray, gap: float, tallest: int) -> bool:
    """Whether two groups of strokes, this far apart, are parts of one digit."""
    short, tall = sorted([one, other], key=lambda pixels: extent(pixels)[0])
    height, width = extent(np.concatenate([one, other]))
    height = max(height, tallest)
    share, close = extent(short)[0] / height, gap < 0.09 * height
    if gap > 0.35 * height:
        return False
    if extent(short).max() < 0.2 * height:  # a speck, or a point
        return close
    stacked = extent(short)[0] + extent(tall)[0] < 0.94 * height and height > 2.1 * tallest
    if stacked and share > 0.35:  # They are in different rows.
        return False
    if share < 0.45:  # the cap of a 5 or the bar of a 7, unless it is a dash beside the digit
        beside = width > extent(short)[1] + extent(tall)[1]
        midway = abs(short[:, 0].mean() - (tall[:, 0].min() + tall[:, 0].max()) / 2) < 0.2 * height
        return close or not (share < 0.2 and beside and midway)
    if width - max(extent(short)[1], extent(tall)[1]) < 0.05 * height:  # One is within the other.
        return True
    hangs = tall[:, 0].max() - short[:, 0].max() > 0.22 * height  # as the left of an open 4 does
    return width < 1.15 * height and (close or hangs or share < 0.55)


def main_row(figures: list[np.ndarray]) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """The heaviest figure with those that stand in line with it, and all the others."""
    first = int(np.argmax([len(figure) * extent(figure)[0] for figure in figures]))
    tops, bottoms = np.transpose([(each[:, 0].min(), each[:, 0].max()) for each in figures])
    row = {first}
    for outwards in (range(first - 1, -1, -1), range(first + 1, len(figures))):
        last = first  # Each is compared with its neighbour, since the row may slope.
        for this in outwards:
            shared = bottoms[[last, this]].min() - tops[[last, this]].max()
            if shared > 0.35 * (bottoms[first] - tops[first]):
                row.add(last := this)
    return (
        [figure for i, figure in enumerate(figures) if i in row],
        [figure for i, figure in enumerate(figures) if i not in row],
    )


def in_rows(figures: list[np.ndarray]) -> tuple[list[list[np.ndarray]], list[np.ndarray]]:
    """The rows of digits from the top down, and the marks that are too short to be digits."""
    row, others = main_row(figures)
    rows, least = [row], 0.6 * max(extent(digit)[0] for digit in row)
    short = [figure for figure in others if extent(figure)[0] < least]
    others = [figure for figure in others if extent(figure)[0] >= least]
    while others:
        row, others = main_row(others)
        rows.append(row)
    return sorted(rows, key=lambda row: row[0][:, 0].mean()), short


def without_rings(ink: np.ndarray) -> np.ndarray:
    """Erase any stroke that goes right round other writing, as the ring round a mark does."""
    pieces, _ = ndimage.label(ink > 0, TOUCHING)
    for number, place in enumerate(ndimage.find_objects(pieces), start=1):
        stroke = pieces[place] == number
        within = np.argwhere(ndimage.binary_fill_holes(stroke) & ~stroke & (ink[place] > 0))
        if len(within) and extent(within)[0] > 0.3 * len(stroke):
            ink = ink * (pieces != number)
    return ink


def has_point(digits: list[np.ndarray], others: list[np.ndarray]) -> bool:
    """Whether a mark lies low down between two digits, as a decimal point or a comma does."""
    return any(
        left[:, 1].mean() < mark[:, 1].mean() < right[:, 1].mean()
        and abs(mark[:, 0].mean() - left[:, 0].max()) < 0.3 * extent(left)[0]
        for left, right in pairwise(digits)
        for mark in others
    )


def cut_out(ink: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """The ink of these pixels alone, in their own box."""
    cut = np.zeros(extent(pixels), ink.dtype)
    cut[*(pixels - pixels.min(axis=0)).T] = ink[*pixels.T]
    return cut
