"""Random changes to a batch of training images. Each takes the images and a generator."""

import torch
from torch import Tensor
from torch.nn.functional import affine_grid, grid_sample, interpolate, normalize, pad

from fflib.errors import InputError


def channels_last(images: Tensor) -> bool:
    return images.ndim == 4 and images.shape[3] <= 4 < images.shape[2]


def planes(images: Tensor) -> Tensor:
    """The batch as example × channel × row × column, for whatever needs the pixels' layout."""
    if channels_last(images):
        return images.movedim(3, 1)
    if images.ndim not in (3, 4) or images.shape[-1] <= 4:
        raise InputError(
            "this recipe needs grey or colour images with rows and more than 4 columns, "
            f"not {tuple(images.shape[1:])}"
        )
    return images.reshape(images.shape[0], -1, *images.shape[-2:])


def like(images: Tensor, batch: Tensor) -> Tensor:
    """Undo `planes`: the batch, in the shape of the images."""
    return batch.movedim(1, 3).contiguous() if channels_last(images) else batch.view_as(images)


def jitter(images: Tensor, generator: torch.Generator, reach: int = 2) -> Tensor:
    """Shift each image by up to `reach` pixels along each axis: one of 25 shifts, for 2."""
    batch = planes(images)
    windows = pad(batch, [reach] * 4).unfold(2, batch.shape[2], 1).unfold(3, batch.shape[3], 1)
    n, device = len(images), images.device
    top, left = torch.randint(2 * reach + 1, (2, n), generator=generator, device=device)
    return like(images, windows[torch.arange(n, device=device), :, top, left])


def mirror(images: Tensor, generator: torch.Generator) -> Tensor:
    """Swap left and right in a random half of the images. It suits objects, and not writing."""
    batch = planes(images)
    swapped = torch.rand(len(batch), 1, 1, 1, generator=generator, device=batch.device) < 0.5
    return like(images, batch.flip(3).where(swapped, batch))


def flip_and_shift(images: Tensor, generator: torch.Generator) -> Tensor:
    """The usual augmentation for photographs."""
    return jitter(mirror(images, generator), generator)


def uniform(images: Tensor, generator: torch.Generator, count: int) -> Tensor:
    """`count` rows of random numbers between -1 and 1, with a column for each image."""
    return images.new_empty(count, len(images)).uniform_(-1, 1, generator=generator)


def warp(images: Tensor, generator: torch.Generator, bend: float = 0.0) -> Tensor:
    """Turn, slant, stretch and shift each image a little, as one hand differs from another.

    `bend` also pulls a lattice of 5 by 5 points about, by up to that share of half the side.
    """
    turn, slant, wide, tall, across, down = uniform(images, generator, 6)
    turn, slant = 0.2 * turn, 0.15 * slant  # radians
    wide, tall = 1 + 0.2 * wide, 1 + 0.1 * tall
    # From a new pixel's place to where it is read from, on axes that run from -1 to 1.
    matrix = [
        *(wide * turn.cos(), slant - wide * turn.sin(), 0.1 * across),
        *(tall * turn.sin(), tall * turn.cos(), 0.1 * down),
    ]
    batch = planes(images)
    grid = affine_grid(torch.stack(matrix, dim=1).view(-1, 2, 3), list(batch.shape), False)
    if bend:
        pulls = bend * uniform(images, generator, 2 * 5 * 5).T.reshape(-1, 2, 5, 5)
        grid += interpolate(pulls, batch.shape[-2:], mode="bilinear").permute(0, 2, 3, 1)
    return like(images, grid_sample(batch, grid, align_corners=False))


def change_pen(images: Tensor, generator: torch.Generator) -> Tensor:
    """Make each image's light strokes thicker or thinner, by up to half a pixel on each side."""
    batch = planes(images)
    x = pad(batch, [1] * 4)
    beside = x[..., 1:-1, :-2].maximum(x[..., 1:-1, 2:])
    brightest = x[..., :-2, 1:-1].maximum(x[..., 2:, 1:-1]).maximum(beside).maximum(batch)
    # A step towards the brightest neighbour widens a stroke, and a step away from it narrows it.
    step = 0.5 * uniform(images, generator, 1).view(-1, 1, 1, 1)
    return like(images, batch.lerp(brightest, step).relu())


def other_hands(images: Tensor, generator: torch.Generator) -> Tensor:
    """The same digits as other people might have written them, with other pens."""
    return change_pen(warp(images, generator), generator)


def dropout(x: Tensor, generator: torch.Generator, share: float = 0.2) -> Tensor:
    """Zero a random share of the values, and scale up the rest to keep the mean."""
    if share == 0:
        return x
    kept = torch.rand(x.shape, generator=generator, device=x.device) >= share
    return x * kept / (1 - share)


def adversarial_step(images: Tensor, direction: Tensor, distance: float) -> Tensor:
    """Move each image so far along its own direction."""
    steps = normalize(direction.flatten(1).to(images.dtype), eps=1e-30)
    return images + distance * steps.view_as(images)
