"""Fitting a recipe that was written for MNIST to other data."""

import math
from typing import Any

from fflib.core.examples import Dataset
from fflib.core.labels import beside, overlay
from fflib.core.recipe import Recipe
from fflib.data.augment import flip_and_shift, other_hands, warp
from fflib.data.inputs import background_of, spread_out
from fflib.data.splits import is_sorted
from fflib.methods.conv import Convolutional

STEPS = 1000  # The batches of a small data set shrink until it gets this many,
SMALLEST_BATCH = 8  # or until they are this small.


def adaptations(recipe: Recipe, data: Dataset, features: bool) -> dict[str, Any]:
    """The settings to change, among those that the user has not chosen. The data is transformed."""
    (images, labels), changes = data.train, dict[str, Any]()
    if getattr(recipe.method, "encoding", None) is overlay and (features or erased(data)):
        changes["encoding"] = beside
    if not recipe.shuffle and is_sorted(labels.numpy(force=True), max(recipe.batch_size, 20)):
        changes["shuffle"] = True
    # Dense layers gain little from more steps on a few pictures, and convolutions gain much.
    if features or (isinstance(recipe.method, Convolutional) and "epochs" not in recipe.chosen):
        size = max(SMALLEST_BATCH, math.ceil(len(labels) * recipe.epochs / STEPS))
        changes |= {"batch_size": size} if size < recipe.batch_size else {}
    if not features and getattr(recipe.augment, "func", recipe.augment) in (warp, other_hands):
        large = math.prod(data.shape) >= 16 * 16  # Tiny digits fill their frame too.
        if large and background_of(spread_out(images)) is None:
            changes["augment"] = flip_and_shift
    return {name: value for name, value in changes.items() if name not in recipe.chosen}


def erased(data: Dataset) -> int:
    """In how many examples the overlay would erase something that may matter."""
    flat, classes = data.train.images.flatten(1), len(data.classes)
    ink = flat[:, :classes].abs()
    if classes >= flat.shape[1]:
        return len(flat)
    if background_of(spread_out(data.train.images)) is not None:
        # A picture can spare the tip of a shape that goes on below, as in Fashion-MNIST.
        below = flat[:, data.shape[-1] :][:, :classes].abs()
        marks = (ink[:, : below.shape[1]] - below > 0.5).any(dim=1)
        variance = spread_out(flat).var(dim=0)
        if marks.float().mean() < 0.005 and variance[:classes].sum() < 0.01 * variance.sum():
            return 0
    return int(ink.any(dim=1).sum())
