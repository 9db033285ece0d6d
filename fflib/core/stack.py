"""Forward-Forward for any torch modules, inside a training loop of the user's own."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn

from fflib.core.layers import Response, normalise
from fflib.core.objectives import Objective, losses_of, threshold_loss
from fflib.core.rule import Costs, report
from fflib.errors import InputError, require_finite


class Stack(nn.Module):
    """Any modules, one above another. Each reads the output below, normalised and detached.

    A block's goodness is the sum of its squared outputs, unless it has a method `goodness`.
    Calling the stack gives the top block's output.

    Args:
        blocks: Modules that take a batch and return one, of any shape. A `Layer` will do.
        objective: What each block wants of its goodness.
        threshold: A block's threshold is this times the number of its outputs for one example.
    """

    def __init__(
        self, *blocks: nn.Module, objective: Objective = threshold_loss, threshold: float = 1.0
    ) -> None:
        super().__init__()
        if not blocks or not all(isinstance(block, nn.Module) for block in blocks):
            raise InputError("a Stack takes one or more modules, as in Stack(first, second)")
        require_finite("threshold", threshold)
        self.blocks, self.objective, self.threshold = nn.ModuleList(blocks), objective, threshold

    def climb(self, x: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
        """Each block's activities and its goodness."""
        for number, block in enumerate(self.blocks, start=1):
            a = block(x)
            if isinstance(a, Response):
                _, a, goodness = a
            elif not isinstance(a, Tensor) or a.ndim < 2:
                raise InputError(f"block {number} must return a tensor with a row for each example")
            elif callable(own := getattr(block, "goodness", None)):
                goodness = own(a)
            else:
                goodness = a.flatten(1).square().sum(dim=1)
            if goodness.shape != a.shape[:1]:
                raise InputError(f"block {number}'s goodness must be one number for each example")
            yield a, goodness
            x = normalise(a.detach().flatten(1)).view_as(a)

    def forward(self, x: Tensor) -> Tensor:
        return list(self.climb(x))[-1][0]

    def goodness(self, x: Tensor) -> Tensor:
        """The goodness of a batch, block × example."""
        return torch.stack([goodness for _, goodness in self.climb(x)])

    def embed(self, x: Tensor) -> Tensor:
        """Every block's normalised activities, side by side, and detached."""
        return torch.cat([normalise(a.detach().flatten(1)) for a, _ in self.climb(x)], dim=1)

    def loss(self, positive: Tensor, negative: Tensor) -> Tensor:
        """The sum of the blocks' mean losses. Its `backward` gives each block its own gradient.

        The two batches go through together, so batch normalisation cannot tell them apart.
        """
        return self.costs(positive, negative)["layers"].sum()

    def costs(self, positive: Tensor, negative: Tensor) -> Costs:
        """Each block's mean loss, and its mean goodness in each pass."""
        if positive.shape != negative.shape:
            raise InputError(
                "the positive and the negative batch must have the same shape, not "
                f"{tuple(positive.shape)} and {tuple(negative.shape)}"
            )
        activities, rows = zip(*self.climb(torch.cat([positive, negative])))
        table = torch.stack(rows).view(len(rows), 2, -1)
        widths = [a[0].numel() for a in activities]
        costs = losses_of(self.objective, table, widths, self.threshold).mean(dim=1)
        return report(costs, table) | {"layers": costs}
