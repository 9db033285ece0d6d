"""The one training loop. It runs every method in the book, on every device."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from fflib.core.classifier import Classifier
from fflib.core.examples import Split, altered
from fflib.core.optimisers import flush_denormals, update
from fflib.core.recipe import Recipe
from fflib.core.rule import Costs
from fflib.errors import Diverged, require_number


def random_stream(seed: int, epoch: int, device: torch.device | str = "cpu") -> torch.Generator:
    """Each epoch has a stream of its own, so a resumed run needs no stored random state."""
    mixed = np.random.SeedSequence([seed, epoch]).generate_state(1)
    return torch.Generator(device).manual_seed(int(mixed[0]))


class Learner:
    """A model in training, with its optimisers and the number of epochs that it has done."""

    def __init__(self, recipe: Recipe, model: Classifier, seed: int = 0) -> None:
        self.recipe, self.model, self.seed, self.epoch = recipe, model, seed, 0
        if not any(parameter.requires_grad for parameter in model.parameters()):
            model.requires_grad_()  # Frozen as a whole, it was only being looked at.
        self.optimisers = recipe.method.optimisers(model)
        self.rates = [[group["lr"] for group in each.param_groups] for each in self.optimisers]

    @torch.enable_grad()
    def gradients(self, images: Tensor, labels: Tensor, generator: torch.Generator) -> Costs:
        return self.recipe.method.gradients(self.model, images, labels, generator)

    def step(
        self, images: Tensor, labels: Tensor, gain: float, generator: torch.Generator
    ) -> Costs:
        """Learn from one batch. No weight changes until every gradient is known."""
        costs = self.gradients(images, labels, generator)
        for optimiser, rates in zip(self.optimisers, self.rates):
            update(optimiser, rates, gain)
        return {name: cost.detach() for name, cost in costs.items()}

    def batches(self, labels: Tensor, generator: torch.Generator) -> Sequence[Tensor]:
        """The indices of the examples in each step of an epoch."""
        if self.recipe.shuffle:
            order = torch.randperm(len(labels), generator=generator, device=labels.device)
        else:
            order = torch.arange(len(labels), device=labels.device)
        # Even batches: in a last batch of one, that example would count as much as a hundred.
        return order.tensor_split(math.ceil(len(labels) / self.recipe.batch_size))

    def run_epoch(self, images: Tensor, labels: Tensor) -> Costs:
        """Show every example once, and return the mean costs. Nothing leaves the device."""
        recipe, generator = self.recipe, random_stream(self.seed, self.epoch + 1, images.device)
        batches, costs = self.batches(labels, generator), []
        self.model.train()
        for done, batch in enumerate(batches, start=1):
            x = images.index_select(0, batch)
            x = altered("augment", recipe.augment, x, generator) if recipe.augment else x
            gain = recipe.schedule(self.epoch + done / len(batches), recipe.epochs)
            require_number("the schedule's gain", gain)
            costs.append(self.step(x, labels[batch], gain, generator))
            if done % 100 == 0 or done == len(batches):
                flush_denormals(self.optimisers)
        self.model.eval()
        self.epoch += 1
        return {name: torch.stack([c[name] for c in costs]).mean(dim=0) for name in costs[0]}

    def epochs(self, images: Tensor, labels: Tensor) -> Iterator[dict[str, Any]]:
        """Train to the end of the recipe, and yield the costs after each epoch."""
        while self.epoch < self.recipe.epochs:
            costs = self.run_epoch(images, labels)
            if not all(x.sum().isfinite() for x in [*costs.values(), *self.model.parameters()]):
                raise Diverged(f"training diverged in epoch {self.epoch}; lower the learning rate")
            yield {name: cost.tolist() for name, cost in costs.items()}

    def error(self, split: Split, method: str | None = None) -> float:
        """The model's error. A quicker engine may use its own arithmetic for this too."""
        return self.model.error(split, method)
