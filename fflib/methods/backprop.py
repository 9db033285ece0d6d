"""Backpropagation, on the same loop as Forward-Forward: the book's point of comparison."""

import math
from collections.abc import Callable, Sequence, Sized
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d, cross_entropy, max_pool2d

from fflib.core.classifier import Classifier
from fflib.core.examples import Dataset
from fflib.core.layers import normalise, random_weights
from fflib.core.optimisers import Adam, Optimiser
from fflib.core.rule import Costs
from fflib.data.augment import adversarial_step, dropout, planes
from fflib.errors import as_widths, require_number
from fflib.methods.conv import channels_second


class FeedForward(Classifier):
    """Convolutions, if any, then layers of rectified linear units, then a softmax."""

    methods, classify = ("softmax",), "softmax"

    def __init__(
        self,
        shape: Sequence[int],
        classes: Sequence[Any],
        widths: Sequence[int],
        channels: Sequence[int] = (),
        normalised: bool = False,
        generator: torch.Generator | None = None,
    ) -> None:
        super().__init__(shape, classes, widths=widths, channels=channels, normalised=normalised)
        self.normalised, inputs = normalised, math.prod(shape)
        self.kernels = nn.ParameterList()  # Each is 5 x 5, and is followed by 2 x 2 pooling.
        if channels:
            _, depth, *sides = planes(torch.empty(1, *shape)).shape
            for below, above in pairwise([depth, *channels]):
                kernel = random_weights(below * 25, above, generator).T
                self.kernels.append(kernel.reshape(above, below, 5, 5).contiguous())
                sides = [math.ceil(side / 2) for side in sides]
            inputs = channels[-1] * math.prod(sides)
        sizes = [inputs, *widths, len(classes)]
        self.weights = nn.ParameterList(
            random_weights(*pair, generator) for pair in pairwise(sizes)
        )
        self.kernel_biases = nn.ParameterList(torch.zeros(size) for size in channels)
        self.biases = nn.ParameterList(torch.zeros(size) for size in sizes[1:])

    def logits(self, x: Tensor, dropout: Callable[[Tensor], Tensor] = lambda x: x) -> Tensor:
        """In training, `dropout` drops some of each dense hidden layer's activities."""
        for kernel, bias in zip(self.kernels, self.kernel_biases):
            x = planes(x) if kernel is self.kernels[0] else x
            x = conv2d(channels_second(x.movedim(1, 3).contiguous()), kernel, bias, padding=2)
            x = max_pool2d(x, 2, ceil_mode=True).relu()
        x = x.flatten(1)
        for i, (weight, bias) in enumerate(zip(self.weights, self.biases)):
            x = dropout(x.relu()) if i else x
            x = torch.addmm(bias, normalise(x) if self.normalised else x, weight)
        return x

    def score_batch(self, images: Tensor, classify: str) -> Tensor:
        return self.logits(images).to(images.dtype)


@dataclass(frozen=True)
class Backprop:
    """One loss at the top, whose exact gradient is passed down through every layer.

    Attributes:
        widths: The number of units in each dense hidden layer.
        channels: The number of feature maps in each convolutional layer below them.
        normalised: Whether each dense layer's input is normalised, as in Forward-Forward.
        dropout: The share of the dense hidden units that is dropped in training.
        smoothing: The share of each target that is spread evenly over all the classes.
        adversary: How far to move each image in the direction that most raises the loss.
        optimiser: For all the parameters.
    """

    widths: tuple[int, ...] = (1000, 1000)
    channels: tuple[int, ...] = ()
    normalised: bool = False
    dropout: float = 0.0
    smoothing: float = 0.0
    adversary: float = 0.0
    optimiser: Optimiser = Adam(rate=0.001)  # noqa: RUF009 (it is frozen)

    def __post_init__(self) -> None:
        object.__setattr__(self, "widths", as_widths(self.widths))
        deep = len(self.channels) if isinstance(self.channels, Sized) else self.channels
        object.__setattr__(self, "channels", as_widths(self.channels) if deep else ())
        require_number("dropout", self.dropout, below=1)
        require_number("smoothing", self.smoothing, below=1)
        require_number("adversary", self.adversary)

    def build(self, data: Dataset, generator: torch.Generator) -> FeedForward:
        return FeedForward(
            data.shape, data.classes, self.widths, self.channels, self.normalised, generator
        )

    def optimisers(self, model: FeedForward) -> list[torch.optim.Optimizer]:
        return [self.optimiser(model.parameters())]

    def gradients(
        self,
        model: FeedForward,
        images: Tensor,
        labels: Tensor,
        generator: torch.Generator,
    ) -> Costs:
        def loss_on(images: Tensor) -> Tensor:
            logits = model.logits(images, lambda x: dropout(x, generator, self.dropout))
            return cross_entropy(logits.to(images.dtype), labels, label_smoothing=self.smoothing)

        if self.adversary:
            pixels = images.detach().requires_grad_()
            images = adversarial_step(
                images, torch.autograd.grad(loss_on(pixels), pixels)[0], self.adversary
            )
        loss = loss_on(images)
        loss.backward()
        return {"softmax": loss.detach()}
