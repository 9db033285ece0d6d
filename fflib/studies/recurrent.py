"""Sections 2.3 and 2.4: the recurrent network, with either sign."""

from statistics import mean

from fflib.core.optimisers import Momentum
from fflib.experiments.records import record
from fflib.experiments.verdicts import Finding, beyond, spread
from fflib.methods.recurrent import Recurrent
from fflib.runs.intervals import interval
from fflib.studies.algorithm import THESIS
from fflib.studies.parts import Claim, add, error_rate

RECURRENT = add(
    "recurrent",
    "Hinton's recurrent network, with top-down weights: 2 x 2000, 60 epochs",
    THESIS,
    # At this width, the thesis' rate of 0.01 is too high for the loss to fall.
    method=Recurrent(optimiser=Momentum(0.002)),
    epochs=60,
    seeds=1,
)
SMALL = add(
    "recurrent-small",
    "recurrent at 2 x 200 and 4 epochs",
    RECURRENT,
    widths=(200, 200),
    optimiser=Momentum(0.01),
    epochs=4,
)
add("recurrent-reversed", "recurrent-small, wanting low goodness on real data", SMALL, sign=-1)
FULL = add(
    "recurrent-reversed-full",
    "recurrent-reversed at 3 x 500 and 12 epochs",
    SMALL,
    widths=(500,) * 3,
    sign=-1,
    epochs=12,
    shuffle=True,
    seeds=5,
)
add(
    "recurrent-full",
    "recurrent-reversed-full's control, with the usual sign",
    FULL,
    sign=1,
    seeds=1,
)


def agreements(name: str) -> list[float]:
    """For each seed: on real data, in the first hidden layer, during the last epoch."""
    return [seed["curve"]["costs"]["agreement"][-1][0][0] for seed in record(name)["seeds"]]


def cancelling() -> Finding:
    """The inputs partly cancel if their agreement is below 0."""
    reversed_, usual = agreements("recurrent-reversed-full"), agreements("recurrent-full")
    finding = (
        f"agreement {mean(reversed_):+.2f} ± {spread(reversed_):.2f}, "
        f"and {mean(usual):+.2f} in one run with the usual sign"
    ).replace("-", "−")
    verdict = beyond(interval([-each for each in reversed_]))
    measures = mean(reversed_), spread(reversed_), len(reversed_), interval(reversed_)
    return Finding(verdict, finding, *measures, "the first")


CLAIMS = [
    error_rate(
        "recurrent",
        "2.3",
        "Hinton's recurrent network reaches",
        1.31,
        "recurrent",
        lacks="three seeds, and tuning of what Hinton leaves unstated",
        least_seeds=3,
    ),
    Claim(
        "predictive-coding",
        "2.4",
        "With the sign reversed, top-down input cancels bottom-up input",
        None,
        ("recurrent-reversed-full", "recurrent-full"),
        cancelling,
    ),
]
