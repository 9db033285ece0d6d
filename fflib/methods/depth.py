"""What the later layers add to the first, with and without normalisation (section 2.2)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from fflib.core.examples import Dataset
from fflib.core.labels import Encoding, overlay
from fflib.core.layers import Layer, Response
from fflib.core.model import LayerMaker, LayerSetting
from fflib.core.network import Network
from fflib.core.optimisers import Momentum, Optimiser
from fflib.core.step import ForwardForward
from fflib.errors import InputError


class RawLayer(Layer):
    """A layer that reads its input as it comes, length and all."""

    def forward(self, x: Tensor) -> Response:
        z = self.sums(x)
        a = self.activation(z)
        return Response(x, a, self.goodness(a), z)


class DepthNetwork(Network):
    """A network that can also classify by "first": the slow method, on the first layer alone."""

    methods = (*Network.methods, "first")

    def __init__(
        self,
        shape: Sequence[int],
        classes: Sequence[Any],
        widths: Sequence[int],
        encoding: Encoding = overlay,
        first_read: int = 2,
        classify: str = "fast",
        normalised: bool = True,
        generator: torch.Generator | None = None,
        layer: LayerSetting = Layer,
    ) -> None:
        settings = widths, encoding, first_read, classify, generator, layer
        super().__init__(shape, classes, *settings, normalised=normalised)

    def new_layer(
        self, make: LayerMaker, inputs: int, width: int, generator: torch.Generator | None
    ) -> Layer:
        if len(self.layers) and not self.arguments["normalised"]:
            if make is not Layer:
                raise InputError("normalised=False brings its own later layers, so leave out layer")
            make = RawLayer
        return super().new_layer(make, inputs, width, generator)

    def score_batch(self, images: Tensor, classify: str) -> Tensor:
        if classify == "first":
            return self.layer_scores(images)[0]
        return super().score_batch(images, classify)


@dataclass(frozen=True)
class Depth(ForwardForward):
    """Forward-Forward in which the later layers can be changed, and the first left as it is.

    Attributes:
        normalised: Whether the later layers' inputs are normalised. The image always is.
        later_optimiser: For the later layers. `optimiser` is for the first alone.
    """

    normalised: bool = True
    later_optimiser: Optimiser = Momentum(rate=0.01, decay=0.001)  # noqa: RUF009 (it is frozen)

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.widths) < 2:
            raise InputError("to compare later layers with the first, give at least two widths")
        if not isinstance(self.normalised, bool):
            raise InputError(f"normalised must be True or False, not {self.normalised!r}")

    def build(
        self, data: Dataset, generator: torch.Generator, network: Any = DepthNetwork, **more: Any
    ) -> Any:
        return super().build(data, generator, network, normalised=self.normalised, **more)

    def optimisers(self, model: Network) -> list[torch.optim.Optimizer]:
        return [
            self.optimiser(model.layers[0].parameters()),
            self.later_optimiser(model.layers[1:].parameters()),
            self.readout_optimiser([model.readout]),
        ]
