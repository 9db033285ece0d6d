"""Section 2.6: layers that count each other's goodness. Every layer gets three epochs."""

from fflib.core.optimisers import Momentum
from fflib.core.step import ForwardForward
from fflib.methods.collaboration import collaborative_loss, cumulative_loss
from fflib.methods.greedy import Greedy, Restart
from fflib.studies.algorithm import THESIS
from fflib.studies.parts import add, errs_less

ALTERNATING = add(
    "alternating",
    "3 x 200, where every layer learns in every step and votes by goodness",
    THESIS,
    method=ForwardForward((200,) * 3, first_read=1, optimiser=Momentum(0.03), classify="slow"),
    epochs=3,
)
add(
    "collaborative",
    "alternating, counting all the other layers' goodness (Algorithm 5)",
    ALTERNATING,
    objective=collaborative_loss,
    optimiser=Momentum(0.01),
)
add(
    "cumulative", "alternating, counting the goodness below", ALTERNATING, objective=cumulative_loss
)
GREEDY = add(
    "greedy",
    "alternating's network, trained one layer at a time (Algorithm 4)",
    ALTERNATING,
    method=Greedy(**vars(ALTERNATING.method), turn=3),
    epochs=9,
    schedule=Restart(3),
)
add("greedy-cumulative", "greedy, counting the goodness below", GREEDY, objective=cumulative_loss)

CLAIMS = [
    errs_less(
        "collaboration",
        "2.6",
        "Sharing goodness and alternating layers beats greedy training",
        "collaborative",
        "greedy",
        lacks="the paper's size and length",
    ),
]
