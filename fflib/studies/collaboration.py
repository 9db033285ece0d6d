"""Section 2.6: layers that count each other's goodness. Every layer gets the same epochs."""

from fflib.core.optimisers import Momentum
from fflib.core.step import ForwardForward
from fflib.experiments.verdicts import Finding, error_ratio, mean_error
from fflib.methods.collaboration import collaborative_loss, cumulative_loss
from fflib.methods.greedy import Greedy, Restart
from fflib.studies.algorithm import THESIS
from fflib.studies.parts import Claim, add

TURN = 20
ALTERNATING = add(
    "alternating",
    "3 x 500 for 20 epochs, where every layer learns in every step and votes by goodness",
    THESIS,
    method=ForwardForward((500,) * 3, first_read=1, optimiser=Momentum(0.01), classify="slow"),
    epochs=TURN,
    shuffle=True,
    seeds=5,
)
add(
    "collaborative",
    "alternating, counting all the other layers' goodness (Algorithm 5)",
    ALTERNATING,
    objective=collaborative_loss,
    rate=0.03,
    peer=0.03,
    seeds=5,
)
add(
    "cumulative",
    "alternating, counting the goodness below",
    ALTERNATING,
    objective=cumulative_loss,
    peer=0.03,
    seeds=5,
)
add(
    "greedy",
    "alternating's network, trained one layer at a time (Algorithm 4)",
    ALTERNATING,
    method=Greedy(**vars(ALTERNATING.method), turn=TURN),
    epochs=3 * TURN,
    schedule=Restart(TURN),
    seeds=5,
)


def collaboration() -> Finding:
    """The claim may take whichever form of γ does better on the validation set."""
    form = min("collaborative", "cumulative", key=mean_error)
    found = error_ratio(form, "greedy")
    return found._replace(finding=f"{found.finding}, by `{form}`")


CLAIMS = [
    Claim(
        "collaboration",
        "2.6",
        "Sharing goodness and alternating layers beats greedy training",
        None,
        ("collaborative", "cumulative", "greedy"),
        collaboration,
        source="other papers",
    ),
]
