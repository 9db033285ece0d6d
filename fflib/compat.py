"""Names that released notebooks import, and that the library itself no longer uses.

Readers keep those notebooks, so the names stay. Nothing here is needed to understand the rest.
"""

import importlib
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from typing import Any

import torch
from torch import Tensor

from fflib.core import loop, recipe, rule
from fflib.core.layers import Layer, Response, goodness
from fflib.core.objectives import Objective
from fflib.core.plain import Engine as Plain
from fflib.core.plain import Forward
from fflib.engine.closed import ClosedForm, add_to_gradient, peer_pull


class Engine(ClosedForm):
    """An engine to be subclassed: it runs the layers as written, unless `forward` is overridden."""

    def forward(self, layers: Sequence[Layer], label_columns: int = 0) -> Forward:
        return Plain.forward(self, layers)


PLAIN = Engine()


@torch.no_grad()
def add_gradients(
    layer: Layer, response: Response, c: Tensor, examples: int, peer: float, engine: Engine
) -> None:
    """Eqs 3.2 to 3.4 and 3.6: for the thesis' layer, the gradient is `inputsᵀ (c · activities)`."""
    h, a, pick = response.inputs, response.activities, engine.rows(c)
    inputs = torch.cat([pick(h), h[:examples].mean(dim=0)[None]])
    pull = peer_pull(layer, a[:examples].mean(dim=0), peer)
    deltas = torch.cat([pick(c)[:, None] * pick(a), pull[None]])
    add_to_gradient(layer.weight, inputs.T @ deltas)
    add_to_gradient(layer.bias, deltas.sum(dim=0))


def contrast(
    layers: Sequence[Layer],
    responses: Sequence[Response],
    examples: int,
    objective: Objective,
    peer: float,
    engine: Engine,
) -> Tensor:
    """`rule.teach` in closed form, for responses that were made with no graph."""
    table = goodness(responses).view(len(layers), -1, examples)
    losses, slopes = engine.slopes(objective, table, [layer.width for layer in layers])
    for layer, response, c in zip(layers, responses, slopes / examples):
        add_gradients(layer, response, c, examples, peer, engine)
    return losses.mean(dim=1)


def old_module(name: str, *homes: str, **names: Any) -> None:
    """Offer a module under its old name, with whatever its new homes hold."""
    module = sys.modules[f"fflib.{name}"] = module_from_spec(ModuleSpec(f"fflib.{name}", None))
    for home in homes:
        found = vars(importlib.import_module(f"fflib.{home}"))
        names = {key: value for key, value in found.items() if not key.startswith("_")} | names
    vars(module).update(names)
    package, _, last = module.__name__.rpartition(".")
    setattr(importlib.import_module(package), last, module)


vars(rule).update(add_gradients=add_gradients, contrast=contrast)
vars(loop).update(Plan=recipe.Recipe, Method=recipe.WayToLearn)
old_module("core.operations", "core.plain", Engine=Engine, PLAIN=PLAIN)
old_module("experiments.baseline", "experiments.yardstick")
old_module("experiments.claims", "studies")
old_module("experiments.recipe", "core.recipe")
old_module("experiments.recipes", "runs.catalogue")
for moved in ("checkpoints", "files", "models", "reading", "run"):
    old_module(f"experiments.{moved}", f"runs.{moved}")
