"""`predict` on lined, squared and margined paper."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from forms import paint
from measure import tally
from papers import PAPERS, paper, written
from PIL import Image, ImageChops, ImageDraw

import fflib

EXAMPLES = Path(__file__).parent / "examples"  # from another renderer than `papers`


def test_ruled_paper_is_read_at_least_95_times_in_100(mnist, model):
    counts = {
        name: tally(render, mnist.test, 15, model, first=first)
        for first, (name, render) in enumerate(PAPERS.items())
    }
    total = sum(counts.values(), Counter())
    assert total["right"] >= 0.95 * 120 and total["warned"] <= 0.05 * 120
    assert all(each["right"] >= 13 for each in counts.values()), counts


def test_a_blank_ruled_page_is_refused_as_blank(mnist, model):
    assert tally(paper(), mnist.test, 16, model, length=0) == {"blank": 16}
    assert tally(paper(desk=True), mnist.test, 4, model, length=0) == {"blank": 4}


@pytest.mark.parametrize("name", ["pencil-7.jpg", "squared-7.jpg"])
def test_a_seven_on_an_exercise_book(name, model):
    assert fflib.predict(EXAMPLES / name, model).label == 7


def grid(size=(400, 300), spacing=50, colour=170, ground=255, width=2, down=True, across=True):
    picture = Image.new("L", size, ground)
    draw = ImageDraw.Draw(picture)
    for place in range(spacing, max(size), spacing):
        if across:
            draw.line([0, place, size[0], place], colour, width)
        if down:
            draw.line([place, 0, place, size[1]], colour, width)
    return picture


def drawn(stroke, shade=0, size=(400, 300)):
    ink = Image.new("L", size)
    ImageDraw.Draw(ink).line(stroke, 255, 3)
    return paint(ink, shade)


ALONG_THE_RULES = {
    "a 1 on an upright rule": ([200, 100, 200, 200], 1),
    "a 1 on most of an upright rule": ([200, 50, 200, 250], 1),
    "a 1 between two upright rules": ([225, 30, 225, 270], 1),
    "a 7 whose bar lies on a rule": ([160, 100, 240, 100, 190, 200], 7),
}


@pytest.mark.parametrize("name", ALONG_THE_RULES)
def test_a_pencil_as_pale_as_the_rules_outlives_them(name, model):
    stroke, digit = ALONG_THE_RULES[name]
    bare = drawn(stroke, 170)
    label, _, image = fflib.predict(ImageChops.multiply(bare, grid()), model)
    assert label == digit
    assert np.corrcoef(image.flat, fflib.predict(bare, model).image.flat)[0, 1] > 0.95


@pytest.mark.parametrize(
    ("stroke", "size", "digit"),
    [([150, 0, 150, 299], (300, 300), 1), ([0, 2, 149, 2, 50, 219], (150, 220), 7)],
)
def test_a_ruler_straight_digit_that_fills_the_picture_is_no_rule(stroke, size, digit, model):
    assert fflib.predict(drawn(stroke, size=size), model).label == digit


UNUSUAL = {
    "one rule": grid(spacing=190, down=False),
    "turned sideways": grid(across=False),
    "fine": grid(spacing=9, width=1),
    "heavy": grid(spacing=90, width=7),
    "black": grid(colour=0, width=1),
    "a margin alone": drawn([60, 0, 50, 300], 120),
}


@pytest.mark.parametrize("name", UNUSUAL)
def test_an_unusual_ruling_is_blank_until_it_is_written_on(name, model):
    with pytest.raises(fflib.InputError, match="blank"):
        fflib.predict(UNUSUAL[name], model)
    picture = ImageChops.multiply(UNUSUAL[name], drawn([160, 110, 240, 110, 190, 215], 60))
    assert fflib.predict(picture, model).label == 7
    assert fflib.predict(ImageChops.invert(picture), model).label == 7


def test_a_small_number_on_twelve_million_pixels_of_squared_paper(mnist, model):
    picture = grid((4000, 3000), spacing=70, width=3)
    ink = written(mnist.test.images[:3].numpy(), np.random.default_rng(0), 130)
    picture.paste(30, (1500, 900), ink)
    assert fflib.predict(picture.rotate(3, fillcolor=255), model).label == "721"
