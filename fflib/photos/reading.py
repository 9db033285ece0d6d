"""Reading a picture with a trained model."""

import functools
import math
import os
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageFont

from fflib.core.classifier import Classifier
from fflib.data.folders import at_size
from fflib.data.picture_files import open_picture, upright
from fflib.errors import HealthWarning, InputError
from fflib.photos.tones import plain_pixels
from fflib.runs.models import pretrained

DIGITS = list("0123456789")
MORE = "has other marks, such as a sign or a point, which were not read"
MAY_TOUCH = "may show digits that touch, which were read as one; write them with gaps"
MARGIN = 0.5  # Above it, `two_digits` is sure. It was chosen on validation digits.


class Reading(NamedTuple):
    label: Any
    scores: list[Any]
    image: np.ndarray


def predict(picture: str | Path | Image.Image, model: Classifier | None = None) -> Reading:
    """Read the digit, or the number, in a photo, a scan or a drawing.

    Args:
        picture: The path of a picture file, or a Pillow image.
        model: A model of 28 x 28 images, or one that was trained on class folders. By default,
            the shipped model `handwriting`.

    Returns:
        A named tuple of the `label`, the `scores` in the order of the model's classes, and the
        28 x 28 `image` that the model saw, from 0 for paper to 1 for ink. For several digits,
        `label` is their string, such as "007", with a space between rows; `scores` has a list for
        each; and `image` shows them side by side.
    """
    if not isinstance(picture, str | os.PathLike | Image.Image):
        raise InputError(f"expected one path or Pillow image, not {type(picture).__name__}")
    if not isinstance(model, Classifier | None):
        raise InputError(f"expected a model, as from fflib.load, not {type(model).__name__}")
    model = pretrained("handwriting") if model is None else model
    if not (takes_framed(model) or of_folders(model)):
        raise InputError(f"this model reads images of shape {model.shape}, not (28, 28)")
    name = "the picture" if isinstance(picture, Image.Image) else picture
    try:
        if isinstance(picture, Image.Image):
            pixels = upright(picture)
        else:
            pixels = open_picture(Path(picture).expanduser())
        reading, doubts = (read_number if knows_digits(model) else read_whole)(pixels, model)
    except InputError as error:
        raise InputError(f"{name} {error}") from None
    for doubt in doubts:
        warnings.warn(f"{name} {doubt}", HealthWarning, stacklevel=2)
    return reading


def read_number(picture: Image.Image, model: Classifier) -> tuple[Reading, list[str]]:
    """The reading of every row of digits, and any reasons to doubt it."""
    # Only these need SciPy, which is slow to import.
    from fflib.photos.picture import TOUCH, find_numbers, frame

    numbers, more = find_numbers(plain_pixels(picture))
    inks = [ink for number in numbers for ink in number]
    images = np.array([frame(ink) for ink in inks])
    scores = framed_scores(model, images)
    doubt = max(two_digits(ink, row, model) for ink, row in zip(inks, scores))
    if doubt > MARGIN:
        raise InputError(TOUCH)
    doubts = [MAY_TOUCH] * bool(doubt > 0) + [MORE] * more
    labels = (model.classes[best] for best in scores.argmax(axis=1))
    if len(inks) == 1:
        return Reading(next(labels), scores[0].tolist(), images[0]), doubts
    text = " ".join("".join(str(next(labels)) for _ in number) for number in numbers)
    return Reading(text, scores.tolist(), np.hstack(list(images))), doubts


def two_digits(ink: np.ndarray, scores: np.ndarray, model: Classifier) -> float:
    """How much better a figure reads as two digits that touch than as one. Width counts too."""
    from fflib.photos.picture import frame

    y, x = np.indices(ink.shape)
    [[_, together], [_, down]] = np.cov(x.flat, y.flat, aweights=ink.flat)
    across = x - np.clip(together / down, -0.7, 0.7) * y  # The cuts follow the writing's slant.
    across -= across[ink > 0.3].min()
    width, halves = across[ink > 0.3].max(), []
    for cut in np.linspace(0.2, 0.8, 7) if width > 0.6 * len(ink) else ():
        pair = ink * (across < cut * width), ink * (across >= cut * width)
        if all((half > 0.3).any(axis=1).mean() > 0.7 for half in pair):
            with suppress(InputError):  # A blot is no digit.
                halves += [frame(half[:, half.any(axis=0)]) for half in pair]
    if not halves:
        return -math.inf
    apart = lead(framed_scores(model, np.array(halves))).reshape(-1, 2).min(axis=1).max()
    usual = lead(framed_scores(model, printed_digits())).mean()  # Each model has its own scale.
    return float((apart - lead(scores)) / usual + 2 * (width / len(ink) - 1))


def read_whole(picture: Image.Image, model: Classifier) -> tuple[Reading, list[str]]:
    """The reading of a model of other things than digits, whose picture must stay in one piece."""
    from fflib.photos.picture import as_mnist

    if of_folders(model):  # It learned from whole pictures, scaled to its size.
        *channels, rows, columns = model.shape
        pixels = at_size(picture, (columns, rows), grey=not channels)
        [scores] = model.scores(torch.from_numpy(pixels).float().expand(1, *model.shape)).numpy()
        image = pixels.mean(axis=0)
    else:
        image = as_mnist(plain_pixels(picture))
        [scores] = framed_scores(model, image[None])
    return Reading(model.classes[scores.argmax()], scores.tolist(), image), []


def of_folders(model: Classifier) -> bool:
    return bool(getattr(model.preprocessor, "folders", None))


def takes_framed(model: Classifier) -> bool:
    return math.prod(model.shape) == 28 * 28 or model.shape == (3, 28, 28)


def framed_scores(model: Classifier, images: np.ndarray) -> np.ndarray:
    """The scores of 28 x 28 images, shown with the paper and the ink that the model knows."""
    paper, ink = 0.0, 1.0
    if known := model.inputs:
        paper = known.low if known.background is None else known.background
        ink = known.low if known.light_on_dark is False else known.high
    batch = torch.from_numpy(paper + (ink - paper) * images)[:, None]
    channels = math.prod(model.shape) // (28 * 28)
    return model.scores(batch.expand(-1, channels, -1, -1).reshape(-1, *model.shape)).numpy()


def knows_digits(model: Classifier) -> bool:
    """Fashion-MNIST's classes are 0 to 9 too, so the model must show that it can read digits."""
    names = np.array([str(each) for each in model.classes])
    if not takes_framed(model) or not set(names) <= set(DIGITS):
        return False
    guesses = framed_scores(model, printed_digits()[names.astype(int)]).argmax(axis=1)
    return (guesses == np.arange(len(names))).sum() >= max(3, len(names) / 2)


@functools.cache
def printed_digits() -> np.ndarray:
    from fflib.photos.picture import frame

    font, images = ImageFont.load_default(80), []
    for digit in DIGITS:
        ImageDraw.Draw(ink := Image.new("L", (100, 100))).text((20, 0), digit, 255, font)
        images.append(frame(np.asarray(ink) / 255))
    return np.array(images)


def lead(scores: np.ndarray) -> np.ndarray:
    """The best score's lead over the second."""
    ranked = np.sort(scores)
    return ranked[..., -1] - ranked[..., -2]
