"""Chapter 4: a ladder of ingredients from the thesis recipe to the best, and their baselines."""

from functools import partial

from fflib.core.labels import loud
from fflib.core.objectives import Softmax, SymBa
from fflib.core.optimisers import Adam, rise_then_fall
from fflib.core.recipe import Recipe
from fflib.data.augment import dropout, warp
from fflib.methods.backprop import Backprop
from fflib.methods.gates import Gates
from fflib.studies.algorithm import THESIS
from fflib.studies.parts import Claim, add

WIDTHS = (700, 300)
rung = add(
    "ladder-thesis", "thesis at 700 and 300 units, 7 epochs", THESIS, widths=WIDTHS, epochs=7
)
rung = add(
    "ladder-symba",
    "ladder-thesis, with SymBa and Adam, classified by goodness",
    rung,
    objective=SymBa(alpha=2.0),
    optimiser=Adam(0.006, decay=0.05),
    peer=0.0,
    first_read=1,
    classify="slow",
)
rung = add(
    "ladder-schedule",
    "ladder-symba, with shuffled batches of 250 and a rate that rises, then falls",
    rung,
    batch_size=250,
    shuffle=True,
    schedule=rise_then_fall,
)
rung = add("ladder-loud", "ladder-schedule, with a bright label", rung, encoding=loud)
rung = add(
    "ladder-dropout",
    "ladder-loud, dropping a tenth of the pixels",
    rung,
    augment=partial(dropout, share=0.1),
)
add(
    "pairs",
    "The best recipe with Hinton's two passes: ladder-dropout, larger and for longer",
    rung,
    widths=(1000, 500),
    epochs=30,
    augment=partial(dropout, share=0.25),
)
rung = add(
    "ladder-gates",
    "ladder-dropout, with gates in place of the two passes",
    rung,
    method=Gates(WIDTHS, Softmax(smoothing=0.0)),
)
SPRINT = add("sprint", "Gates with label smoothing, in seconds", rung, objective=Softmax())
BEST = add(
    "best",
    "sprint, larger and for longer, against an adversary. It ignores the pixels' layout",
    SPRINT,
    widths=(1000, 500),
    epochs=50,
    augment=partial(dropout, share=0.2),
    adversary=1.0,
    first_read=1,
    optimiser=Adam(0.004, decay=0.1),
)
AUGMENTED = add(
    "best-augmented",
    "sprint, larger and for longer, on warped digits",
    SPRINT,
    widths=(1000, 600),
    epochs=60,
    augment=partial(warp, bend=0.05),
    optimiser=Adam(0.005, decay=0.05),
)
FASHION = add(
    "best-fashion",
    "best on Fashion-MNIST, with less noise and no adversary",
    BEST,
    data="fashion-mnist",
    epochs=20,
    augment=SPRINT.augment,
    adversary=0.0,
    first_read=2,
)


def baseline(recipe: Recipe) -> None:
    """Backpropagation with the same ingredients. Its epochs are quicker, so it gets more."""
    gates = recipe.method
    assert isinstance(gates, Gates)
    method = Backprop(gates.widths, smoothing=0.1, adversary=gates.adversary)
    add(
        f"{recipe.name}-backprop",
        f"Backpropagation with the ingredients and the time of {recipe.name}",
        recipe,
        method=method,
        optimiser=Adam(0.003, decay=0.1),
        epochs=round(1.25 * recipe.epochs),
    )


for each in (SPRINT, BEST, AUGMENTED, FASHION):
    baseline(each)

CLAIMS: list[Claim] = []
