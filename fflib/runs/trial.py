"""Trying a reader's own layers before a run, so that a slip gets a message and not a bad result."""

import torch
from torch import Tensor, nn

from fflib.core.layers import MATHEMATICS, Layer, Response
from fflib.errors import InputError

EXAMPLES = 7


def is_own(layer: Layer) -> bool:
    """Whether a layer is of the reader's class, or has been given a method of the reader's."""
    patched = {"forward", *MATHEMATICS} & set(vars(layer))
    return bool(patched) or not type(layer).__module__.startswith("fflib.")


def try_layers(model: nn.Module, peer: float) -> None:
    for layer in model.modules():
        if isinstance(layer, Layer) and is_own(layer) and (fault := fault_of(layer, peer)):
            raise InputError(f"{type(layer).__name__} {fault}")


@torch.enable_grad()
def fault_of(layer: Layer, peer: float) -> str | None:
    response = layer(torch.rand(EXAMPLES, layer.inputs))
    if not isinstance(response, Response):
        return "must return a Response from forward; try overriding sums, activation or goodness"
    _, a, goodness = response
    if a.shape != (EXAMPLES, layer.width):
        return f"gives {a[0].numel()} activities for each example, and its width is {layer.width}"
    if not isinstance(goodness, Tensor) or goodness.shape != (EXAMPLES,):
        return "must give one goodness for each example, as a.square().sum(dim=1) does"
    if peer and response.sums is not None and response.sums.shape != a.shape:
        return "has not one sum for each unit, which peer normalisation needs; pass peer=0"
    black_box = response.sums is None and not a.requires_grad  # It gets the hand rule.
    learning = any(parameter.requires_grad for parameter in layer.parameters())
    if learning and not (goodness.requires_grad or black_box):
        return "has a goodness with no gradient, so it cannot learn"
    return None
