"""A `Stack` of any modules as a method, so that it can be trained, saved, resumed and swept."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from fflib.core.classifier import Classifier
from fflib.core.examples import Dataset
from fflib.core.labels import Encoding, loud
from fflib.core.negatives import uniform_negatives
from fflib.core.optimisers import Adam, Optimiser
from fflib.core.recipe import Method
from fflib.core.rule import Costs
from fflib.core.stack import Stack
from fflib.errors import InputError


class StackNetwork(Classifier):
    """It tries every label, and adds up the goodness of all the blocks."""

    methods, classify = ("slow",), "slow"

    def __init__(
        self, shape: Sequence[int], classes: Sequence[Any], stack: Any, encoding: Encoding
    ) -> None:
        super().__init__(shape, classes, stack=stack, encoding=encoding)
        if isinstance(stack, str):  # A file has its name alone.
            raise InputError(f"this model needs its stack, {stack}: fflib.load(path, stack=...)")
        self.stack = copy.deepcopy(stack) if isinstance(stack, Stack) else stack()
        if not isinstance(self.stack, Stack):
            raise InputError("stack must be a fflib.Stack, or a function that makes one")
        self.encoding, self.depth = encoding, len(self.stack.blocks)

    def labelled(self, images: Tensor, labels: Tensor) -> Tensor:
        codes = torch.eye(len(self.classes), dtype=images.dtype, device=images.device)
        return self.encoding(images.flatten(1), codes[labels])

    def layer_scores(self, images: Tensor) -> Tensor:
        labels = torch.arange(len(self.classes), device=images.device).expand(images.shape[0], -1)
        tables = [self.stack.goodness(self.labelled(images, each)) for each in labels.T]
        return torch.stack(tables, dim=2)

    def score_batch(self, images: Tensor, classify: str) -> Tensor:
        return self.layer_scores(images).sum(dim=0)


@dataclass(frozen=True)
class Stacked(Method):
    """Supervised Forward-Forward in the blocks of a `Stack`, against random wrong labels.

    Args:
        stack: A function that makes the stack, which each seed calls afresh. Or a stack, from
            whose weights every seed starts.
        encoding: How a label enters the input. The first block reads flat rows.
        optimiser: For all the blocks.
    """

    stack: Callable[..., Any]
    encoding: Encoding = loud
    optimiser: Optimiser = Adam(0.003)  # noqa: RUF009 (it is frozen)

    def build(self, data: Dataset, generator: torch.Generator) -> StackNetwork:
        return StackNetwork(data.shape, data.classes, self.stack, self.encoding)

    def optimisers(self, model: Any) -> list[torch.optim.Optimizer]:
        return [self.optimiser(model.parameters())]

    def gradients(
        self, model: Any, images: Tensor, labels: Tensor, generator: torch.Generator
    ) -> Costs:
        wrong = uniform_negatives(
            images.new_zeros(len(labels), len(model.classes)), labels, generator
        )
        costs = model.stack.costs(model.labelled(images, labels), model.labelled(images, wrong))
        costs["layers"].sum().backward()
        return costs
