"""The engine "graph". On a GPU, launching a step's small kernels takes longer than running them.

A CUDA graph records the launches once, and replays them all with one call.
"""

import copy
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any

import torch
from torch import Tensor

from fflib.core.layers import Layer
from fflib.engine import probe
from fflib.engine.closed import ClosedForm
from fflib.engine.forward import FastForward

Costs = dict[str, Tensor]
WARM_UP = 3  # torch asks for a few ordinary steps before it records one.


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
        side: torch.cuda.Stream | None = None,
    ) -> None:
        self.batch, self.graph = [x.clone() for x in batch], torch.cuda.CUDAGraph()
        # Each replay must draw new numbers. Later versions of torch see to that themselves.
        if torch.__version__ < "2.14":
            self.graph.register_generator_state(generator)
        with torch.cuda.graph(self.graph, stream=side):
            self.costs = step(*self.batch)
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


class GraphEngine(HalfEngine):
    """It records the passes, the gradients and Hinton's optimiser. Any other steps afterwards."""

    def stand_in(self, learner: Any) -> Any:
        layers = [part for part in learner.model.modules() if isinstance(part, Layer)]
        # A replay runs no Python, and a layer of the user's own may depend on some.
        if not (getattr(learner.plan.method, "same_every_step", True) and self.suits(layers)):
            warnings.warn(f"{learner.plan.name} runs step by step, with no graph", stacklevel=1)
            return learner
        recordings: dict[int, Recording] = {}  # by the size of the batch
        steps: Counter[int] = Counter()  # likewise
        twin, side = copy.copy(learner), torch.cuda.Stream()
        gain = next(learner.model.parameters()).new_ones(())
        pairs = list(zip(learner.optimisers, learner.rates))
        inside = [pair for pair in pairs if probe.is_momentum(pair[0])]
        twin.optimisers = [pair[0] for pair in pairs if pair not in inside]
        twin.rates = [pair[1] for pair in pairs if pair not in inside]

        def gradients(model: Any, images: Tensor, labels: Tensor, _: Any, generator: Any) -> Costs:
            def step(images: Tensor, labels: Tensor) -> Costs:
                costs = learner.gradients(model, images, labels, self, generator)
                for optimiser, rates in inside:
                    momentum_step(optimiser, rates, gain)
                return costs

            size, batch = len(labels), [images, labels]
            steps[size] += 1
            if steps[size] <= WARM_UP:
                return warm_up(step, batch, side)
            if size not in recordings:
                recordings[size] = Recording(step, model, batch, generator, side)
            return recordings[size].replay(batch)

        def step(images: Tensor, labels: Tensor, now: float, generator: Any) -> Costs:
            gain.fill_(now)
            return type(learner).step(twin, images, labels, now, generator)

        twin.gradients, twin.step = gradients, step
        return twin
