"""The steps that have a closed form. Each finds what `gradients` does, with no graph."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor

from fflib.core.labels import beside, loud, overlay
from fflib.core.layers import Layer
from fflib.core.network import Network
from fflib.core.objectives import against_each
from fflib.core.rule import Costs, report
from fflib.core.step import ForwardForward
from fflib.data.augment import adversarial_step
from fflib.engine import recurrent
from fflib.engine.closed import ClosedForm
from fflib.engine.forward import ForwardCache, local_pass
from fflib.methods.depth import Depth, DepthNetwork
from fflib.methods.fields import LocalFields, LocalLayer, LocalNetwork
from fflib.methods.gates import GatedNetwork, Gates, rotation, true_label_first
from fflib.methods.masks import ProbeAlone, ProbedNetwork, Unsupervised
from fflib.methods.recurrent import Recurrent, RecurrentNetwork
from fflib.methods.voting import Voting, VotingNetwork

Step = Callable[[ClosedForm, Any, Any, Tensor, Tensor, torch.Generator], Costs]


def supervised(
    form: ClosedForm, method: Any, model: Any, images: Tensor, labels: Tensor, generator: Any
) -> Costs:
    label_first = model.encoding in (overlay, beside, loud)  # Then the passes share the image.
    n, forward = len(labels), form.forward(model.layers, len(model.classes) * label_first)
    features = model.features(forward(model.labelled(images, None), n))
    logits, readout_cost = form.readout_backward(model.readout, features, labels)
    wrong = method.negatives(logits, labels, generator)
    caches = forward(model.labelled(images, labels, *wrong.reshape(-1, n)), n)
    settings = method.objective, method.peer, method.threshold
    return form.local_backward(model.layers, caches, n, *settings) | {"readout": readout_cost}


def unsupervised(
    form: ClosedForm, method: Any, model: Any, images: Tensor, labels: Tensor, generator: Any
) -> Costs:
    x, layers = method.real_and_fake(images, generator), model.layers
    caches = local_pass(layers, x) if type(model) is LocalNetwork else form.forward(layers)(x)
    settings = method.objective, method.peer, method.threshold
    costs = form.local_backward(layers, caches, len(images), *settings)
    return costs | model.probe_backward(caches, labels, form.readout_backward)


def probe_alone(
    form: ClosedForm, method: Any, model: Any, images: Tensor, labels: Tensor, _: Any
) -> Costs:
    caches = form.forward(model.layers)(images.flatten(1))
    return model.probe_backward(caches, labels, form.readout_backward)


def gated_pass(
    form: ClosedForm, method: Any, layers: Any, x: Tensor, labels: Tensor
) -> tuple[list[ForwardCache], list[Tensor], Costs]:
    """Make one pass. Return it, each layer's deltas, and the costs."""
    caches: list[ForwardCache] = []
    for layer in layers:
        caches += form.forward([layer])(x - layer.mean_input.lerp_(x.mean(dim=0), 0.1))
        x = caches[-1].activities
    tables = [layer.gates @ cache.activities.square().T for layer, cache in zip(layers, caches)]
    table = true_label_first(torch.stack(tables), labels)
    halves = [math.ceil(layer.width / 2) for layer in layers]
    objective = partial(against_each, method.objective)
    losses, slopes = form.slopes(objective, table, halves, method.threshold)
    order = rotation(labels, table.shape[1]).expand_as(table)
    c = torch.empty_like(table).scatter_(1, order, slopes.view_as(table)) / len(labels)
    # A unit's coefficient is the sum of those of the labels that it counts for.
    deltas = [(k.T @ layer.gates).mul_(a) for layer, k, (_, _, a, _) in zip(layers, c, caches)]
    return caches, deltas, report(losses.mean(dim=1), table)


def gated(
    form: ClosedForm, method: Any, model: Any, images: Tensor, labels: Tensor, _: Any
) -> Costs:
    x = images.flatten(1)
    if method.adversary:
        [delta] = gated_pass(form, method, model.layers[:1], x, labels)[1]
        slope = delta.to(form.precision) @ form.rounded(model.layers[0].weight).T
        x = adversarial_step(x, slope, method.adversary)
    caches, deltas, costs = gated_pass(form, method, model.layers, x, labels)
    for layer, cache, delta in zip(model.layers, caches, deltas):
        form.add_gradients(layer, cache.inputs, delta)
    return costs


# The exact types of method, model and layer that each step serves. A subclass runs as written.
STEPS: dict[tuple[type, type, type], Step] = {
    (ForwardForward, Network, Layer): supervised,
    (Voting, VotingNetwork, Layer): supervised,
    (Depth, DepthNetwork, Layer): supervised,
    (Unsupervised, ProbedNetwork, Layer): unsupervised,
    (LocalFields, LocalNetwork, LocalLayer): unsupervised,
    (ProbeAlone, ProbedNetwork, Layer): probe_alone,
    (Gates, GatedNetwork, Layer): gated,
    (Recurrent, RecurrentNetwork, Layer): recurrent.step,
}
