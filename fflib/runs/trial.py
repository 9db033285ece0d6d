"""Trying a reader's own parts before a run, so that a slip gets a message and not a bad result."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from fflib.core.labels import one_hot
from fflib.core.layers import MATHEMATICS, Layer, Response
from fflib.core.negatives import hard_negatives, uniform_negatives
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
    share = sum(true) / len(true) if getattr(method, "needs_wrong_labels", True) else 0.0
    if share > 0.9:
        raise InputError("negatives returns the true labels, and must return wrong ones")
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
