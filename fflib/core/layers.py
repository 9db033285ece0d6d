"""A hidden layer, and a forward pass through several."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor, nn

MATHEMATICS = ("sums", "activation", "goodness")  # the methods that say what a layer computes


def normalise(x: Tensor) -> Tensor:
    """Eqs 3.7 and 3.8: divide each row by its root mean square, so only its direction is left."""
    root_mean_square = torch.linalg.vector_norm(x, dim=1, keepdim=True) / x.shape[1] ** 0.5
    return x / root_mean_square.clamp_min(1e-12)  # The floor lets a row of zeros through.


def random_weights(inputs: int, width: int, generator: torch.Generator | None) -> Tensor:
    """N(0, 1/inputs), so that a normalised input gives each unit a sum of variance one."""
    # Drawn in float64, where a seed gives the same numbers on every processor.
    noise = torch.randn(inputs, width, generator=generator, dtype=torch.float64)
    return (noise / inputs**0.5).float()


@dataclass
class Response:
    """What one layer read and what it answered. A row is an example.

    It unpacks as `inputs, activities, goodness`. Peer normalisation reads the weighted `sums`.
    """

    inputs: Tensor  # normalised
    activities: Tensor
    goodness: Tensor
    sums: Tensor | None = None

    def __getitem__(self, place: int) -> Tensor:
        return (self.inputs, self.activities, self.goodness)[place]

    def __iter__(self) -> Iterator[Tensor]:
        return iter((self.inputs, self.activities, self.goodness))

    _replace = replace


class Layer(nn.Module):
    """A hidden layer. To change its mathematics, override `sums`, `activation` or `goodness`.

    It owns no loss and no optimiser, and it learns by the gradient of whatever it computes.

    Args:
        inputs: The number of values in one row of its input.
        width: The number of its units.
        generator: The source of its initial weights.

    Attributes:
        weight: A matrix, inputs × width.
        bias: A number for each unit.
    """

    mean_activity: Tensor

    def __init__(self, inputs: int, width: int, generator: torch.Generator | None = None) -> None:
        super().__init__()
        self.inputs, self.width = inputs, width
        self.weight = nn.Parameter(random_weights(inputs, width, generator))
        self.bias = nn.Parameter(torch.zeros(width))
        self.register_buffer("mean_activity", torch.full((width,), 0.5))

    def sums(self, h: Tensor) -> Tensor:
        """Each unit's weighted sum of the normalised input."""
        return h @ self.weight + self.bias

    def activation(self, z: Tensor) -> Tensor:
        """Each unit's activity. Eq. 3.1 keeps the part of the sum that is above zero."""
        return torch.relu(z)

    def goodness(self, a: Tensor) -> Tensor:
        """One number for each example. Eq. 2.1 takes the sum of the squared activities."""
        return a.flatten(1).square().sum(dim=1)

    def forward(self, x: Tensor) -> Response:
        h = normalise(x)
        z = self.sums(h)
        a = self.activation(z)
        return Response(h, a.flatten(1), self.goodness(a), z.flatten(1))

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if name in MATHEMATICS:  # Or torch would hide `self.activation = nn.Tanh()` behind ours.
            vars(self)[name] = value


def keep_tensors(layer: Layer) -> Layer:
    """Make buffers of a layer's plain tensors, so that a mask is saved and moved with it."""
    for name, value in list(vars(layer).items()):
        if isinstance(value, Tensor):
            delattr(layer, name)
            layer.register_buffer(name, value)
    return layer


def forward_pass(layers: Iterable[Layer], x: Tensor) -> list[Response]:
    """Run a batch of flat rows up through the layers, and return each one's response."""
    responses = []
    for layer in layers:
        responses.append(layer(x))
        x = responses[-1].activities.detach()  # No gradient ever crosses to the layer below.
    return responses


def goodness(responses: Iterable[Any]) -> Tensor:
    """The goodness table of a pass: layer × example."""
    return torch.stack([response.goodness for response in responses])
