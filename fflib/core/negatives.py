"""Sources of negatives: ways to choose a wrong label for each image.

A source takes the read-out's logits (example × class), the true labels and a random generator.
It returns one wrong label for each example, or k of them as a k × example table.
"""

from collections.abc import Callable

import torch
from torch import Tensor

Negatives = Callable[[Tensor, Tensor, torch.Generator], Tensor]


def hard_negatives(logits: Tensor, labels: Tensor, generator: torch.Generator) -> Tensor:
    """Draw a wrong label, the more often the more the read-out believes in it."""
    # Struck out before the softmax: after it, a confident read-out leaves nothing to renormalise.
    chances = logits.scatter(1, labels[:, None], -torch.inf).softmax(dim=1)
    # A run that has overflowed goes on to the end of its epoch, where the loop reports it.
    return torch.multinomial(chances.nan_to_num(1), 1, generator=generator).flatten()


def uniform_negatives(logits: Tensor, labels: Tensor, generator: torch.Generator) -> Tensor:
    """Draw every wrong label equally often."""
    return hard_negatives(torch.zeros_like(logits), labels, generator)
