"""Temperature scaling: the one number that turns a model's scores into honest probabilities."""

import torch
from torch import Tensor
from torch.nn.functional import one_hot


def centred(scores: Tensor) -> Tensor:
    """Each row with its best score at 0. A label that was never tried counts as the worst."""
    worst = scores.nan_to_num(neginf=torch.inf).amin(dim=1, keepdim=True)
    return scores.maximum(worst).double() - scores.amax(dim=1, keepdim=True)


def fit_temperature(scores: Tensor, labels: Tensor) -> float:
    """The T at which the softmax of scores / T has the least cross-entropy on these examples."""
    scores = centred(scores)
    # One example's worth of doubt, or a model that made no mistake here would claim certainty.
    targets = one_hot(labels, scores.shape[1]).double()
    targets = targets.lerp(torch.ones_like(targets) / scores.shape[1], 1 / (len(labels) + 1))
    low, high = 1e-6, 1e9
    for _ in range(30):  # The slope in 1 / T rises steadily, so bisection finds its zero.
        middle = (low * high) ** 0.5
        slope = (((scores / middle).softmax(dim=1) - targets) * scores).sum()
        low, high = (middle, high) if slope > 0 else (low, middle)
    return middle
