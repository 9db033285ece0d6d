"""A hundred real classes out of ten: two items side by side, which fill the frame."""

import torch
from torch import Tensor
from torch.nn.functional import avg_pool1d

from fflib.core.examples import Dataset, Split
from fflib.data.arrays import as_dataset


def side_by_side(split: Split, classes: int) -> tuple[Tensor, Tensor]:
    """Each image beside the one before it, both at half width. The label names both, in order."""
    narrow = avg_pool1d(split.images, 2)
    images = torch.cat([narrow, narrow.roll(1, dims=0)], dim=-1)
    return images, classes * split.labels + split.labels.roll(1)


def pairs_of(data: Dataset) -> Dataset:
    """Partners come from the same split, so no test item is seen in training."""
    splits = data.train, *data.held_out.values()
    return as_dataset(*(side_by_side(split, len(data.classes)) for split in splits))
