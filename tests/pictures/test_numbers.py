"""`predict` on several digits, on one digit in several strokes, and with other models."""

import io
from pathlib import Path

import numpy as np
import pytest
import torch
from forms import dark_edge, enlarged, paint
from measure import tally
from papers import paper, plain, touching, written
from PIL import Image, ImageDraw, ImageOps

import fflib
from fflib.errors import HealthWarning

EXAMPLES = Path(__file__).parent / "examples"


def ring(x, y, across, down):
    turns = np.linspace(0, 2 * np.pi, 30)
    return np.column_stack([x + across * np.cos(turns), y + down * np.sin(turns)]).ravel().tolist()


# Strokes in a box that is 100 tall.
ZERO, ONE, SEVEN = [ring(30, 50, 30, 50)], [[20, 0, 5, 100]], [[0, 0, 65, 0, 25, 100]]
IN_STROKES = {
    "a 5 with a loose cap": (
        [[10, 8, 5, 45, 40, 42, 58, 65, 45, 95, 0, 95], [28, 3, 80, 0]],
        5,
    ),
    "an open 4": ([[12, 0, 0, 55, 42, 55], [64, 0, 58, 100]], 4),
    "a 7 with a loose bar": ([[0, 0, 50, 0], [66, 2, 25, 100]], 7),
    "a 0 in two halves": (
        [[25, 0, 5, 20, 0, 50, 5, 80, 25, 100], [35, 0, 55, 20, 60, 50, 55, 80, 35, 100]],
        0,
    ),
    "an 8 of two rings": ([ring(30, 21, 22, 21), ring(30, 76, 25, 24)], 8),
}


def drawing(*figures):
    """Each figure is its strokes, and the place of its box."""
    picture = Image.new("L", (520, 330), 255)
    for strokes, *corner in figures:
        for stroke in strokes:
            points = (np.reshape(stroke, (-1, 2)) + corner).ravel().tolist()
            ImageDraw.Draw(picture).line(points, 0, 6, "curve")
    return picture


def dot(picture, x, y):
    ImageDraw.Draw(picture).ellipse([x, y, x + 7, y + 7], 0)
    return picture


@pytest.mark.parametrize("number", ["42", "2026"])
def test_a_number_is_read_from_left_to_right(number, model):
    assert fflib.predict(EXAMPLES / f"number-{number}.png", model).label == number


def test_a_number_keeps_its_zeros_and_has_scores_and_an_image_for_each_digit(model):
    label, scores, image = fflib.predict(drawing((ZERO, 50, 50), (ZERO, 140, 55), (SEVEN, 230, 50)))
    assert label == "007" and np.argmax(scores, axis=1).tolist() == [0, 0, 7]
    assert image.shape == (28, 3 * 28)
    alone = fflib.predict(drawing((SEVEN, 230, 50)), model).image
    assert np.corrcoef(image[:, 56:].flat, alone.flat)[0, 1] > 0.98


@pytest.mark.parametrize("render", [plain, paper()], ids=["plain", "ruled"])
def test_most_numbers_are_read_whole(render, mnist, model):
    assert tally(render, mnist.test, 20, model, length=3)["right"] >= 17


@pytest.mark.parametrize("name", IN_STROKES)
def test_a_digit_in_separate_strokes_is_one_digit(name, model):
    strokes, digit = IN_STROKES[name]
    assert fflib.predict(drawing((strokes, 150, 50)), model).label == digit
    among = drawing((ONE, 90, 50), (strokes, 150, 50), (SEVEN, 270, 50))
    assert fflib.predict(among, model).label == f"1{digit}7"


def test_a_five_in_three_pieces_of_which_one_is_a_dot(mnist, model):
    picture = dark_edge(mnist.test.images[6600].numpy(), np.random.default_rng(6600))
    assert fflib.predict(Image.open(io.BytesIO(picture)), model).label == 5


def test_slanted_ones_stay_apart_though_their_boxes_overlap(model):
    one = [[40, 0, 0, 100]]
    assert (
        fflib.predict(drawing((one, 50, 50), (one, 80, 50), (one, 110, 50)), model).label == "111"
    )


def test_an_upright_one_at_the_end_of_a_tight_crop_is_not_the_edge_of_the_paper(model):
    picture = drawing((SEVEN, 50, 50), (ZERO, 140, 50), ([[0, -3, 0, 103]], 240, 50))
    assert fflib.predict(picture.crop((45, 47, 250, 153)), model).label == "701"


