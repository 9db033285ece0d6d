"""A torchvision transform, as a recipe's `augment`."""

import re
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

from fflib.data.augment import like, planes
from fflib.errors import InputError


def as_augment(augment: Any) -> Any:
    """A function of images and a generator stays as it is."""
    theirs = any(kind.__module__.startswith("torchvision.") for kind in type(augment).__mro__)
    if not theirs and type(augment) is not torch.nn.Sequential:
        return augment
    if any(type(step).__name__ == "Normalize" for step in steps(augment)):
        raise InputError(
            "Normalize in augment would scale the training images and no others; leave it out"
        )
    return EachImage(augment, re.sub(r" at 0x\w+", "", " ".join(repr(augment).split())))


def steps(transform: Any) -> list[Any]:
    if type(transform).__name__ == "Compose":
        return [step for part in transform.transforms for step in steps(part)]
    return list(transform) if type(transform) is torch.nn.Sequential else [transform]


@dataclass(frozen=True)
class EachImage:
    """Given a batch, a transform would draw once for all of it, so it gets one image at a time."""

    transform: Any = field(repr=False)
    text: str  # Among a run's settings, this tells one rotation from another.

    def __call__(self, images: Tensor, generator: torch.Generator) -> Tensor:
        batch, chain = planes(images).cpu(), steps(self.transform)
        seed = torch.randint(2**62, (), generator=generator, device=generator.device)
        with torch.random.fork_rng([]):  # torchvision draws from torch's own generator.
            torch.default_generator.manual_seed(int(seed))
            return like(images, torch.stack([altered(x, chain) for x in batch]).to(images))


def altered(image: Tensor, chain: list[Any]) -> Tensor:
    x: Any = image
    for step in chain:
        name = type(step).__name__
        try:
            x = x if name == "ToTensor" and torch.is_tensor(x) else step(x)
        except (TypeError, ValueError) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"augment's {name} fails on a tensor of floats: {cause}") from None
    if not (torch.is_tensor(x) and x.is_floating_point() and x.shape == image.shape):
        found = f"{x.dtype} of shape {tuple(x.shape)}" if torch.is_tensor(x) else type(x).__name__
        raise InputError(f"augment must return floats of shape {tuple(image.shape)}, not {found}")
    return x.as_subclass(Tensor)
