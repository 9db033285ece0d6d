"""Making a run repeatable, even if a reader's layer draws from torch's own generator."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from fflib.core.loop import random_stream


@contextmanager
def seeded(seed: int, epoch: int, device: torch.device) -> Iterator[None]:
    """For a while, seed torch's own generator too. `nn.Dropout` and the like draw from it."""
    own_seed = random_stream(seed, epoch).initial_seed() + 1
    gpus = [device] if device.type == "cuda" else []
    with torch.random.fork_rng(gpus), torch.inference_mode(False):
        torch.default_generator.manual_seed(own_seed)
        if gpus:
            torch.cuda.manual_seed(own_seed)
        yield
