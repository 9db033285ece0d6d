"""Trying a reader's own parts before a run, so that a slip gets a message and not a bad result."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from fflib.core.labels import one_hot
from fflib.core.layers import MATHEMATICS, Layer, Response, normalise
from fflib.core.negatives import hard_negatives, uniform_negatives
from fflib.core.objectives import SoftThreshold, threshold_loss
from fflib.core.step import ByGoodness
from fflib.errors import InputError
from fflib.methods.sleep import Phases

EXAMPLES = 7


def is_own(layer: Layer) -> bool:
    """Whether a layer is of the reader's class, or has been given a method of the reader's."""
    patched = {"forward", *MATHEMATICS} & set(vars(layer))
    return bool(patched) or not type(layer).__module__.startswith("fflib.")


def try_layers(model: nn.Module, method: Any) -> None:
    peer, objective = (getattr(method, name, None) for name in ("peer", "objective"))
    has_threshold = objective is threshold_loss or isinstance(objective, SoftThreshold)
    for layer in (part for part in model.modules() if isinstance(part, Layer)):
        if is_own(layer) and (fault := fault_of(layer, peer or 0)):
            raise InputError(f"{type(layer).__name__} {fault}")
        if has_threshold and isinstance(method, ByGoodness):
            try_threshold(layer, method.threshold)


@torch.no_grad()
def try_threshold(layer: Layer, threshold: float) -> None:
    """Refuse a threshold that the goodness cannot cross, however large or small the sums become."""
    if not is_own(layer):
        low, high = 0.0, math.inf
    elif type(layer).forward is Layer.forward and "forward" not in vars(layer):
        z = layer.sums(normalise(torch.rand(EXAMPLES, layer.inputs)))
        sums = torch.cat([0 * z, 1e4 * z, 1e4 * z.abs(), -1e4 * z.abs(), z])
        ends = layer.goodness(layer.activation(sums)).nan_to_num(0) / layer.width
        low, high = (end.item() for end in ends.aminmax())
        if len(list(layer.parameters())) > 2:  # A further one may be a gain, which can grow.
            low, high = -math.inf if low < 0 else 0, math.inf if high > 0 else 0
    else:
        return
    if not low < threshold < high:
        inside = (max(low, -2) + min(high, 2)) / 2
        raise InputError(
            f"the goodness of a {type(layer).__name__} can never cross a threshold of "
            f"{threshold:g} for each unit; try threshold={inside:.1g}"
        )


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
    learning = any(parameter.requires_grad for parameter in layer.parameters())
    if learning and not goodness.requires_grad:
        return "has a goodness with no gradient, so it cannot learn"
    return None


def try_negatives(method: Any, classes: int, examples: int, device: torch.device) -> float:
    """Refuse a source that gives no wrong labels. Return the share that were true by mistake."""
    source = getattr(method, "negatives", None)
    if source in (None, hard_negatives, uniform_negatives):
        return 0.0
    generator, true = torch.Generator(device).manual_seed(0), []
    for start in range(0, max(classes, 100), examples):
        labels = torch.arange(start, start + examples, device=device) % classes
        noise = torch.rand(examples, classes, generator=generator, device=device)
        wrong = source(noise + one_hot(labels, classes), labels, generator)  # It is right, mildly.
        shape = tuple(wrong.shape) if isinstance(wrong, Tensor) else ()
        if 0 in shape or (shape[-1:] != (examples,) and shape != (examples, 1)):
            raise InputError(
                f"negatives must return a tensor with a label for each of the {examples} examples, "
                f"not {shape or type(wrong).__name__}"
            )
        known = torch.isin(wrong, torch.arange(classes, device=device))
        if not known.all():
            raise InputError(
                f"negatives returned {wrong[~known][0].item():g}, which is no label; they are "
                f"numbered from 0 to {classes - 1}"
            )
        true.append((wrong.reshape(-1, examples) == labels).float().mean().item())
    share = sum(true) / len(true) if not isinstance(method, Phases) else 0.0  # A dream may be true.
    if share > 0.5:
        raise InputError(
            f"negatives returns the true labels {share:.0%} of the time, not wrong ones"
        )
    return share


def rates_of(optimisers: Sequence[torch.optim.Optimizer]) -> list[float]:
    return [float(group["lr"]) for each in optimisers for group in each.param_groups]


def refuse_schedulers(optimisers: Sequence[torch.optim.Optimizer], rates: list[float]) -> None:
    """The loop sets the rates in every step, so it would undo whatever else has changed them."""
    marked = any("initial_lr" in group for each in optimisers for group in each.param_groups)
    if marked or rates_of(optimisers) != rates:
        raise InputError(
            "a torch scheduler cannot set the rate, since the recipe does; pass its factor as the "
            "schedule, as in schedule=lambda elapsed, epochs: 0.9**elapsed"
        )
