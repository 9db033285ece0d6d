"""What every Forward-Forward model has: hidden layers, their goodness, and their features."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from fflib.core.classifier import Classifier
from fflib.core.layers import Layer, Response, goodness, keep_tensors, normalise
from fflib.errors import InputError

LayerMaker = Callable[[int, int, torch.Generator | None], Layer]
LayerSetting = LayerMaker | type[Layer] | Sequence[LayerMaker | type[Layer]]


def layer_makers(layer: LayerSetting, depth: int) -> list[LayerMaker]:
    """The setting `layer`, as a class or a function for each layer."""
    makers: list[Any] = list(layer) if isinstance(layer, list | tuple) else [layer] * depth
    if len(makers) != depth:
        raise InputError(f"layer lists {len(makers)} classes, and widths has {depth} layers")
    for each in makers:
        foreign = isinstance(each, type) and not issubclass(each, Layer)
        if foreign or isinstance(each, nn.Module) or not callable(each):
            name = each.__name__ if foreign else f"an instance of {type(each).__name__}"
            raise InputError(f"layer must be a subclass of fflib.Layer, not {name}")
    return makers


class GoodnessModel(Classifier):
    """A classifier whose hidden layers each learn by their own goodness.

    Layer `first_read` and those above it have a say in classifying, counting from 1; or the last
    layer, if there are fewer than that.

    Attributes:
        layers: Its hidden layers, from the bottom up.
    """

    def __init__(
        self,
        shape: Sequence[int],
        classes: Sequence[Any],
        widths: Sequence[int],
        first_read: int,
        layer: LayerSetting,
        **arguments: Any,
    ) -> None:
        super().__init__(
            shape, classes, widths=widths, first_read=first_read, layer=layer, **arguments
        )
        self.read = slice(min(first_read, len(widths)) - 1, None)
        self.layers: Any = nn.ModuleList()
        self.depth = len(widths)

    def add_layers(self, inputs: int, generator: torch.Generator | None) -> None:
        widths = self.arguments["widths"]
        for make, width in zip(layer_makers(self.arguments["layer"], len(widths)), widths):
            self.layers.append(self.new_layer(make, inputs, width, generator))
            inputs = self.layers[-1].width

    def new_layer(
        self, make: LayerMaker, inputs: int, width: int, generator: torch.Generator | None
    ) -> Layer:
        layer = make(inputs, width, generator)
        if not isinstance(layer, Layer):
            raise InputError(f"layer must make a fflib.Layer, not a {type(layer).__name__}")
        return keep_tensors(layer)

    def blank_readout(self) -> nn.Parameter:
        features = sum(layer.width for layer in self.layers[self.read])
        return nn.Parameter(torch.zeros(len(self.classes), features))

    def respond(self, images: Tensor, labels: Tensor | None, /) -> list[Response]:
        """Each layer's response to a batch with these labels, where None is the neutral label."""
        raise NotImplementedError

    def every_label(self, images: Tensor) -> Tensor:
        """All the labels as candidates for each image: example × class."""
        return torch.arange(len(self.classes), device=images.device).expand(images.shape[0], -1)

    def layer_scores(self, images: Tensor) -> Tensor:
        tables = [goodness(self.respond(images, labels)) for labels in self.every_label(images).T]
        return torch.stack(tables, dim=2)

    def features(self, responses: Sequence[Response]) -> Tensor:
        """What the read-out reads: the normalised activities of the upper layers, side by side."""
        return torch.cat([normalise(each.activities.detach()) for each in responses[self.read]], 1)

    def embed(self, images: Any) -> Tensor:
        """The features of some images, example × feature, under the neutral label.

        They are the normalised activities of the layers that classify, and hold no answer.
        A network that learned with no labels subtracts their mean over the training set.
        """
        with self.testing(images) as batches:
            return torch.cat([self.features(self.respond(x, None)) for x in batches]).cpu()

    def goodness(self, images: Any, labels: Any = None) -> Tensor:
        """The goodness of some images, layer × example.

        `labels` has one of `classes` for each image, or one for all. None is the neutral label.
        """
        with self.testing(images) as batches:
            inputs = list(batches)
            given: Any = [None] * len(inputs)
            if labels is not None:
                sizes = list(map(len, inputs))
                given = self.places(labels, sum(sizes)).to(inputs[0].device).split(sizes)
            return torch.cat([goodness(self.respond(*x)) for x in zip(inputs, given)], dim=1).cpu()

    def places(self, labels: Any, examples: int) -> Tensor:
        given = self.preprocessor.targets(labels, self.classes)
        if len(given) not in (1, examples):
            raise InputError(f"there are {examples} images but {len(given)} labels")
        return given.expand(examples)
