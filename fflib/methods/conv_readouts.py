"""Convolutions in which each layer learns through a read-out of its own regional goodness (5.1).

This is a local loss with an auxiliary classifier, and a relative of Forward-Forward: no gradient
crosses a layer, but there is no negative pass.
"""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import adaptive_avg_pool2d

from fflib.core.examples import Dataset
from fflib.core.layers import Response
from fflib.core.model import GoodnessModel
from fflib.core.objectives import Objective, Softmax
from fflib.core.optimisers import Adam, Optimiser
from fflib.methods.conv import channels_second
from fflib.methods.conv_gates import ConvGates, GatedConvNetwork


class RegionalReadout(nn.Module):
    """A linear softmax over the root mean square of each map, in each cell of a grid."""

    def __init__(self, shape: tuple[int, int, int], grid: int, classes: int) -> None:
        super().__init__()
        self.shape, self.cells = shape, (min(grid, shape[0]), min(grid, shape[1]))
        features = self.cells[0] * self.cells[1] * shape[2]
        self.standardise = nn.BatchNorm1d(features, affine=False)
        self.weight = nn.Parameter(torch.zeros(classes, features))

    def forward(self, activities: Tensor) -> Tensor:
        squares = channels_second(activities.view(-1, *self.shape)).square()
        # The floor keeps the slope of the root finite in a silent cell.
        sizes = (adaptive_avg_pool2d(squares, self.cells) + 1e-6).sqrt()
        self.standardise.train(self.training and len(sizes) > 1)  # One example has no spread.
        return self.weight @ self.standardise(sizes.flatten(1)).T


class ReadOutConvNetwork(GatedConvNetwork):
    """It adds up the read-outs' logits from layer `first_read` upwards, or asks one alone."""

    classify = "vote"

    def equip(self, layer: Any, grid: int, generator: torch.Generator | None) -> None:
        layer.readout = RegionalReadout(layer.shape, grid, len(self.classes))

    def by_label(self, layer: Any, response: Response) -> Tensor:
        return layer.readout(response.activities)

    def respond(self, images: Tensor, labels: Tensor | None, /) -> list[Response]:
        return super().respond(images, None)  # A label has no effect on the layers.


@dataclass(frozen=True)
class ConvReadouts(ConvGates):
    """The step of the gates, with weights that learn in their place.

    Attributes:
        readout_optimiser: For the read-outs. `optimiser` is for the filters.
    """

    grids: tuple[int, ...] = (4, 4, 4, 2)
    objective: Objective = Softmax(alpha=1)  # noqa: RUF009 (it is frozen)
    readout_optimiser: Optimiser = Adam(0.002)  # noqa: RUF009

    def build(self, data: Dataset, generator: torch.Generator) -> ReadOutConvNetwork:
        layout = self.widths, self.sizes, self.pools, self.grids, self.first_read
        return ReadOutConvNetwork(data.shape, data.classes, *layout, generator, self.layer)

    def optimisers(self, model: GoodnessModel) -> list[torch.optim.Optimizer]:
        filters = [x for name, x in model.named_parameters() if ".readout." not in name]
        readouts = [layer.readout.weight for layer in model.layers]
        return [self.optimiser(filters), self.readout_optimiser(readouts)]
