"""Project 1. Does Forward-Forward suffer less than backpropagation from wrong training labels?"""

import torch
from study import BASELINE_RATES, RATES, READOUT_RATES, Arm, Size, first, main, sized

import fflib

SHARES = [0.0, 0.4]  # Add your own.
COMPARISONS = [
    ("FF, 0% wrong", "backprop, 0% wrong"),
    ("FF, 40% wrong", "backprop, 40% wrong"),
    ("FF, 40% wrong", "frozen, 40% wrong"),
]


def mislabel(data: fflib.Dataset, share: float, seed: int = 0) -> fflib.Dataset:
    """Give this share of the training examples a wrong label. The other splits stay true."""
    generator, classes = torch.Generator().manual_seed(seed), len(data.classes)
    labels = data.train.labels.clone()
    chosen = torch.randperm(len(labels), generator=generator)[: round(share * len(labels))]
    shifts = torch.randint(1, classes, chosen.shape, generator=generator)
    labels[chosen] = (labels[chosen] + shifts) % classes
    return fflib.dataset((data.train.images, labels), **data.held_out)


def arms(data: fflib.Dataset, size: Size) -> dict[str, Arm]:
    # Fewer images for more epochs give a network the time to memorise its wrong labels.
    data, size = first(data, size.images // 5, size.images), size._replace(epochs=5 * size.epochs)
    forward, baseline = sized("thesis", size), sized("thesis-backprop", size)
    found = {}
    for share in SHARES:
        noisy = mislabel(data, share)
        found[f"FF, {share:.0%} wrong"] = Arm(forward, noisy, RATES)
        found[f"backprop, {share:.0%} wrong"] = Arm(baseline, noisy, BASELINE_RATES)
        found[f"frozen, {share:.0%} wrong"] = Arm(forward.but(rate=0), noisy, READOUT_RATES)
    return found


if __name__ == "__main__":
    main("noisy_labels", arms, COMPARISONS)
