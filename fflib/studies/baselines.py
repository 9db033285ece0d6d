"""Chapter 3's baselines: what backpropagation reaches on MNIST."""

from fflib.core.recipe import Recipe
from fflib.data.augment import dropout
from fflib.methods.backprop import Backprop
from fflib.studies.parts import add, error_rate

MLP = add(
    "mlp",
    "Backpropagation: 2 x 1000, Adam, 20 epochs",
    Recipe(Backprop()),
    epochs=20,
    shuffle=True,
    seeds=5,
)
add(
    "mlp-dropout",
    "mlp, dropping 20% of the pixels and 30% of the units, 40 epochs",
    MLP,
    augment=dropout,
    dropout=0.3,
    epochs=40,
    seeds=5,
)
add(
    "mlp-smoothing",
    "mlp, with label smoothing of 0.1 and a lower rate",
    MLP,
    smoothing=0.1,
    rate=0.0003,
    seeds=5,
)
add(
    "cnn",
    "Convolutions of 16 and 32 maps, then 256 units with 50% dropout, 12 epochs",
    MLP,
    channels=(16, 32),
    widths=(256,),
    dropout=0.5,
    epochs=12,
    seeds=5,
)

CLAIMS = [
    error_rate(name, "3", what, claimed, name, source="baselines")
    for name, what, claimed in [
        ("cnn", "A small convolutional network reaches", 0.6),
        ("mlp", "In about 20 epochs, a dense ReLU network reaches", 1.4),
        ("mlp-dropout", "With dropout, a dense network reaches", 1.1),
        ("mlp-smoothing", "With label smoothing, a dense network reaches", 1.1),
    ]
]
