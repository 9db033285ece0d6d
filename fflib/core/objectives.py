"""Objectives: what each layer wants of its goodness.

An objective takes the positive and the negative goodness tables (layer × example) and the
layers' widths (layer × 1). It returns each layer's loss on each example, as a table of the same
shape. With k negatives for each example, the negative table is layer × k × example.

A layer's threshold is at its width. To put it elsewhere, the rule shifts the goodness instead.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from fflib.errors import InputError, require_number

Objective = Callable[[Tensor, Tensor, Tensor], Tensor]


def threshold_loss(positive: Tensor, negative: Tensor, width: Tensor) -> Tensor:
    """-log p on positive data and -log(1 - p) on negative, with p = σ(goodness - width)."""
    if negative.ndim == 3:  # Several negatives for each example count as much as one.
        each = [threshold_loss(positive, one, width) for one in negative.unbind(dim=1)]
        return torch.stack(each).mean(dim=0)
    return -logsigmoid(positive - width) - logsigmoid(width - negative)


@dataclass(frozen=True)
class SoftThreshold:
    """The threshold loss on `alpha` times the goodness per unit. Hinton's has alpha = width."""

    alpha: float

    def __post_init__(self) -> None:
        require_number("alpha", self.alpha)

    def __call__(self, positive: Tensor, negative: Tensor, width: Tensor) -> Tensor:
        scale = self.alpha / width
        negative = (scale if negative.ndim == 2 else scale[:, None]) * negative
        return threshold_loss(scale * positive, negative, scale * width)


@dataclass(frozen=True)
class SymBa:
    """Eq. 2.9: the positive goodness must exceed the negative, and there is no threshold.

    Attributes:
        alpha: The scale on the gap, which is taken per unit so that one value suits any width.
    """

    alpha: float = 4.0

    def __post_init__(self) -> None:
        require_number("alpha", self.alpha)

    def __call__(self, positive: Tensor, negative: Tensor, width: Tensor) -> Tensor:
        negatives = negative.reshape(len(positive), -1, positive.shape[1])  # one for each, or k
        gap = (positive[:, None] - negatives) / width[:, None]
        return -logsigmoid(self.alpha * gap).mean(dim=1)


@dataclass(frozen=True)
class Softmax:
    """SymBa for any number of negatives at once: a softmax over goodness must pick the positive.

    Attributes:
        alpha: The scale on the goodness per unit.
        smoothing: The share of the target that is spread evenly over all the candidates.
    """

    alpha: float = 2.0
    smoothing: float = 0.1

    def __post_init__(self) -> None:
        require_number("alpha", self.alpha)
        require_number("smoothing", self.smoothing, below=1)

    def __call__(self, positive: Tensor, negative: Tensor, width: Tensor) -> Tensor:
        negatives = negative.reshape(len(positive), -1, positive.shape[1])
        candidates = torch.cat([positive[:, None], negatives], dim=1)
        log_p = (self.alpha / width[:, None] * candidates).log_softmax(dim=1)
        return -log_p[:, 0].lerp(log_p.mean(dim=1), self.smoothing)


def against_each(objective: Objective, positive: Tensor, negative: Tensor, width: Tensor) -> Tensor:
    """An objective that was written for one negative meets each of k in turn, and they average."""
    with suppress(RuntimeError):  # Its tables did not line up.
        if (losses := objective(positive, negative, width)).shape == positive.shape:
            return losses
    negatives = negative.reshape(len(positive), -1, positive.shape[1]).unbind(dim=1)
    return torch.stack([objective(positive, one, width) for one in negatives]).mean(dim=0)


def losses_of(
    objective: Objective, table: Tensor, widths: Sequence[int], threshold: float
) -> Tensor:
    """Each layer's loss on each example, from a goodness table: layer × pass × example."""
    width = torch.stack([table.new_full((1,), width) for width in widths])
    table = table - (threshold - 1) * width[:, None]
    losses = objective(table[:, 0], table[:, 1:].squeeze(1), width)
    if losses.shape != table[:, 0].shape:
        raise InputError(
            "an objective must return one loss for each layer and example, of shape "
            f"{tuple(table[:, 0].shape)}, not {tuple(losses.shape)}"
        )
    return losses


def judges_alone(objective: Objective, widths: Sequence[int]) -> bool:
    """Whether each layer's loss is the same without the others, as a collaborative one is not."""
    table = torch.tensor(widths)[:, None, None] + torch.tensor([[-1.0, 1.0], [0.5, -2.0]])
    alone = [losses_of(objective, row[None], [width], 1) for row, width in zip(table, widths)]
    return torch.allclose(torch.cat(alone), losses_of(objective, table, widths, 1))
