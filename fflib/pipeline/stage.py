"""One stage: some neighbouring layers, which learn from whatever reaches them."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import torch
from torch import Size, Tensor

from fflib.core.labels import beside, loud, overlay
from fflib.core.layers import forward_pass, normalise
from fflib.core.recipe import Recipe
from fflib.core.rule import Costs, local_backward, readout_backward
from fflib.engine import precision_of
from fflib.engine.closed import ClosedForm
from fflib.engine.cpu import SparseForm
from fflib.engine.fast import FastLearner
from fflib.engine.seeding import seeded
from fflib.engine.steps import supervised
from fflib.pipeline.links import Links

CPU = torch.device("cpu")


class Rows(NamedTuple):
    """What enters a layer, and the goodness of the layer that it left."""

    inputs: Tensor
    goodness: Tensor | None = None


def share_out(layers: Sequence[Any], stages: int) -> list[slice]:
    """Each stage's layers. One layer at a time joins whichever neighbours weigh least together."""
    weights = [sum(each.numel() for each in layer.parameters()) for layer in layers]
    cuts = list(range(len(layers) + 1))
    while len(cuts) > stages + 1:
        cuts.pop(
            min(range(1, len(cuts) - 1), key=lambda i: sum(weights[cuts[i - 1] : cuts[i + 1]]))
        )
    return [slice(*ends) for ends in pairwise(cuts)]


class Stage(FastLearner):
    """It runs the usual loop, in which the layers of other stages simply get no gradient."""

    model: Any
    links: Links
    passes: int  # The positive one, and as many negative ones as each example gets.

    def __init__(self, recipe: Recipe, model: Any, seed: int, engine: str, stages: int) -> None:
        form = (ClosedForm if engine == "plain" else SparseForm)(precision_of(engine, CPU))
        super().__init__(recipe, model, seed, form=form)
        self.parts = share_out(model.layers, stages)
        self.verified = False if engine == "plain" else None

    def learn(self, neutral: Rows, both: Rows, lower: list[Tensor], labels: Tensor) -> Costs:
        """One step. `lower` has the neutral activities that the read-out wants from below."""
        model, part, n = self.model, self.parts[self.links.rank], len(labels)
        method: Any = self.recipe.method
        layers, settings = model.layers[part], (n, method.objective, method.peer, method.threshold)
        seen: Any
        responses: Any
        if self.shortcut:
            shared = part.start == 0 and model.encoding in (overlay, beside, loud)
            forward = self.form.forward(model.layers, len(model.classes) * shared, part)
            seen, responses = (forward(x, n, goodness) for x, goodness in (neutral, both))
        else:
            with torch.no_grad():
                seen = forward_pass(layers, neutral.inputs)
            responses = forward_pass(layers, both.inputs)
        wanted = [
            *lower,
            *(each.activities for each in seen[max(0, model.read.start - part.start) :]),
        ]
        if part.stop < len(model.layers):  # First of all, so that the next stage can begin.
            tops = [x for top in (seen[-1], responses[-1]) for x in (top.activities, top.goodness)]
            self.links.hand_on([labels, *tops, *wanted[:-1]])
        backward = self.form.local_backward if self.shortcut else local_backward
        costs = backward(layers, responses, *settings)
        if part.stop == len(model.layers):
            features = torch.cat(list(map(normalise, wanted)), dim=1)
            read_out = self.form.readout_backward if self.shortcut else readout_backward
            logits, costs["readout"] = read_out(model.readout, features, labels)
            self.logits.append(logits)
        return costs

    def run_stage(self, images: Tensor, labels: Tensor) -> Costs:
        """An epoch's costs, with this stage's traffic, and the share of its time spent waiting."""
        self.links.bytes, self.links.waited, start = 0, 0.0, time.perf_counter()
        self.logits: list[Tensor] = []
        costs = FastLearner.run_epoch(self, images, labels)
        self.links.drain()
        idle = self.links.waited / (time.perf_counter() - start)
        return costs | {"idle": torch.tensor([idle]), "bytes": torch.tensor([self.links.bytes])}

    def state(self, rank: int) -> Iterator[tuple[str, Tensor, dict[str, Any]]]:
        """Each of a stage's tensors: its name, itself, and what its optimiser keeps for it."""
        part, owned = self.parts[rank], dict[str, Tensor]()
        for number in range(part.start, part.stop):
            owned |= self.model.layers[number].state_dict(prefix=f"{number}.", keep_vars=True)
        if part.stop == len(self.model.layers):
            owned["readout"] = self.model.readout
        states = {
            id(weight): optimiser.state[weight]
            for optimiser in self.optimisers
            for group in optimiser.param_groups
            for weight in group["params"]
        }
        return ((name, x, states.get(id(x), {})) for name, x in owned.items())

    def packed(self, rank: int) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for name, tensor, state in self.state(rank):
            values |= {name: tensor} | {f"{name}/{key}": x for key, x in state.items()}
        return values

    def unpack(self, rank: int, values: dict[str, Any]) -> None:
        for name, tensor, state in self.state(rank):
            tensor.data.copy_(values[name])
            state.clear()
            state |= {k[len(name) + 1 :]: x for k, x in values.items() if k.startswith(f"{name}/")}


class Follower(Stage):
    """A later stage. It sees no image, and keeps nothing from one epoch to the next."""

    def serve(self, links: Links) -> None:
        self.links, self.recipe = links, replace(self.recipe, augment=None)
        for tensor in self.model.parameters():  # Memory that is never written is never taken.
            tensor.data = torch.empty_like(tensor)
        while order := links.receive(0):
            self.unpack(links.rank, order)
            self.epoch, self.passes = order["epoch"], order["passes"]
            self.shortcut = supervised if order["shortcut"] else None
            nothing = torch.zeros(order["examples"])
            with seeded(self.seed + links.rank, self.epoch + 1, CPU):
                costs = self.run_stage(nothing, nothing)
            report = {f"costs/{name}": cost for name, cost in costs.items()}
            report |= {"logits": torch.cat(self.logits)} if self.logits else {}
            links.send(0, self.packed(links.rank) | report)

    def find_shortcut(self, images: Tensor, labels: Tensor) -> None:
        """The first stage has decided for all."""

    def batches(self, labels: Tensor, generator: torch.Generator) -> Sequence[Tensor]:
        batches, start = super().batches(labels, generator), self.parts[self.links.rank].start
        *lower, width = [layer.width for layer in self.model.layers[:start]]

        def shapes(n: int) -> list[Size]:
            rows = [(n,), (n, width), (n,), (self.passes * n, width), (self.passes * n,)]
            return list(map(Size, rows + [(n, each) for each in lower[self.model.read]]))

        self.arrivals = self.links.arrivals(shapes(len(batch)) for batch in batches)
        return batches

    def gradients(self, images: Tensor, labels: Tensor, generator: torch.Generator) -> Costs:
        labels, neutral, neutral_goodness, both, goodness, *lower = next(self.arrivals)
        lower += [neutral] * (self.parts[self.links.rank].start > self.model.read.start)
        with torch.set_grad_enabled(not self.shortcut):
            rows = Rows(neutral, neutral_goodness), Rows(both, goodness)
            return self.learn(*rows, lower, labels.long())
