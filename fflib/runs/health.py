"""The one judge of whether a run is healthy: its data and settings first, its model at the end.

Each fault is a line that names the likely cause. Judging draws nothing from the run's random
streams and changes no weight.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor

from fflib.core.classifier import Classifier
from fflib.core.examples import Dataset, Split
from fflib.core.labels import overlay
from fflib.core.layers import Layer, Response
from fflib.core.loop import Learner
from fflib.core.model import GoodnessModel
from fflib.core.recipe import Recipe
from fflib.data.inputs import spread_out
from fflib.errors import warn_of
from fflib.runs.adapting import erased
from fflib.runs.preflight import is_own, try_negatives

DEAD = 0.95  # A layer is dead if this share of its units answer alike to every example.
NEAR_CHANCE = 0.85  # of the error of always naming the commonest class
TOO_FEW_STEPS = 30  # A shorter run is a trial of the code, and nobody expects it to learn.


def warn(faults: Iterable[str | None]) -> None:
    for fault in filter(None, faults):
        warn_of(fault)


def setting(name: str, value: str) -> str:
    return f"{name}={value}, or --set {name}={value.removeprefix('fflib.')}"


def before_training(recipe: Recipe, data: Dataset, model: Classifier) -> Iterator[str | None]:
    if getattr(recipe.method, "encoding", None) is overlay and (inked := erased(data)):
        yield (
            f"the label overlay erases ink in {inked} of {len(data.train.labels)} images; to lose "
            f"nothing, pass {setting('encoding', 'fflib.beside')}"
        )
    examples = min(recipe.batch_size, len(data.train.labels))
    device = next(model.parameters()).device
    if true := try_negatives(recipe.method, len(data.classes), examples, device):
        yield f"about {true:.0%} of the labels from negatives are true; it should give wrong ones"


def sample(split: Split, most: int = 250) -> Split:
    return split._replace(**{k: spread_out(x, most) for k, x in split._asdict().items()})


def prepared(model: Classifier, split: Split) -> Split:
    return Split(model.prepare(split), model.targets(split) if model.classes else split.labels)


@torch.no_grad()
def responses(model: GoodnessModel, train: Split) -> list[Response]:
    """Each layer's response to some of the positive data."""
    (images, labels), like = sample(train), next(model.parameters())
    return model.respond(images.to(like), labels.to(like.device))


def after_training(learner: Learner, data: Dataset, validation_error: Any) -> Iterator[str]:
    """`validation_error` is the last epoch's, by the model's cheapest method, or None."""
    model, recipe = learner.model, learner.recipe
    if dead := dead_layer(model, prepared(model, sample(data.train))):
        yield f"{dead}; {cause_of_death(recipe.method, model)}"
        return
    steps = steps_of(recipe, data)
    frozen = any(0 in rates for rates in learner.rates)  # That is a control.
    if frozen or steps < TOO_FEW_STEPS or not model.classes:
        return
    name, split = ("validation", data.validation) if data.validation else ("training", data.train)
    error = validation_error
    if error is None or model.classify != model.methods[0]:
        split = sample(split)
        error = learner.error(split)
    if near_chance(error, split.labels):
        yield (
            f"the {name} error of {error:.0f}% is near or above chance, which is "
            f"{chance(split.labels):.0f}%; perhaps {steps} steps are too few, the learning rate is "
            "unsuitable, or the labels do not match the inputs"
        )


def steps_of(recipe: Recipe, data: Dataset) -> int:
    return recipe.epochs * math.ceil(len(data.train.labels) / recipe.batch_size)


def dead_layer(model: Classifier, train: Split) -> str | None:
    """The lowest. Those above it only pass its silence on."""
    for network in (part for part in model.modules() if isinstance(part, GoodnessModel)):
        for number, (_, a, _) in enumerate(responses(network, train), start=1):
            if (idle := int((a.amax(dim=0) == a.amin(dim=0)).sum())) >= DEAD * a.shape[1]:
                return (
                    f"layer {number} is dead: {idle} of its {a.shape[1]} units answer alike to "
                    "every example"
                )
    return None


def cause_of_death(method: Any, model: Classifier) -> str:
    own = any(is_own(part) for part in model.modules() if isinstance(part, Layer))
    if own or getattr(method, "threshold", 1) <= 0:
        return "the threshold may not suit its goodness, or the learning rate may be too high"
    rate = getattr(getattr(method, "optimiser", None), "rate", 0)
    advice = f", so try {setting('rate', f'{rate / 10:g}')}" if rate else ""
    return f"the usual cause is a learning rate that is too high{advice}"


def chance(labels: Tensor) -> float:
    """The error of always naming the commonest class, in percent."""
    return 100 * (1 - labels.bincount().max().item() / len(labels))


def near_chance(error: float, labels: Tensor) -> bool:
    return error > NEAR_CHANCE * chance(labels) > 0


def after_sweep(errors: Sequence[Any], recipes: Sequence[Recipe], data: Any) -> Iterator[str]:
    """A search is meant to try bad settings, so it is at fault only if it found no good one."""
    found, held = [error for error in errors if error is not None], data.validation
    in_earnest = any(steps_of(recipe, data) >= TOO_FEW_STEPS for recipe in recipes)
    if in_earnest and found and held and near_chance(min(found), held.labels):
        yield (
            "every run of this sweep ended near chance; train one of them alone, and it will name "
            "the likely cause"
        )
