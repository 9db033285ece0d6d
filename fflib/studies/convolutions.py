"""Chapter 5: convolutional networks whose layers each learn alone, and their baselines."""

from functools import partial

import torch
from torch import Tensor

from fflib.core.examples import Dataset
from fflib.core.muon import Muon
from fflib.core.objectives import Softmax
from fflib.core.optimisers import Adam, rise_then_fall
from fflib.core.recipe import Recipe
from fflib.data.augment import flip_and_shift, jitter, mirror, warp
from fflib.methods.conv_backprop import ConvBackprop
from fflib.methods.conv_gains import ConvGains
from fflib.methods.conv_gates import ConvGates, GatedConvNetwork
from fflib.methods.conv_pairs import ConvPairs
from fflib.methods.conv_readouts import ConvReadouts, ReadOutConvNetwork
from fflib.studies.parts import Claim, add


def mirror_and_shift(images: Tensor, generator: torch.Generator) -> Tensor:
    return jitter(mirror(images, generator), generator, reach=1)


class TopAlone(ConvGates):
    """A control, in which the layers below the top one keep their random weights."""

    def build(self, data: Dataset, generator: torch.Generator) -> GatedConvNetwork:
        model = super().build(data, generator)
        model.layers[:-1].requires_grad_(False)
        return model


class ReadoutsAlone(ConvReadouts):
    """A control, in which every filter keeps its random weights."""

    def build(self, data: Dataset, generator: torch.Generator) -> ReadOutConvNetwork:
        model = super().build(data, generator)
        for layer in model.layers:
            layer.requires_grad_(False).readout.requires_grad_()
        return model


CONV = add(
    "conv",
    "Four convolutional layers with gates, on warped digits",
    Recipe(ConvGates(), batch_size=128, schedule=rise_then_fall, shuffle=True),
    epochs=16,
    augment=partial(warp, bend=0.08),
)
add("conv-frozen", "conv, in which only the top layer learns", CONV, method=TopAlone(first_read=4))
FASHION = add(
    "conv-fashion",
    "Five convolutional layers with gates, on mirrored and shifted Fashion-MNIST",
    CONV,
    widths=(32, 64, 128, 192, 256),
    sizes=(3, 5, 3),
    pools=(2, 2, 1, 2, 1),
    grids=(7,),
    objective=Softmax(alpha=0.2),
    data="fashion-mnist",
    epochs=13,
    augment=mirror_and_shift,
)
add(
    "conv-pairs",
    "Convolutions with Hinton's two passes, on warped digits",
    CONV,
    method=ConvPairs((16, 32, 64, 128), (5, 3), (2,), Muon(0.008, 0.05)),
    epochs=8,
    augment=warp,
)
BACKBONE = (32, 64, 128, 128, 192), (3,), (2, 2, 1, 2, 1)  # its widths, sizes and pools
READOUTS = add(
    "conv-readouts",
    "Five convolutional layers, each with a learned read-out of its regional goodness",
    FASHION,
    method=ConvReadouts(*BACKBONE, first_read=4),
    epochs=36,
)
add(
    "conv-readouts-digits",
    "conv-readouts, on warped digits",
    READOUTS,
    data="mnist",
    augment=CONV.augment,
)

# Section 5.1's ladder. The rungs that learn their filters take about equally long in float32.
WIDE = (64, 128, 192, 192, 256), *BACKBONE[1:]  # In the same time, width buys more than epochs do.
CIFAR = READOUTS.but(data="cifar-10", augment=flip_and_shift, widths=WIDE[0], epochs=15)
add(
    "cifar-frozen",
    "CIFAR-10: random filters under learned read-outs",
    CIFAR,
    # Random features are at their best in the lower layers, so every layer has a vote.
    method=ReadoutsAlone(*WIDE, first_read=1, readout_optimiser=Adam(0.06)),
)
add(
    "cifar-pairs",
    "CIFAR-10: Hinton's two passes",
    CIFAR,
    method=ConvGains(*WIDE, first_read=4, classify="hybrid"),
    epochs=7,
    decay=0.3,
)
add(
    "cifar-gates",
    "CIFAR-10: fixed gates",
    CIFAR,
    method=ConvGates(*WIDE, grids=(4, 4, 4, 2), objective=Softmax(alpha=0.2), first_read=4),
    epochs=16,
)
add("cifar-readouts", "CIFAR-10: a learned read-out for each layer", CIFAR, rate=0.016)
add(
    "cifar-backprop",
    "CIFAR-10: backpropagation",
    CIFAR,
    method=ConvBackprop(*WIDE, Muon(rate=0.004, decay=1.0)),
    epochs=14,
)


def baseline(recipe: Recipe, rate: float) -> Recipe:
    """Backpropagation through the same layers. In bfloat16 an epoch takes about as long."""
    gates = recipe.method
    assert isinstance(gates, ConvGates)
    return add(
        f"{recipe.name}-backprop",
        f"Backpropagation with the layers and the time of {recipe.name}",
        recipe,
        method=ConvBackprop(gates.widths, gates.sizes, gates.pools),
        rate=rate,
    )


add(
    "conv-backprop-long",
    "conv-backprop, for the epochs of conv-readouts-digits",
    baseline(CONV, rate=0.002),
    epochs=READOUTS.epochs,
    decay=0.3,
)
baseline(FASHION, rate=0.002)
add(
    "conv-readouts-backprop",
    "Backpropagation with the layers and the time of conv-readouts",
    READOUTS,
    method=ConvBackprop(*BACKBONE, Muon(rate=0.002, decay=0.3)),
    epochs=33,
)

# Section 5.3. One local run shows every depth, but backpropagation needs a run for each.
DEEP = add(
    "conv-deep",
    "Eight narrow convolutional layers with gates, on Fashion-MNIST",
    FASHION,
    method=ConvGates((32,) * 8, (3,), (2, 2, 1), grids=(7,), objective=Softmax(0.3), first_read=8),
    epochs=4,
    augment=mirror,
)
for depth in (1, 2, 4, 8):
    add(
        f"conv-deep-backprop-{depth}",
        f"The first {depth} of the layers of conv-deep, by backpropagation",
        DEEP,
        method=ConvBackprop((32,) * depth, (3,), (2, 2, 1), Muon(rate=0.004, decay=0.1)),
    )

CLAIMS: list[Claim] = []
