"""Which data a model was trained on, so that it can be tested or trained further on the same."""

from typing import Any

import torch
from torch import Tensor

from fflib.core.classifier import Classifier
from fflib.core.examples import Dataset, Split
from fflib.data.sources import NAMES, PAIRED, dataset, is_to_hand, load
from fflib.data.splits import hashes
from fflib.errors import InputError, as_path
from fflib.runs.migration import split_by_position, trained_on

NAME_IT = "name the data with data=, or --data"


def data_for(model: Classifier, source: Any = None, label: str | None = None) -> Dataset:
    """Some data, read as the model's own was. By default, it is the model's own."""
    origin = model.origin or {}
    if source is None:
        source = origin.get("name") or loaded_beforehand(model)
        if isinstance(source, str) and source not in NAMES and not as_path("data", source).exists():
            raise InputError(f"this model was trained on {source}, which has moved; {NAME_IT}")
    data = source if isinstance(source, Dataset) else load(source, label, {}, model)
    if model.hashes is None and "checksum" in origin and data.rows:  # It cannot tell row by row.
        if trained_on(model, old := split_by_position(data)):
            return old
        if data.name and data.name == origin.get("name"):
            raise InputError(
                f"{data.name} has changed, and this model's file does not say which of its "
                "examples were trained on; give it new examples, under another name"
            )
    return data


def loaded_beforehand(model: Classifier) -> Dataset:
    """Format 2 did not note the name of a data set that was passed as a `Dataset`."""
    if "checksum" in (model.origin or {}):
        for name in filter(is_to_hand, ["mnist", "fashion-mnist", *PAIRED]):
            if (data := dataset(name)).shape == model.shape and trained_on(model, data):
                return data
    raise InputError(f"this model's training data has no name or path; {NAME_IT}")


def hashes_for(model: Classifier, split: Split) -> Tensor:
    """In the model's order of columns, and whatever the split came in."""
    return torch.from_numpy(hashes(model.preprocessor.read(split, model.shape)))


def seen_by(model: Classifier, data: Dataset, earlier: Classifier | None) -> dict[str, Tensor]:
    """What a model is trained and validated on, with what the one that it starts from was."""
    seen = dict((earlier and earlier.hashes) or {})
    for name in data.splits.keys() - {"test"}:
        now = hashes_for(model, data.splits[name])
        seen[name] = torch.cat([seen.get(name, now[:0]), now]).unique()
    return seen
