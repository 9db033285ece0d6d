"""Digits and numbers rendered on ruled paper, as a phone or a scanner would show them."""

import numpy as np
from forms import centre_line, enlarged, paint, saved
from PIL import Image, ImageFilter, ImageOps

BLUE, GREY, GREEN, RED = (140, 175, 220), (150, 150, 150), (130, 195, 155), (225, 85, 95)
INKS = {"black": (35, 35, 40), "blue": (40, 60, 165), "red": (195, 40, 45)}


def cropped(ink):
    return ink.crop(ink.getbbox())


def written(digits, rng, height, pen=None, gaps=(0.12, 0.6)):
    """The ink of some digits in a row, with uneven sizes, gaps and baseline."""
    pen = pen or [enlarged, centre_line, centre_line][rng.integers(3)]
    ink, left = Image.new("L", (2 * height * len(digits), 2 * height)), 0
    for digit in digits:
        figure = cropped(pen(digit, int(1.4 * height * rng.uniform(0.88, 1.1))))
        top = int(height * rng.uniform(1.44, 1.56)) - figure.height
        ink.paste(255, (left, top), figure)
        left += figure.width + int(height * rng.uniform(*gaps))
    return cropped(ink)


def stripes(places, spacing, width):
    """How much of each pixel is covered by lines at whole multiples of the spacing."""
    distance = np.abs(places - spacing * np.round(places / spacing))
    return (width / 2 + 0.5 - distance).clip(0, min(1, width))


def ruled(digits, rng, ruling="lined", pencil=False, lines=None, ink=None, grey=False, desk=False):
    """A JPEG of a page that is tilted, in perspective, a little bowed, and unevenly lit.

    A digit is from 0.6 to 4 spacings tall. The picture is either close to it or takes in a page.
    """

    def between(low, high):
        return float(rng.uniform(low, high))

    columns, rows = [(480, 360), (360, 480), (640, 480)][rng.integers(3)]
    room = min(rows, columns * 1.1 / max(len(digits), 1) ** 1.1, columns) * (0.6 if desk else 0.9)
    height = int(max(36, room * 0.7 * between(0.45, 1) ** 2))
    spacing = float(np.clip(height / np.exp(between(-0.5, 1.4)), 16, rows / (7 if desk else 2.2)))
    width = between(0.8, 2) * max(1, spacing / 60)
    y, x = np.ogrid[:rows, :columns]
    y, x = np.float32(y - rows / 2), np.float32(x - columns / 2)
    tilt = between(-5, 5)
    cos, sin = float(np.cos(np.radians(tilt))), float(np.sin(np.radians(tilt)))
    depth = 1 + between(-0.08, 0.08) * x / columns + between(-0.08, 0.08) * y / rows
    across = (cos * x - sin * y) / depth
    down = (sin * x + cos * y) / depth + between(-8, 8) * (x / columns) ** 2

    writing, baseline = Image.new("L", (columns, rows)), between(0, spacing)
    if len(digits):
        row = written(digits, rng, height).rotate(tilt, Image.Resampling.BILINEAR, expand=True)
        row.thumbnail((int(columns * (0.55 if desk else 0.9)), rows))
        free = np.array([columns - row.width, rows - row.height])
        left, top = (free * (0.5 + rng.uniform(-1, 1, 2) * (0.12 if desk else 0.35))).astype(int)
        writing.paste(row, (left, top))
        if rng.random() < 0.5:  # It sits on a line.
            baseline = float(down[top + row.height - 2, left + row.width // 2])

    printed = stripes(down - baseline, spacing, width)
    if ruling == "squared":
        printed = np.maximum(printed, stripes(across - between(0, spacing), spacing, width))
    layers = [(printed, lines or [BLUE, GREY, GREEN][rng.integers(3)])]
    if ruling == "margin":
        margin = between(0.2, 0.28 if desk else 0.42) * columns
        layers.append((stripes(across + margin, 1e4, 1.3 * width), RED))
    pressure = np.asarray(writing, np.float32) / 255
    if pencil:  # Graphite is pale, and catches only on the paper's grain.
        pressure *= 0.6 + 0.4 * rng.random(pressure.shape, np.float32)
        layers.append((pressure, (between(80, 140),) * 3))
    else:
        layers.append((pressure, ink or list(INKS.values())[rng.integers(3)]))

    row, column = between(-0.5, 0.5), between(-0.5, 0.5)
    shadow = np.exp(-12 * (x / columns - column) ** 2) * np.exp(-12 * (y / rows - row) ** 2)
    light = 0.88 + between(-0.2, 0.2) * x / columns + between(-0.2, 0.2) * y / rows
    light *= 1 - between(0, 0.35) * shadow
    pixels = light * np.float32([250, between(240, 250), between(220, 250)])[:, None, None]
    for cover, colour in layers:
        pixels *= 1 - cover * (1 - np.float32(colour) / 255)[:, None, None]
    if desk:  # It shows round the sheet, and through two punched holes.
        holes = np.hypot(across + 0.34 * columns, np.abs(down) - 0.2 * rows) < 0.025 * columns
        beyond = (np.abs(across) > 0.4 * columns) | (np.abs(down) > between(0.38, 0.6) * rows)
        pixels = np.where(holes | beyond, light * np.float32([110, 80, 55])[:, None, None], pixels)
    pixels += (rng.random(light.shape, np.float32) - 0.5) * between(6, 24)
    picture = Image.merge("RGB", [Image.fromarray(c) for c in np.uint8(pixels.clip(0, 255))])
    if rng.random() < 0.3:
        picture = picture.filter(ImageFilter.BoxBlur(0.5))
    return saved(picture.convert("L") if grey else picture, "JPEG", quality=int(between(60, 92)))


def paper(**fixed):
    """A kind of page. The ruling, and pen or pencil, are drawn at random unless they are given."""

    def render(digits, rng):
        ruling, pencil = rng.choice(["lined", "margin", "squared"]), rng.random() < 0.5
        return ruled(digits, rng, **{"ruling": ruling, "pencil": pencil} | fixed)

    return render


def plain(digits, rng, **writing):
    """A number in black on white."""
    return saved(paint(ImageOps.expand(written(digits, rng, 80, **writing), 30)))


def touching(digits, rng):
    """Two digits, pushed together until their ink meets."""
    left, right = (np.pad(enlarged(digit, 112), [(0, 0), (0, 112)]) for digit in digits)
    shift = next((x for x in range(112, 0, -2) if (left & np.roll(right, x, 1) > 127).any()), 0)
    return saved(paint(Image.fromarray(left | np.roll(right, shift, 1))))


PAPERS = {
    "Lined, pen": paper(ruling="lined", pencil=False),
    "Lined, pencil": paper(ruling="lined", pencil=True),
    "Lined, with a red margin": paper(ruling="margin"),
    "Squared, pen": paper(ruling="squared", pencil=False),
    "Squared, pencil": paper(ruling="squared", pencil=True),
    "Blue ink on blue lines": paper(lines=BLUE, ink=INKS["blue"], pencil=False),
    "Ruled, in greyscale": paper(grey=True),
    "A punched sheet on a desk": paper(desk=True),
}
