"""A simulated analog chip, whose flaws the learning rule is never told (section 2.8)."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor

from fflib.core import loop
from fflib.core.labels import Encoding, overlay
from fflib.core.layers import Layer, Response, normalise, random_weights
from fflib.core.model import LayerMaker, LayerSetting
from fflib.core.network import Network
from fflib.errors import InputError

LEVELS = 15  # on each side of zero, so a weight has five bits


def quantise(weight: Tensor) -> Tensor:
    """The nearest conductances that the chip can hold."""
    step = 0.5 / len(weight) ** 0.5  # half the spread of the initial weights
    return (weight / step).round_().clamp_(-LEVELS, LEVELS).mul_(step)


class ChipLayer(Layer):
    """A layer in which no two units are alike. At a `mismatch` of 0 only the rounding is left."""

    flaws: Tensor  # of this chip and of another: chip × (gain, offset, bend) × unit
    chip = 0
    noise: torch.Generator | None = None

    def __init__(
        self, inputs: int, width: int, mismatch: float, generator: torch.Generator | None
    ) -> None:
        super().__init__(inputs, width, generator)
        self.mismatch = mismatch
        flaws = torch.randn(2, 3, width, generator=generator, dtype=torch.float64)
        self.register_buffer("flaws", flaws.float())

    @torch.no_grad()  # Autograd cannot see into a chip.
    def measure(self, inputs: Tensor) -> Tensor:
        """The activities that the hardware gives."""
        gain, offset, bend = self.mismatch * self.flaws[self.chip]
        z = gain.exp() * (inputs @ quantise(self.weight) + self.bias) + offset
        read_noise = torch.empty_like(z).uniform_(-0.2, 0.2, generator=self.noise)
        a = torch.relu(z + self.mismatch * read_noise)
        return a / (1 + bend.abs() * a / 4)  # Each unit saturates in its own way.

    def forward(self, x: Tensor) -> Response:
        a = self.measure(inputs := normalise(x))
        if not torch.is_grad_enabled():
            return Response(inputs, a, self.goodness(a))
        # The hand rule of eqs 3.2 and 3.6: the slope of the goodness in each sum is taken to be
        # twice the activity that was measured. The second term has that slope, and a value of 0.
        z = self.sums(inputs.detach())
        return Response(inputs, a, self.goodness(a) + (2 * a * (z - z.detach())).sum(dim=1), z)


class ChipNetwork(Network):
    """A network on a chip. The method "copied" is the fast one, with these weights on another."""

    methods: tuple[str, ...] = (*Network.methods, "copied")

    def __init__(
        self,
        shape: Sequence[int],
        classes: Sequence[Any],
        widths: Sequence[int],
        encoding: Encoding = overlay,
        first_read: int = 2,
        classify: str = "fast",
        mismatch: float = 0.5,
        generator: torch.Generator | None = None,
        layer: LayerSetting = Layer,
    ) -> None:
        settings = widths, encoding, first_read, classify, generator, layer
        super().__init__(shape, classes, *settings, mismatch=mismatch)

    def add_layers(self, inputs: int, generator: torch.Generator | None) -> None:
        for sizes in pairwise([inputs, *self.arguments["widths"]]):
            random_weights(*sizes, generator)  # The recorded seeds' chips come after these draws.
        super().add_layers(inputs, generator)

    def new_layer(
        self, make: LayerMaker, inputs: int, width: int, generator: torch.Generator | None
    ) -> Layer:
        if make is not Layer:
            raise InputError("a chip's layers are its hardware, so it takes no setting layer")
        return ChipLayer(inputs, width, self.arguments["mismatch"], generator)

    def plug_in(self, chip: int, noise: torch.Generator) -> None:
        """Choose the chip, and the source of its read noise."""
        for layer in self.layers:
            layer.chip, layer.noise = chip, noise

    @contextmanager
    def testing(self, images: Any) -> Iterator[Iterator[Tensor]]:
        # The same noise in every test, so that a measurement can be repeated.
        self.plug_in(0, loop.random_stream(0, 0, self.readout.device))
        with super().testing(images) as batches:
            yield batches

    def score_batch(self, images: Tensor, classify: str) -> Tensor:
        self.plug_in(int(classify == "copied"), loop.random_stream(0, 0, images.device))
        return super().score_batch(images, "fast" if classify == "copied" else classify)
