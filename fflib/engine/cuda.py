"""The engine "graph". On a GPU, launching a step's small kernels takes longer than running them.

A CUDA graph records the launches once, and replays them all with one call.
"""

import copy
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any

import torch
from torch import Tensor

from fflib.core.layers import Layer
from fflib.engine.closed import ClosedForm
from fflib.engine.forward import FastForward

Costs = dict[str, Tensor]


class HalfEngine(ClosedForm):
    """The closed form with bfloat16 products. It reads nothing back, so it skips no rows."""

    precision = torch.bfloat16

    def shortcut(self, layers: Sequence[Layer], label_columns: int) -> FastForward:
        return FastForward(layers, label_columns, self.precision)

    def rounded(self, weight: Tensor) -> Tensor:
        return weight.detach().to(self.precision)

    def product_of_rows(self, inputs: Tensor, deltas: Tensor) -> Tensor:
        return inputs.to(self.precision).T @ deltas.to(self.precision)

    def autocast(self) -> AbstractContextManager[object]:
        return torch.autocast("cuda", self.precision, cache_enabled=False)


class Recording:
    """A step's kernels, which read their batch from a fixed place and write to fixed places."""

    def __init__(
        self, step: Callable[..., Costs], model: Any, batch: list[Tensor], generator: Any
    ) -> None:
        self.batch, self.graph = [x.clone() for x in batch], torch.cuda.CUDAGraph()
        self.graph.register_generator_state(generator)  # Each replay draws new numbers.
        with torch.cuda.graph(self.graph):
            self.costs = step(*self.batch)
        self.gradients = {parameter: parameter.grad for parameter in model.parameters()}

    def replay(self, batch: list[Tensor]) -> Costs:
        for place, values in zip(self.batch, batch):
            place.copy_(values)
        self.graph.replay()
        for parameter, gradient in self.gradients.items():  # `zero_grad` lets go of these.
            parameter.grad = gradient
        return {name: cost.clone() for name, cost in self.costs.items()}


class GraphEngine(HalfEngine):
    """It records the passes and the gradients, but not the optimisers, whose rates change."""

    def stand_in(self, learner: Any) -> Any:
        layers = [part for part in learner.model.modules() if isinstance(part, Layer)]
        # A replay runs no Python, and a layer of the user's own may depend on some.
        if not (getattr(learner.plan.method, "same_every_step", True) and self.suits(layers)):
            return learner
        recordings: dict[int, Recording] = {}  # by the size of the batch
        twin, warm = copy.copy(learner), False

        def gradients(model: Any, images: Tensor, labels: Tensor, _: Any, generator: Any) -> Costs:
            def step(images: Tensor, labels: Tensor) -> Costs:
                return learner.gradients(model, images, labels, self, generator)

            nonlocal warm
            if not warm:  # One ordinary step warms the kernels up.
                warm = True
                return step(images, labels)
            if len(labels) not in recordings:
                recordings[len(labels)] = Recording(step, model, [images, labels], generator)
            return recordings[len(labels)].replay([images, labels])

        twin.gradients = gradients
        return twin