def test_specks_are_not_digits(model):
    picture = drawing((SEVEN, 100, 50), (ZERO, 220, 50))
    for place in [(60, 100), (190, 70), (330, 120), (200, 250)]:
        dot(picture, *place)
    assert fflib.predict(picture, model).label == "70"


SEVENTY = [(SEVEN, 100, 50), (ZERO, 200, 50)]
MORE = {
    "a decimal point": dot(drawing(*SEVENTY), 165, 143),
    "a minus sign": drawing(*SEVENTY, ([[0, 50, 40, 50]], 45, 50)),
}


@pytest.mark.parametrize("name", MORE)
def test_what_is_left_unread_gets_a_warning(name, model):
    with pytest.warns(HealthWarning, match="^the picture has other marks"):
        assert fflib.predict(MORE[name], model).label == "70"


ROWS = {
    "70 17": drawing(*SEVENTY, (ONE, 100, 170), (SEVEN, 170, 170)),
    "70 1": drawing(*SEVENTY, (ONE, 100, 220)),
    "1 70": drawing((ONE, 100, 10), (SEVEN, 100, 200), (ZERO, 200, 200)),
    "70 7": drawing((SEVEN, 10, 50), (ZERO, 100, 50), (SEVEN, 440, 45)),
    "7 0": drawing((SEVEN, 100, 5), (ZERO, 100, 130)),
}


@pytest.mark.parametrize("text", ROWS)
def test_every_row_is_read_in_order(text, model):
    label, scores, _ = fflib.predict(ROWS[text], model)
    assert label == text and len(scores) == len(text.replace(" ", ""))


def test_a_ring_round_a_digit_is_not_read(model):
    assert fflib.predict(EXAMPLES / "circled-3.png", model).label == 3
    assert fflib.predict(drawing((SEVEN, 200, 100), ([ring(30, 50, 95, 95)], 200, 100))).label == 7


def test_digits_that_touch_are_mostly_refused(mnist, model):
    counts = tally(touching, mnist.test, 40, model, length=2)
    assert counts["refused"] > 28 and counts["silent"] < 4
    with pytest.raises(fflib.InputError, match="if digits touch"):
        fflib.predict(drawing(*[(ZERO, 50 + 60 * i, 50) for i in range(4)]), model)


def trained(images, labels):
    return fflib.train("mlp", (images, labels), widths=[64], epochs=6, device="cpu").model


@pytest.mark.parametrize("change", [lambda x: 1 - x, lambda x: 2 * x - 1], ids=["dark", "signed"])
def test_a_picture_is_shown_as_the_training_images_were(change, mnist):
    model = trained(change(mnist.train.images[:3000]), mnist.train.labels[:3000])
    ink = written(mnist.test.images[:4].numpy(), np.random.default_rng(0), 80, enlarged)
    label, _, image = fflib.predict(paint(ImageOps.expand(ink, 30)), model)
    assert label == "7210" and image[0, 0] == 0


@pytest.mark.parametrize("names", [np.arange(1, 11) % 10, np.array(list("abcdefghij"))])
def test_a_model_of_other_things_sees_the_picture_in_one_piece(names, digits):
    """Like Fashion-MNIST's, the first model's classes are 0 to 9 and do not name those digits."""
    model = trained(digits.train.images, names[digits.train.labels])
    label, scores, image = fflib.predict(EXAMPLES / "number-42.png", model)
    assert label in names and np.shape(scores) == (10,) and image.shape == (28, 28)


def test_a_model_of_class_folders_sees_a_picture_as_it_saw_its_own(tmp_path):
    rng = np.random.default_rng(0)
    for name, colour in {"grass": (40, 160, 40), "sky": (90, 140, 220)}.items():
        (tmp_path / name).mkdir()
        for i in range(30):
            pixels = np.uint8(colour + rng.integers(-30, 30, (12, 16, 3)))
            Image.fromarray(pixels).save(tmp_path / name / f"{i}.png")
    model = fflib.train("mlp", tmp_path, widths=[16], epochs=30, device="cpu").model
    label, scores, _ = fflib.predict(tmp_path / "sky" / "29.png", model)
    expected = model.scores(torch.from_numpy(pixels).permute(2, 0, 1) / 255)
    assert label == "sky" and scores == pytest.approx(expected[0].tolist())
    with Image.open(tmp_path / "grass" / "0.png") as small:
        assert fflib.predict(small.resize((400, 300)), model).label == "grass"
