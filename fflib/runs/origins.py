"""Which data a model was trained on, so that it can be tested or trained further on the same."""

import os
from typing import Any

from fflib.core.classifier import Classifier
from fflib.core.inputs import spread_out
from fflib.core.recipe import Recipe
from fflib.data import fashion
from fflib.data.arrays import Dataset, under
from fflib.data.sources import NAMED, PAIRED, dataset
from fflib.errors import InputError, as_path
from fflib.runs import health
from fflib.runs.files import checksum


def sample_checksum(data: Dataset) -> str:
    """Of a few training examples: enough to know a data set again, and quick."""
    some = {name: spread_out(x, 50).numpy() for name, x in data.train._asdict().items()}
    return checksum(str(data.classes), some)[:12]


def data_to_train_on(
    recipe: Recipe, source: Any, label: str | None, model: Classifier | None
) -> tuple[Dataset, dict[str, Any] | None]:
    """The data, and what the model's file will say of it. A path stays as it was typed."""
    if source is None and model is not None and (known := training_data(model)):
        data, origin = known[1], model.origin
    else:
        source = recipe.data if source is None else source
        name = os.fspath(source) if isinstance(source, str | os.PathLike) else None
        data = dataset(source, label)
        origin = {"name": name, "label": label, "checksum": sample_checksum(data)}
    return data if model is None else under(model.legend, data), origin


def training_data(model: Classifier) -> tuple[str, Dataset] | None:
    """The name of the data that a model was trained on, and that data; or None if it is unknown."""
    if not (origin := model.origin):
        return None
    if (name := origin["name"]) is None:  # It may be a named data set that was loaded beforehand.
        for name in ["mnist", *(["fashion-mnist", *PAIRED] if fashion.on_disk() else [])]:
            if sample_checksum(data := dataset(name)) == origin["checksum"]:
                return name, data
        return None
    if name in NAMED or name in PAIRED:
        return name, dataset(name)
    if as_path("data", name).exists():
        data = dataset(name, origin["label"])
        if sample_checksum(data) == origin["checksum"]:
            return name, data
    raise InputError(
        f"this model was trained on {name}, which has moved or changed; name the data with data=, "
        "or --data"
    )


def data_for(model: Classifier) -> tuple[str, Dataset]:
    """The data that a model was trained on, and its name. If that is not known, it is MNIST."""
    if known := training_data(model):
        return known
    mnist = dataset("mnist")
    assert mnist.validation is not None
    some = health.sample(mnist.validation)
    try:
        error = model.error(some, model.methods[0])
    except InputError:
        raise InputError(
            "this model was not trained on MNIST; name its data with data=, or --data"
        ) from None
    health.warn(health.after_guessing_data(error, some.labels))
    return "mnist", mnist
