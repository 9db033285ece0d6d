"""A relative of Forward-Forward in which one pass scores every label (section 4.2).

The label does not enter the input. It chooses which half of a layer's units count towards the
goodness. Each layer still learns alone, but there is no separate negative pass.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor

from fflib.core.examples import Dataset
from fflib.core.layers import Layer, Response
from fflib.core.model import GoodnessModel, LayerMaker, LayerSetting
from fflib.core.objectives import Objective, Softmax, against_each, losses_of
from fflib.core.optimisers import Adam, Optimiser
from fflib.core.rule import Costs, report
from fflib.core.step import ByGoodness
from fflib.data.augment import adversarial_step
from fflib.errors import require_count, require_number


def random_gates(classes: int, width: int, generator: torch.Generator | None) -> Tensor:
    """A table, class × unit, which is 1 where the unit counts for that class."""
    # Each unit counts for half of the labels, and has a partner that counts for the rest. One
    # that counted for all would have no say in the loss, and could grow without limit.
    pairs = math.ceil(width / 2)
    lots = torch.rand(classes, pairs, generator=generator, dtype=torch.float64)
    chosen = lots.argsort(dim=0) < classes // 2
    return torch.cat([chosen, ~chosen], dim=1)[:, :width].float()


def add_gates(layer: Layer, classes: int, generator: torch.Generator | None) -> None:
    layer.register_buffer("gates", random_gates(classes, layer.width, generator))
    layer.register_buffer("mean_input", torch.zeros(layer.inputs))


def by_label(layer: Any, activities: Tensor) -> Tensor:
    """The goodness of the units that count for each label: class × example."""
    return torch.stack([layer.goodness(activities * gate) for gate in layer.gates])


def rotation(labels: Tensor, classes: int) -> Tensor:
    """For each example, all the labels with its own first: class × example."""
    return (labels + torch.arange(classes, device=labels.device)[:, None]) % classes


def true_label_first(table: Tensor, labels: Tensor) -> Tensor:
    """Reorder a table, layer × class × example, as an objective wants it."""
    return table.gather(1, rotation(labels, table.shape[1]).expand_as(table))


def centred_pass(layers: Sequence[Any], x: Tensor, learning: bool = False) -> list[Response]:
    """A forward pass in which each input first loses its running mean over the examples.

    Were a unit's inputs all positive, Adam would move its weights all one way, and kill it.
    """
    responses = []
    for layer in layers:
        if learning:
            layer.mean_input.lerp_(x.detach().mean(dim=0), 0.1)
        responses.append(layer(x - layer.mean_input))
        x = responses[-1].activities.detach()
    return responses


class GatedNetwork(GoodnessModel):
    """It adds up each label's goodness, from layer `first_read` upwards."""

    methods, classify = ("gates",), "gates"

    def __init__(
        self,
        shape: Sequence[int],
        classes: Sequence[Any],
        widths: Sequence[int],
        first_read: int = 2,
        generator: torch.Generator | None = None,
        layer: LayerSetting = Layer,
    ) -> None:
        super().__init__(shape, classes, widths, first_read, layer)
        self.add_layers(math.prod(shape), generator)

    def new_layer(
        self, make: LayerMaker, inputs: int, width: int, generator: torch.Generator | None
    ) -> Layer:
        layer = super().new_layer(make, inputs, width, generator)
        add_gates(layer, len(self.classes), generator)
        return layer

    def respond(self, images: Tensor, labels: Tensor | None, /) -> list[Response]:
        """With no label, every unit counts towards the goodness."""
        responses = centred_pass(self.layers, images.flatten(1))
        if labels is None:
            return responses
        return [
            each._replace(goodness=layer.goodness(each.activities * layer.gates[labels]))
            for layer, each in zip(self.layers, responses)
        ]

    def score_batch(self, images: Tensor, classify: str) -> Tensor:
        layers, responses = self.layers[self.read], self.respond(images, None)[self.read]
        tables = [by_label(layer, each.activities) for layer, each in zip(layers, responses)]
        return torch.stack(tables).sum(dim=0).T


@dataclass(frozen=True)
class Gates(ByGoodness):
    """Each layer sets the true label's goodness against that of all the wrong ones.

    Half of a layer's units count for a label, so to the objective its width is halved.

    Attributes:
        adversary: How far to move each image in the direction that most confuses the first layer.
    """

    widths: tuple[int, ...] = (500, 500)
    objective: Objective = Softmax()  # noqa: RUF009 (it is frozen)
    first_read: int = 2
    adversary: float = 0.0
    optimiser: Optimiser = Adam(rate=0.006, decay=0.05)  # noqa: RUF009

    def __post_init__(self) -> None:
        super().__post_init__()
        require_count("first_read", self.first_read)
        require_number("adversary", self.adversary)

    def build(self, data: Dataset, generator: torch.Generator) -> GatedNetwork:
        settings = self.widths, self.first_read, generator, self.layer
        return GatedNetwork(data.shape, data.classes, *settings)

    def optimisers(self, model: GatedNetwork) -> list[torch.optim.Optimizer]:
        return [self.optimiser(model.parameters())]

    def costs(
        self, layers: Any, x: Tensor, labels: Tensor
    ) -> tuple[list[Response], Tensor, Tensor]:
        """Make one pass. Return the responses, each layer's cost, and the goodness table."""
        responses = centred_pass(layers, x, learning=True)
        tables = [by_label(layer, each.activities) for layer, each in zip(layers, responses)]
        table = true_label_first(torch.stack(tables), labels)
        halves = [math.ceil(layer.width / 2) for layer in layers]
        losses = losses_of(partial(against_each, self.objective), table, halves, self.threshold)
        return responses, losses.mean(dim=1), table

    def gradients(
        self, model: Any, images: Tensor, labels: Tensor, generator: torch.Generator
    ) -> Costs:
        x = images.flatten(1)
        if self.adversary:  # The first layer's own slope in its input: no other has a say.
            [first], [cost], _ = self.costs(model.layers[:1], x.detach().requires_grad_(), labels)
            x = adversarial_step(x, torch.autograd.grad(cost / 2, first.inputs)[0], self.adversary)
        _, costs, table = self.costs(model.layers, x, labels)
        (costs.sum() / 2).backward()
        return report(costs, table)
