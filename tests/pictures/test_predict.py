"""`predict` on pictures as people really save them, and on files that hold no digit."""

import io
import struct
import zlib

import numpy as np
import pytest
from forms import FORMS, page, paint
from measure import alone, tally
from PIL import Image

import fflib


@pytest.fixture
def seven(mnist):
    return paint(page(mnist.test.images[0].numpy(), np.random.default_rng(0)))


@pytest.mark.parametrize("form", FORMS)
def test_each_form_is_read_at_least_95_times_in_100(form, mnist, model):
    counts = tally(alone(FORMS[form]), mnist.test, 100, model)
    assert counts["right"] >= 95 and counts["warned"] <= 5


def test_the_model_sees_a_digit_framed_as_in_mnist(seven):
    label, scores, image = fflib.predict(seven)
    assert label == 7 == np.argmax(scores)
    centre = [(image * axis).sum() / image.sum() for axis in np.mgrid[:28, :28]]
    assert centre == pytest.approx([14, 14], abs=0.1)
    assert max(np.ptp(axis) + 1 for axis in np.nonzero(image > 0.25)) in (19, 20, 21)


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "TIFF", "WEBP", "BMP", "GIF"])
def test_the_content_decides_the_format_and_not_the_name(seven, model, tmp_path, kind):
    seven.save(path := tmp_path / "mon numéro.JPG", kind)
    assert fflib.predict(path, model).label == 7


def png(picture):
    picture.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def vast_png():
    """A tiny file whose header claims 13,000 pixels on a side."""
    small, header = png(Image.new("L", (1, 1))), struct.pack(">II", 13_000, 13_000)
    chunk = b"IHDR" + header + small[24:29]
    return small[:12] + chunk + struct.pack(">I", zlib.crc32(chunk)) + small[33:]


GRAIN = Image.fromarray(np.random.default_rng(0).integers(170, 186, (300, 400), np.uint8))
NO_DIGIT = {
    "white": (png(Image.new("L", (200, 200), 255)), "blank"),
    "transparent": (png(Image.new("RGBA", (200, 200))), "blank"),
    "one pixel": (png(Image.new("L", (1, 1))), "blank"),
    "bare paper": (png(GRAIN), "blank"),
    "empty": (b"", "not a picture"),
    "web page": (b"<html>Not found</html>", "not a picture"),
    "cut short": (png(GRAIN)[:3000], "cannot be read"),
    "vast": (vast_png(), "past the limit"),
}


@pytest.mark.parametrize("name", NO_DIGIT)
def test_a_file_with_no_digit_gets_a_message_that_names_it(name, model, tmp_path):
    content, cause = NO_DIGIT[name]
    (path := tmp_path / f"{name}.png").write_bytes(content)
    with pytest.raises(fflib.InputError, match=f"{name}.png .*{cause}"):
        fflib.predict(path, model)


@pytest.mark.parametrize(("orientation", "turn"), [(6, 90), (8, 270)])
def test_a_turned_grey_tiff_is_read_as_the_upright_one(seven, model, tmp_path, orientation, turn):
    exif = Image.Exif()
    exif[0x0112] = orientation
    seven.rotate(turn, expand=True).save(path := tmp_path / "turned.tif", exif=exif)
    upright = fflib.predict(seven, model).image
    assert np.array_equal(fflib.predict(path, model).image, upright)
    with Image.open(path) as opened:
        assert np.array_equal(fflib.predict(opened, model).image, upright)


def test_a_pillow_image_that_cannot_be_read_gets_one_line(seven, model):
    with Image.open(io.BytesIO(png(seven))) as left_unread:
        pass
    seven.close()
    for picture, cause in [
        (Image.open(io.BytesIO(png(GRAIN)[:3000])), "cannot be read: .*truncated"),
        (left_unread, "was closed"),
        (seven, "cannot be read: .*closed"),
        (Image.new("L", (0, 0)), "has no pixels"),
    ]:
        with pytest.raises(fflib.InputError, match=f"^the picture {cause}"):
            fflib.predict(picture, model)
