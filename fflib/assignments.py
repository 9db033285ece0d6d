"""The command line's `--set NAME=VALUE,VALUE`. The text is parsed, and never run."""

import ast
from collections.abc import Iterable
from typing import Any

import fflib
from fflib.errors import InputError

CORE = ("labels", "muon", "negatives", "objectives", "optimisers")
HOMES = (*(f"core.{name}" for name in CORE), "data.augment")
INGREDIENTS = {
    name: each
    for name in fflib.__all__
    if name not in ("ProbedNetwork", "Stacked")
    and (each := getattr(fflib, name))
    .__module__.removeprefix("fflib.")
    .startswith((*HOMES, "methods"))
}
WORDS = {"true": True, "false": False, "none": None}


def value_of(node: ast.expr) -> Any:
    """A number, a list, a word, or an ingredient such as `beside` or `SymBa(8)`."""
    if isinstance(node, ast.Call) and isinstance(kind := value_of(node.func), type):
        named = {str(each.arg): value_of(each.value) for each in node.keywords}
        return kind(*map(value_of, node.args), **named)
    if isinstance(node, ast.Name):
        return (INGREDIENTS | WORDS).get(node.id, node.id)
    return ast.literal_eval(node)


def as_grid(assignments: Iterable[str] | None) -> dict[str, list[Any]]:
    grid: dict[str, list[Any]] = {}
    for assignment in assignments or ():
        name, _, text = (part.strip() for part in assignment.partition("="))
        if name in grid:
            raise InputError(f"--set names {name} twice; list its values once, as in {name}=1,2")
        try:
            listed: Any = ast.parse(f"[{text}]", mode="eval").body
            grid[name] = list(map(value_of, listed.elts))
        except InputError:
            raise
        except (SyntaxError, ValueError, TypeError, AttributeError, RecursionError, MemoryError):
            grid[name] = []
        if not grid[name]:
            examples = "rate=0.01, widths=[500,500] or objective=SymBa(8)"
            raise InputError(f"cannot read --set {assignment}; write it like {examples}")
    return grid


def as_changes(assignments: Iterable[str] | None) -> dict[str, Any]:
    """One value for each setting. Here `widths=500,500` can only mean one network."""
    changes = {}
    for name, values in as_grid(assignments).items():
        if name == "widths" and not isinstance(values[0], list | tuple):
            values = [values]
        if len(values) > 1:
            raise InputError(f"train takes one value for {name}; to try several, use fflib sweep")
        changes[name] = values[0]
    return changes
