"""The learning rule: each layer descends the gradient of its own loss, and of no other."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from fflib.core.layers import Layer, Response
from fflib.core.objectives import Objective, wrong_shape


def teach(
    layers: Sequence[Layer],
    responses: Sequence[Response],
    examples: int,
    objective: Objective,
    peer: float = 0.0,
    threshold: float = 1.0,
) -> Tensor:
    """Give every layer its gradients, and return its cost.

    The first `examples` rows of each response are the positive data, and the rest the negative.
    Each layer's input was detached, so `backward` stops there. For the thesis' layer, it finds
    eqs 3.2 to 3.4 and 3.6.
    """
    rows, widths, pulls = [], [], []
    for layer, response in zip(layers, responses):
        z, goodness = response.sums, response.goodness
        if z is None:
            z, goodness = from_outside(layer, response)
        rows.append(goodness - (threshold - 1) * layer.width)  # An objective has θ at the width.
        widths.append(goodness.new_full((1,), layer.width))
        if goodness.requires_grad:  # A frozen layer is left as it is.
            # Peer normalisation pulls each unit's running mean activity towards the layer's mean.
            # It pulls on the sums, and so reaches units that are off.
            m = layer.mean_activity.lerp_(response.activities[:examples].detach().mean(dim=0), 0.1)
            pulls.append(peer * z[:examples].mean(dim=0) @ (m - m.mean()) if peer else 0)

    table = torch.stack(rows).view(len(layers), -1, examples)  # layer × pass × example
    losses = objective(table[:, 0], table[:, 1:].squeeze(1), torch.stack(widths))
    if losses.shape != table[:, 0].shape:
        raise wrong_shape(losses, table)
    costs = losses.mean(dim=1)
    if costs.requires_grad:
        # The half is Hinton's: he drops the 2 that comes from differentiating a square.
        (costs.sum() / 2 + sum(pulls)).backward()
    return costs.detach()


def teach_readout(readout: Tensor, features: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    """Give the read-out the gradient of eq. 3.5. Return its logits and its cost."""
    logits = features @ readout.T
    cost = cross_entropy(logits, labels)
    if cost.requires_grad:
        cost.backward()
    return logits.detach(), cost.detach()


def from_outside(layer: Layer, response: Response) -> tuple[Tensor, Tensor]:
    """The sums and the goodness of a layer whose own `forward` does not show its sums.

    If it is a black box to autograd, as a chip is, it gets the hand rule of eqs 3.2 and 3.6: the
    slope of its goodness in each sum is taken to be twice the activity that was measured.
    """
    h, a, goodness = response
    z = layer.sums(h.detach()).flatten(1)
    if not (goodness.requires_grad or a.requires_grad):
        goodness = goodness + (2 * a * (z - z.detach())).sum(dim=1)  # Its value, and that slope.
    return z, goodness
