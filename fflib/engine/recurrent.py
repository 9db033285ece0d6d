"""The closed form for the recurrent network, where many iterations share one input."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import torch
from torch import Tensor

from fflib.core.rule import Costs, report
from fflib.engine.closed import ClosedForm, add_to_gradient, peer_pull
from fflib.engine.forward import ForwardCache, normaliser, sums_of_squares
from fflib.methods.recurrent import ITERATIONS, agreement, signed

Product = Callable[[Tensor], Tensor]


class Scaled(NamedTuple):
    """States whose normalised form is not written out, since few of its rows are wanted."""

    raw: Tensor  # pass × example × unit
    scale: Tensor  # for each row, the factor that normalises it

    @staticmethod
    def of(raw: Tensor) -> "Scaled":
        return Scaled(raw, normaliser(sums_of_squares(raw), raw.shape[-1]))


class Iteration(NamedTuple):
    """One layer in one iteration, like the network's own `State`."""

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


def products_by(form: ClosedForm, model: Any, weights: Iterable[Tensor]) -> list[Product]:
    """For each matrix, the form's own product with it, which leaves no graph."""
    product = form.forward(model.layers).product

    def by(rounded: Tensor) -> Product:
        return lambda x: product(x.flatten(0, -2), rounded).to(x.dtype).unflatten(0, x.shape[:-1])

    return [by(form.rounded(weight)) for weight in weights]


def settle(
    form: ClosedForm, model: Any, caches: Sequence[ForwardCache], codes: Tensor
) -> Iterator[list[Any]]:
    """The network's own `settle`, but it multiplies activities, and not states.

    A state is a running mean of activities, so its product is the running mean of theirs. They have
    far more zeros to skip than it has.
    """
    upward = products_by(form, model, (layer.weight for layer in model.layers))
    downward = products_by(form, model, model.top_down)
    biases, share = [layer.bias.detach() for layer in model.layers], 1 - model.damping
    image = Scaled(caches[0].raw[None], caches[0].scale[None])
    label, states = Scaled.of(codes.to(image.raw.dtype)), [x.activities[None] for x in caches]
    up = [weigh(x) for weigh, x in zip(upward, [image.raw, *states])]
    down = [weigh(x) for weigh, x in zip(downward, [*states[1:], label.raw])]
    while True:
        h, iterations = [image, *map(Scaled.of, states), label], []
        for below, above, u, v, bias in zip(h, h[2:], up, down, biases):
            a = torch.addcmul(bias, u, below.scale).addcmul(v, above.scale).relu_()
            iterations.append(Iteration(below, above, (u, v), bias, a, sums_of_squares(a)))
        yield iterations
        new = [each.activities for each in iterations]
        states = [old.lerp(a, share) for old, a in zip(states, new)]
        up[1:] = [old.lerp(weigh(a), share) for old, weigh, a in zip(up[1:], upward[1:], new)]
        down[:-1] = [old.lerp(weigh(a), share) for old, weigh, a in zip(down, downward, new[1:])]


def mean_positive(states: Sequence[Scaled]) -> Tensor:
    """The mean normalised row of the positive pass, over some iterations."""
    return torch.cat([scale[0].T @ raw[0] for raw, scale in states]).mean(dim=0) / len(
        states[0].raw[0]
    )


def gradient_factors(
    form: ClosedForm,
    inputs: Sequence[Scaled],
    activities: Sequence[Tensor],
    slopes: Sequence[Tensor],
) -> tuple[list[Tensor], list[Tensor]]:
    """From each iteration's part, the inputs and the deltas whose product is a gradient."""
    if inputs[0] is inputs[-1]:
        # The image and the label stay, so their deltas add up first: one product, and not 14.
        total = torch.zeros_like(activities[0])
        for a, c in zip(activities, slopes):
            total.addcmul_(a, c[..., None])
        x = inputs[0].raw * inputs[0].scale
        pick = form.rows(torch.stack(list(slopes)).abs().sum_to_size(x.shape[:-1]).flatten())
        deltas = total.sum_to_size(*x.shape[:-1], total.shape[-1])
        return [pick(x.flatten(0, 1))], [pick(deltas.flatten(0, 1))]
    factors = []
    for state, a, c in zip(inputs, activities, slopes):
        pick = form.rows(c.flatten())
        x, scale, a, c = (
            pick(each.expand(len(c), -1, -1).flatten(0, 1)) for each in (*state, a, c[..., None])
        )
        factors.append((x * scale, a * c))
    return [x for x, _ in factors], [delta for _, delta in factors]


def step(
    form: ClosedForm, method: Any, model: Any, images: Tensor, labels: Tensor, generator: Any
) -> Costs:
    """What `Recurrent.gradients` finds."""
    layers, caches = model.layers, form.forward(model.layers)(images.flatten(1))
    logits, readout_cost = form.readout_backward(model.readout, model.features(caches), labels)
    iterations = settle(form, model, caches, method.codes(logits, labels, generator))
    trajectory = list(islice(iterations, len(layers) - 1, ITERATIONS))
    histories = list(zip(*trajectory))
    table = torch.stack([torch.cat([x.goodness for x in each], dim=1) for each in histories])
    objective, widths = signed(method.objective, method.sign), [layer.width for layer in layers]
    losses, slopes = form.slopes(objective, table, widths, method.threshold)
    for layer, top_down, history, slope in zip(layers, model.top_down, histories, slopes):
        below, above, _, _, activities, _ = zip(*history)
        c = (slope / losses.shape[1]).view(table.shape[1], len(history), -1).unbind(dim=1)
        mean_activity = torch.stack([a[0].mean(dim=0) for a in activities]).mean(dim=0)
        pull = peer_pull(layer, mean_activity, method.peer)
        for weight, sources in ((top_down, above), (layer.weight, below)):
            inputs, deltas = gradient_factors(form, sources, activities, c)
            delta = torch.cat([*deltas, pull[None]])
            form.add_product(weight, torch.cat([*inputs, mean_positive(sources)[None]]), delta)
        add_to_gradient(layer.bias, delta.sum(dim=0))
    last = torch.stack([agreement(each.bottom_up, each.top_down) for each in trajectory[-1]])
    return report(losses.mean(dim=1), table) | {"readout": readout_cost, "agreement": last}
