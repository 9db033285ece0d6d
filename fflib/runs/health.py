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
from fflib.core.inputs import Inputs, spread_out
from fflib.core.labels import overlay
from fflib.core.layers import Layer, Response
from fflib.core.loop import Learner
from fflib.core.model import GoodnessModel
from fflib.core.objectives import SoftThreshold, threshold_loss
from fflib.core.recipe import Recipe
from fflib.data.arrays import Dataset, Split
from fflib.data.splits import is_sorted
from fflib.errors import warn_of
from fflib.runs.trial import is_own, try_negatives

DEAD = 0.95  # A layer is dead if this share of its units answer alike to every example.
NEAR_CHANCE = 0.85  # of the error of always naming the commonest class
TOO_FEW_STEPS = 30  # A shorter run is a trial of the code, and nobody expects it to learn.


def warn(faults: Iterable[str | None]) -> None:
    for fault in filter(None, faults):
        warn_of(fault)


def setting(name: str, value: str) -> str:
    return f"{name}={value}, or --set {name}={value.removeprefix('fflib.')}"


def before_training(recipe: Recipe, data: Dataset, model: Classifier) -> Iterator[str | None]:
    yield sorted_by_class(recipe, data.train.labels)
    encoding = getattr(recipe.method, "encoding", None)
    if encoding is overlay and model.inputs:
        yield erased_ink(data, model.inputs)
    if encoding is not None and model.inputs:
        yield bright_paper(model.inputs)
    yield threshold_out_of_reach(recipe.method, data, model)
    examples = min(recipe.batch_size, len(data.train.labels))
    device = next(model.parameters()).device
    if true := try_negatives(recipe.method, len(data.classes), examples, device):
        yield f"about {true:.0%} of the labels from negatives are true; it should give wrong ones"


def sorted_by_class(recipe: Recipe, labels: Tensor) -> str | None:
    if recipe.shuffle or not is_sorted(labels.numpy(force=True), max(recipe.batch_size, 20)):
        return None
    return f"the examples are sorted by class, or nearly; pass {setting('shuffle', 'True')}"


def erased_ink(data: Dataset, inputs: Inputs) -> str | None:
    flat, classes = data.train.images.flatten(1), len(data.classes)
    ink = (flat[:, :classes] - (inputs.background or 0)).abs()
    if not (inked := int(ink.any(dim=1).sum())):
        return None
    if inputs.background is not None:
        # A picture can spare the tip of a shape that goes on below, as in Fashion-MNIST.
        below = (flat[:, data.shape[-1] :][:, :classes] - inputs.background).abs()
        marks = (ink[:, : below.shape[1]] - below > (inputs.high - inputs.low) / 2).any(dim=1)
        variance = spread_out(flat).var(dim=0)
        if marks.float().mean() < 0.005 and variance[:classes].sum() < 0.01 * variance.sum():
            return None
    return (
        f"the label overlay erases ink in {inked} of {len(flat)} images; to lose nothing, pass "
        + setting("encoding", "fflib.beside")
    )


def bright_paper(inputs: Inputs) -> str | None:
    """Paper that is not at 0 makes up most of each input's length, and so drowns the label."""
    paper, span = inputs.background, inputs.high - inputs.low
    if paper is None or abs(paper) <= min(span / 4, 1 / 3):
        return None
    remedy = "scale them to 0-1" if inputs.light_on_dark else "make the ink light on dark"
    return (
        f"these images have a background of {paper:.3g}, which drowns the label and the ink; "
        f"{remedy} with the background at 0, or use a recipe that centres them, such as sprint"
    )


def sample(split: Split) -> Split:
    some = Split(*map(spread_out, split))
    vars(some).update(vars(split))
    return some


@torch.no_grad()
def responses(model: GoodnessModel, train: Split) -> list[Response]:
    """Each layer's response to some of the positive data."""
    (images, labels), like = sample(train), next(model.parameters())
    return model.respond(images.to(like), labels.to(like.device))


def threshold_out_of_reach(method: Any, data: Dataset, model: Classifier) -> str | None:
    objective, threshold = getattr(method, "objective", None), getattr(method, "threshold", 0)
    has_threshold = objective is threshold_loss or isinstance(objective, SoftThreshold)
    if not (has_threshold and isinstance(model, GoodnessModel)):
        return None
    if threshold >= 0 and not any(map(is_own, model.layers)):
        return None  # A sum of squares can grow to meet it.
    for number, response in enumerate(responses(model, data.train), start=1):
        if (signs := response.goodness * threshold).max() <= 0 and signs.min() < 0:
            return (
                f"layer {number}'s goodness and its threshold lie on opposite sides of zero, so it "
                f"may never learn; try threshold={-threshold:g}"
            )
    return None


def after_training(learner: Learner, data: Dataset, validation_error: Any) -> Iterator[str]:
    """`validation_error` is the last epoch's, by the model's cheapest method, or None."""
    model, recipe = learner.model, learner.plan
    if dead := dead_layer(model, data.train):
        yield f"{dead}; {cause_of_death(recipe.method, model)}"
        return
    steps = steps_of(recipe, data)
    frozen = any(0 in rates for rates in learner.rates)  # That is a control.
    if frozen or steps < TOO_FEW_STEPS:
        return
    name, split = ("validation", data.validation) if data.validation else ("training", data.train)
    error = validation_error
    if error is None or model.classify != model.methods[0]:
        split = sample(split)
        error = model.error(split, engine=learner.engine)
    if near_chance(error, split.labels):
        causes = f"{steps} steps are too few" if steps < 300 else "the learning rate is unsuitable"
        yield (
            f"the {name} error of {error:.0f}% is near chance, which is {chance(split.labels):.0f}%"
            f"; perhaps {causes}, the inputs are not scaled to about 0-1, or the labels do not "
            "match them"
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


def after_sweep(errors: Sequence[Any], recipes: Sequence[Recipe], data: Dataset) -> Iterator[str]:
    """A search is meant to try bad settings, so it is at fault only if it found no good one."""
    found, held = [error for error in errors if error is not None], data.validation
    in_earnest = any(steps_of(recipe, data) >= TOO_FEW_STEPS for recipe in recipes)
    if in_earnest and found and held and near_chance(min(found), held.labels):
        yield (
            "every run of this sweep ended near chance; train one of them alone, and it will name "
            "the likely cause"
        )


def after_guessing_data(error: float, labels: Tensor) -> Iterator[str]:
    """For a model that was tested on MNIST only because its file names no data."""
    if error > chance(labels) / 2:
        yield (
            "this is the error on MNIST, and the model may have been trained on something else; "
            "name its data with data=, or --data"
        )
