"""Section 2.8: learning on a simulated chip."""

from fflib.core.optimisers import Momentum
from fflib.experiments.verdicts import Finding, error_ratio
from fflib.methods.analog import Distillation, IdealGradient, OnChip
from fflib.studies.algorithm import THESIS
from fflib.studies.parts import Claim, add

WIDTHS = (200, 200)
MISMATCH = {"-perfect": 0.0, "-mild": 0.5, "": 1.0}  # by the ending of a recipe's name
ANALOG = THESIS.but(method=OnChip(WIDTHS, mismatch=1.0), epochs=3)
IDEAL = ANALOG.but(method=IdealGradient(WIDTHS, optimiser=Momentum(0.1)))
for ending, mismatch in MISMATCH.items():
    name = f"analog{ending}"
    add(name, f"2 x 200 on a chip of mismatch {mismatch}, 3 epochs", ANALOG, mismatch=mismatch)
    add(f"{name}-backprop", f"{name}, by an ideal chip's gradient", IDEAL, mismatch=mismatch)
add("analog-frozen", "analog, in which only the read-out learns", ANALOG, optimiser=Momentum(0.0))
add(
    "analog-distilled",
    "analog, teaching a second chip by its answers",
    ANALOG,
    method=Distillation(WIDTHS, mismatch=1.0),
)
FULL = add(
    "analog-full",
    "One chip learns from labels and teaches another: 3 x 500, 12 epochs",
    ANALOG,
    method=Distillation((500,) * 3, mismatch=1.0),
    epochs=12,
    shuffle=True,
    seeds=5,
)
add(
    "analog-full-frozen",
    "The first chip of analog-full, in which only the read-out learns",
    FULL,
    method=OnChip((500,) * 3, mismatch=1.0, optimiser=Momentum(0.0)),
    seeds=5,
)


def black_box() -> Finding:
    return error_ratio(("analog-full", "teacher"), "analog-full-frozen")


def distillation() -> Finding:
    return error_ratio(("analog-full", "pupil"), ("analog-full", "copied"))


CLAIMS = [
    Claim(
        "black-box",
        "2.8",
        "Forward-Forward learns through a stage with no gradient: it beats untrained layers",
        None,
        ("analog-full", "analog-full-frozen"),
        black_box,
    ),
    Claim(
        "distillation",
        "2.8",
        "On another chip, distillation beats copying the weights",
        None,
        ("analog-full",),
        distillation,
    ),
]
