"""What a record keeps, so that it can tell when the code or the data has changed under it."""

from functools import cache
from typing import Any

import numpy as np
import torch

from fflib.core.loop import Learner, random_stream
from fflib.core.recipe import Recipe
from fflib.data import fashion
from fflib.data.arrays import Dataset, Split, as_dataset
from fflib.data.sources import NAMED, PAIRED, dataset
from fflib.runs.files import checksum
from fflib.runs.run import seeded

# Twelve quick steps must reach every phase and turn.
LONGEST = {"awake": 2, "asleep": 2, "turn": 1, "updates": 2}


def fingerprint(recipe: Recipe, version: int = 2) -> list[float]:
    """A few numbers from a tiny float64 run. A new algorithm moves them; a refactoring does not.

    The run is on the plain engine, so that the fast one can be tuned. Tests hold it to the plain.
    Records of format 1 have the run alone, with its phases at their full length.
    """
    generator = random_stream(0, 0)
    images = torch.rand(60, 16, 16, generator=generator, dtype=torch.float64)
    images[:, 0] = 0
    data = Dataset(tuple(range(10)), Split(images, torch.arange(60) % 10))
    settings = recipe.settings["method"]
    changes: dict[str, Any] = {"widths": [16 + 2 * i for i, _ in enumerate(settings["widths"])]}
    if version > 1:
        changes |= {name: min(settings[name], n) for name, n in LONGEST.items() if name in settings}
    tiny = recipe.but(epochs=4, batch_size=20, **changes)
    with seeded(0, 0, torch.device("cpu")):
        model = tiny.method.build(data, generator).double()
        list(Learner(tiny, model).epochs(*data.train))
    scores = [model.scores(images, method).nan_to_num(neginf=0) for method in model.methods]
    numbers = [float(x.detach().norm()) for x in [*model.parameters(), *scores]]
    return numbers + ([schedule_sample(recipe), brightness()] if version > 1 else [])


def schedule_sample(recipe: Recipe) -> float:
    """The gains at a thousand places in the full run, weighted so that their order matters."""
    places = np.arange(1, 1001) / 1000
    gains = [recipe.schedule(float(place) * recipe.epochs, recipe.epochs) for place in places]
    return float(np.mean((1 + places) * gains))


def brightness() -> float:
    """What the library makes of the 256 bytes, to the precision that float32 can promise."""
    pixels = np.arange(256, dtype=np.uint8).reshape(4, 8, 8)
    return round(float(as_dataset((pixels, [0, 1, 0, 1])).train.images.double().norm()), 3)


def data_checksum(name: str) -> str | None:
    """None if the data would have to be downloaded first."""
    if PAIRED.get(name, name) == "fashion-mnist" and not fashion.on_disk():
        return None
    return of_named(name) if name in NAMED or name in PAIRED else of_any(name)


def of_any(name: str) -> str:
    data, arrays = dataset(name), dict[str, np.ndarray]()
    for part, (images, labels) in {"train": data.train, **data.held_out}.items():
        # As whole numbers, so that a refactoring may round differently.
        arrays |= {part: (255 * images).round_().short().numpy(), f"{part} labels": labels.numpy()}
    return checksum(str(data.classes), arrays)[:12]


of_named = cache(of_any)
