"""Hinton's optimiser, fused with the product that makes its gradient.

Plainly, a step writes the gradient out, moves the velocity, decays the weights, steps, and rounds
them for the next products. Each of those is a trip through a matrix too large for the cache.
"""

from typing import Any

import torch
from torch import Tensor

from fflib.engine.processor import descend


class FusedMomentum:
    """It steps in place of a `MomentumDescent` for one epoch, on that optimiser's own state."""

    def __init__(self, optimiser: torch.optim.Optimizer, form: Any) -> None:
        self.param_groups, self.state, self.form = optimiser.param_groups, optimiser.state, form
        self.pending: dict[Tensor, tuple[Tensor, Tensor]] = {}  # the inputs and the deltas
        self.rounded: dict[Tensor, Tensor] = {}  # bfloat16 copies, for the next step's products

    def weights(self) -> list[Tensor]:
        return [weight for group in self.param_groups for weight in group["params"]]

    def take(self, weight: Tensor, inputs: Tensor, deltas: Tensor) -> bool:
        """Keep the rows of a matrix's gradient until the step, unless it has some already."""
        return self.pending.setdefault(weight, (inputs, deltas))[0] is inputs

    @torch.no_grad()
    def step(self) -> None:
        for group in self.param_groups:
            for weight in group["params"]:
                rows, rounded = self.pending.pop(weight, None), self.rounded.pop(weight, None)
                if rows is None and weight.grad is None:
                    self.state.pop(weight, None)
                    continue
                if not self.state[weight]:
                    self.state[weight]["velocity"] = torch.zeros_like(weight)
                settings = group["momentum"], group["lr"], group["decay"] if weight.ndim > 1 else 0
                if rows and weight.grad is None and (kernels := self.form.kernels(weight)):
                    self.in_one_trip(kernels, weight, rows, rounded, settings)
                else:
                    self.by_torch(weight, rows, *settings)

    def by_torch(
        self, weight: Tensor, rows: Any, momentum: float, rate: float, decay: float
    ) -> None:
        velocity, fade = self.state[weight]["velocity"], momentum
        if weight.grad is not None:
            velocity.lerp_(weight.grad, 1 - momentum)
            fade = 1
        if rows and self.form.precision == weight.dtype:
            velocity.addmm_(rows[0].T, rows[1], beta=fade, alpha=1 - momentum)
        elif rows:
            velocity.mul_(fade).add_(self.form.product_of_rows(*rows), alpha=1 - momentum)
        descend(weight, velocity, rate, decay)

    def in_one_trip(
        self, kernels: Any, weight: Tensor, rows: Any, rounded: Tensor | None, settings: Any
    ) -> None:
        precision, velocity = self.form.precision, self.state[weight]["velocity"]
        if precision == torch.bfloat16:
            rounded = torch.empty_like(weight, dtype=precision) if rounded is None else rounded
            self.rounded[weight] = rounded
        if kernels.by_rows_pays(rows[0], precision):
            kernels.step_by_rows(weight, velocity, rounded, *rows, *settings)
        elif rounded is not None:
            gradient = self.form.product_of_rows(*rows)
            kernels.step_by_gradient(weight, velocity, rounded, gradient, *settings)
        else:
            self.by_torch(weight, rows, *settings)

    def zero_grad(self) -> None:
        for weight in self.weights():
            weight.grad = None
