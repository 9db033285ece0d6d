"""The engine "graph". On a GPU, launching a step's small kernels takes longer than running them.

A CUDA graph records the launches once, and replays them all with one call.
"""

import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from fflib.core.optimisers import update
from fflib.core.rule import Costs
from fflib.engine.check import is_momentum
from fflib.engine.fast import FastLearner
from fflib.methods.backprop import Backprop

WARM_UP = 3  # torch asks for a few ordinary steps before it records one.


def warm_up(step: Callable[..., Costs], batch: list[Tensor], side: torch.cuda.Stream) -> Costs:
    """An ordinary step, but on the side stream that will record it."""
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        costs = step(*batch)
    torch.cuda.current_stream().wait_stream(side)
    return costs


class Recording:
    """A step's kernels, which read their batch from a fixed place and write to fixed places."""

    def __init__(
        self,
        step: Callable[..., Costs],
        model: Any,
        batch: list[Tensor],
        generator: Any,
        side: torch.cuda.Stream,
    ) -> None:
        self.batch, self.graph = [x.clone() for x in batch], torch.cuda.CUDAGraph()
        # Each replay must draw new numbers. Later versions of torch see to that themselves.
        if torch.__version__ < "2.14":
            self.graph.register_generator_state(generator)
        with torch.cuda.graph(self.graph, stream=side):
            self.costs = step(*self.batch)
        # To begin, torch rewound the graph's random numbers on that stream. On a busy card, that
        # could otherwise land after the first replay has set them.
        torch.cuda.current_stream().wait_stream(side)
        self.gradients = {parameter: parameter.grad for parameter in model.parameters()}

    def replay(self, batch: list[Tensor]) -> Costs:
        for place, values in zip(self.batch, batch):
            place.copy_(values)
        self.graph.replay()
        for parameter, gradient in self.gradients.items():  # `zero_grad` lets go of these.
            parameter.grad = gradient
        return {name: cost.clone() for name, cost in self.costs.items()}


@torch.no_grad()
def momentum_step(optimiser: torch.optim.Optimizer, rates: Sequence[float], gain: Tensor) -> None:
    """Hinton's step with the gain in a tensor. A graph would keep a plain number for ever."""
    for group, rate in zip(optimiser.param_groups, rates):
        for weight in group["params"]:
            if weight.grad is None:
                optimiser.state.pop(weight, None)
                continue
            if not optimiser.state[weight]:
                optimiser.state[weight]["velocity"] = torch.zeros_like(weight)
            velocity = optimiser.state[weight]["velocity"].lerp_(weight.grad, 1 - group["momentum"])
            decay = group["decay"] if weight.ndim > 1 else 0
            weight.addcmul_(velocity.add(weight, alpha=decay), gain, value=-rate)
    optimiser.zero_grad()


class GraphLearner(FastLearner):
    """It records the passes, the gradients and Hinton's optimiser. Any other steps afterwards."""

    def run_epoch(self, images: Tensor, labels: Tensor) -> Costs:
        self.find_shortcut(images, labels)
        # A replay runs no Python, so it serves only steps that are known to be the same each time.
        self.recordable = bool(self.shortcut) or type(self.recipe.method) is Backprop
        if not self.recordable:
            warnings.warn(f"{self.recipe.name} runs step by step, with no graph", stacklevel=1)
            return super().run_epoch(images, labels)
        self.recordings: dict[int, Recording] = {}  # by the size of the batch
        self.steps: Counter[int] = Counter()  # likewise
        self.gain, self.side = images.new_ones(()), torch.cuda.Stream()
        self.inside = [each for each in zip(self.optimisers, self.rates) if is_momentum(each[0])]
        return super().run_epoch(images, labels)

    def step(
        self, images: Tensor, labels: Tensor, gain: float, generator: torch.Generator
    ) -> Costs:
        if not self.recordable:
            return super().step(images, labels, gain, generator)

        def recorded(images: Tensor, labels: Tensor) -> Costs:
            costs = self.gradients(images, labels, generator)
            for optimiser, rates in self.inside:
                momentum_step(optimiser, rates, self.gain)
            return {name: cost.detach() for name, cost in costs.items()}

        size, batch = len(labels), [images, labels]
        self.gain.fill_(gain)
        self.steps[size] += 1
        if self.steps[size] <= WARM_UP:
            costs = warm_up(recorded, batch, self.side)
        else:
            if size not in self.recordings:
                self.recordings[size] = Recording(recorded, self.model, batch, generator, self.side)
            costs = self.recordings[size].replay(batch)
        for pair in zip(self.optimisers, self.rates):
            if pair not in self.inside:
                update(*pair, gain)
        return costs
