"""Temperature scaling: the one number that turns a model's scores into honest probabilities."""

import torch
from torch import Tensor


def centred(scores: Tensor) -> Tensor:
    """Each row with its best score at 0. A label that was never tried counts as the worst."""
    worst = scores.nan_to_num(neginf=torch.inf).amin(dim=1, keepdim=True)
    return scores.maximum(worst).double() - scores.amax(dim=1, keepdim=True)


def fit_temperature(scores: Tensor, labels: Tensor) -> float:
    """The T at which the softmax of scores / T is, on average, as confident as it is right.

    This is expectation consistency (Clarté and others, 2023). With the least cross-entropy in its
    place, a few bad mistakes would make a model timid about everything else.
    """
    scores = centred(scores)
    # One more example, guessed at random, or a model that made no mistake would claim certainty.
    right = (scores.argmax(dim=1) == labels).sum().item() + 1 / scores.shape[1]
    accuracy, low, high = right / (len(labels) + 1), 1e-6, 1e9
    for _ in range(30):  # The confidence falls steadily as T rises, so bisection finds it.
        middle = (low * high) ** 0.5
        confidence = (scores / middle).softmax(dim=1).amax(dim=1).mean()
        low, high = (middle, high) if confidence > accuracy else (low, middle)
    return middle
