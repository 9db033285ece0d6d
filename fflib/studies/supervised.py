"""Section 3.2: Hinton's larger network, which classifies by goodness, and hard negatives."""

from statistics import mean

from fflib.core.negatives import uniform_negatives
from fflib.core.optimisers import Momentum
from fflib.data.augment import jitter
from fflib.experiments.verdicts import (
    Finding,
    comparison,
    mean_curve,
    recorded_errors,
    sooner,
    summary,
    tolerance,
)
from fflib.studies.algorithm import SMALL, THESIS
from fflib.studies.parts import Claim, add, error_rate

add("small-uniform", "small, with every wrong label as likely", SMALL, negatives=uniform_negatives)
add(
    "thesis-uniform",
    "thesis, with every wrong label as likely",
    THESIS,
    negatives=uniform_negatives,
)
HINTON = add(
    "hinton",
    "Hinton's supervised network: 4 x 2000, 60 epochs",
    THESIS,
    widths=(2000,) * 4,
    epochs=60,
    classify="slow",
    seeds=1,
)
add(
    "hinton-40",
    "hinton, at twice the rate for 40 epochs",
    HINTON,
    epochs=40,
    optimiser=Momentum(0.02),
)
add("hinton-40-gentle", "hinton, for 40 epochs at the same rate", HINTON, epochs=40, seeds=1)
add(
    "hinton-jitter",
    "hinton, on shifted images for 500 epochs",
    HINTON,
    epochs=500,
    augment=jitter,
    seeds=1,
)
add(
    "hinton-jitter-half",
    "hinton, on shifted images for 250 epochs",
    HINTON,
    epochs=250,
    augment=jitter,
    seeds=1,
)
add("hinton-jitter-short", "hinton, on shifted images", HINTON, augment=jitter, seeds=1)


def inference() -> Finding:
    """The hybrid is close if it lies within the tolerance of the slow method."""
    fast, slow, hybrid = (recorded_errors("thesis", each) for each in ("fast", "slow", "hybrid"))
    found, close = comparison(slow, fast), mean(hybrid) - mean(slow) <= tolerance(mean(slow))
    finding = f"slow {summary(slow)}, fast {summary(fast)}, hybrid {summary(hybrid)}"
    finding += (mean(fast) - mean(slow) < tolerance(mean(slow))) * ", all within the tolerance"
    return found._replace(finding=finding, verdict=found.verdict if close else "not reproduced")


def hard_negatives() -> Finding:
    """The ratio of epochs to the best error of uniform negatives. A half is "about a third".

    That error is from the epochs at a constant rate: after them, the schedule sets the pace.
    """
    target = min(mean_curve("thesis-uniform")[: THESIS.epochs // 2])
    return sooner("thesis", "thesis-uniform", target, 1 / 2)


CLAIMS = [
    error_rate(
        "hinton", "3.2", "In 60 epochs, Hinton's network reaches", 1.36, "hinton", least_seeds=3
    ),
    error_rate(
        "hinton-40",
        "3.2",
        "In 40 epochs at twice the rate, it reaches",
        1.46,
        "hinton-40",
        lacks="a tuned base rate, which Hinton leaves unstated",
        least_seeds=3,
    ),
    Claim(
        "inference",
        "3.2",
        "The slow method beats the fast one, and the hybrid method comes close",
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
        least_seeds=3,
    ),
    error_rate(
        "hinton-jitter",
        "3.2",
        "In 500 epochs on shifted images, Hinton's network reaches",
        0.64,
        "hinton-jitter-half",
        lacks="all 500 epochs",
        least_seeds=1,
    ),
]
