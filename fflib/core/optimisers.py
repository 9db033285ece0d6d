"""Optimisers and schedules.

In a recipe, an optimiser is any function from parameters to a `torch.optim.Optimizer`. A
schedule gives the gain, a factor on the learning rate, from the epochs elapsed at the end of
the step (2.5 is the middle of the third) and the epochs in all.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import torch
from torch import Tensor

from fflib.errors import require_number

Optimiser = Callable[[Iterable[Tensor]], torch.optim.Optimizer]
Schedule = Callable[[float, int], float]
LEAST_MOMENTUM = 1e-25


def hold_then_fall(elapsed: float, epochs: int) -> float:
    """Hinton's gain: 1 for the first half of the epochs, then down in equal steps towards 0."""
    epoch = math.ceil(elapsed)
    return 1.0 if epoch <= epochs / 2 else (1 + 2 * (epochs - epoch)) / epochs


def constant(elapsed: float, epochs: int) -> float:
    """The same rate throughout."""
    return 1.0


def rise_then_fall(elapsed: float, epochs: int) -> float:
    """Straight up to 1 over the first twentieth of the run, then straight down to 0."""
    done = elapsed / epochs
    return min(done / 0.05, (1 - done) / 0.95)


class MomentumDescent(torch.optim.Optimizer):
    """The optimiser that `Momentum` makes."""

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is None:  # It is standing still, so it has no momentum either.
                    self.state.pop(weight, None)
                    continue
                if not self.state[weight]:
                    self.state[weight]["velocity"] = torch.zeros_like(weight)
                velocity = self.state[weight]["velocity"].lerp_(weight.grad, 1 - group["momentum"])
                decay = group["decay"] if weight.ndim > 1 else 0
                weight.mul_(1 - group["lr"] * decay).sub_(velocity, alpha=group["lr"])


@dataclass(frozen=True)
class Momentum:
    """Hinton's optimiser: step against a running mean of the gradient. Biases do not decay."""

    rate: float
    momentum: float = 0.9
    decay: float = 0.001

    def __post_init__(self) -> None:
        require_number("rate", self.rate)
        require_number("decay", self.decay)
        require_number("momentum", self.momentum, below=1)

    def __call__(self, parameters: Iterable[Tensor]) -> torch.optim.Optimizer:
        settings = {"lr": self.rate, "momentum": self.momentum, "decay": self.decay}
        return MomentumDescent(parameters, settings)


@dataclass(frozen=True)
class Adam:
    """torch's Adam, with the decay kept out of the moments as in AdamW."""

    rate: float
    decay: float = 0.0

    def __post_init__(self) -> None:
        require_number("rate", self.rate)
        require_number("decay", self.decay)

    def __call__(self, parameters: Iterable[Tensor]) -> torch.optim.Optimizer:
        return torch.optim.AdamW(parameters, self.rate, weight_decay=self.decay, fused=True)


def update(optimiser: torch.optim.Optimizer, rates: Iterable[float], gain: float) -> None:
    """One step, at the optimiser's starting rates times the schedule's gain."""
    for group, rate in zip(optimiser.param_groups, rates):
        group["lr"] = gain * rate
    optimiser.step()
    optimiser.zero_grad()


def flush_denormals(optimisers: Iterable[torch.optim.Optimizer]) -> None:
    """Zero any momentum that has nearly died away. Processors are very slow below 1e-38."""
    for state in (state for each in optimisers for state in each.state.values()):
        for value in state.values():
            if isinstance(value, Tensor) and value.ndim > 0 and value.is_floating_point():
                torch.hardshrink(value, LEAST_MOMENTUM, out=value)
