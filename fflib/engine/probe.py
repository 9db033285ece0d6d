"""Telling whether a shortcut is right, when a reader may have changed anything.

A subclass, a patch or a hook shows in what a layer is made of. An edit to the core's own source
does not, so the core is also tried against the shortcut, once for each version of its code.
"""

import copy
import math
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from typing import Any

import torch
from torch import Tensor

from fflib.core import layers as core
from fflib.core import objectives, rule
from fflib.core.labels import beside, loud, overlay
from fflib.core.layers import MATHEMATICS, Layer
from fflib.core.optimisers import Momentum, MomentumDescent
from fflib.engine.processor import awaited, hooked, watched

METHODS = ("forward", *MATHEMATICS)
STOCK = {name: getattr(Layer, name) for name in METHODS}
NORMALISE = core.normalise


def version(*functions: Any) -> Hashable:
    """Changes when one of the functions is replaced, or is reloaded in place as IPython does it."""
    inner = [getattr(each, "__wrapped__", each) for each in functions]
    return *functions, *(getattr(each, "__code__", None) for each in inner)


def same(one: Sequence[Any], other: Sequence[Any]) -> bool:
    return all(torch.allclose(a, b, rtol=1e-9, atol=1e-12) for a, b in zip(one, other))


def random_numbers(*shape: int) -> Tensor:
    return torch.randn(shape, generator=torch.Generator().manual_seed(0), dtype=torch.float64)


def is_stock(layer: Layer) -> bool:
    """Whether the layer is made of `Layer`'s own methods and two plain parameters."""
    for name, method in STOCK.items():
        if getattr(getattr(layer, name), "__func__", None) is not method:
            return False
    weight, bias = map(dict(layer.named_parameters(recurse=False)).get, ("weight", "bias"))
    if weight is None or bias is None or weight.requires_grad != bias.requires_grad:
        return False
    dense = weight.shape[1:] == bias.shape == (layer.width,) and weight.is_contiguous()
    return dense and not hooked(layer)


def as_derived(layers: Sequence[Layer], shortcut: Callable[..., Tensor]) -> bool:
    """Whether a shortcut gives these layers the gradients that the core would."""
    if core.normalise is not NORMALISE or not all(map(is_stock, layers)):
        return False
    code = version(*STOCK.values(), NORMALISE, core.forward_pass, rule.teach)
    return all(rule_agrees(layer.width, shortcut, code) for layer in layers)


@cache
@torch.enable_grad()
def rule_agrees(width: int, shortcut: Callable[..., Tensor], _code: Hashable) -> bool:
    """Try both on a layer of this width, whose sums range from tiny to huge, under a small one."""
    generator = torch.Generator().manual_seed(0)
    batches = random_numbers(2, 4, 6) * torch.tensor([[1e-3], [1], [1], [1e3]])
    settings = 4, lambda up, down, width: (down + 2 * width).log() - (up + width).log(), 0.5, 0.75
    try:
        plain = torch.nn.ModuleList([Layer(6, width, generator), Layer(width, 5, generator)])
        first: Any = plain.double()[0]
        first.weight.data *= torch.logspace(-2, 3, width)
        first.bias.data += random_numbers(width)
        quick: Any = copy.deepcopy(plain)
        layers: Any = plain
        costs = rule.teach(layers, core.forward_pass(layers, batches.flatten(0, 1)), *settings)
        expected = [costs, *plain.buffers(), *(each.grad for each in plain.parameters())]
        costs = shortcut(quick, list(batches), *settings)
        return same(
            expected, [costs, *quick.buffers(), *(each.grad for each in quick.parameters())]
        )
    except Exception:  # Whatever the edit was, it is not the thesis' layer.
        return False


def is_threshold_loss(objective: Any, closed_form: Callable[..., Any]) -> bool:
    """Whether an objective is the thesis' own, whose slopes have this closed form."""
    ours = objective is objectives.threshold_loss
    return ours and slopes_agree(closed_form, version(objective))


@cache
def slopes_agree(closed_form: Callable[..., Any], _code: Hashable) -> bool:
    table, widths = 30 + 10 * random_numbers(2, 2, 20), [20, 40]
    expected = objectives.slopes(objectives.threshold_loss, table, widths)
    return same(expected, closed_form(table, widths))


def is_softmax(readout: Tensor, shortcut: Callable[..., Any]) -> bool:
    """Whether a shortcut gives this read-out the gradient that the core would."""
    plain = readout.requires_grad and readout.is_contiguous() and not awaited(readout)
    return plain and softmax_agrees(shortcut, version(rule.teach_readout))


@cache
@torch.enable_grad()
def softmax_agrees(shortcut: Callable[..., Any], _code: Hashable) -> bool:
    readout, features = (x.float() for x in random_numbers(2, 4, 6))
    given = readout.requires_grad_(), features, torch.tensor([2, 0, 3, 2])
    expected: list[Any] = [*rule.teach_readout(*given), readout.grad]
    return all(torch.allclose(a, b, atol=1e-5) for a, b in zip(expected, shortcut(*given)))


def is_momentum(optimiser: torch.optim.Optimizer) -> bool:
    """Whether an optimiser does just what Hinton's does."""
    ours = type(optimiser) is MomentumDescent and not watched(optimiser)
    return ours and momentum_agrees(version(MomentumDescent.step))


@cache
def momentum_agrees(_code: Hashable) -> bool:
    start, first, second = random_numbers(3, 2, 5) * torch.logspace(-3, 3, 5)
    matrix, vector = start.clone(), start[0].clone()
    optimiser = Momentum(0.5, momentum=0.75, decay=0.2)([matrix, vector])
    for gradient in (first, second):
        matrix.grad, vector.grad = gradient.clone(), gradient[0].clone()
        optimiser.step()
    moves = [0.5 * 0.25 * first, 0.5 * 0.25 * (0.75 * first + second)]
    expected = [0.9 * (0.9 * start - moves[0]) - moves[1], (start - moves[0] - moves[1])[0]]
    return same([matrix, vector], expected)


def label_columns(model: Any) -> int:
    """How many first columns of a network's input hold the label, or 0 if that is not certain."""
    if not any(model.encoding is each for each in (overlay, beside, loud)):
        return 0
    sizes = math.prod(model.shape), len(model.classes)
    return sizes[1] * label_comes_first(model.encoding, *sizes, version(overlay, beside, loud))


@cache
def label_comes_first(encoding: Any, pixels: int, classes: int, _code: Hashable) -> bool:
    images, codes = random_numbers(1, pixels), random_numbers(2, 1, classes)
    return torch.equal(*(encoding(images, each)[:, classes:] for each in codes))
