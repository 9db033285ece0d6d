"""What models and checkpoints of formats 1 and 2 need: their scaling, and their split."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from fflib.core.classifier import Classifier
from fflib.data.arrays import Dataset
from fflib.data.inputs import Inputs, spread_out
from fflib.data.preprocessor import Fitted
from fflib.data.splits import SEVENTHS, place_in_class
from fflib.runs.files import checksum


def preprocessor_in(header: dict[str, Any]) -> Fitted:
    """Format 2 had it in two entries, `legend` and `inputs`, and format 1 had none."""
    if (stored := header.get("preprocessor")) is not None:
        return Fitted(**stored | {"inputs": stored.get("inputs") and Inputs(*stored["inputs"])})
    inputs = Inputs(**header["inputs"]) if header.get("inputs") else None
    return Fitted(**header.get("legend", {}), inputs=inputs)


def is_old(origin: dict[str, Any] | None) -> bool:
    """Whether a run began in one of those formats. It keeps their ways until it ends."""
    return "split" not in (origin or {})


def split_by_position(data: Dataset) -> Dataset:
    """Those formats held out every seventh example of each class, and mixed the others."""
    if not data.rows:
        return data
    cut = [name for name in data.rows if name in data.splits]
    order = torch.cat([data.rows[name] for name in cut]).argsort()
    images, labels = (torch.cat(x)[order] for x in zip(*(data.splits[name] for name in cut)))
    turn = place_in_class(labels.numpy()) % 7
    places = {name: np.flatnonzero(turn == SEVENTHS[name]) for name in data.rows.keys() - {"train"}}
    left = np.flatnonzero(~np.isin(turn, [SEVENTHS[name] for name in places]))
    places["train"] = np.random.RandomState(0).permutation(left)
    rows = {name: torch.from_numpy(each) for name, each in places.items()}
    splits: dict[str, Any] = {
        name: data.train._replace(images=images[each], labels=labels[each]) if len(each) else None
        for name, each in rows.items()
    }
    return replace(data, **splits, rows=rows)


def as_it_was(data: Dataset, header: dict[str, Any]) -> Dataset:
    """For a checkpoint. Then, floats were never bytes, and any square row was a picture."""
    data, stored = split_by_position(data), preprocessor_in(header)
    if stored.width:
        return data
    undo = stored.inputs and stored.inputs.high > 2 >= 2 * data.train.images.max()
    shape, splits = header.get("arguments", {}).get("shape", ()), dict[str, Any]()
    for name, split in data.splits.items():
        images = (255 * split.images).round() if undo else split.images
        fits = images[0].numel() == math.prod(shape)
        splits[name] = split._replace(images=images.reshape(-1, *shape) if fits else images)
    return replace(data, **splits)


def trained_on(model: Classifier, data: Dataset) -> bool:
    """Format 2 knew its data by a checksum of fifty training examples."""
    images, labels = (spread_out(x, 50) for x in data.train)
    batch = model.preprocessor.read(data.train._replace(images=images), model.shape)
    sample = {"images": model.preprocessor.transform(batch).numpy(), "labels": labels.numpy()}
    return checksum(str(data.classes), sample)[:12] == (model.origin or {}).get("checksum")
