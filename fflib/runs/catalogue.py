"""Finding a recipe by its name. Each is entered here by its module of `fflib.studies`."""

from dataclasses import replace
from typing import Any

from fflib.core.classifier import Classifier
from fflib.core.recipe import Recipe
from fflib.data.transforms import as_augment
from fflib.errors import InputError, require_choice

RECIPES: dict[str, Recipe] = {}


def recipes() -> list[Recipe]:
    """Every named recipe."""
    return list(map(recipe, RECIPES))


def recipe(name: str | Recipe, /, **changes: Any) -> Recipe:
    """A recipe by name, with any changes: `recipe("thesis", widths=[500, 500], epochs=10)`."""
    if isinstance(getattr(name, "model", name), Classifier):
        raise InputError("to train on from a model, call fflib.train(recipe, model=model)")
    if not isinstance(name, Recipe):
        require_choice("recipe", name, list(RECIPES))
        name = replace(RECIPES[name], chosen=())
    changed = name.but(**changes)
    return replace(changed, augment=as_augment(changed.augment))
