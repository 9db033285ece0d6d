"""Eqs 3.2 to 3.6 in place of autograd: the weights' gradient is `inputsᵀ (c · activities)`.

That holds for the thesis' layer alone. Nothing here reads a value back, so it suits a GPU.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import hardshrink

from fflib.core.labels import one_hot
from fflib.core.layers import Layer, goodness
from fflib.core.objectives import Objective, losses_of
from fflib.core.rule import LEAST_SLOPE, Costs, report
from fflib.engine.forward import FastForward, ForwardCache

ALL = slice(None)  # of the layers. A stage of a pipeline runs only some.


def add_to_gradient(parameter: Tensor, value: Tensor) -> None:
    """What `backward` would do with a gradient that it had found."""
    parameter.grad = value if parameter.grad is None else parameter.grad.add_(value)


def peer_pull(layer: Layer, mean_activity: Tensor, peer: float) -> Tensor:
    """Move the running mean, and return the slope of peer normalisation in each unit's sum."""
    m = layer.mean_activity.lerp_(mean_activity, 0.1)
    return peer * (m - m.mean())


@dataclass(frozen=True)
class ClosedForm:
    """A step's arithmetic. Its large products are in `precision`, and the rest in the weights'."""

    precision: torch.dtype = torch.float32

    def forward(self, layers: Any, label_columns: int = 0, part: slice = ALL) -> FastForward:
        """The forward pass, until the weights change. Rows may differ in their label alone."""
        return FastForward(list(layers)[part], label_columns, self.precision, self.rounded)

    def rounded(self, weight: Tensor) -> Tensor:
        return weight.detach().to(self.precision)

    @torch.enable_grad()
    def slopes(
        self, objective: Objective, table: Tensor, widths: Sequence[int], threshold: float
    ) -> tuple[Tensor, Tensor]:
        """The losses, and each row's coefficient c. Autograd sees only the small goodness table."""
        losses = losses_of(objective, table := table.detach().requires_grad_(), widths, threshold)
        [slopes] = torch.autograd.grad(losses.sum(), table)
        return losses.detach(), hardshrink(slopes.flatten(1), LEAST_SLOPE)

    def rows(self, coefficients: Tensor) -> Callable[[Tensor], Tensor]:
        """A function that picks the rows worth learning from. Here that is all of them."""
        return lambda x: x

    def gradient_factors(
        self, layer: Layer, cache: ForwardCache, c: Tensor, examples: int, peer: float
    ) -> tuple[Tensor, Tensor]:
        """The inputs and the deltas whose product is a layer's gradient."""
        (x, scale, a, _), pick = cache, self.rows(c)
        # Every positive example pulls alike towards the peers, so one more row, their mean input,
        # stands for them all.
        mean_input = scale[:examples].T @ x[:examples] / examples
        pull = peer_pull(layer, a[:examples].mean(dim=0), peer)
        inputs, deltas = pick(x) * pick(scale), pick(c)[:, None] * pick(a)
        return torch.cat([inputs, mean_input]), torch.cat([deltas, pull[None]])

    def product_of_rows(self, inputs: Tensor, deltas: Tensor) -> Tensor:
        """`inputsᵀ deltas`."""
        return inputs.to(self.precision).T @ deltas.to(self.precision)

    def add_product(self, weight: Tensor, inputs: Tensor, deltas: Tensor) -> None:
        """Add `inputsᵀ deltas` to a matrix's gradient."""
        add_to_gradient(weight, self.product_of_rows(inputs, deltas).to(weight.dtype))

    def add_gradients(self, layer: Layer, inputs: Tensor, deltas: Tensor) -> None:
        if layer.weight.ndim > 2:  # In local fields, autograd takes each delta to its own weights.
            with torch.enable_grad():
                layer.sums(inputs).backward(deltas)
        else:
            self.add_product(layer.weight, inputs, deltas)
            add_to_gradient(layer.bias, deltas.sum(dim=0))

    def local_backward(
        self,
        layers: Sequence[Layer],
        caches: Sequence[ForwardCache],
        examples: int,
        objective: Objective,
        peer: float,
        threshold: float,
    ) -> Costs:
        table = goodness(caches).view(len(layers), -1, examples)
        losses, slopes = self.slopes(objective, table, [each.width for each in layers], threshold)
        for layer, cache, c in zip(layers, caches, slopes / examples):
            self.add_gradients(layer, *self.gradient_factors(layer, cache, c, examples, peer))
        return report(losses.mean(dim=1), table)

    def readout_backward(
        self, readout: Tensor, features: Tensor, labels: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Eq. 3.5: a logit's error is its probability, less 1 for the true label."""
        logits, true = features @ readout.detach().T, one_hot(labels, len(readout))
        log_q = logits.log_softmax(dim=1)
        errors = hardshrink(log_q.exp(), LEAST_SLOPE) - true.to(logits)
        add_to_gradient(readout, errors.T @ features / len(labels))
        return logits, -log_q.gather(1, labels[:, None]).mean()
