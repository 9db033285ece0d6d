"""Reading a picture of a digit with a trained model."""

import os
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from fflib.core.classifier import Classifier
from fflib.data.picture_files import open_picture, plain_pixels
from fflib.errors import InputError
from fflib.runs.models import pretrained


class Reading(NamedTuple):
    label: Any
    scores: list[float]
    image: np.ndarray


def predict(picture: str | Path | Image.Image, model: Classifier | None = None) -> Reading:
    """Read the digit in a photo, a scan or a drawing.

    Args:
        picture: The path of a picture file, or a Pillow image.
        model: A model of 28 x 28 images. By default, the shipped model `handwriting`.

    Returns:
        A named tuple of the `label`, the `scores` in the order of the model's classes, and the
        28 x 28 `image` that the model saw, from 0 for paper to 1 for ink.
    """
    from fflib.data.picture import as_mnist  # Only this needs SciPy, which is slow to import.

    if not isinstance(picture, str | os.PathLike | Image.Image):
        raise InputError(f"expected one path or Pillow image, not {type(picture).__name__}")
    if not isinstance(model, Classifier | None):
        raise InputError(f"expected a model, as from fflib.load, not {type(model).__name__}")
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="PIL")  # of damaged metadata, and of size
            if isinstance(picture, Image.Image):
                image = as_mnist(plain_pixels(picture))
            else:
                image = as_mnist(open_picture(Path(picture).expanduser()))
    except InputError as error:
        name = "the picture" if isinstance(picture, Image.Image) else picture
        raise InputError(f"{name} {error}") from None
    model = pretrained("handwriting") if model is None else model
    [scores] = model.scores(image)
    return Reading(model.classes[int(scores.argmax())], scores.tolist(), image)
