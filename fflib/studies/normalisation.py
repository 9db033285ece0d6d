"""Section 2.2: what normalisation between layers is for."""

from dataclasses import dataclass
from typing import Any

import torch

from fflib.core.examples import Dataset
from fflib.errors import InputError
from fflib.experiments.verdicts import Finding, error_ratio, recorded_errors
from fflib.methods.depth import Depth, DepthNetwork
from fflib.runs.models import pretrained
from fflib.studies.algorithm import THESIS
from fflib.studies.parts import Claim, add


@dataclass(frozen=True)
class OnTrainedLayer(Depth):
    """The first layer is the shipped model's, which separates MNIST already. It stays as it is."""

    def build(
        self, data: Dataset, generator: torch.Generator, network: Any = DepthNetwork, **more: Any
    ) -> Any:
        model = super().build(data, generator, network, **more)
        shipped: Any = pretrained("thesis")
        first, trained = model.layers[0].requires_grad_(False), shipped.layers[0]
        if first.inputs > trained.inputs or first.width > trained.width:
            raise InputError(
                f"the trained layer has {trained.inputs} inputs and {trained.width} units"
            )
        # The tiny run of a fingerprint takes a corner of it.
        first.weight.copy_(trained.weight.detach()[: first.inputs, : first.width])
        first.bias.copy_(trained.bias.detach()[: first.width])
        return model


add(
    "depth",
    "3 x 200 for 4 epochs, classifying by the first layer too",
    THESIS,
    method=Depth((200, 200, 200), classify="slow"),
    epochs=4,
)
ON_TOP = add(
    "on-top",
    "Two new layers of 500 on the shipped model's first layer, 12 epochs",
    THESIS,
    method=OnTrainedLayer((1000, 500, 500), classify="slow"),
    epochs=12,
    shuffle=True,
    seeds=5,
)
add("on-top-raw", "on-top, with no normalisation between layers", ON_TOP, normalised=False, seeds=5)


def later_layers() -> Finding:
    """Both arms have the same first layer, so the one that errs less has added more to it."""
    found, first = error_ratio("on-top", "on-top-raw"), recorded_errors("on-top", "first")[0]
    return found._replace(finding=f"{found.finding}; the first layer alone gives {first:.2f}%")


CLAIMS = [
    Claim(
        "normalisation",
        "2.2",
        "Without normalisation, later layers learn nothing new",
        None,
        ("on-top", "on-top-raw"),
        later_layers,
    ),
]
