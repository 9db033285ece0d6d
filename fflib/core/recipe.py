"""A recipe: everything about an experiment except its seed, as one frozen value."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, is_dataclass, replace
from functools import partial
from typing import Any, Protocol

import torch
from torch import Tensor

from fflib.core.classifier import Classifier
from fflib.core.examples import Dataset
from fflib.core.optimisers import Schedule, hold_then_fall
from fflib.core.rule import Costs
from fflib.core.step import LocalLearning
from fflib.errors import InputError, require_arguments, require_choice, require_count

OF_OPTIMISER = ("rate", "decay", "momentum")
ARGUMENTS = {"objective": 3, "negatives": 3, "encoding": 2, "corrupt": 2, "schedule": 2}


class Method(Protocol):
    """A way to learn: a frozen dataclass of settings, with these three functions."""

    def build(self, data: Dataset, generator: torch.Generator) -> Classifier:
        """An untrained model that fits the data's `shape` and `classes`."""

    def optimisers(self, model: Any) -> list[torch.optim.Optimizer]:
        """The optimisers of the model's parameters."""

    def gradients(
        self, model: Any, images: Tensor, labels: Tensor, generator: torch.Generator
    ) -> Costs:
        """Add to each parameter's `.grad` for one batch, and return tensors to keep, by name.

        The history has their means over each epoch.
        """


@dataclass(frozen=True)
class Recipe:
    """A way to learn, how the data is fed to it, and a name.

    Attributes:
        method: The way to learn: what happens in a step.
        epochs: How many times the training set is shown.
        batch_size: The most examples in a step.
        schedule: The gain on the learning rates over time.
        shuffle: Whether each epoch takes the examples in a new order. Hinton's program does not.
        augment: A function of a batch of images and a generator, which returns altered images;
            or a torchvision transform.
        name: What `fflib.recipe` and the command line call it.
        description: One line on what it is.
        data: The data set that it trains on, unless it is given another.
        seeds: How many seeds `fflib reproduce` records.
        chosen: The settings that `but` has changed. A run adapts only the others to its data.
    """

    method: Method
    epochs: int = 100
    batch_size: int = 100
    schedule: Schedule = hold_then_fall
    shuffle: bool = False
    augment: Callable[[Tensor, torch.Generator], Tensor] | None = None
    name: str = "custom"
    description: str = ""
    data: str = "mnist"
    seeds: int = 3
    chosen: tuple[str, ...] = field(default=(), compare=False, repr=False)

    def __post_init__(self) -> None:
        require_method(self.method)
        for name in ("epochs", "batch_size", "seeds"):
            require_count(name, getattr(self, name))
        if not isinstance(self.shuffle, bool):
            raise InputError(f"shuffle must be True or False, not {self.shuffle!r}")

    def but(self, **changes: Any) -> "Recipe":
        """A copy with some settings changed, whether they are the recipe's or its method's.

        A dot reaches inside a setting, as in "objective.alpha". `rate`, `decay` and `momentum` are
        short for those of `optimiser`.
        """
        inside = {name: v for name, v in changes.items() if "." in name or name in OF_OPTIMISER}
        if inside:
            recipe = self.but(**{k: v for k, v in changes.items() if k not in inside})
            for name, value in inside.items():
                recipe = recipe.but_inside(name if "." in name else f"optimiser.{name}", value)
            return recipe
        method: Any = changes.get("method", self.method)
        if isinstance(method, str):
            raise InputError(f"{method!r} is not a way to learn; did you mean classify={method!r}?")
        require_method(method)
        own, inner = ({each.name for each in fields(x)} - {"chosen"} for x in (self, method))
        for name, value in changes.items():
            require_choice("setting", name, sorted(own | inner))
            was = getattr(self if name in own else method, name)
            is_function = value is not None if name == "augment" else callable(was)
            if is_function and not callable(value) and name != "layer":  # That may be a list.
                raise InputError(f"{name} must be a function, not {value!r}")
            if name in ARGUMENTS and callable(value):
                require_arguments(name, value, ARGUMENTS[name])
        settings, now = changes, vars(self) | vars(method)
        if isinstance(method, LocalLearning) and "method" not in changes:
            implied = method.implied_by(changes, {k: v for k, v in now.items() if k in self.chosen})
            settings = {k: v for k, v in implied.items() if k not in self.chosen} | changes
        method = replace(method, **{k: v for k, v in settings.items() if k not in own})
        mine = {k: v for k, v in settings.items() if k in own} | {"method": method}
        return replace(self, **mine, chosen=tuple(sorted({*self.chosen, *changes})))

    def but_inside(self, path: str, value: Any) -> "Recipe":
        name, _, part = path.partition(".")
        require_choice("setting", name, sorted({*vars(self), *vars(self.method)}))
        whole = getattr(self if name in vars(self) else self.method, name)
        if not is_dataclass(whole) or isinstance(whole, type):
            raise InputError(f"this {name}, {describe(whole)}, has no setting {part}")
        require_choice(f"setting of the {name}:", part, [each.name for each in fields(whole)])
        return self.but(**{name: replace(whole, **{part: value})})

    @property
    def settings(self) -> dict[str, Any]:
        """All that decides the result, in a form that JSON can hold."""
        names = ["method", "epochs", "batch_size", "schedule", "shuffle", "augment"]
        return {name: describe(getattr(self, name)) for name in names}


def require_method(method: Any) -> None:
    if not (is_dataclass(method) and hasattr(method, "gradients")) or isinstance(method, type):
        raise InputError(
            f"a method must be an instance of a fflib.Method dataclass, not {method!r}"
        )


def describe(value: Any) -> Any:
    """A setting as JSON. A function is known by its name alone."""
    if is_dataclass(value) and not isinstance(value, type):
        settings = {field.name: describe(getattr(value, field.name)) for field in fields(value)}
        return {"kind": type(value).__name__, **settings}
    if isinstance(value, partial):
        return describe([value.func, value.args, sorted(value.keywords.items())])
    if isinstance(value, tuple | list):
        return [describe(item) for item in value]
    if callable(value):
        return getattr(value, "__name__", type(value).__name__)
    return value.tolist() if hasattr(value, "tolist") else value
