"""Training on from a model that has been trained before."""

from typing import Any

from fflib.core.classifier import Classifier
from fflib.core.recipe import Recipe, describe
from fflib.errors import InputError
from fflib.runs.files import checksum


def settings_of(model: Classifier, recipe: Recipe, changes: dict[str, Any]) -> dict[str, Any]:
    """The settings that decide what the weights mean, which the model brings with it."""
    settings = {k: v for k, v in model.arguments.items() if k in vars(recipe.method)}
    settings.pop("classify", None)
    for name in sorted(settings.keys() & changes.keys()):
        if describe(changes[name]) != describe(settings[name]):
            raise InputError(f"the model brings its own {name}, so leave that setting out")
    return settings


def copy_weights(source: Classifier, blank: Classifier) -> None:
    """The source is left as it is."""
    if type(source) is not type(blank):
        raise InputError(
            f"this recipe trains a {type(blank).__name__}, and the model is a "
            f"{type(source).__name__}; name the recipe that made it"
        )
    if source.shape != blank.shape:
        raise InputError(f"this model reads images of shape {source.shape}, not {blank.shape}")
    if source.classes != blank.classes:
        odd = sorted(map(repr, set(source.classes) ^ set(blank.classes)))[:5]
        raise InputError(
            f"to train on, the data needs the model's classes; they differ in {', '.join(odd)}"
        )
    try:
        blank.load_state_dict(source.state_dict())
    except RuntimeError:
        raise InputError("the model's weights do not fit the network of this recipe") from None


def weights_checksum(model: Classifier) -> str:
    return checksum("", {k: x.numpy(force=True) for k, x in model.state_dict().items()})[:12]
