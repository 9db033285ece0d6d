"""What a model's training inputs looked like, so that it can tell when it is given others."""

from typing import NamedTuple

import torch
from torch import Tensor

from fflib.data.augment import channels_last


def spread_out(x: Tensor, most: int = 250) -> Tensor:
    """Some rows from all over, in case they are sorted. It draws no random numbers."""
    return x[torch.linspace(0, len(x) - 1, min(most, len(x)), dtype=torch.float64).long()]


def background_of(images: Tensor) -> float | None:
    """The value that most pixels at the edges share. A table or a photograph has none."""
    images = images.movedim(3, 1) if channels_last(images) else images
    if images.ndim < 3 or min(images.shape[-2:]) < 8:
        return None
    sides = images[..., [0, -1], :], images[..., 1:-1, [0, -1]]
    edges = torch.cat([side.flatten() for side in sides])
    level = edges.median()
    alike = (edges - level).abs() <= 0.05 * (images.max() - images.min())
    return level.item() if alike.float().mean() > 0.6 else None


class Inputs(NamedTuple):
    """The scale of some examples.

    Attributes:
        low: The least value in any of them.
        high: The greatest.
        faintest: The least contrast of any that is not blank: its greatest value less its least.
        boldest: The greatest contrast.
        background: The value of the paper, or None if there is no plain one.
    """

    low: float
    high: float
    faintest: float
    boldest: float
    background: float | None

    @classmethod
    def of(cls, images: Tensor) -> "Inputs":
        lows, highs = images.flatten(1).amin(dim=1), images.flatten(1).amax(dim=1)
        contrasts = highs - lows
        faintest = contrasts.where(contrasts > 0, contrasts.max()).min()
        numbers = [x.item() for x in (lows.min(), highs.max(), faintest, contrasts.max())]
        return cls._make([*numbers, background_of(spread_out(images))])

    @property
    def light_on_dark(self) -> bool | None:
        """Whether the ink is lighter than the paper, as in MNIST. None if there is no paper."""
        return None if self.background is None else 2 * self.background < self.low + self.high

    def mismatch(self, images: Tensor) -> str | None:
        """How a batch is unlike these inputs, if it plainly is. One odd example does not count."""
        some, span = spread_out(images), self.high - self.low
        lows, highs = some.flatten(1).amin(dim=1), some.flatten(1).amax(dim=1)
        contrast = (highs - lows).median()
        outside = lows.median() < self.low - span / 2 or highs.median() > self.high + span / 2
        if outside or (contrast > 0 and not self.faintest / 1.6 <= contrast <= 1.6 * self.boldest):
            return (
                f"these inputs run from {lows.min():.3g} to {highs.max():.3g}, and the model was "
                f"trained on inputs from {self.low:.3g} to {self.high:.3g}; scale them alike"
            )
        paper = background_of(some) if contrast > 0 else None
        if paper is None or self.background is None or abs(paper - self.background) < span / 4:
            return None
        return (
            f"these images have a background of {paper:.3g}, and the model was trained on a "
            f"background of {self.background:.3g}; invert or scale them to match"
        )
