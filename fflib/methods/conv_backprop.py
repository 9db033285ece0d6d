"""The convolutional layers of chapter 5, trained by backpropagation for comparison."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from fflib.core.classifier import Classifier
from fflib.core.examples import Dataset
from fflib.core.model import LayerSetting
from fflib.core.rule import Costs
from fflib.errors import require_number
from fflib.methods.conv import ConvLayer, Convolutional, conv_layers, pixels


class ConvFeedForward(Classifier):
    """The same layers with nothing detached, under a linear read-out of the top one."""

    methods, classify = ("softmax",), "softmax"

    def __init__(
        self,
        shape: Sequence[int],
        classes: Sequence[Any],
        widths: Sequence[int],
        sizes: Sequence[int],
        pools: Sequence[int],
        generator: torch.Generator | None = None,
        layer: LayerSetting = ConvLayer,
    ) -> None:
        super().__init__(shape, classes, widths=widths, sizes=sizes, pools=pools, layer=layer)
        layers = conv_layers(self.arguments, generator)
        self.layers: Any = nn.ModuleList(layers)
        self.readout = nn.Parameter(torch.zeros(len(classes), layers[-1].width))

    def score_batch(self, images: Tensor, classify: str) -> Tensor:
        x = pixels(images).flatten(1)
        for layer in self.layers:
            x = layer(x).activities
        return x @ self.readout.T


@dataclass(frozen=True)
class ConvBackprop(Convolutional):
    """One loss at the top, whose exact gradient is passed down through every layer.

    Attributes:
        smoothing: The share of each target that is spread evenly over all the classes.
    """

    smoothing: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        require_number("smoothing", self.smoothing, below=1)

    def build(self, data: Dataset, generator: torch.Generator) -> ConvFeedForward:
        layout = self.widths, self.sizes, self.pools
        return ConvFeedForward(data.shape, data.classes, *layout, generator, self.layer)

    def gradients(
        self, model: Any, images: Tensor, labels: Tensor, generator: torch.Generator
    ) -> Costs:
        logits = model.score_batch(images, model.classify)
        loss = cross_entropy(logits, labels, label_smoothing=self.smoothing)
        loss.backward()
        return {"softmax": loss.detach()}
