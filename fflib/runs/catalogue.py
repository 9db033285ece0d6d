"""Finding a recipe by its name. Each is entered here by its module of `fflib.studies`."""

import runpy
from dataclasses import replace
from typing import Any

from fflib.core.classifier import Classifier
from fflib.core.recipe import Recipe
from fflib.data.transforms import as_augment
from fflib.errors import InputError, as_path, require_choice

RECIPES: dict[str, Recipe] = {}


def recipes() -> list[Recipe]:
    """Every named recipe."""
    return list(map(recipe, RECIPES))


def from_file(place: str) -> Any:
    """Run a file of the user's own, and take one of its variables: "mine.py:recipe"."""
    file, _, name = place.rpartition(":")
    if not as_path("file", file).is_file():
        raise InputError(
            f"there is no file {file!r}; name one and a variable, as in mine.py:recipe"
        )
    variables = runpy.run_path(str(as_path("file", file)))
    require_choice(f"name in {file}:", name, [each for each in variables if each[0] != "_"])
    return variables[name]


def recipe(name: str | Recipe, /, **changes: Any) -> Recipe:
    """A recipe by name, with any changes: `recipe("thesis", widths=[500, 500], epochs=10)`.

    The name "mine.py:recipe" runs that file, and takes the variable.
    """
    if isinstance(getattr(name, "model", name), Classifier):
        raise InputError("to train on from a model, call fflib.train(recipe, model=model)")
    if isinstance(name, str) and name.rpartition(":")[0].endswith(".py"):
        if not isinstance(found := from_file(name), Recipe):
            raise InputError(f"{name} must be a fflib.Recipe, not a {type(found).__name__}")
        borrowed = found.name in (Recipe.name, *RECIPES)  # Two variants must not share a record.
        name = found.but(name=name.rpartition(":")[2]) if borrowed else found
    elif not isinstance(name, Recipe):
        if hasattr(name, "gradients"):
            raise InputError("this is a method; make a recipe of it, with fflib.Recipe(method)")
        require_choice("recipe", name, list(RECIPES))
        name = replace(RECIPES[name], chosen=())
    changed = name.but(**changes)
    return replace(changed, augment=as_augment(changed.augment))
