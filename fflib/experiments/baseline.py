"""The thesis recipe as one would write it with autograd and stock torch parts.

This is the baseline of the benchmark, so it borrows none of the library's arithmetic. A test
checks that it reaches the same weights.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, logsigmoid, normalize, one_hot

from fflib.core.network import Network
from fflib.core.rule import Costs
from fflib.core.step import ForwardForward


def unit_rms(x: Tensor) -> Tensor:
    return normalize(x) * x.shape[1] ** 0.5


def run(model: Network, x: Tensor) -> tuple[Sequence[Tensor], Sequence[Tensor]]:
    """Each layer's sums and activities."""
    sums, activities = [], []
    for layer in model.layers:
        sums.append(torch.addmm(layer.bias, unit_rms(x.detach()), layer.weight))
        activities.append(x := sums[-1].relu())
    return sums, activities


@dataclass(frozen=True)
class PlainAutograd(ForwardForward):
    """Always the overlay and the threshold loss, in float32, with one `backward` for each step."""

    def gradients(
        self,
        model: Network,
        images: Tensor,
        labels: Tensor,
        generator: torch.Generator,
    ) -> Costs:
        n, classes = len(labels), len(model.classes)
        x = images.flatten(1).clone()
        with torch.no_grad():
            x[:, :classes] = 1 / classes
            features = torch.cat([unit_rms(a) for a in run(model, x)[1][model.read]], dim=1)
        logits = features @ model.readout.T
        wrong = self.negatives(logits.detach(), labels, generator)

        x = x.repeat(2, 1)  # The positive and the negative examples share one pass.
        x[:, :classes] = one_hot(torch.cat([labels, wrong]), classes)
        loss = readout_cost = cross_entropy(logits, labels)
        for layer, z, a in zip(model.layers, *run(model, x)):
            margin = a.square().sum(dim=1) - a.shape[1]
            mean = layer.mean_activity.lerp_(a[:n].detach().mean(dim=0), 0.1)
            loss = loss - (logsigmoid(margin[:n]) + logsigmoid(-margin[n:])).mean() / 2
            loss = loss + self.peer * z[:n].mean(dim=0) @ (mean - mean.mean())
        loss.backward()
        return {"readout": readout_cost.detach()}
