"""All that the files of formats 1 and 2 need: their settings, momentum, scaling and split."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from fflib.core.classifier import Classifier
from fflib.core.examples import Dataset
from fflib.core.loop import Learner
from fflib.core.optimisers import Momentum, MomentumDescent
from fflib.core.recipe import Recipe
from fflib.core.step import LocalLearning
from fflib.data.inputs import Inputs, spread_out
from fflib.data.preprocessor import Fitted
from fflib.data.splits import SEVENTHS, place_in_class
from fflib.methods.greedy import Restart
from fflib.methods.masks import hybrids
from fflib.runs.files import checksum
from fflib.runs.fingerprint import differences

UNSTATED = {"layer": "Layer", "threshold": 1.0}  # Format 1 had these values, and no such settings.
UNTUNED = {"optimiser": Momentum(0.01), "shuffle": False}
SHORT = UNTUNED | {"widths": (200,) * 3, "epochs": 3, "optimiser": Momentum(0.03)}
PROBE = LocalLearning.readout_optimiser
# How those releases defined the recipes that have been tuned since.
RELEASED: dict[str, dict[str, Any]] = {
    "hinton": UNTUNED,
    "hinton-40": UNTUNED | {"optimiser": Momentum(0.02)},
    "hinton-jitter": UNTUNED,
    "masks": UNTUNED | {"threshold": 1.0, "corrupt": hybrids, "readout_optimiser": PROBE},
    "masks-small-noise": {"optimiser": Momentum(0.01)},
    "recurrent": UNTUNED | {"optimiser": Momentum(0.002)},
    "alternating": SHORT,
    "cumulative": SHORT,
    "collaborative": SHORT | {"optimiser": Momentum(0.01)},
    "greedy": SHORT | {"epochs": 9, "turn": 3, "schedule": Restart(3)},
}


def with_unstated(stored: dict[str, Any], current: dict[str, Any]) -> dict[str, Any]:
    """Stored settings, with those that their format took for granted."""
    method = {name: value for name, value in UNSTATED.items() if name in current["method"]}
    run = {"starting model": None} | ({"pipelined": False} if "pipelined" in current else {})
    return run | stored | {"method": method | stored.get("method", {})}


def as_begun(recipe: Recipe, header: dict[str, Any]) -> Recipe:
    """The recipe with the defaults of an earlier release, if a checkpoint's run had those."""
    stored, released = header.get("run", {}), dict(RELEASED.get(recipe.name, {}))
    if "objective" in recipe.chosen and isinstance(recipe.method, LocalLearning):
        released["peer"] = LocalLearning.peer  # It did not follow the objective.
    old = recipe.but(**{k: v for k, v in released.items() if k not in recipe.chosen})

    def changes(recipe: Recipe) -> int:
        return len(differences({k: stored.get(k) for k in recipe.settings}, recipe.settings))

    return replace(old, chosen=recipe.chosen) if changes(old) < changes(recipe) else recipe


def restore_momentum(learner: Learner, weight: Tensor, faded: Tensor) -> None:
    """Format 1 kept Hinton's velocity as a gradient, times momentum / (1 - momentum)."""
    for optimiser in learner.optimisers:
        for group in optimiser.param_groups:
            owns = any(each is weight for each in group["params"])
            if owns and isinstance(optimiser, MomentumDescent) and (share := group["momentum"]):
                velocity = faded.to(weight).reshape(weight.shape) * ((1 - share) / share)
                optimiser.state[weight]["velocity"] = velocity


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
