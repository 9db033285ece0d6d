"""Whether a shortcut may stand in for the code as it is written.

A subclass or a hook shows in what a run is made of. An edit to the library's own source does not,
so the shortcut is also compared with autograd, once, on the run's model and its first batch.
"""

import copy
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from fflib.core.layers import MATHEMATICS
from fflib.core.objectives import threshold_loss
from fflib.core.optimisers import Momentum, MomentumDescent
from fflib.engine.closed import ClosedForm
from fflib.engine.cpu import threshold_slopes
from fflib.engine.processor import has_hooks
from fflib.engine.steps import STEPS, Step

# A step only calls these, so the comparison puts fixed ones in their place. This objective never
# saturates, and so every row has a say in the gradient.
STAND_INS = {
    "objective": lambda positive, negative, width: (2 * negative - positive) / width,
    "negatives": lambda logits, labels, generator: (labels + 1) % logits.shape[1],
    "corrupt": lambda images, generator: images.flip(-1),
}


def closed_step(method: Any, model: Any) -> Step | None:
    """The closed form for these exact types, if no part is frozen, hooked or patched."""
    layers = getattr(model, "layers", ())
    kinds = set(map(type, layers))
    step = STEPS.get((type(method), type(model), *kinds))  # type: ignore[arg-type]
    if step is None or any(vars(layer).keys() & {"forward", *MATHEMATICS} for layer in layers):
        return None
    untouched = all(each.requires_grad and each.is_contiguous() for each in model.parameters())
    return step if untouched and not any(map(has_hooks, [*layers, *model.parameters()])) else None


def same(one: Sequence[Any], other: Sequence[Any]) -> bool:
    return all((a - b).norm() <= 1e-9 * a.norm() + 1e-12 for a, b in zip(one, other, strict=True))


def agrees(step: Step, method: Any, model: Any, images: Tensor, labels: Tensor) -> bool:
    """Compare the two on a copy, in float64. It costs about as much as ten steps."""
    method = replace(method, **{k: each for k, each in STAND_INS.items() if hasattr(method, k)})
    batch = images.cpu().double(), labels.cpu(), torch.Generator()

    def outcome(gradients: Any, autograd: bool) -> list[Tensor]:
        twin = copy.deepcopy(model).cpu().double()
        for layer in twin.layers:  # An edit may show only in sums far from today's.
            layer.weight.data *= torch.logspace(-1, 2, layer.weight.shape[-1])
        with torch.set_grad_enabled(autograd):
            costs = gradients(twin, *batch)
        found = [each.grad for each in twin.parameters() if each.grad is not None]
        return [*(costs[name].detach() for name in sorted(costs)), *twin.buffers(), *found]

    try:
        form = ClosedForm(torch.float64)
        quick = outcome(lambda *given: step(form, method, *given), False)
        return same(outcome(method.gradients, True), quick) and slopes_agree()
    except Exception:  # Whatever the edit was, it is not what the closed form was derived for.
        return False


def slopes_agree() -> bool:
    """Whether the thesis' objective is still the one whose slopes the CPU knows."""
    given = torch.linspace(0, 60, 80, dtype=torch.float64).view(2, 2, 20), [20, 40], 0.75
    return same(ClosedForm().slopes(threshold_loss, *given), threshold_slopes(*given))


def is_momentum(optimiser: torch.optim.Optimizer) -> bool:
    """Whether an optimiser does just what Hinton's does."""
    if type(optimiser) is not MomentumDescent or has_hooks(optimiser):
        return False
    start, first, second = torch.logspace(-3, 3, 30, dtype=torch.float64).view(5, 2, 3).unbind(2)
    matrix, vector = start.clone(), start[0].clone()
    trial = Momentum(0.5, momentum=0.75, decay=0.2)([matrix, vector])
    for gradient in (first, -second):
        matrix.grad, vector.grad = gradient.clone(), gradient[0].clone()
        trial.step()
    moves = [0.5 * 0.25 * first, 0.5 * 0.25 * (0.75 * first - second)]
    expected = [0.9 * (0.9 * start - moves[0]) - moves[1], (start - moves[0] - moves[1])[0]]
    return same([matrix, vector], expected)
