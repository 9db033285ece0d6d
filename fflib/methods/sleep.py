"""Forward-Forward with its two passes apart in time: awake, then asleep (section 2.7)."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from fflib.core.examples import Alteration, Dataset, altered
from fflib.core.layers import goodness
from fflib.core.network import Network
from fflib.core.objectives import Objective
from fflib.core.rule import Costs, local_backward
from fflib.core.step import ForwardForward
from fflib.errors import InputError, require_count


def own_guesses(logits: Tensor, labels: Tensor, generator: torch.Generator) -> Tensor:
    """Draw a label as the read-out would. A sleeper has no teacher, so it may be the true one."""
    return torch.multinomial(logits.softmax(dim=1).nan_to_num(1), 1, generator=generator).flatten()


def same_labels(logits: Tensor, labels: Tensor, generator: torch.Generator) -> Tensor:
    """For negatives in which the image is wrong, and the label is left alone."""
    return labels


def intact(images: Tensor, generator: torch.Generator) -> Tensor:
    """For negatives in which the label is wrong, and the image is left alone."""
    return images


def has_two_terms(objective: Objective, widths: tuple[int, ...]) -> bool:
    """Whether a change in the positive goodness does the same, whatever the negative one is."""
    width = torch.tensor(widths, dtype=torch.float64)[:, None]
    low, high = 0.9 * width, 1.2 * width
    changes = [objective(high, each, width) - objective(low, each, width) for each in (low, high)]
    return torch.allclose(changes[0], changes[1], atol=1e-6)


class Sleeper(Network):
    """A network with a clock. As a buffer, the clock is saved with it and lives on its device."""

    clock: Tensor

    def __init__(self, *arguments: Any, **named: Any) -> None:
        super().__init__(*arguments, **named)
        self.register_buffer("clock", torch.zeros(()))  # steps since it last woke up


@dataclass(frozen=True)
class Phases(ForwardForward):
    """So many steps on positive data alone, then so many on negative data alone, and so on.

    The objective must be a positive term plus a negative one: a step sees only one of them.

    Attributes:
        awake: The steps in a positive phase.
        asleep: The steps in a negative phase.
        corrupt: Makes the images of the negative phase from real ones and a generator.
    """

    awake: int = 16
    asleep: int = 16
    corrupt: Alteration = intact

    def __post_init__(self) -> None:
        super().__post_init__()
        require_count("awake", self.awake)
        require_count("asleep", self.asleep, least=0)
        if not has_two_terms(self.objective, self.widths):
            raise InputError(
                "this objective compares the two passes, and a step of sleep sees only one; use a "
                "positive term plus a negative one, such as threshold_loss"
            )

    def build(
        self, data: Dataset, generator: torch.Generator, network: Any = Sleeper, **more: Any
    ) -> Any:
        return super().build(data, generator, network, **more)

    def gradients(
        self, model: Any, images: Tensor, labels: Tensor, generator: torch.Generator
    ) -> Costs:
        # `awake` stays a tensor, and `where` does the choosing: an `if` would stall a GPU.
        awake = model.clock < self.awake
        model.clock.add_(1).remainder_(self.awake + self.asleep)

        logits = model.fast(images)
        readout_cost = cross_entropy(logits, labels)
        (awake * readout_cost).backward()  # Asleep, the read-out learns nothing.

        shown = images.where(awake, altered("corrupt", self.corrupt, images, generator))
        said = labels.where(awake, self.negatives(logits.detach(), labels, generator))
        responses = model.respond(shown, said)

        def one_term(table: Tensor, _: Tensor, width: Tensor) -> Tensor:
            """Awake, these rows are the positive data. Asleep, they are the negative."""
            fixed = table.detach()
            return self.objective(table.where(awake, fixed), fixed.where(awake, table), width)

        # Peer normalisation acts in both phases, so at half strength.
        local_backward(
            model.layers, responses, len(labels), one_term, self.peer / 2, self.threshold
        )
        mean_goodness = goodness(responses).mean(dim=1)
        return {"readout": readout_cost.detach(), "goodness": mean_goodness.detach()}
