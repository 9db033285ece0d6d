"""The closed form for the recurrent network, where many iterations share one input."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from fflib.engine.closed import ClosedForm, add_to_gradient, peer_pull, shifted
from fflib.engine.forward import sums_of_squares


def suits(engine: Any, model: Any) -> bool:
    """Whether the engine has a closed form, and it is this network's gradient."""
    learning = all(parameter.requires_grad for parameter in model.parameters())
    return isinstance(engine, ClosedForm) and learning and engine.suits(model.layers)


def connections(engine: Any, model: Any) -> tuple[list[Any], list[Any], Any]:
    """The network's arithmetic by the engine's own product, with no graph."""
    product = engine.shortcut(model.layers, 0).product

    def weigh(weight: Tensor, bias: Tensor | None = None) -> Callable[[Tensor], Tensor]:
        rounded = engine.rounded(weight)  # Once, for all the iterations.
        if bias is None:
            return lambda x: product(x, rounded).to(x.dtype)
        return lambda x: product(x, rounded).to(x.dtype).add_(bias.detach())

    upward = [weigh(layer.weight, layer.bias) for layer in model.layers]
    return upward, list(map(weigh, model.top_down)), answer


def answer(_: Any, z: Tensor) -> tuple[Tensor, Tensor]:
    a = z.relu_()
    return a, sums_of_squares(a)


def mean_positive(tensors: Sequence[Tensor]) -> Tensor:
    return torch.stack([x[0].mean(dim=0) for x in tensors]).mean(dim=0)


def lesson(
    engine: Any, inputs: Sequence[Tensor], activities: Sequence[Tensor], slopes: Sequence[Tensor]
) -> tuple[list[Tensor], list[Tensor]]:
    """From each iteration's part, the inputs and the deltas whose product is a gradient."""
    if inputs[0] is inputs[-1]:
        # The image and the label stay, so their deltas add up first: one product, and not 14.
        total = torch.zeros_like(activities[0])
        for a, c in zip(activities, slopes):
            total.addcmul_(a, c[..., None])
        rows = inputs[0].shape[:-1]
        pick = engine.rows(torch.stack(list(slopes)).abs().sum_to_size(rows).flatten())
        deltas = total.sum_to_size(*rows, total.shape[-1])
        return [pick(inputs[0].flatten(0, 1))], [pick(deltas.flatten(0, 1))]
    lessons = []
    for x, a, c in zip(inputs, activities, slopes):
        pick, x = engine.rows(c.flatten()), x.expand(len(a), -1, -1)
        lessons.append((pick(x.flatten(0, 1)), pick(a.flatten(0, 1)) * pick(c.flatten())[:, None]))
    return [x for x, _ in lessons], [delta for _, delta in lessons]


def teach(
    engine: Any,
    model: Any,
    histories: Sequence[Sequence[Any]],
    objective: Any,
    peer: float,
    threshold: float,
) -> Tensor:
    """Give every layer its gradients from its history of moments, and return its cost."""
    table = torch.stack([torch.cat([m.goodness for m in each], dim=1) for each in histories])
    losses, slopes = engine.slopes(objective, *shifted(table, model.layers, threshold))
    slopes = slopes / losses.shape[1]
    for layer, top_down, history, slope in zip(model.layers, model.top_down, histories, slopes):
        below, above, _, _, activities, _ = zip(*history)
        c = slope.view(table.shape[1], len(history), -1).unbind(dim=1)
        pull = peer_pull(layer, mean_positive(activities), peer)
        for weight, sources in ((top_down, above), (layer.weight, below)):
            inputs, deltas = lesson(engine, sources, activities, c)
            delta = torch.cat([*deltas, pull[None]])
            engine.add_product(weight, torch.cat([*inputs, mean_positive(sources)[None]]), delta)
        add_to_gradient(layer.bias, delta.sum(dim=0))
    return losses.mean(dim=1)
