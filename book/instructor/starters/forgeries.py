"""Project 4. With no labels, which forged digits teach the best features?"""

import torch
from study import RATES, READOUT_RATES, Arm, Size, main, sized
from torch import Tensor

import fflib

COMPARISONS = [("halves", "hybrids"), ("halves", "frozen"), ("hybrids", "frozen")]


def halves(images: Tensor, generator: torch.Generator) -> Tensor:
    """The top half of each digit, above the bottom half of its neighbour in the batch."""
    return torch.cat([images[:, :14], images.roll(1, dims=0)[:, 14:]], dim=1)


def noise(images: Tensor, generator: torch.Generator) -> Tensor:
    return torch.rand(images.shape, generator=generator, device=images.device)


def arms(data: fflib.Dataset, size: Size) -> dict[str, Arm]:
    unlabelled = sized("masks-small", size)
    forgeries = {"hybrids": fflib.hybrids, "halves": halves, "noise": noise}  # Add your own.
    found = {name: Arm(unlabelled.but(corrupt=f), data, RATES) for name, f in forgeries.items()}
    return found | {"frozen": Arm(unlabelled.but(rate=0), data, READOUT_RATES)}


if __name__ == "__main__":
    main("forgeries", arms, COMPARISONS)
