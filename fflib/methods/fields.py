"""Local receptive fields: each unit reads one patch of what lies below it (sections 2.4 and 3.1).

No weights are shared. That sets these layers apart from convolutions, and a cortex could be so.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from fflib.core.examples import Dataset
from fflib.core.layers import Layer
from fflib.core.model import LayerMaker
from fflib.data.augment import channels_last, planes
from fflib.errors import InputError, require_count
from fflib.methods.masks import ProbeAlone, ProbedNetwork, Unsupervised


class LocalLayer(Layer):
    """A grid of points, with `channels` units at each. They all read the point's own patch.

    Its activities are row × column × channel, flattened. So is its input, unless that is a colour
    image with its channels first, which is `planar`.
    """

    def __init__(
        self,
        below: Sequence[int],
        channels: int,
        size: int,
        stride: int,
        generator: torch.Generator | None = None,
        planar: bool = False,
    ) -> None:
        height, width, maps = below
        self.below, self.stride, self.planar = tuple(below), stride, planar
        self.size = min(size, height, width)  # A small image is one patch.
        rows, columns = ((side - self.size) // stride + 1 for side in (height, width))
        self.shape, patch = (rows, columns, channels), maps * self.size**2
        super().__init__(patch, channels * rows * columns, generator)
        self.inputs = maps * height * width
        # The same numbers, as one small matrix for each point: point × patch × channel.
        by_point = self.weight.detach().view(patch, -1, channels).transpose(0, 1)
        self.weight = nn.Parameter(by_point.contiguous())

    def sums(self, h: Tensor) -> Tensor:
        grid = h.view(-1, *self.below)
        if self.planar:
            grid = h.view(-1, self.below[2], *self.below[:2]).movedim(1, 3)
        patches = grid.unfold(1, self.size, self.stride).unfold(2, self.size, self.stride)
        by_point = patches.permute(1, 2, 0, 4, 5, 3).flatten(3).flatten(0, 1)
        return (by_point @ self.weight).transpose(0, 1).flatten(1) + self.bias


class LocalNetwork(ProbedNetwork):
    """Local layers under a linear probe."""

    def new_layer(
        self, make: LayerMaker, inputs: int, width: int, generator: torch.Generator | None
    ) -> Layer:
        if make is not Layer:
            raise InputError("local receptive fields bring their own layers, so leave out layer")
        if len(self.layers):
            below, planar = self.layers[-1].shape, False
        else:
            image = torch.empty(1, *self.shape)
            below = planes(image).movedim(1, 3).shape[1:] if image.ndim != 3 else (*self.shape, 1)
            planar = image.ndim == 4 and not channels_last(image)
        fields = self.arguments["fields"]
        size, stride = fields[min(len(self.layers), len(fields) - 1)]
        return LocalLayer(below, width, size, stride, generator, planar)


@dataclass(frozen=True)
class LocalFields(Unsupervised):
    """Learning with no labels, in local layers. The defaults are Hinton's network.

    Attributes:
        widths: The number of units at each point of a layer's grid.
        fields: For each layer, the side of a patch and the stride between patches. The last pair
            serves any further layers.
    """

    widths: tuple[int, ...] = (128, 220, 512)
    fields: tuple[tuple[int, int], ...] = ((10, 6), (2, 1))

    def __post_init__(self) -> None:
        super().__post_init__()
        pairs: Any = self.fields if isinstance(self.fields, list | tuple) else ()
        if not pairs or not all(isinstance(x, list | tuple) and len(x) == 2 for x in pairs):
            raise InputError(f"fields must list pairs of a side and a stride, not {self.fields!r}")
        for number in (number for pair in pairs for number in pair):
            require_count("each side and stride of fields", number)

    def build(self, data: Dataset, generator: torch.Generator) -> LocalNetwork:
        settings = self.widths, self.first_read, generator, self.layer
        return LocalNetwork(data.shape, data.classes, *settings, fields=self.fields)


class LocalProbeAlone(LocalFields, ProbeAlone):
    """The control: local layers that keep their random weights."""
