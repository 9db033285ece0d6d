"""MNIST digits rendered on plain paper, in the forms in which people save their own."""

import io

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

BILINEAR = Image.Resampling.BILINEAR


def removable(code, second):
    """Zhang and Suen's rule for thinning, given the eight neighbours clockwise from the top."""
    ring = [code >> place & 1 for place in range(8)]
    north, east, south, west = np.roll(ring[::2], 2 * second)
    crossings = sum(a < b for a, b in zip(ring, ring[1:] + ring[:1]))
    return 3 <= sum(ring) <= 6 and crossings == 1 and not (east and south and (north or west))


REMOVABLE = np.array([[removable(code, second) for code in range(256)] for second in (0, 1)])
NEIGHBOURS = np.array([[128, 1, 2], [64, 0, 4], [32, 16, 8]])


def enlarged(digit, side):
    """Ink from 0 to 255, with the crisp edges of a real pen."""
    blurred = Image.fromarray(np.uint8(255 * digit)).resize((side, side), Image.Resampling.BICUBIC)
    return blurred.point([min(255, max(0, 3 * (level - 70))) for level in range(256)])


def centre_line(digit, side):
    """The same path with a pen about a fiftieth as wide as the digit is tall."""
    ink = np.asarray(enlarged(digit, 112)) > 60
    for step in range(24):
        ink = ink & ~REMOVABLE[step % 2][ndimage.correlate(ink.astype(np.uint8), NEIGHBOURS)]
    line = Image.fromarray(ink).convert("L").resize((side, side), BILINEAR)
    return line.point([min(255, max(0, 4 * (level - 40))) for level in range(256)])


def page(digit, rng, size=(240, 200), sides=(100, 190), pen=enlarged, margin=0):
    """The ink of a page with the digit somewhere on it."""
    side, ink = int(rng.integers(*sides)), Image.new("L", size)
    ink.paste(pen(digit, side), [rng.integers(margin, each - side - margin) for each in size])
    return ink


def paint(ink, pen=0, paper=255):
    picture = Image.new("L" if isinstance(paper, int) else "RGB", ink.size, paper)
    picture.paste(pen, mask=ink)
    return picture


def saved(picture, kind="BMP", **options):
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return file.getvalue()


def colour(rng, low, high):
    return tuple(rng.integers(low, high, 3).tolist())


def grainy(picture, rng, light=1.0):
    noise = rng.random(picture.size[::-1], np.float32) * 16 - 8
    values = np.atleast_3d(picture) * np.atleast_3d(light) + noise[..., None]
    return Image.fromarray(values.clip(0, 255).astype(np.uint8).squeeze())


def alpha_only(digit, rng):
    ink = page(digit, rng)
    picture = Image.new("RGB", ink.size, ["black", "white", "navy"][rng.integers(3)])
    picture.putalpha(ink)
    return saved(picture, "PNG", compress_level=1)


def photo(digit, rng):
    """Either pen on grey paper, lit from one side, with a soft shadow, and stored turned."""
    ink = page(digit, rng, (400, 300), (110, 280), [enlarged, centre_line][rng.integers(2)])
    y, x = np.mgrid[-1:1:300j, -1:1:400j].astype(np.float32)
    (a, b), (row, column) = rng.uniform(-0.13, 0.13, 2).tolist(), rng.uniform(-1, 1, 2).tolist()
    light = (0.9 + a * x + b * y) * (1 - 0.35 * np.exp(-4 * ((x - column) ** 2 + (y - row) ** 2)))
    picture = grainy(paint(ink, colour(rng, 20, 80), colour(rng, 160, 185)), rng, light)
    exif = Image.Exif()
    exif[0x0112], turn = [(3, 180), (6, 90), (8, 270)][rng.integers(3)]
    return saved(picture.rotate(turn, expand=True), "JPEG", quality=80, exif=exif)


def coloured(digit, rng):
    pen = ["red", "blue", "green", "orange", "gold", "hotpink"][rng.integers(6)]
    return saved(paint(page(digit, rng), pen, colour(rng, 215, 256)))


def sixteen_bit(digit, rng):
    values = np.asarray(paint(page(digit, rng), 30, 230), np.uint16) * 257
    return saved(Image.fromarray(values), "PNG", compress_level=1)


def palette(digit, rng):
    picture = paint(page(digit, rng), "navy", (255, 250, 230)).quantize(16, Image.FASTOCTREE)
    return saved(picture, "GIF")


def scan(digit, rng):
    return paint(page(digit, rng, (300, 400), (90, 200), margin=35), 40, 235)


def dusty(digit, rng):
    picture = scan(digit, rng)
    for x, y, size, shade in rng.integers([0, 0, 1, 0], [300, 400, 5, 120], (40, 4)).tolist():
        ImageDraw.Draw(picture).ellipse([x, y, x + size, y + size], fill=shade)
    return saved(grainy(picture, rng))


def dark_edge(digit, rng):
    """The lid shows along one to four sides, and the sheet lies up to two degrees askew."""
    picture, sheet = scan(digit, rng), Image.new("L", (500, 600))
    left, top, right, bottom = np.where(
        rng.permutation(4) <= rng.integers(4), 100 + rng.integers(3, 28, 4), 0
    )
    sheet.paste(255, (left, top, 500 - right, 600 - bottom))
    sheet = sheet.rotate(rng.uniform(-2, 2)).crop((100, 100, 400, 500))
    return saved(grainy(Image.composite(picture, Image.new("L", (300, 400), 15), sheet), rng))


FORMS = {
    "MNIST's own 28 x 28": lambda digit, _: saved(Image.fromarray(np.uint8(255 * digit)), "PNG"),
    "Dark on light": lambda digit, rng: saved(paint(page(digit, rng))),
    "Light on dark": lambda digit, rng: saved(paint(page(digit, rng), 255, 0)),
    "Small on a large page": lambda digit, rng: saved(
        paint(page(digit, rng, (900, 1270), (50, 130)))
    ),
    "Ink in the alpha channel": alpha_only,
    "Phone photo": photo,
    "Coloured ink": coloured,
    "Thin pen": lambda digit, rng: saved(paint(page(digit, rng, pen=centre_line))),
    "16-bit": sixteen_bit,
    "Palette": palette,
    "CMYK": lambda digit, rng: saved(paint(page(digit, rng)).convert("CMYK"), "JPEG"),
    "Scan with dust": dusty,
    "Scan with a dark edge": dark_edge,
}
