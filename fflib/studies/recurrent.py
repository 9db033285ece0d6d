"""Sections 2.3 and 2.4: the recurrent network, with either sign."""

from statistics import mean

import numpy as np

from fflib.core.objectives import SoftThreshold
from fflib.core.optimisers import Adam, Momentum
from fflib.experiments.records import record
from fflib.experiments.verdicts import Finding, beyond, spread
from fflib.methods.context import Context
from fflib.methods.recurrent import Recurrent
from fflib.runs.intervals import interval
from fflib.studies.algorithm import THESIS
from fflib.studies.parts import Claim, add, error_rate

RECURRENT = add(
    "recurrent",
    "Hinton's recurrent network, with top-down weights: 2 x 2000, 60 epochs",
    THESIS,
    # Hinton classifies by the highest goodness, so the sign is his, and no search may change it.
    method=Recurrent(optimiser=Momentum(0.004, decay=0.003)),
    epochs=60,
    shuffle=True,
)
REVERSED = add(
    "recurrent-reversed-full",
    "recurrent at 3 x 500 and 12 epochs, wanting low goodness on real data",
    RECURRENT,
    widths=(500,) * 3,
    optimiser=Momentum(0.01),
    sign=-1,
    epochs=12,
    seeds=5,
)
add(
    "recurrent-reversed",
    "recurrent-reversed-full at 2 x 200 and 4 epochs",
    REVERSED,
    widths=(200, 200),
    epochs=4,
    shuffle=False,
)
add(
    "context-reversed",
    "A patch and its surround, wanting low goodness on real data: 3 x 500, 12 epochs",
    THESIS,
    method=Context((500,) * 3, SoftThreshold(32.0), optimiser=Adam(0.00003), sign=-1),
    epochs=12,
    shuffle=True,
    seeds=5,
)


def agreements(name: str) -> list[float]:
    """For each seed: on real data, in the first hidden layer, during the last epoch."""
    tables = (seed["curve"]["costs"]["agreement"][-1] for seed in record(name)["seeds"])
    return [float(np.ravel(table)[0]) for table in tables]


def cancelling() -> Finding:
    """The inputs partly cancel if their agreement is below 0."""
    found = agreements("context-reversed")
    finding = f"agreement {mean(found):+.2f} ± {spread(found):.2f}".replace("-", "−")
    verdict = beyond(interval([-each for each in found]))
    return Finding(verdict, finding, mean(found), spread(found), len(found), interval(found))


CLAIMS = [
    error_rate("recurrent", "2.3", "Hinton's recurrent network reaches", 1.31, "recurrent"),
    Claim(
        "predictive-coding",
        "2.4",
        "With the sign reversed, top-down input cancels bottom-up input",
        None,
        ("context-reversed",),
        cancelling,
    ),
]
