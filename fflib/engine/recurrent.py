"""The closed form for the recurrent network, where many iterations share one input."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from fflib.engine.closed import ClosedForm, add_to_gradient, peer_pull, shifted
from fflib.engine.forward import sums_of_squares

Product = Callable[[Tensor], Tensor]


def suits(engine: Any, model: Any) -> bool:
    """Whether the engine has a closed form, and it is this network's gradient."""
    learning = all(parameter.requires_grad for parameter in model.parameters())
    return isinstance(engine, ClosedForm) and learning and engine.suits(model.layers)


class Scaled(NamedTuple):
    """States whose normalised form is not written out, since few of its rows are wanted."""

    raw: Tensor  # pass × example × unit
    scale: Tensor  # for each row, the factor that normalises it

    @staticmethod
    def of(raw: Tensor) -> "Scaled":
        mean_squares = sums_of_squares(raw)[..., None] / raw.shape[-1]
        return Scaled(raw, mean_squares.clamp_min_(1e-24).rsqrt_())


class Iteration(NamedTuple):
    """One layer in one iteration, like the network's own `Moment`."""

    below: Scaled
    above: Scaled
    products: tuple[Tensor, Tensor]  # of those two as they came, before scaling
    bias: Tensor
    activities: Tensor
    goodness: Tensor

    @property
    def bottom_up(self) -> Tensor:
        return torch.addcmul(self.bias, self.products[0], self.below.scale)

    @property
    def top_down(self) -> Tensor:
        return self.products[1] * self.above.scale


def products_by(engine: Any, model: Any, weights: Iterable[Tensor]) -> list[Product]:
    """For each matrix, the engine's own product with it, which leaves no graph."""
    product = engine.shortcut(model.layers, 0).product

    def by(rounded: Tensor) -> Product:
        return lambda x: product(x.flatten(0, -2), rounded).to(x.dtype).unflatten(0, x.shape[:-1])

    return [by(engine.rounded(weight)) for weight in weights]


def sums(engine: Any, model: Any) -> list[Product]:
    """Each layer's `sums`."""

    def with_bias(weigh: Product, layer: Any) -> Product:
        return lambda h: weigh(h).add_(layer.bias.detach())

    products = products_by(engine, model, (layer.weight for layer in model.layers))
    return list(map(with_bias, products, model.layers))


def settle(
    engine: Any, model: Any, responses: Sequence[Any], from_image: Tensor, codes: Tensor
) -> Iterator[list[Any]]:
    """The network's own `settle`, but it multiplies activities, and not states.

    A state is a running mean of activities, so its product is the running mean of theirs. They have
    far more zeros to skip than it has.
    """
    upward = products_by(engine, model, (layer.weight for layer in model.layers[1:]))
    downward = products_by(engine, model, model.top_down)
    biases, share = [layer.bias.detach() for layer in model.layers], 1 - model.damping
    image = Scaled(responses[0].inputs[None], from_image.new_ones(1, len(from_image), 1))
    label = Scaled.of(codes.to(from_image.dtype))
    states = [response.activities[None] for response in responses]
    up = [(from_image - biases[0])[None], *(weigh(x) for weigh, x in zip(upward, states))]
    down = [weigh(x) for weigh, x in zip(downward, [*states[1:], label.raw])]
    while True:
        h, iterations = [image, *map(Scaled.of, states), label], []
        for below, above, u, v, bias in zip(h, h[2:], up, down, biases):
            a = torch.addcmul(bias, u, below.scale).addcmul(v, above.scale).relu_()
            iterations.append(Iteration(below, above, (u, v), bias, a, sums_of_squares(a)))
        yield iterations
        new = [each.activities for each in iterations]
        states = [old.lerp(a, share) for old, a in zip(states, new)]
        up[1:] = [old.lerp(weigh(a), share) for old, weigh, a in zip(up[1:], upward, new)]
        down[:-1] = [old.lerp(weigh(a), share) for old, weigh, a in zip(down, downward, new[1:])]


def mean_positive(states: Sequence[Scaled]) -> Tensor:
    """The mean normalised row of the positive pass, over some iterations."""
    return torch.cat([scale[0].T @ raw[0] for raw, scale in states]).mean(dim=0) / len(
        states[0].raw[0]
    )


def lesson(
    engine: Any, inputs: Sequence[Scaled], activities: Sequence[Tensor], slopes: Sequence[Tensor]
) -> tuple[list[Tensor], list[Tensor]]:
    """From each iteration's part, the inputs and the deltas whose product is a gradient."""
    if inputs[0] is inputs[-1]:
        # The image and the label stay, so their deltas add up first: one product, and not 14.
        total = torch.zeros_like(activities[0])
        for a, c in zip(activities, slopes):
            total.addcmul_(a, c[..., None])
        x = inputs[0].raw * inputs[0].scale
        pick = engine.rows(torch.stack(list(slopes)).abs().sum_to_size(x.shape[:-1]).flatten())
        deltas = total.sum_to_size(*x.shape[:-1], total.shape[-1])
        return [pick(x.flatten(0, 1))], [pick(deltas.flatten(0, 1))]
    lessons = []
    for state, a, c in zip(inputs, activities, slopes):
        pick = engine.rows(c.flatten())
        x, scale, a, c = (
            pick(each.expand(len(c), -1, -1).flatten(0, 1)) for each in (*state, a, c[..., None])
        )
        lessons.append((x * scale, a * c))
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
        pull = peer_pull(
            layer, torch.stack([a[0].mean(dim=0) for a in activities]).mean(dim=0), peer
        )
        for weight, sources in ((top_down, above), (layer.weight, below)):
            inputs, deltas = lesson(engine, sources, activities, c)
            delta = torch.cat([*deltas, pull[None]])
            engine.add_product(weight, torch.cat([*inputs, mean_positive(sources)[None]]), delta)
        add_to_gradient(layer.bias, delta.sum(dim=0))
    return losses.mean(dim=1)
