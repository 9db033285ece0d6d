"""Section 3.2: Hinton's larger network, which classifies by goodness, and hard negatives."""

from fflib.core.negatives import uniform_negatives
from fflib.core.optimisers import Momentum
from fflib.data.augment import jitter
from fflib.experiments.verdicts import (
    Finding,
    error_ratio,
    mean_curve,
    recorded_errors,
    sooner,
    summary,
)
from fflib.studies.algorithm import SMALL, THESIS
from fflib.studies.parts import Claim, add, error_rate

add("small-uniform", "small, with every wrong label as likely", SMALL, negatives=uniform_negatives)
add(
    "thesis-uniform",
    "thesis, with every wrong label as likely",
    THESIS,
    stated=True,
    negatives=uniform_negatives,
)
HINTON = add(
    "hinton",
    "Hinton's supervised network: 4 x 2000, 60 epochs",
    THESIS,
    widths=(2000,) * 4,
    epochs=60,
    classify="slow",
    optimiser=Momentum(0.005, decay=0.005),  # At the thesis' 0.01, twice the rate would fail.
    shuffle=True,
    tuned_by=("hinton", "hinton-40"),  # Hinton changes only the rate and the epochs between them.
)
add(
    "hinton-40",
    "hinton, at twice the rate for 40 epochs",
    HINTON,
    epochs=40,
    rate=0.01,
    tuned_by=("hinton-40", "hinton"),
)
add(
    "hinton-jitter",
    "hinton, on shifted images for 500 epochs",
    HINTON,
    epochs=500,
    augment=jitter,
    tuned_by=("hinton", "hinton-40"),
    seeds=1,
)


def inference() -> Finding:
    """The hybrid comes close unless it is shown to err more than the slow method."""
    fast, slow, hybrid = (("thesis", each) for each in ("fast", "slow", "hybrid"))
    found, close = error_ratio(slow, fast), error_ratio(slow, hybrid).verdict != "reproduced"
    finding = ", ".join(
        f"{arm[1]} {summary(recorded_errors(*arm))}" for arm in (slow, fast, hybrid)
    )
    return found._replace(finding=finding, verdict=found.verdict if close else "not reproduced")


def hard_negatives() -> Finding:
    """The ratio of epochs to the best error of uniform negatives. A half is "about a third".

    That error is from the epochs at a constant rate: after them, the schedule sets the pace.
    """
    target = min(mean_curve("thesis-uniform")[: THESIS.epochs // 2])
    return sooner("thesis", "thesis-uniform", target, 1 / 2)


CLAIMS = [
    error_rate("hinton", "3.2", "In 60 epochs, Hinton's network reaches", 1.36, "hinton"),
    error_rate("hinton-40", "3.2", "In 40 epochs at twice the rate, it reaches", 1.46, "hinton-40"),
    Claim(
        "inference",
        "3.2",
        "The slow method beats the fast one",
        None,
        ("thesis",),
        inference,
    ),
    Claim(
        "hard-negatives",
        "3.2",
        "Hard negatives need about a third of the epochs",
        round(1 / 3, 2),
        ("thesis", "thesis-uniform"),
        hard_negatives,
    ),
    error_rate(
        "hinton-jitter",
        "3.2",
        "In 500 epochs on shifted images, Hinton's network reaches",
        0.64,
        "hinton-jitter",
    ),
]
