"""The one training loop. It runs every way to learn in the book, on every device."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor

from fflib.core.classifier import Classifier
from fflib.core.plain import PLAIN, Engine
from fflib.core.recipe import Recipe
from fflib.errors import Diverged, require_number


def random_stream(seed: int, epoch: int, device: torch.device | str = "cpu") -> torch.Generator:
    """Each epoch has a stream of its own, so a resumed run needs no stored random state."""
    mixed = np.random.SeedSequence([seed, epoch]).generate_state(1)
    return torch.Generator(device).manual_seed(int(mixed[0]))


class Learner:
    """A model in training, with its optimisers and the number of epochs that it has done."""

    def __init__(self, plan: Recipe, model: Classifier, engine: Engine = PLAIN, seed: int = 0):
        self.plan, self.model, self.engine, self.seed = plan, model, engine, seed
        if not any(parameter.requires_grad for parameter in model.parameters()):
            model.requires_grad_()  # Frozen as a whole, it was only being looked at.
        self.gradients, self.optimisers = plan.method.gradients, plan.method.optimisers(model)
        self.rates = [[group["lr"] for group in each.param_groups] for each in self.optimisers]
        self.epoch = 0

    def step(
        self, images: Tensor, labels: Tensor, gain: float, generator: torch.Generator
    ) -> dict[str, Tensor]:
        """Learn from one batch. No weight changes until every gradient is known."""
        costs = self.gradients(self.model, images, labels, self.engine, generator)
        for optimiser, rates in zip(self.optimisers, self.rates):
            for group, rate in zip(optimiser.param_groups, rates):
                group["lr"] = gain * rate
            optimiser.step()
            optimiser.zero_grad()
        return costs

    def run_epoch(self, images: Tensor, labels: Tensor) -> dict[str, Tensor]:
        """Show every example once, and return the mean costs. Nothing leaves the device."""
        plan, examples = self.plan, len(labels)
        generator = random_stream(self.seed, self.epoch + 1, images.device)
        if plan.shuffle:
            order = torch.randperm(examples, generator=generator, device=images.device)
        else:
            order = torch.arange(examples, device=images.device)
        # Even batches: in a last batch of one, that example would count as much as a hundred.
        batches, costs = order.tensor_split(math.ceil(examples / plan.batch_size)), []
        self.model.train()
        with self.engine.epoch(self) as step:  # On the plain engine, that is `self.step`.
            for done, batch in enumerate(batches, start=1):
                x = images.index_select(0, batch)
                x = plan.augment(x, generator) if plan.augment else x
                gain = plan.schedule(self.epoch + done / len(batches), plan.epochs)
                require_number("the schedule's gain", gain)
                costs.append(step(x, labels[batch], gain, generator))
        self.model.eval()
        self.epoch += 1
        return {name: torch.stack([c[name] for c in costs]).mean(dim=0) for name in costs[0]}

    def epochs(self, images: Tensor, labels: Tensor) -> Iterator[dict[str, Any]]:
        """Train to the end of the plan, and yield the costs after each epoch."""
        while self.epoch < self.plan.epochs:
            costs = self.run_epoch(images, labels)
            if not all(x.sum().isfinite() for x in [*costs.values(), *self.model.parameters()]):
                raise Diverged(f"training diverged in epoch {self.epoch}; lower the learning rate")
            yield {name: cost.tolist() for name, cost in costs.items()}
