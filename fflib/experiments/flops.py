"""Count a recipe's arithmetic with torch's own counter."""

from typing import NamedTuple

import torch
from torch.utils.flop_counter import FlopCounterMode

from fflib.core.examples import Dataset, Split
from fflib.core.recipe import Recipe


class Megaflops(NamedTuple):
    """Millions of multiplications and additions in matrix products, for one MNIST image."""

    classify: float
    train: float


def megaflops(recipe: Recipe, method: str | None = None) -> Megaflops:
    """The count on the plain engine, which skips nothing."""
    n, generator = recipe.batch_size, torch.Generator()
    batch = Split(torch.zeros(n, 28, 28), torch.zeros(n, dtype=torch.long))
    model = recipe.method.build(Dataset(tuple(range(10)), batch), generator)
    recipe.method.optimisers(model)  # A method may make its own updates.
    with FlopCounterMode(display=False) as classifying:
        model.scores(batch.images, method)
    with FlopCounterMode(display=False) as training:
        recipe.method.gradients(model, *batch, generator)
    return Megaflops(*(each.get_total_flops() / n / 1e6 for each in (classifying, training)))
