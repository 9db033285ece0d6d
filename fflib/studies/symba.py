"""Section 2.5: the SymBa loss and class patterns. Both losses were tuned on the same grid."""

from fflib.core.labels import class_patterns
from fflib.core.objectives import SoftThreshold, SymBa
from fflib.core.optimisers import Adam
from fflib.experiments.verdicts import Finding, mean_curve, recorded_errors, sooner, summary
from fflib.methods.voting import Voting
from fflib.studies.algorithm import THESIS
from fflib.studies.parts import Claim, add, errs_less

SYMBA = add(
    "symba",
    "The SymBa loss with Adam: 2 x 200, 4 epochs",
    THESIS,
    widths=(200, 200),
    epochs=4,
    objective=SymBa(alpha=32.0),
    optimiser=Adam(0.003),
    peer=0.0,
    first_read=1,
    classify="slow",
)
add("symba-threshold", "symba, with a threshold loss", SYMBA, objective=SoftThreshold(alpha=8.0))
FULL = add(
    "symba-full",
    "symba at 3 x 500 and 12 epochs, judged by goodness in every epoch",
    THESIS,
    method=Voting((500,) * 3, SymBa(32.0), peer=0.0),
    optimiser=Adam(0.003),
    epochs=12,
    shuffle=True,
    seeds=5,
)
add(
    "symba-full-threshold",
    "symba-full, with a threshold loss",
    FULL,
    objective=SoftThreshold(32.0),
    seeds=5,
)
HUNDRED = add(
    "hundred-overlay",
    "SymBa on a hundred classes, which are pairs of garments: 3 x 500, 12 epochs",
    SYMBA,
    data="fashion-pairs",
    widths=(500,) * 3,
    epochs=12,
    shuffle=True,
    objective=SymBa(alpha=8.0),
    seeds=5,
)
add(
    "hundred-patterns",
    "hundred-overlay, with class patterns",
    HUNDRED,
    encoding=class_patterns,
    objective=SymBa(alpha=32.0),
    rate=0.001,
    seeds=5,
)


def convergence() -> Finding:
    """The ratio of epochs to the threshold loss's best error at the constant rate."""
    arms = "symba-full", "symba-full-threshold"
    found = sooner(*arms, min(mean_curve(arms[1])[: FULL.epochs // 2]), 1)
    ends = " against ".join(summary(recorded_errors(name)) for name in arms)
    return found._replace(finding=f"{found.finding}; in the end, {ends} on the test set")


def coverage() -> Finding:
    share = 100 * 100 / (32 * 32)
    verdict = "reproduced" if round(share, 2) == 9.77 else "not reproduced"
    return Finding(verdict, f"{share:.2f}% of one colour plane, counted", share)


CLAIMS = [
    Claim(
        "symba",
        "2.5",
        "The SymBa loss converges faster",
        None,
        ("symba-full", "symba-full-threshold"),
        convergence,
        source="other papers",
    ),
    Claim(
        "label-coverage",
        "2.5",
        "100 labels cover 9.77% of 32 × 32 pixels",
        9.77,
        (),
        coverage,
        source="other papers",
        kind="arithmetic",
    ),
    errs_less(
        "class-patterns",
        "2.5",
        "Class patterns keep information that the overlay destroys",
        "hundred-patterns",
        "hundred-overlay",
        source="other papers",
    ),
]
