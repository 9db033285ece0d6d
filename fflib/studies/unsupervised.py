"""Section 3.1: no labels. The sources leave the rates open, so they are those of `thesis`."""

from fflib.core.optimisers import Momentum
from fflib.methods.masks import Unsupervised, noise
from fflib.studies.algorithm import SIZE, THESIS
from fflib.studies.parts import add, error_rate, errs_less

MASKS = add(
    "masks",
    "No labels: real digits against hybrids, then a linear probe. 4 x 2000, 100 epochs",
    THESIS,
    method=Unsupervised((2000,) * 4),
    seeds=1,
)
add(
    "masks-gentle",
    "masks, at a lower rate for 50 epochs",
    MASKS,
    epochs=50,
    optimiser=Momentum(0.003),
    seeds=1,
)
SMALL_MASKS = add("masks-small", "masks at 3 x 500 and 20 epochs", MASKS, **SIZE, seeds=5)
add("masks-small-noise", "masks-small, against random noise", SMALL_MASKS, corrupt=noise, seeds=5)

CLAIMS = [
    error_rate(
        "masks",
        "3.1",
        "With no labels and a linear probe, Hinton's network reaches",
        1.37,
        "masks",
        lacks="three seeds, and tuning of what Hinton leaves unstated",
        least_seeds=3,
    ),
    errs_less(
        "noise-negatives",
        "3.1",
        "Masks make better negatives than noise",
        "masks-small",
        "masks-small-noise",
    ),
]
