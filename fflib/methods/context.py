"""A local receptive field, with the rest of the image as its top-down context (section 2.4).

One sweep runs up from the central patch, and another down from its surround. Neither hears the
other, so a top-down input is a true prediction, and never an echo of the patch.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn

from fflib.core.examples import Dataset
from fflib.core.layers import Layer, Response, normalise, random_weights
from fflib.core.model import LayerSetting
from fflib.core.rule import Costs, local_backward
from fflib.core.step import LocalLearning
from fflib.data.augment import planes
from fflib.errors import InputError
from fflib.methods.masks import ProbedNetwork
from fflib.methods.recurrent import agreement, signed


def patch_and_surround(images: Tensor) -> tuple[Tensor, Tensor]:
    """The middle third of each side, which is 10 by 10 in a digit; and the image without it."""
    x = planes(images)
    rows, columns = (slice(side // 3, side - side // 3) for side in x.shape[2:])
    surround = x.clone()
    surround[..., rows, columns] = 0
    return x[..., rows, columns].flatten(1), surround.flatten(1)


def combined(layer: Layer, z: Tensor) -> Response:
    """A layer's response to the sum of its two inputs."""
    a = layer.activation(z)
    return Response(z, a, layer.goodness(a), z)


class ContextNetwork(ProbedNetwork):
    """Layers between a patch at the bottom and its surround at the top, under a linear probe."""

    def __init__(
        self,
        shape: Sequence[int],
        classes: Sequence[Any],
        widths: Sequence[int],
        first_read: int = 1,
        generator: torch.Generator | None = None,
        layer: LayerSetting = Layer,
    ) -> None:
        super().__init__(shape, classes, widths, first_read, generator, layer)
        self.top_down: Any = nn.ParameterList(
            random_weights(above, width, generator)
            for width, above in pairwise([*widths, math.prod(shape)])
        )

    def add_layers(self, inputs: int, generator: torch.Generator | None) -> None:
        patch, _ = patch_and_surround(torch.zeros(1, *self.shape))
        super().add_layers(patch.shape[1], generator)

    def sweeps(self, images: Tensor) -> list[tuple[Tensor, Tensor]]:
        """Each layer's bottom-up and top-down sums. No gradient passes from layer to layer."""
        (below, above), up, down = patch_and_surround(images), [], []
        for layer in self.layers:
            up.append(layer.sums(normalise(below)))
            below = layer.activation(up[-1]).detach()
        for layer, weight in zip(self.layers[::-1], self.top_down[::-1]):
            down.append(normalise(above) @ weight)
            above = layer.activation(down[-1]).detach()
        return list(zip(up, down[::-1]))

    def respond(self, images: Tensor, labels: Tensor | None = None) -> list[Response]:
        return [combined(layer, u + v) for layer, (u, v) in zip(self.layers, self.sweeps(images))]


@dataclass(frozen=True)
class Context(LocalLearning):
    """A surround with its own patch is real. With the patch of another image, it is negative.

    Attributes:
        sign: 1 to want high goodness on real data, or -1 to want low.
    """

    first_read: int = 1
    peer: float = 0.0
    sign: int = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.sign, bool) or self.sign not in (1, -1):
            raise InputError(f"sign must be 1 or -1, not {self.sign!r}")

    def build(self, data: Dataset, generator: torch.Generator) -> ContextNetwork:
        settings = self.widths, self.first_read, generator, self.layer
        return ContextNetwork(data.shape, data.classes, *settings)

    def optimisers(self, model: Any) -> list[torch.optim.Optimizer]:
        hidden = [*model.layers.parameters(), *model.top_down]
        return [self.optimiser(hidden), self.readout_optimiser([model.readout])]

    def gradients(
        self, model: Any, images: Tensor, labels: Tensor, generator: torch.Generator
    ) -> Costs:
        sums, responses = model.sweeps(images), []
        for layer, (u, v) in zip(model.layers, sums):
            real, forged = u + v, u.roll(1, dims=0) + v
            responses.append(combined(layer, torch.cat([real, forged])))
        objective = signed(self.objective, self.sign)
        costs = local_backward(
            model.layers, responses, len(images), objective, self.peer, self.threshold
        )
        agreements = torch.cat([agreement(u[None], v[None]) for u, v in sums])
        return costs | model.probe_backward(responses, labels) | {"agreement": agreements}
