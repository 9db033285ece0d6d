"""Project 5. Can goodness tell when a digit belongs to no class that the network has met?"""

from pathlib import Path

import torch
from study import Arm, Results, Size, main, sized
from torch import Tensor

import fflib

UNKNOWN = torch.tensor([8, 9])  # Try other pairs too.
COMPARISONS = [("FF", "FF, untrained"), ("FF", "backprop")]


def best_goodness(model: fflib.Classifier, images: Tensor) -> Tensor:
    return model.scores(images, "slow").amax(dim=1)


def best_probability(model: fflib.Classifier, images: Tensor) -> Tensor:
    return model.scores(images).double().softmax(dim=1).amax(dim=1)


FAMILIARITY = {"FF": best_goodness, "backprop": best_probability}  # one for each arm


def auroc(known: Tensor, unknown: Tensor) -> float:
    """How often a known digit outscores an unknown one, in percent. A tie counts as a half."""
    return 50 + 50 * (known[:, None] - unknown).sign().mean().item()


def arms(data: fflib.Dataset, size: Size) -> dict[str, Arm]:
    def known(images: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        keep = ~torch.isin(labels, UNKNOWN)
        return images[keep], labels[keep]

    # Neither training nor tuning may see an unknown digit.
    data = fflib.dataset(known(*data.train), validation=known(*data.validation))
    # The scaled threshold loss of section 2.5, and the loud label of section 4.2.
    forward = sized("symba-threshold", size).but(encoding=fflib.loud)
    return {
        "FF": Arm(forward, data, {"rate": [0.001, 0.003, 0.01]}),
        "backprop": Arm(sized("mlp", size), data, {"rate": [0.0003, 0.001, 0.003]}),
    }


def detection(name: str, arm: Arm, size: Size, folder: Path) -> Results:
    """Each seed's AUROC, before training and after. These runs are not kept, so cannot resume."""
    images, labels = (x[: size.images] for x in fflib.dataset("mnist").held_out[size.split])
    unknown = torch.isin(labels, UNKNOWN)
    results: Results = {}
    for label, make in {f"{name}, untrained": fflib.Run, name: fflib.train}.items():
        models = (make(arm.recipe, arm.data, seed=seed).model for seed in range(size.seeds))
        scores = (FAMILIARITY[name](model, images) for model in models)
        results[label] = [auroc(each[~unknown], each[unknown]) for each in scores]
    return results


if __name__ == "__main__":
    main("novelty", arms, COMPARISONS, detection)
