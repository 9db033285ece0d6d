"""The first stage. It has the data, and between epochs it has the whole model."""

import sys
import weakref
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from fflib.core.network import Network
from fflib.core.objectives import judges_alone
from fflib.core.recipe import Recipe
from fflib.core.rule import Costs
from fflib.core.step import ForwardForward
from fflib.errors import InputError
from fflib.pipeline.links import Broken
from fflib.pipeline.processes import Processes, follow, is_follower
from fflib.pipeline.stage import Follower, Rows, Stage


def require_separable(method: Any, model: Any, stages: int) -> None:
    usual = type(method).gradients is ForwardForward.gradients
    if not (usual and type(model).respond is Network.respond):
        raise InputError("stages serve the thesis' step alone, as in the recipes thesis and hinton")
    widths = [layer.width for layer in model.layers]
    if stages > len(widths):
        raise InputError(f"{stages} stages need as many layers, and there are {len(widths)}")
    if not judges_alone(method.objective, widths):
        raise InputError("this objective reads other layers' goodness, so they cannot be parted")


class Leader(Stage):
    """Nothing comes back within an epoch, so hard negatives go by the last epoch's logits."""

    def __init__(self, recipe: Recipe, model: Any, seed: int, engine: str, stages: int) -> None:
        require_separable(recipe.method, model, stages)
        given = recipe, model, seed, engine, stages
        if is_follower():  # torchrun has started the same program for each stage.
            follow(Follower(*given))
            sys.exit()
        super().__init__(*given)
        self.processes = Processes(*given)
        self.links, self.close = self.processes.links, weakref.finalize(self, self.processes.end)

    def batches(self, labels: Tensor, generator: torch.Generator) -> Sequence[Tensor]:
        self.order = super().batches(labels, generator)
        self.to_come = iter(self.order)
        return self.order

    def gradients(self, images: Tensor, labels: Tensor, generator: torch.Generator) -> Costs:
        method: Any = self.recipe.method
        wrong = method.negatives(self.last_logits[next(self.to_come)], labels, generator)
        both = self.model.labelled(images, labels, *wrong.reshape(self.passes - 1, len(labels)))
        with torch.set_grad_enabled(not self.shortcut):
            return self.learn(Rows(self.model.labelled(images, None)), Rows(both), [], labels)

    def run_epoch(self, images: Tensor, labels: Tensor) -> Costs:
        if not self.close.alive:
            raise InputError("the other stages have ended; make a new run")
        try:
            with self.processes.sharing_threads():
                costs = self.lead(images, labels)
        except BaseException as error:
            self.close.detach()
            cause = self.processes.abort()
            if isinstance(error, Broken):
                raise InputError(cause) from None
            raise
        if self.epoch == self.recipe.epochs:
            self.close()
        return costs

    def lead(self, images: Tensor, labels: Tensor) -> Costs:
        method: Any = self.recipe.method
        # The logits lie beside the read-out's momentum, so that a checkpoint holds them too.
        blank = images.new_zeros(len(labels), len(self.model.classes))
        self.last_logits = self.optimisers[-1].state[self.model.readout].pop("logits", blank)
        self.passes = 1 + method.negatives(blank[:2], labels[:2], torch.Generator()).numel() // 2
        self.find_shortcut(images, labels)
        order = {"epoch": self.epoch, "examples": len(labels), "passes": self.passes}
        followers = range(1, self.links.stages)
        for rank in followers:
            self.links.send(rank, self.packed(rank) | order | {"shortcut": bool(self.shortcut)})
        costs = self.run_stage(images, labels)
        for rank in followers:
            self.unpack(rank, report := self.links.receive(rank))
            costs = {k: torch.cat([cost, report[f"costs/{k}"]]) for k, cost in costs.items()}
        logits = blank.index_copy_(0, torch.cat(list(self.order)), report["logits"])
        self.optimisers[-1].state[self.model.readout]["logits"] = logits
        return costs | {"readout": report["costs/readout"]}
